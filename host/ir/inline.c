// Copies a graph into the place of a node. The outputs of a call, and of an outlined part, keep their names.
#include "ir/inline.h"

#include "ir/copy.h"
#include "ir/edit.h"
#include "ir/outline.h"

void inline_graph(Node *node, const Graph *graph)
{
    Map copies = {0};
    bool is_outlined = graph->owner ? !node->in_default_domain : outline_made(graph);
    const Name *prefix = name_is_empty(node->name) ? node->op_type : node->name;
    Copier copier = {.model = graph->model,
                     .node = node,
                     .graph = graph,
                     .prefix = graph->owner || is_outlined ? NULL : prefix,
                     .copies = &copies,
                     .call = graph->owner ? NULL : node,
                     .target = node->graph,
                     .is_outlined = is_outlined};
    for (size_t index = 0; index < graph->inputs.count; index++)
        *copy_slot(&copier, graph->inputs.items[index]->value) =
            node_input(node, index) ? node_input(node, index) : (Value *)node;
    copy_contents(&copier, graph);

    Value **results = (Value **)memory_new(node->output_count, sizeof(Value *));
    for (size_t index = 0; index < node->output_count; index++)
        results[index] = copy_of(&copier, graph->outputs.items[index]->use.value);
    node_erase(node);
    for (size_t index = 0; index < node->output_count; index++)
        if (node->outputs[index] && results[index])
            value_replace_uses(node->outputs[index], results[index]);
    free((void *)results);
    map_free(&copies);
}

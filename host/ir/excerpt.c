#include "ir/excerpt.h"

static bool is_new(Map *seen, Object *object)
{
    void **slot = map_slot(seen, &object->serial, sizeof object->serial);
    bool was_missing = !*slot;
    *slot = object;
    return was_missing;
}

static void note_read(Excerpt *excerpt, Map *seen, Value *value)
{
    if (value && value_is_orphan(value))
        excerpt->obstacle = "the graph reads a value that nothing defines";
    if (!value || value->graph == excerpt->graph || !graph_encloses(value->graph, excerpt->graph) ||
        !is_new(seen, &value->object))
        return;
    if (value_constant(value))
        VECTOR_PUSH(&excerpt->constants, value);
    else
        VECTOR_PUSH(&excerpt->inputs, value);
}

static void note_node(Excerpt *excerpt, Map *seen, const Node *node)
{
    for (size_t index = 0; index < node->input_count; index++)
        note_read(excerpt, seen, node->inputs[index].value);
    for (size_t index = 0; index < node->attributes.count; index++)
        if (node->attributes.items[index].reference && node->graph->function == excerpt->graph->function)
            excerpt->obstacle = "an attribute in the graph refers to a function's caller";
    FOR_EACH_SUBGRAPH (subgraph, node)
        VECTOR_PUSH(&excerpt->graphs, subgraph);
    Function *callee = model_callee(node->graph->model, node);
    if (callee && is_new(seen, &callee->body->object)) {
        VECTOR_PUSH(&excerpt->functions, callee);
        VECTOR_PUSH(&excerpt->graphs, callee->body);
    }
}

Excerpt excerpt_of(Graph *graph)
{
    Excerpt excerpt = {.graph = graph};
    Map seen = {0};
    for (size_t index = 0; index < graph->inputs.count; index++)
        VECTOR_PUSH(&excerpt.inputs, graph->inputs.items[index]->value);
    VECTOR_PUSH(&excerpt.graphs, graph);
    for (size_t at = 0; at < excerpt.graphs.count; at++) {
        const Graph *inner = excerpt.graphs.items[at];
        FOR_EACH_NODE (node, inner)
            note_node(&excerpt, &seen, node);
        for (size_t index = 0; index < inner->outputs.count; index++)
            note_read(&excerpt, &seen, inner->outputs.items[index]->use.value);
    }
    map_free(&seen);
    return excerpt;
}

void excerpt_free(Excerpt *excerpt)
{
    VECTOR_FREE(&excerpt->inputs);
    VECTOR_FREE(&excerpt->constants);
    VECTOR_FREE(&excerpt->functions);
    VECTOR_FREE(&excerpt->graphs);
}

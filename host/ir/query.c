// The questions about a model that need no inference.
#include "ir/model.h"

bool domain_is_default(const Name *domain)
{
    return name_is_empty(domain) || name_is(domain, "ai.onnx");
}

Function **model_function_slot(Model *model, const Name *domain, const Name *name, const Name *overload, bool add)
{
    const Name *key[] = {domain_is_default(domain) ? NULL : domain, name, name_is_empty(overload) ? NULL : overload};
    if (!add && !map_get(&model->functions_by_name, key, sizeof key))
        return NULL;
    return (Function **)map_slot(&model->functions_by_name, key, sizeof key);
}

Function *model_callee(const Model *model, const Node *node)
{
    if (!model->functions.count)
        return NULL;
    Function **slot = model_function_slot(node->graph->model, node->domain, node->op_type, node->overload, false);
    return slot && !(*slot)->body->object.erased ? *slot : NULL;
}

bool node_is_standard(const Node *node)
{
    return node->in_default_domain && node->opset && !model_callee(node->graph->model, node);
}

Graph *graph_living(Graph *graph)
{
    while (graph && graph->object.erased)
        graph = graph->next;
    return graph;
}

Opsets *graph_opsets(const Graph *graph)
{
    return graph->function ? &graph->function->opsets : &graph->model->opsets;
}

int32_t graph_opset(const Graph *graph, const Name *domain)
{
    const Opsets *opsets = graph_opsets(graph);
    bool is_default = domain_is_default(domain);
    // Of two imports of one domain the last counts, as in ONNX's checker.
    for (size_t index = opsets->count; index--;) {
        const Opset *opset = &opsets->items[index];
        if (!(is_default ? domain_is_default(opset->domain) : opset->domain == domain))
            continue;
        if (opset->version < 0)
            return 0;
        return opset->version > INT32_MAX ? INT32_MAX : (int32_t)opset->version;
    }
    // Imports came with IR version 3; before it there was only opset 1.
    return is_default && !graph->function && graph->model->ir_version > 0 && graph->model->ir_version < 3;
}

bool graph_encloses(const Graph *outer, const Graph *inner)
{
    while (inner->depth > outer->depth)
        inner = inner->parent;
    return inner == outer;
}

bool graph_is_default_of_function(const Graph *graph)
{
    const Attributes *attributes = graph->function ? &graph->function->attributes : NULL;
    for (size_t index = 0; attributes && index < attributes->count; index++) {
        const Attribute *attribute = &attributes->items[index];
        for (size_t item = 0; attribute_holds_graphs(attribute) && item < attribute->count; item++)
            if (attribute->graphs[item] == graph)
                return true;
    }
    return false;
}

void graph_visit_values(const Graph *graph, void (*visit)(Value *value, void *context), void *context)
{
    for (size_t index = 0; index < graph->inputs.count; index++)
        visit(graph->inputs.items[index]->value, context);
    for (size_t index = 0; index < graph->initializers.count; index++) {
        Value *value = graph->initializers.items[index];
        if (!value->object.erased && !value->is_input)
            visit(value, context);
    }
    FOR_EACH_NODE (node, graph)
        for (size_t index = 0; index < node->output_count; index++)
            if (node->outputs[index])
                visit(node->outputs[index], context);
}

void node_visit_reads(const Node *node, void (*visit)(Value *value, void *context), void *context)
{
    for (size_t index = 0; index < node->input_count; index++)
        if (node->inputs[index].value)
            visit(node->inputs[index].value, context);
    FOR_EACH_SUBGRAPH (subgraph, node) {
        FOR_EACH_NODE (inner, subgraph)
            node_visit_reads(inner, visit, context);
        for (size_t index = 0; index < subgraph->outputs.count; index++)
            visit(subgraph->outputs.items[index]->use.value, context);
    }
}

Node *node_within(Node *node, const Graph *graph)
{
    while (node && node->graph != graph)
        node = node->graph->owner;
    return node;
}

Graph *node_next_subgraph(const Node *node, const Graph *previous)
{
    if (!node->has_subgraphs)
        return NULL;
    uint32_t item = previous ? previous->found_at.item + 1 : 0;
    for (uint32_t index = previous ? previous->found_at.attribute : 0; index < node->attributes.count; index++) {
        const Attribute *attribute = &node->attributes.items[index];
        if (attribute_holds_graphs(attribute) && item < attribute->count) {
            attribute->graphs[item]->found_at = (GraphPlace){index, item};
            return attribute->graphs[item];
        }
        item = 0;
    }
    return NULL;
}

const Attribute *attributes_find(const Attributes *attributes, const char *name)
{
    for (size_t index = 0; index < attributes->count; index++)
        if (name_is(attributes->items[index].name, name))
            return &attributes->items[index];
    return NULL;
}

Attribute *attributes_named(const Attributes *attributes, const Name *name)
{
    for (size_t index = 0; index < attributes->count; index++)
        if (attributes->items[index].name == name)
            return &attributes->items[index];
    return NULL;
}

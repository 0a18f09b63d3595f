// What stands in the way of inlining. All of it is found before the first edit, so a refusal leaves the model as it
// was.
#include "ir/inline.h"

#include "support/limits.h"

typedef struct Check {
    const Node *node;
    const Graph *graph;
    Map omitted; // the function's inputs that the call leaves out
} Check;

static bool has_value(const Attribute *attribute)
{
    return attribute && (attribute->kind != ATTRIBUTE_UNDEFINED || attribute->reference || attribute->encoded.data);
}

static const Attribute *default_of(const Function *function, const Name *name)
{
    const Attribute *fallback = function ? attributes_named(&function->attributes, name) : NULL;
    return has_value(fallback) ? fallback : NULL;
}

const Attribute *inline_attribute(const Node *call, const Attribute *attribute)
{
    if (!call || !attribute->reference)
        return attribute;
    const Attribute *given = attributes_named(&call->attributes, attribute->reference);
    return given ? given : default_of(model_callee(call->graph->model, call), attribute->reference);
}

static const char *check_argument(const Node *call, const Attribute *own, const Attribute *meant)
{
    if (!meant->reference && meant->kind == ATTRIBUTE_UNDEFINED)
        return "an attribute's value is of an unknown kind, or is a graph that is the function's default";
    if (own->kind && meant->kind && own->kind != meant->kind)
        return "an attribute is of another kind than the function takes it for";
    if (meant->reference && default_of(model_callee(call->graph->model, call), own->reference) &&
        !default_of(call->graph->function, meant->reference))
        return "it hands on an attribute that its own caller may leave out, and then the function's default applies";
    return NULL;
}

static bool is_omitted(const Check *check, const Value *value)
{
    return value->is_input && map_get(&check->omitted, &value->object.serial, sizeof value->object.serial);
}

static const char *check_graph(Check *check, const Node *call, const Graph *graph, uint32_t depth);

static const char *check_node(Check *check, const Node *call, const Node *node, uint32_t depth)
{
    int32_t imported = call ? graph_opset(call->graph, node->domain) : node->opset;
    if (imported != node->opset && imported != graph_opset(node->graph, node->domain) &&
        (!imported || !model_callee(node->graph->model, node)))
        return imported ? "the function is written for another version of an opset"
                        : "the function uses a domain that is not imported where it is called";
    for (size_t index = 0; index < node->input_count; index++)
        if (node->inputs[index].value && value_is_orphan(node->inputs[index].value))
            return "the graph reads a value that nothing defines";
    const char *obstacle = NULL;
    for (const Attribute *own = node->attributes.items; own && own < node->attributes.items + node->attributes.count;
         own++) {
        const Attribute *meant = inline_attribute(call, own);
        if (meant && meant != own)
            obstacle = check_argument(call, own, meant);
        for (size_t item = 0; !obstacle && meant && attribute_holds_graphs(meant) && item < meant->count; item++)
            obstacle =
                check_graph(check, meant->graphs[item]->owner == call ? NULL : call, meant->graphs[item], depth + 1);
        if (obstacle)
            break;
    }
    return obstacle;
}

static const char *check_graph(Check *check, const Node *call, const Graph *graph, uint32_t depth)
{
    if (depth > LIMIT_GRAPH_DEPTH)
        return "subgraphs would nest too deep";
    for (size_t index = 0; index < graph->outputs.count; index++) {
        const Value *value = graph->outputs.items[index]->use.value;
        const Value *result = graph == check->graph ? node_output(check->node, index) : value;
        if (value_is_orphan(value))
            return "the graph reads a value that nothing defines";
        if (is_omitted(check, value) && result && result->use_count)
            return "it leaves out an argument that the function returns";
    }
    FOR_EACH_NODE (node, graph) {
        const char *obstacle = check_node(check, call, node, depth);
        if (obstacle)
            return obstacle;
    }
    return NULL;
}

// Whether a Constant must stand for an initializer, or an Identity carry the name of a graph's output.
static bool needs_standard_nodes(const Node *node, const Graph *graph)
{
    for (size_t index = 0; index < node->output_count; index++) {
        const Value *value = graph->outputs.items[index]->use.value;
        bool is_own = value->producer && value->graph == graph && value->output_count == 1;
        if (node->outputs[index] && node->outputs[index]->output_count && !is_own)
            return true;
    }
    return node->graph->function && graph->initializers.count;
}

static void note_pin(Value *value, void *found)
{
    *(bool *)found |= value->is_pinned;
}

const char *inline_obstacle(const Node *node, const Graph *graph)
{
    bool is_call = !graph->owner;
    // ONNX's own operators feed a subgraph something other than their inputs.
    if (!is_call && graph->inputs.count && (node->in_default_domain || node->input_count != graph->inputs.count))
        return "its subgraph has inputs that are not the node's";
    bool is_annotated = false;
    if (!is_call)
        graph_visit_values(graph, note_pin, &is_annotated);
    if (is_annotated)
        return "a tensor of its subgraph has a quantization annotation, which would be lost";
    if (node->output_count > graph->outputs.count || (is_call && node->input_count > graph->inputs.count))
        return "it has more inputs or outputs than the graph";
    if (is_call && node->graph->function == graph->function)
        return "the function calls itself";
    if (!graph_opset(node->graph, NULL) && needs_standard_nodes(node, graph))
        return "it would take an Identity or a Constant, and the default domain is not imported";
    Check check = {.node = node, .graph = graph};
    for (size_t index = 0; index < graph->inputs.count; index++) {
        Value *input = graph->inputs.items[index]->value;
        if (!node_input(node, index))
            *map_slot(&check.omitted, &input->object.serial, sizeof input->object.serial) = input;
    }
    const char *obstacle = check_graph(&check, is_call ? node : NULL, graph, node->graph->depth);
    map_free(&check.omitted);
    return obstacle;
}

// Copies a subgraph into the graph around it, any number of times, while the node that has it stays. oh_inline_graph()
// cannot, since it erases the node with its other subgraphs.
//
// The tag of a subgraph's node or value is its latest copy.
#include "lib/annotations.h"
#include "lib/nodes.h"
#include "lowering.h"

typedef struct Copy {
    void *made;
    const char *name;
    bool is_node;
} Copy;

oh_graph graph_attribute(oh_pass *pass, oh_node node, const char *name)
{
    oh_attribute attribute = oh_get_attribute(pass, node, name);
    return attribute.kind == OH_ATTRIBUTE_GRAPH && attribute.count == 1 ? *(const oh_graph *)attribute.items : NULL;
}

const char *copy_obstacle(oh_pass *pass, oh_graph graph)
{
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        if (!node_has_traits(pass, node, SCHEMA_PURE))
            return oh_format(pass, "it holds a %s, which is random, unknown or has a subgraph", oh_op_type(pass, node));
        for (int32_t index = 0; index < oh_output_count(pass, node); index++)
            if (value_is_annotated(pass, oh_output(pass, node, index)))
                return "it holds a tensor with a quantization annotation";
    }
    OH_FOR_EACH_INITIALIZER (pass, graph, weight)
        if (value_is_annotated(pass, weight))
            return "it holds a tensor with a quantization annotation";
    return NULL;
}

static void record(Lowering *lowering, oh_object original, void *made, bool is_node)
{
    oh_pass *pass = lowering->pass;
    oh_set_tag(pass, original, made);
    oh_append(pass, &lowering->copies, &(Copy){made, oh_name(pass, original), is_node}, sizeof(Copy));
}

// A weight is copied once, however often its graph is.
static oh_value copy_of(Lowering *lowering, oh_graph graph, oh_value value)
{
    oh_pass *pass = lowering->pass;
    if (!value || oh_graph_of(pass, value) != graph)
        return value;
    if (!oh_tag(pass, value)) {
        oh_graph outer = oh_graph_of(pass, lowering->node);
        record(lowering, value, oh_add_constant(pass, outer, oh_initializer(pass, value), NULL), false);
    }
    return oh_tag(pass, value);
}

static void copy_node(Lowering *lowering, oh_node node)
{
    oh_pass *pass = lowering->pass;
    oh_node copy = oh_add_node(pass, lowering->node, oh_domain(pass, node), oh_op_type(pass, node), 0, NULL,
                               oh_output_count(pass, node));
    record(lowering, node, copy, true);
    const char *name = NULL;
    for (int32_t index = 0; (name = oh_attribute_name(pass, node, index)); index++) {
        oh_attribute attribute = oh_get_attribute(pass, node, name);
        oh_set_attribute(pass, copy, &attribute);
    }
    for (int32_t index = 0; (name = oh_metadata_key(pass, node, index)); index++)
        oh_set_metadata(pass, copy, name, oh_metadata(pass, node, name));
    if (oh_metadata(pass, node, OH_DOC_STRING))
        oh_set_metadata(pass, copy, OH_DOC_STRING, oh_metadata(pass, node, OH_DOC_STRING));
    for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
        if (oh_output(pass, node, index))
            record(lowering, oh_output(pass, node, index), oh_output(pass, copy, index), false);
        else
            oh_set_output(pass, copy, index, NULL);
    }
}

// Inputs come last, since the nodes that replaced an inner subgraph may be in any order.
void copy_graph(Lowering *lowering, oh_graph graph, const oh_value *arguments, oh_value *results)
{
    oh_pass *pass = lowering->pass;
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++)
        oh_set_tag(pass, oh_graph_input(pass, graph, index), arguments[index]);
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL)
        copy_node(lowering, node);
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL)
        for (int32_t index = 0; index < oh_input_count(pass, node); index++)
            oh_set_input(pass, oh_tag(pass, node), index, copy_of(lowering, graph, oh_input(pass, node, index)));
    for (int32_t index = 0; index < oh_graph_output_count(pass, graph); index++)
        results[index] = copy_of(lowering, graph, oh_graph_output(pass, graph, index));
}

static void erase_unneeded_copies(Lowering *lowering, oh_buffer *values)
{
    const Copy *copies = lowering->copies.data;
    for (size_t index = 0; index < lowering->copies.size / sizeof *copies; index++)
        if (!copies[index].is_node)
            oh_push(lowering->pass, values, copies[index].made);
    oh_erase_unneeded(lowering->pass, values);
}

void copy_abandon(Lowering *lowering)
{
    erase_unneeded_copies(lowering, &(oh_buffer){0});
}

void copy_commit(Lowering *lowering, const oh_value *results)
{
    oh_pass *pass = lowering->pass;
    oh_node node = lowering->node;
    int32_t count = oh_output_count(pass, node);
    oh_value *outputs = (oh_value *)oh_alloc(pass, (size_t)count * sizeof(oh_value));
    for (int32_t index = 0; index < count; index++)
        outputs[index] = oh_output(pass, node, index);
    oh_buffer released = {0};
    oh_push_operands(pass, &released, node);
    oh_erase(pass, node);

    const Copy *copies = lowering->copies.data;
    for (size_t index = 0; index < lowering->copies.size / sizeof *copies; index++)
        if (*copies[index].name)
            oh_set_name(pass, copies[index].made, copies[index].name);
    for (int32_t index = 0; index < count; index++)
        if (oh_is_needed(pass, outputs[index]))
            oh_replace_uses(pass, outputs[index], results[index]);
    erase_unneeded_copies(lowering, &released);
}

// The model, its functions, graphs and nodes. Fields go in the order of their numbers, as protobuf's own libraries
// write them, so that an untouched model usually comes out byte for byte.
#include "io/write/writer.h"
#include "ir/version.h"

// An optional input or output that is left out has an empty name.
static void write_value_name(Writer *writer, uint32_t number, const Value *value)
{
    if (value) {
        memory_fetch_ahead(value);
        memory_fetch_ahead(value->name);
    }
    encode_bytes(&writer->encoder, number, value ? name_bytes(value->name) : (Bytes){(const uint8_t *)"", 0});
}

static Site site_of_attribute(const Writer *writer, const Node *node, const Attribute *attribute)
{
    if (attribute->kind != ATTRIBUTE_TENSOR || !attribute->count || !node->output_count)
        return SITE_ATTRIBUTE;
    return site_of_constant(writer, node->outputs[0], attribute->tensors[0], SITE_ATTRIBUTE);
}

static void write_node(Writer *writer, uint32_t number, const Node *node)
{
    Encoder *encoder = &writer->encoder;
    Nest nest = encode_open(encoder, number);
    for (size_t at = 0; at < node->input_count; at++)
        write_value_name(writer, FIELD_NODE_INPUT, node->inputs[at].value);
    for (size_t at = 0; at < node->output_count; at++)
        write_value_name(writer, FIELD_NODE_OUTPUT, node->outputs[at]);
    encode_name(encoder, FIELD_NODE_NAME, node->name);
    encode_name(encoder, FIELD_NODE_OP_TYPE, node->op_type);
    for (size_t at = 0; at < node->attributes.count; at++) {
        const Attribute *attribute = &node->attributes.items[at];
        write_attribute(writer, FIELD_NODE_ATTRIBUTE, attribute, site_of_attribute(writer, node, attribute));
    }
    write_doc(writer, FIELD_NODE_DOC_STRING, node->extras);
    encode_name(encoder, FIELD_NODE_DOMAIN, node->domain);
    encode_name(encoder, FIELD_NODE_OVERLOAD, node->overload);
    if (node->extras)
        write_node_extras(writer, node);
    encode_close(encoder, nest);
}

static void write_nodes(Writer *writer, uint32_t number, const Graph *graph)
{
    for (const Node *node = graph->first; node && !writer_has_failed(writer); node = node_next(node))
        write_node(writer, number, node);
}

// Writes the dense initializers, and returns whether there are sparse ones.
static bool write_initializers(Writer *writer, const Graph *graph)
{
    bool has_sparse = false;
    for (size_t at = 0; at < graph->initializers.count && !writer_has_failed(writer); at++) {
        const Value *value = graph->initializers.items[at];
        if (value->object.erased)
            continue;
        if (value->initializer->storage == STORAGE_SPARSE)
            has_sparse = true;
        else
            write_tensor(writer, FIELD_GRAPH_INITIALIZER, value->initializer, value->name,
                         graph->function ? SITE_INLINE
                                         : site_of_constant(writer, value, value->initializer, SITE_INITIALIZER));
    }
    return has_sparse;
}

static void write_sparse_initializers(Writer *writer, const Graph *graph)
{
    for (size_t at = 0; at < graph->initializers.count; at++) {
        const Value *value = graph->initializers.items[at];
        if (!value->object.erased && value->initializer->storage == STORAGE_SPARSE)
            write_sparse_tensor(writer, FIELD_GRAPH_SPARSE_INITIALIZER, value->initializer, value->name);
    }
}

static void write_inputs(Writer *writer, const Graph *graph)
{
    bool lists_initializers = writer->model->ir_version < 4;
    ValueInfo *const *inputs = lists_initializers ? graph->listed_inputs.items : graph->inputs.items;
    size_t count = lists_initializers ? graph->listed_inputs.count : graph->inputs.count;
    for (size_t at = 0; at < count; at++)
        if (!inputs[at]->value->object.erased)
            write_declaration(writer, FIELD_GRAPH_INPUT, inputs[at]);
}

void write_graph(Writer *writer, uint32_t number, const Graph *graph)
{
    Nest nest = encode_open(&writer->encoder, number);
    Cursor unknown = unknown_fields(graph->extras);
    write_nodes(writer, FIELD_GRAPH_NODE, graph);
    encode_name(&writer->encoder, FIELD_GRAPH_NAME, graph->name);
    bool has_sparse = write_initializers(writer, graph);
    write_doc(writer, FIELD_GRAPH_DOC_STRING, graph->extras);
    write_inputs(writer, graph);
    for (size_t at = 0; at < graph->outputs.count; at++)
        write_output(writer, graph->outputs.items[at]);
    write_value_infos(writer, FIELD_GRAPH_VALUE_INFO, graph);
    write_fields_before(writer, &unknown, FIELD_GRAPH_SPARSE_INITIALIZER);
    if (has_sparse)
        write_sparse_initializers(writer, graph);
    write_metadata(writer, FIELD_GRAPH_METADATA_PROPS, graph->extras, unknown);
    encode_close(&writer->encoder, nest);
}

static Bytes pack_opset(Writer *writer, const Opset *opset)
{
    Pb__Opset import = PB__OPSET__INIT;
    import.has_domain = import.has_version = true;
    import.domain = writer_binary(name_bytes(opset->domain));
    import.version = opset->version;
    return writer_pack(writer, &import.base);
}

static void write_opsets(Writer *writer, uint32_t number, const Opsets *opsets)
{
    for (size_t at = 0; at < opsets->count; at++) {
        const Opset *opset = &opsets->items[at];
        encode_bytes(&writer->encoder, number, opset->encoded.data ? opset->encoded : pack_opset(writer, opset));
    }
}

static bool has_default(const Attribute *attribute)
{
    return attribute->kind != ATTRIBUTE_UNDEFINED || attribute->encoded.data;
}

static void write_function(Writer *writer, const Function *function)
{
    Encoder *encoder = &writer->encoder;
    const Graph *body = function->body;
    const Attributes *attributes = &function->attributes;
    Nest nest = encode_open(encoder, FIELD_MODEL_FUNCTIONS);
    encode_name(encoder, FIELD_FUNCTION_NAME, body->name);
    for (size_t at = 0; at < body->inputs.count; at++)
        write_value_name(writer, FIELD_FUNCTION_INPUT, body->inputs.items[at]->value);
    for (size_t at = 0; at < body->outputs.count; at++)
        write_value_name(writer, FIELD_FUNCTION_OUTPUT, body->outputs.items[at]->use.value);
    for (size_t at = 0; at < attributes->count; at++)
        if (!has_default(&attributes->items[at]))
            encode_name(encoder, FIELD_FUNCTION_ATTRIBUTE, attributes->items[at].name);
    write_nodes(writer, FIELD_FUNCTION_NODE, body);
    write_doc(writer, FIELD_FUNCTION_DOC_STRING, body->extras);
    write_opsets(writer, FIELD_FUNCTION_OPSET_IMPORT, &function->opsets);
    encode_name(encoder, FIELD_FUNCTION_DOMAIN, function->domain);
    for (size_t at = 0; at < attributes->count; at++)
        if (has_default(&attributes->items[at]))
            write_attribute(writer, FIELD_FUNCTION_ATTRIBUTE_PROTO, &attributes->items[at], SITE_INLINE);
    write_value_infos(writer, FIELD_FUNCTION_VALUE_INFO, body);
    encode_name(encoder, FIELD_FUNCTION_OVERLOAD, function->overload);
    write_metadata(writer, FIELD_FUNCTION_METADATA_PROPS, body->extras, unknown_fields(body->extras));
    encode_close(encoder, nest);
}

void write_model(Writer *writer)
{
    const Model *model = writer->model;
    Cursor unknown = unknown_fields(model->extras);
    if (model->ir_version || (model->origin && model->origin->has_ir_version))
        encode_number(&writer->encoder, FIELD_MODEL_IR_VERSION, model->ir_version);
    write_fields_before(writer, &unknown, FIELD_MODEL_DOC_STRING);
    write_doc(writer, FIELD_MODEL_DOC_STRING, model->extras);
    write_graph(writer, FIELD_MODEL_GRAPH, model->graph);
    write_opsets(writer, FIELD_MODEL_OPSET_IMPORT, &model->opsets);
    write_metadata(writer, FIELD_MODEL_METADATA_PROPS, model->extras, (Cursor){0});
    write_fields_before(writer, &unknown, FIELD_MODEL_FUNCTIONS);
    for (size_t at = 0; at < model->functions.count; at++)
        if (!model->functions.items[at]->body->object.erased)
            write_function(writer, model->functions.items[at]);
    write_fields_before(writer, &unknown, UINT32_MAX);
}

// A model's inputs and outputs need types, where those of a subgraph may leave them to inference.
static ValueInfo as_inferred(Value *value, const ValueInfo *declared)
{
    return (ValueInfo){.value = value, .type = value->type, .extras = declared ? declared->extras : NULL};
}

static void write_excerpt_graph(Writer *writer, const Excerpt *excerpt)
{
    const Graph *graph = excerpt->graph;
    Nest nest = encode_open(&writer->encoder, FIELD_MODEL_GRAPH);
    write_nodes(writer, FIELD_GRAPH_NODE, graph);
    encode_name(&writer->encoder, FIELD_GRAPH_NAME,
                name_is_empty(graph->name) ? name_of(writer->model, "graph") : graph->name);
    bool has_sparse = write_initializers(writer, graph);
    for (size_t at = 0; at < excerpt->constants.count; at++) {
        const Value *value = excerpt->constants.items[at];
        write_tensor(writer, FIELD_GRAPH_INITIALIZER, value_constant(value), value->name, SITE_INLINE);
    }
    write_doc(writer, FIELD_GRAPH_DOC_STRING, graph->extras);
    for (size_t at = 0; at < excerpt->inputs.count; at++) {
        ValueInfo info = as_inferred(excerpt->inputs.items[at], excerpt->inputs.items[at]->declared);
        write_declaration(writer, FIELD_GRAPH_INPUT, &info);
    }
    for (size_t at = 0; at < graph->outputs.count; at++) {
        Output output = *graph->outputs.items[at];
        output.info = as_inferred(output.use.value, &output.info);
        write_output(writer, &output);
    }
    write_value_infos(writer, FIELD_GRAPH_VALUE_INFO, graph);
    if (has_sparse)
        write_sparse_initializers(writer, graph);
    write_metadata(writer, FIELD_GRAPH_METADATA_PROPS, graph->extras, (Cursor){0});
    encode_close(&writer->encoder, nest);
}

void write_excerpt(Writer *writer)
{
    const Excerpt *excerpt = writer->excerpt;
    int64_t version = writer->model->ir_version;
    encode_number(&writer->encoder, FIELD_MODEL_IR_VERSION,
                  version < IR_UNLISTED_INITIALIZERS ? IR_UNLISTED_INITIALIZERS : version);
    write_excerpt_graph(writer, excerpt);
    write_opsets(writer, FIELD_MODEL_OPSET_IMPORT, graph_opsets(excerpt->graph));
    for (size_t at = 0; at < excerpt->functions.count; at++)
        write_function(writer, excerpt->functions.items[at]);
}

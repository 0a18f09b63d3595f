// `training_info`, `quantization_annotation` and a graph that is the default of a function's attribute stay encoded,
// but they refer to values by name. Each such value is pinned, so that no pass removes or renames it, and no new value
// takes a name that they use.
#include "io/read/reader.h"

#include "support/limits.h"

static const Layout training_layout = {
    "the training info",
    {[WIRE_BYTES] = BIT(FIELD_TRAINING_INFO_INITIALIZATION) | BIT(FIELD_TRAINING_INFO_ALGORITHM) |
                    BIT(FIELD_TRAINING_INFO_INITIALIZATION_BINDING) | BIT(FIELD_TRAINING_INFO_UPDATE_BINDING)}};

static const Layout annotation_layout = {"a quantization annotation",
                                         {[WIRE_BYTES] = BIT(FIELD_TENSOR_ANNOTATION_TENSOR_NAME) |
                                                         BIT(FIELD_TENSOR_ANNOTATION_QUANT_PARAMETER_TENSOR_NAMES)}};

// The value that was pinned, or NULL.
static Value *pin(Reader *reader, Bytes text)
{
    if (!text.size)
        return NULL;
    Name *name = reader_name(reader, text);
    Value *value = name->value;
    if (!value) {
        name->value_count += !name->value_count;
        return NULL;
    }
    void **pinned = map_slot(&reader->pinned, &value->object.serial, sizeof value->object.serial);
    if (!*pinned)
        value_pin(value);
    return *pinned = value;
}

static bool pin_for_training(Reader *reader, Bytes text, int depth)
{
    (void)depth;
    Value *value = pin(reader, text);
    if (value && value->initializer)
        value->is_trainable = true;
    return true;
}

typedef bool (*Visit)(Reader *reader, Bytes bytes, int depth);

// Visits each occurrence of some fields, known or not, given as a bit for each number.
static bool visit_fields(Reader *reader, const Message *message, uint32_t numbers, Visit visit, int depth)
{
    const Layout wanted = {.fields = {[WIRE_BYTES] = numbers}};
    Cursor cursor = wire_cursor(message->bytes);
    for (Field field; wire_next(&cursor, &field);)
        if (layout_has(&wanted, &field) && !visit(reader, field.payload, depth))
            return false;
    return true;
}

static bool visit_tensor(Reader *reader, Bytes bytes, int depth)
{
    Message tensor;
    if (!reader_split(reader, bytes, &tensor_layout, &tensor))
        return false;
    if (message_value(&tensor, FIELD_TENSOR_DATA_LOCATION) == LOCATION_EXTERNAL)
        return FAIL(reader->error, STATUS_MODEL,
                    "tensor '%s' is external, which is not supported in training info or in a default graph",
                    name_text(reader_name(reader, message_bytes(&tensor, FIELD_TENSOR_NAME))));
    return pin_for_training(reader, message_bytes(&tensor, FIELD_TENSOR_NAME), depth);
}

static bool visit_declaration(Reader *reader, Bytes bytes, int depth)
{
    static const Layout layout = {"a value's declaration", {[WIRE_BYTES] = BIT(FIELD_VALUE_INFO_NAME)}};
    Message info;
    return reader_split(reader, bytes, &layout, &info) &&
           pin_for_training(reader, message_bytes(&info, FIELD_VALUE_INFO_NAME), depth);
}

static bool visit_graph(Reader *reader, Bytes bytes, int depth);

static bool visit_attribute(Reader *reader, Bytes bytes, int depth)
{
    Message attribute;
    return reader_split(reader, bytes, &attribute_layout, &attribute) &&
           visit_fields(reader, &attribute, BIT(FIELD_ATTRIBUTE_T) | BIT(FIELD_ATTRIBUTE_TENSORS), visit_tensor,
                        depth) &&
           visit_fields(reader, &attribute, BIT(FIELD_ATTRIBUTE_G) | BIT(FIELD_ATTRIBUTE_GRAPHS), visit_graph,
                        depth + 1);
}

static bool visit_node(Reader *reader, Bytes bytes, int depth)
{
    Message node;
    reader->encoded_nodes++;
    return reader_split(reader, bytes, &node_layout, &node) &&
           visit_fields(reader, &node, BIT(FIELD_NODE_INPUT) | BIT(FIELD_NODE_OUTPUT), pin_for_training, depth) &&
           visit_fields(reader, &node, BIT(FIELD_NODE_ATTRIBUTE), visit_attribute, depth);
}

static bool visit_graph(Reader *reader, Bytes bytes, int depth)
{
    if (depth > LIMIT_GRAPH_DEPTH)
        return FAIL(reader->error, STATUS_MODEL, "subgraphs are nested deeper than the limit of %d", LIMIT_GRAPH_DEPTH);
    Message graph;
    return reader_split(reader, bytes, &graph_layout, &graph) &&
           visit_fields(reader, &graph, BIT(FIELD_GRAPH_NODE), visit_node, depth) &&
           visit_fields(reader, &graph, BIT(FIELD_GRAPH_INITIALIZER), visit_tensor, depth) &&
           visit_fields(reader, &graph, BIT(FIELD_GRAPH_INPUT) | BIT(FIELD_GRAPH_OUTPUT), visit_declaration, depth);
}

static bool visit_binding(Reader *reader, Bytes bytes, int depth)
{
    Metadata binding;
    return reader_entry(reader, bytes, &binding) && pin_for_training(reader, binding.key, depth) &&
           pin_for_training(reader, binding.value, depth);
}

static bool visit_training_info(Reader *reader, Bytes bytes, int depth)
{
    uint32_t graphs = BIT(FIELD_TRAINING_INFO_INITIALIZATION) | BIT(FIELD_TRAINING_INFO_ALGORITHM);
    uint32_t bindings = BIT(FIELD_TRAINING_INFO_INITIALIZATION_BINDING) | BIT(FIELD_TRAINING_INFO_UPDATE_BINDING);
    Message info;
    return reader_split(reader, bytes, &training_layout, &info) &&
           visit_fields(reader, &info, graphs, visit_graph, depth) &&
           visit_fields(reader, &info, bindings, visit_binding, depth);
}

bool read_training_info(Reader *reader, const Message *model)
{
    reader->encoded_nodes = 0;
    bool read = visit_fields(reader, model, BIT(FIELD_MODEL_TRAINING_INFO), visit_training_info, 0);
    reader->model->has_training_nodes = reader->encoded_nodes > 0;
    return read;
}

static bool visit_default(Reader *reader, Bytes bytes, int depth)
{
    return !attribute_has_subgraphs(bytes) || visit_attribute(reader, bytes, depth);
}

bool read_default_graphs(Reader *reader, const Message *message, Function *function)
{
    reader->encoded_nodes = 0;
    bool read = visit_fields(reader, message, BIT(FIELD_FUNCTION_ATTRIBUTE_PROTO), visit_default, 0);
    function->has_encoded_nodes = reader->encoded_nodes > 0;
    if (function->has_encoded_nodes)
        VECTOR_PUSH(&reader->model->encoded_functions, function);
    return read;
}

static bool visit_annotation(Reader *reader, Bytes bytes, int depth)
{
    (void)depth;
    Message annotation;
    if (!reader_split(reader, bytes, &annotation_layout, &annotation))
        return false;
    pin(reader, message_bytes(&annotation, FIELD_TENSOR_ANNOTATION_TENSOR_NAME));
    Occurrences parameters = message_each(&annotation, FIELD_TENSOR_ANNOTATION_QUANT_PARAMETER_TENSOR_NAMES);
    for (Field field; occurrences_next(&parameters, &field);) {
        Metadata parameter;
        if (!reader_entry(reader, field.payload, &parameter))
            return false;
        pin(reader, parameter.value);
    }
    return true;
}

bool read_annotations(Reader *reader, const Message *graph)
{
    return !graph->unknown_size ||
           visit_fields(reader, graph, BIT(FIELD_GRAPH_QUANTIZATION_ANNOTATION), visit_annotation, 0);
}

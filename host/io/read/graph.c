// Graphs and function bodies. While one is read, each Name points to its innermost value, so resolving a name needs no
// search; leaving the graph restores the outer meanings. Those of the main graph stay.
#include "io/read/reader.h"

#include "ir/naming.h"
#include "support/limits.h"

const Layout graph_layout = {"a graph",
                             {[WIRE_BYTES] = BIT(FIELD_GRAPH_NODE) | BIT(FIELD_GRAPH_NAME) |
                                             BIT(FIELD_GRAPH_INITIALIZER) | BIT(FIELD_GRAPH_DOC_STRING) |
                                             BIT(FIELD_GRAPH_INPUT) | BIT(FIELD_GRAPH_OUTPUT) |
                                             BIT(FIELD_GRAPH_VALUE_INFO) | BIT(FIELD_GRAPH_SPARSE_INITIALIZER) |
                                             BIT(FIELD_GRAPH_METADATA_PROPS)}};

static const Layout value_info_layout = {"a value's declaration",
                                         {[WIRE_BYTES] = BIT(FIELD_VALUE_INFO_NAME) | BIT(FIELD_VALUE_INFO_TYPE) |
                                                         BIT(FIELD_VALUE_INFO_DOC_STRING) |
                                                         BIT(FIELD_VALUE_INFO_METADATA_PROPS)}};

static Value *own_value(const Graph *graph, const Name *name)
{
    return name && name->value && name->value->graph == graph ? name->value : NULL;
}

Value *reader_define(Reader *reader, Graph *graph, Name *name)
{
    const Value *earlier = own_value(graph, name);
    if (earlier) {
        error_set(reader->error, STATUS_MODEL, "tensor '%s' is defined twice, first ", name->text);
        text_append_string(&reader->error->message, earlier->producer      ? "by "
                                                    : earlier->initializer ? "as an initializer"
                                                                           : "as an input");
        if (earlier->producer)
            node_describe(&reader->error->message, earlier->producer);
        return NULL;
    }
    if (graph != reader->model->graph)
        VECTOR_PUSH(&reader->shadowed, (Shadowed){name, name->value});
    Value *value = value_new(graph, name);
    name->value = value;
    return value;
}

static void leave_scope(Reader *reader, size_t outer_count)
{
    while (reader->shadowed.count > outer_count) {
        Shadowed shadowed = reader->shadowed.items[--reader->shadowed.count];
        shadowed.name->value = shadowed.value;
    }
}

// A function lists its inputs and outputs as bare names.
static bool read_declaration(Reader *reader, Bytes bytes, bool is_bare, ValueInfo *info)
{
    if (is_bare) {
        reader->place = bytes.data;
        info->name = reader_name(reader, bytes);
        return true;
    }
    Message message;
    if (!reader_split(reader, bytes, &value_info_layout, &message))
        return false;
    info->name = reader_name(reader, message_bytes(&message, FIELD_VALUE_INFO_NAME));
    if (reader_submessage(reader, &message, FIELD_VALUE_INFO_TYPE, &info->encoded_type) &&
        read_type(reader, info->encoded_type, &info->type) &&
        reader_extras(reader, &message, FIELD_VALUE_INFO_DOC_STRING, FIELD_VALUE_INFO_METADATA_PROPS, &info->extras))
        return true;
    error_locate(reader->error, "tensor '%s'", name_text(info->name));
    return false;
}

static bool is_function_body(const Graph *graph)
{
    return graph->function && !graph->parent;
}

static bool read_initializers(Reader *reader, Occurrences initializers, Graph *graph)
{
    for (Field field; occurrences_next(&initializers, &field);) {
        const Tensor *tensor = field.number == FIELD_GRAPH_INITIALIZER ? read_tensor(reader, field.payload)
                                                                       : read_sparse_tensor(reader, field.payload);
        if (!tensor)
            return false;
        if (!tensor->origin->name.size)
            return reader_damaged(reader, field.start, "an initializer", "has no name");
        Value *value = reader_define(reader, graph, reader_name(reader, tensor->origin->name));
        if (!value)
            return false;
        graph_add_initializer(value, tensor);
    }
    return true;
}

static bool read_inputs(Reader *reader, Occurrences inputs, Graph *graph)
{
    bool lists_initializers = reader->model->ir_version < 4;
    for (Field field; occurrences_next(&inputs, &field);) {
        ValueInfo *info = ARENA_NEW(&reader->model->arena, ValueInfo);
        if (!read_declaration(reader, field.payload, is_function_body(graph), info))
            return false;
        if (name_is_empty(info->name))
            return reader_damaged(reader, field.start, "an input", "has no name");
        info->value = own_value(graph, info->name);
        if (!info->value || info->value->declared)
            info->value = reader_define(reader, graph, info->name);
        if (!info->value)
            return false;
        info->value->declared = info;
        if (lists_initializers)
            VECTOR_PUSH(&graph->listed_inputs, info);
        if (!lists_initializers || !info->value->initializer)
            graph_add_input(graph, info);
    }
    return true;
}

static bool read_outputs(Reader *reader, Occurrences outputs, Graph *graph)
{
    for (Field field; occurrences_next(&outputs, &field);) {
        ValueInfo info = {0};
        if (!read_declaration(reader, field.payload, is_function_body(graph), &info))
            return false;
        info.value = info.name ? info.name->value : NULL;
        if (!info.value)
            return FAIL(reader->error, STATUS_MODEL, "output '%s' is undefined: no input, initializer or node makes it",
                        name_text(info.name));
        Output *output = graph_add_output(graph, info.value);
        output->info = info;
        if (info.value->graph == graph && !info.value->declared)
            info.value->declared = &output->info;
    }
    return true;
}

static bool read_value_infos(Reader *reader, Occurrences entries, Graph *graph)
{
    for (Field field; occurrences_next(&entries, &field);) {
        ValueInfo *info = ARENA_NEW(&reader->model->arena, ValueInfo);
        if (!read_declaration(reader, field.payload, false, info))
            return false;
        info->value = own_value(graph, info->name);
        if (info->value && !info->value->declared)
            info->value->declared = info;
        // A new value must not take the name, or the entry would describe it.
        if (info->name && !info->name->value_count)
            info->name->value_count = 1;
        VECTOR_PUSH(&graph->value_infos, info);
    }
    return true;
}

// Most nodes bring two names, their own and their output's. A name takes several bytes, which bounds the guess.
static void reserve_names(Reader *reader, const Message *graph)
{
    size_t guess = 2 * message_count(graph, FIELD_GRAPH_NODE) + message_count(graph, FIELD_GRAPH_INITIALIZER);
    size_t most = graph->bytes.size / 32;
    table_reserve(&reader->model->names, guess < most ? guess : most);
}

bool read_graph(Reader *reader, Bytes bytes, Graph *graph)
{
    if (graph->depth > LIMIT_GRAPH_DEPTH)
        return FAIL(reader->error, STATUS_MODEL, "subgraphs are nested deeper than the limit of %d", LIMIT_GRAPH_DEPTH);
    Message message;
    if (!reader_split(reader, bytes, &graph_layout, &message))
        return false;
    graph->name = reader_name(reader, message_bytes(&message, FIELD_GRAPH_NAME));
    reserve_names(reader, &message);
    size_t outer_count = reader->shadowed.count;
    bool read = reader_extras(reader, &message, FIELD_GRAPH_DOC_STRING, FIELD_GRAPH_METADATA_PROPS, &graph->extras) &&
                read_initializers(reader, message_each(&message, FIELD_GRAPH_INITIALIZER), graph) &&
                read_initializers(reader, message_each(&message, FIELD_GRAPH_SPARSE_INITIALIZER), graph) &&
                read_inputs(reader, message_each(&message, FIELD_GRAPH_INPUT), graph) &&
                read_nodes(reader, message_each(&message, FIELD_GRAPH_NODE), graph) &&
                read_outputs(reader, message_each(&message, FIELD_GRAPH_OUTPUT), graph) &&
                read_value_infos(reader, message_each(&message, FIELD_GRAPH_VALUE_INFO), graph) &&
                read_annotations(reader, &message);
    leave_scope(reader, outer_count);
    return read;
}

bool read_function_body(Reader *reader, const Message *message, Graph *body)
{
    bool read =
        reader_extras(reader, message, FIELD_FUNCTION_DOC_STRING, FIELD_FUNCTION_METADATA_PROPS, &body->extras) &&
        read_inputs(reader, message_each(message, FIELD_FUNCTION_INPUT), body) &&
        read_nodes(reader, message_each(message, FIELD_FUNCTION_NODE), body) &&
        read_outputs(reader, message_each(message, FIELD_FUNCTION_OUTPUT), body) &&
        read_value_infos(reader, message_each(message, FIELD_FUNCTION_VALUE_INFO), body) &&
        read_default_graphs(reader, message, body->function);
    leave_scope(reader, 0);
    return read;
}

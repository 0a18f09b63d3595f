// The ModelProto and its functions. Functions are read first, while no name of the main graph is bound, because they
// cannot see its values.
#include "io/read/reader.h"

#include "io/read/identify.h"
#include "support/limits.h"

static const Layout model_layout = {"the model",
                                    {[WIRE_VARINT] = BIT(FIELD_MODEL_IR_VERSION),
                                     [WIRE_BYTES] = BIT(FIELD_MODEL_DOC_STRING) | BIT(FIELD_MODEL_GRAPH) |
                                                    BIT(FIELD_MODEL_OPSET_IMPORT) | BIT(FIELD_MODEL_METADATA_PROPS) |
                                                    BIT(FIELD_MODEL_FUNCTIONS)}};

static const Layout function_layout = {
    "a function",
    {[WIRE_BYTES] = BIT(FIELD_FUNCTION_NAME) | BIT(FIELD_FUNCTION_INPUT) | BIT(FIELD_FUNCTION_OUTPUT) |
                    BIT(FIELD_FUNCTION_ATTRIBUTE) | BIT(FIELD_FUNCTION_NODE) | BIT(FIELD_FUNCTION_DOC_STRING) |
                    BIT(FIELD_FUNCTION_OPSET_IMPORT) | BIT(FIELD_FUNCTION_DOMAIN) |
                    BIT(FIELD_FUNCTION_ATTRIBUTE_PROTO) | BIT(FIELD_FUNCTION_VALUE_INFO) |
                    BIT(FIELD_FUNCTION_OVERLOAD) | BIT(FIELD_FUNCTION_METADATA_PROPS)}};

static bool read_opsets(Reader *reader, Occurrences imports, Opsets *opsets)
{
    if (imports.left > LIMIT_IMPORTS)
        return FAIL(reader->error, STATUS_MODEL, "%zu opset imports are past the limit of %d", imports.left,
                    LIMIT_IMPORTS);
    for (Field field; occurrences_next(&imports, &field);) {
        reader->place = field.payload.data;
        ArenaMark mark = arena_mark(&reader->scratch);
        const Pb__Opset *import = reader_unpack(reader, &pb__opset__descriptor, field.payload, "an opset import");
        Name *domain = NULL;
        if (!import ||
            !reader_plain_name(reader, reader_bytes(import->has_domain, import->domain), "a domain", &domain))
            return false;
        VECTOR_PUSH(opsets, (Opset){domain, import->version, field.payload});
        arena_rewind(&reader->scratch, mark);
    }
    return true;
}

static bool read_function_attributes(Reader *reader, const Message *message, Function *function)
{
    Field field;
    for (Occurrences each = message_each(message, FIELD_FUNCTION_ATTRIBUTE); occurrences_next(&each, &field);) {
        Attribute attribute = {.items = ""};
        if (!reader_plain_name(reader, field.payload, "an attribute's name", &attribute.name))
            return false;
        attributes_append(reader->model, &function->attributes, &attribute);
    }
    for (Occurrences each = message_each(message, FIELD_FUNCTION_ATTRIBUTE_PROTO); occurrences_next(&each, &field);) {
        Attribute attribute;
        if (!read_attribute(reader, field.payload, NULL, &attribute))
            return false;
        attributes_append(reader->model, &function->attributes, &attribute);
    }
    return true;
}

static bool read_function(Reader *reader, Bytes bytes)
{
    Message message;
    Name *name = NULL;
    Name *domain = NULL;
    if (!reader_split(reader, bytes, &function_layout, &message) ||
        !reader_plain_name(reader, message_bytes(&message, FIELD_FUNCTION_NAME), "a function's name", &name) ||
        !reader_plain_name(reader, message_bytes(&message, FIELD_FUNCTION_DOMAIN), "a domain", &domain))
        return false;
    if (name_is_empty(name))
        return reader_damaged(reader, bytes.data, "a function", "has no name");
    Name *overload = reader_name(reader, message_bytes(&message, FIELD_FUNCTION_OVERLOAD));
    Function *function = function_new(reader->model, domain, name, overload);
    if (!function)
        return FAIL(reader->error, STATUS_MODEL, "function '%s' of domain '%s' is defined twice", name->text,
                    name_text(domain));
    if (read_opsets(reader, message_each(&message, FIELD_FUNCTION_OPSET_IMPORT), &function->opsets) &&
        read_function_attributes(reader, &message, function) && read_function_body(reader, &message, function->body))
        return true;
    error_locate(reader->error, "function '%s'", name->text);
    return false;
}

// A file that is cut between two fields is sound protobuf. The graph and the imports come last, so it lacks those.
static bool check_complete(Reader *reader, const Message *message)
{
    int64_t version = reader->model->ir_version;
    const char *missing = NULL;
    if (!message_count(message, FIELD_MODEL_GRAPH))
        missing = "graph";
    else if (!message_count(message, FIELD_MODEL_OPSET_IMPORT) && version != 1 && version != 2)
        missing = "opset imports";
    if (missing && reader->is_text)
        return FAIL(
            reader->error, STATUS_MODEL,
            "the model imports no opset; start it with a header such as <ir_version: 8, opset_import: [\"\": 17]>");
    return !missing ||
           FAIL(reader->error, STATUS_MODEL, "the model has no %s: the file may be truncated, cut short at byte %zu",
                missing, reader->input.size);
}

bool read_binary(Reader *reader)
{
    Model *model = reader->model;
    Message message;
    if (!reader_split(reader, reader->input, &model_layout, &message))
        return false;
    model->ir_version = (int64_t)message_value(&message, FIELD_MODEL_IR_VERSION);
    model->origin->has_ir_version = message_count(&message, FIELD_MODEL_IR_VERSION) > 0;
    if (!check_complete(reader, &message) ||
        !read_opsets(reader, message_each(&message, FIELD_MODEL_OPSET_IMPORT), &model->opsets) ||
        !reader_extras(reader, &message, FIELD_MODEL_DOC_STRING, FIELD_MODEL_METADATA_PROPS, &model->extras))
        return false;
    Field field;
    for (Occurrences each = message_each(&message, FIELD_MODEL_FUNCTIONS); occurrences_next(&each, &field);)
        if (!read_function(reader, field.payload))
            return false;
    Bytes graph;
    if (!reader_submessage(reader, &message, FIELD_MODEL_GRAPH, &graph) || !read_graph(reader, graph, model->graph))
        return false;
    read_sharding(model);
    return read_training_info(reader, &message);
}

bool read_model(Reader *reader)
{
    return identify_as_text(reader->input, reader->path) ? read_text(reader) : read_binary(reader);
}

// Attributes. Tensors and graphs are read in place, and protobuf-c decodes the rest, which is also kept as it is for
// the writer. A model repeats the same few short attributes, so each of those is decoded once.
#include "io/read/reader.h"

#include <string.h>

enum {
    LONGEST_SHARED = 128
};

const Layout attribute_layout = {
    "an attribute",
    {[WIRE_VARINT] = BIT(FIELD_ATTRIBUTE_TYPE),
     [WIRE_BYTES] = BIT(FIELD_ATTRIBUTE_T) | BIT(FIELD_ATTRIBUTE_G) | BIT(FIELD_ATTRIBUTE_TENSORS) |
                    BIT(FIELD_ATTRIBUTE_GRAPHS) | BIT(FIELD_ATTRIBUTE_REF_ATTR_NAME) |
                    BIT(FIELD_ATTRIBUTE_SPARSE_TENSOR) | BIT(FIELD_ATTRIBUTE_SPARSE_TENSORS)}};

uint32_t attribute_nested_field(int32_t kind)
{
    static const uint8_t fields[ATTRIBUTE_TYPES + 1] = {
        [ATTRIBUTE_TENSOR] = FIELD_ATTRIBUTE_T,
        [ATTRIBUTE_GRAPH] = FIELD_ATTRIBUTE_G,
        [ATTRIBUTE_TENSORS] = FIELD_ATTRIBUTE_TENSORS,
        [ATTRIBUTE_GRAPHS] = FIELD_ATTRIBUTE_GRAPHS,
        [ATTRIBUTE_SPARSE_TENSOR] = FIELD_ATTRIBUTE_SPARSE_TENSOR,
        [ATTRIBUTE_SPARSE_TENSORS] = FIELD_ATTRIBUTE_SPARSE_TENSORS,
    };
    return (uint32_t)kind < COUNT_OF(fields) ? fields[kind] : 0;
}

bool attribute_has_subgraphs(Bytes bytes)
{
    Cursor cursor = wire_cursor(bytes);
    for (Field field; wire_next(&cursor, &field);)
        if (field.number == FIELD_ATTRIBUTE_G || field.number == FIELD_ATTRIBUTE_GRAPHS)
            return true;
    return false;
}

static bool is_single_message(int32_t kind)
{
    return kind == ATTRIBUTE_TENSOR || kind == ATTRIBUTE_GRAPH || kind == ATTRIBUTE_SPARSE_TENSOR;
}

// The kind, if the attribute holds tensors or graphs. Before IR version 2 only the field that is set shows the kind.
static int32_t nested_kind(const Message *message)
{
    uint64_t stated = message_value(message, FIELD_ATTRIBUTE_TYPE);
    if (message_bytes(message, FIELD_ATTRIBUTE_REF_ATTR_NAME).size)
        return ATTRIBUTE_UNDEFINED;
    for (int32_t kind = 1; kind <= ATTRIBUTE_TYPES; kind++)
        if ((!stated || stated == (uint64_t)kind) && message_count(message, attribute_nested_field(kind)))
            return kind;
    return ATTRIBUTE_UNDEFINED;
}

static int32_t plain_kind(const Pb__Attribute *decoded)
{
    if (decoded->type)
        return decoded->type > 0 && decoded->type <= ATTRIBUTE_TYPES ? decoded->type : ATTRIBUTE_UNDEFINED;
    return decoded->has_f           ? ATTRIBUTE_FLOAT
           : decoded->has_i         ? ATTRIBUTE_INT
           : decoded->has_s         ? ATTRIBUTE_STRING
           : decoded->n_floats      ? ATTRIBUTE_FLOATS
           : decoded->n_ints        ? ATTRIBUTE_INTS
           : decoded->n_strings     ? ATTRIBUTE_STRINGS
           : decoded->has_tp        ? ATTRIBUTE_TYPE
           : decoded->n_type_protos ? ATTRIBUTE_TYPES
                                    : ATTRIBUTE_UNDEFINED;
}

static bool take_numbers(Reader *reader, const void *numbers, size_t count, size_t width, Attribute *attribute)
{
    attribute->items = arena_copy(&reader->model->arena, numbers, count * width);
    attribute->count = (uint32_t)count;
    return true;
}

static bool take_strings(Reader *reader, const ProtobufCBinaryData *texts, size_t count, Attribute *attribute)
{
    Arena *arena = &reader->model->arena;
    Bytes *strings = ARENA_ARRAY(arena, Bytes, count);
    for (size_t at = 0; at < count; at++)
        strings[at] = (Bytes){arena_copy(arena, texts[at].data, texts[at].len), texts[at].len};
    attribute->strings = strings;
    attribute->count = (uint32_t)count;
    return true;
}

static bool take_types(Reader *reader, const ProtobufCBinaryData *encoded, size_t count, Attribute *attribute)
{
    const Type **types = ARENA_ARRAY(&reader->model->arena, const Type *, count);
    attribute->types = types;
    attribute->count = (uint32_t)count;
    for (size_t at = 0; at < count; at++)
        if (!read_type(reader, reader_bytes(true, encoded[at]), &types[at]))
            return false;
    return true;
}

static bool take_values(Reader *reader, const Pb__Attribute *decoded, Attribute *attribute)
{
    switch (attribute->kind) {
    case ATTRIBUTE_FLOAT:
        return take_numbers(reader, &decoded->f, 1, sizeof(float), attribute);
    case ATTRIBUTE_FLOATS:
        return take_numbers(reader, decoded->floats, decoded->n_floats, sizeof(float), attribute);
    case ATTRIBUTE_INT:
        return take_numbers(reader, &decoded->i, 1, sizeof(int64_t), attribute);
    case ATTRIBUTE_INTS:
        return take_numbers(reader, decoded->ints, decoded->n_ints, sizeof(int64_t), attribute);
    case ATTRIBUTE_STRING:
        return take_strings(reader, &decoded->s, 1, attribute);
    case ATTRIBUTE_STRINGS:
        return take_strings(reader, decoded->strings, decoded->n_strings, attribute);
    case ATTRIBUTE_TYPE:
        return take_types(reader, &decoded->tp, 1, attribute);
    case ATTRIBUTE_TYPES:
        return take_types(reader, decoded->type_protos, decoded->n_type_protos, attribute);
    default:
        // A tensor or a graph has no default value to stand in for a missing one.
        if (is_single_message(attribute->kind))
            attribute->kind = ATTRIBUTE_UNDEFINED;
        return take_numbers(reader, NULL, 0, 0, attribute);
    }
}

static bool decode(Reader *reader, Bytes bytes, Attribute *attribute)
{
    ArenaMark mark = arena_mark(&reader->scratch);
    const Pb__Attribute *decoded = reader_unpack(reader, &pb__attribute__descriptor, bytes, "an attribute");
    if (!decoded)
        return false;
    const char *what = "an attribute's name";
    *attribute = (Attribute){.kind = plain_kind(decoded), .encoded = bytes};
    bool read = reader_plain_name(reader, reader_bytes(true, decoded->name), what, &attribute->name) &&
                (decoded->ref_attr_name.len ? reader_plain_name(reader, reader_bytes(true, decoded->ref_attr_name),
                                                                what, &attribute->reference)
                                            : take_values(reader, decoded, attribute));
    arena_rewind(&reader->scratch, mark);
    return read;
}

// `bytes` need last as long as the model only if they are longer than LONGEST_SHARED.
static bool decode_once(Reader *reader, Bytes bytes, Attribute *attribute)
{
    if (bytes.size > LONGEST_SHARED)
        return decode(reader, bytes, attribute);
    Attribute **shared = (Attribute **)map_slot(&reader->attributes, bytes.data, bytes.size);
    if (!*shared) {
        if (!decode(reader, bytes, attribute))
            return false;
        attribute->encoded.data = arena_copy(&reader->model->arena, bytes.data, bytes.size);
        *shared = arena_copy(&reader->attributes.arena, attribute, sizeof *attribute);
    }
    *attribute = **shared;
    return true;
}

static bool decode_without(Reader *reader, const Message *message, uint32_t number, Attribute *attribute)
{
    Text rest = {0};
    Cursor cursor = wire_cursor(message->bytes);
    for (Field field; wire_next(&cursor, &field);)
        if (field.number != number || field.wire != WIRE_BYTES)
            text_append(&rest, field.start, wire_whole(&field).size);
    Bytes bytes = {(const uint8_t *)text_string(&rest), rest.size};
    if (bytes.size > LONGEST_SHARED)
        bytes.data = arena_copy(&reader->model->arena, bytes.data, bytes.size);
    bool read = decode_once(reader, bytes, attribute);
    text_free(&rest);
    return read;
}

static const void *read_item(Reader *reader, Bytes bytes, int32_t kind, Graph *parent)
{
    if (kind == ATTRIBUTE_TENSOR || kind == ATTRIBUTE_TENSORS)
        return read_tensor(reader, bytes);
    if (kind == ATTRIBUTE_SPARSE_TENSOR || kind == ATTRIBUTE_SPARSE_TENSORS)
        return read_sparse_tensor(reader, bytes);
    Graph *graph = graph_new(parent);
    return read_graph(reader, bytes, graph) ? graph : NULL;
}

static bool read_items(Reader *reader, const Message *message, Graph *graph, Attribute *attribute)
{
    uint32_t number = attribute_nested_field(attribute->kind);
    bool is_single = is_single_message(attribute->kind);
    Occurrences each = message_each(message, number);
    size_t count = is_single ? 1 : each.left;
    Graph **graphs = attribute_holds_graphs(attribute) ? ARENA_ARRAY(&reader->model->arena, Graph *, count) : NULL;
    const Tensor **tensors = graphs ? NULL : ARENA_ARRAY(&reader->model->arena, const Tensor *, count);
    attribute->items = graphs ? (const void *)graphs : (const void *)tensors;
    for (Field field; attribute->count < count && occurrences_next(&each, &field);) {
        if (is_single && !reader_submessage(reader, message, number, &field.payload))
            return false;
        const void *item = read_item(reader, field.payload, attribute->kind, graph);
        if (!item)
            return false;
        if (graphs)
            graphs[attribute->count++] = (Graph *)item;
        else
            tensors[attribute->count++] = item;
    }
    return true;
}

bool read_attribute(Reader *reader, Bytes bytes, Graph *graph, Attribute *attribute)
{
    Message message;
    if (!reader_split(reader, bytes, &attribute_layout, &message))
        return false;
    int32_t kind = nested_kind(&message);
    if (!kind)
        return decode_once(reader, bytes, attribute);
    if (!decode_without(reader, &message, attribute_nested_field(kind), attribute))
        return false;
    *attribute = (Attribute){.name = attribute->name, .kind = kind, .items = "", .encoded = attribute->encoded};
    if (graph || !attribute_holds_graphs(attribute))
        return read_items(reader, &message, graph, attribute);
    attribute->kind = ATTRIBUTE_UNDEFINED;
    attribute->encoded = bytes;
    return true;
}

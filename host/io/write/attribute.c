// Attributes. One that was read is written as it was, and protobuf-c encodes a new one. Either way its tensors and
// graphs are spliced in from the IR.
#include "io/write/writer.h"

static void fill_strings(Writer *writer, const Attribute *attribute, Pb__Attribute *message)
{
    bool are_types = attribute->kind == ATTRIBUTE_TYPE || attribute->kind == ATTRIBUTE_TYPES;
    ProtobufCBinaryData *items = ARENA_ARRAY(&writer->packed, ProtobufCBinaryData, attribute->count);
    for (size_t at = 0; at < attribute->count; at++)
        items[at] = writer_binary(are_types ? type_bytes(writer, attribute->types[at]) : attribute->strings[at]);
    if (attribute->kind == ATTRIBUTE_STRING) {
        message->has_s = true;
        message->s = items[0];
    } else if (attribute->kind == ATTRIBUTE_TYPE) {
        message->has_tp = true;
        message->tp = items[0];
    } else {
        *(are_types ? &message->type_protos : &message->strings) = items;
        *(are_types ? &message->n_type_protos : &message->n_strings) = attribute->count;
    }
}

static void fill_values(Writer *writer, const Attribute *attribute, Pb__Attribute *message)
{
    switch (attribute->kind) {
    case ATTRIBUTE_FLOAT:
        message->has_f = true;
        message->f = attribute->floats[0];
        break;
    case ATTRIBUTE_INT:
        message->has_i = true;
        message->i = attribute->ints[0];
        break;
    case ATTRIBUTE_FLOATS:
        message->n_floats = attribute->count;
        message->floats = (float *)attribute->floats;
        break;
    case ATTRIBUTE_INTS:
        message->n_ints = attribute->count;
        message->ints = (int64_t *)attribute->ints;
        break;
    case ATTRIBUTE_STRING:
    case ATTRIBUTE_STRINGS:
    case ATTRIBUTE_TYPE:
    case ATTRIBUTE_TYPES:
        fill_strings(writer, attribute, message);
        break;
    default:
        break;
    }
}

static Bytes pack_attribute(Writer *writer, const Attribute *attribute)
{
    Pb__Attribute message = PB__ATTRIBUTE__INIT;
    message.has_name = message.has_type = true;
    message.name = writer_binary(name_bytes(attribute->name));
    message.type = attribute->kind;
    message.has_ref_attr_name = attribute->reference != NULL;
    message.ref_attr_name = writer_binary(name_bytes(attribute->reference));
    if (!attribute->reference)
        fill_values(writer, attribute, &message);
    return writer_pack(writer, &message.base);
}

// A pass gives many nodes the same attribute, so a single number is remembered by its value. Anything else is
// remembered by its address, for the second run.
static Bytes pack_once(Writer *writer, const Attribute *attribute)
{
    uint64_t key[] = {(uintptr_t)attribute->name, (uint64_t)attribute->kind, 0};
    if (attribute->reference || (attribute->kind != ATTRIBUTE_INT && attribute->kind != ATTRIBUTE_FLOAT))
        key[0] = (uintptr_t)attribute;
    else
        memcpy(&key[2], attribute->items, attribute->kind == ATTRIBUTE_INT ? sizeof(int64_t) : sizeof(float));
    void **known = map_slot(&writer->attributes, key, sizeof key);
    if (!*known) {
        Bytes packed = pack_attribute(writer, attribute);
        *known = arena_copy(&writer->packed, &packed, sizeof packed);
    }
    return *(const Bytes *)*known;
}

void write_attribute(Writer *writer, uint32_t number, const Attribute *attribute, Site site)
{
    Bytes encoded = attribute->encoded.data ? attribute->encoded : pack_once(writer, attribute);
    uint32_t nested = attribute_nested_field(attribute->kind);
    if (!nested) {
        encode_bytes(&writer->encoder, number, encoded);
        return;
    }
    Nest nest = encode_open(&writer->encoder, number);
    Cursor fields = wire_cursor(encoded);
    write_fields_before(writer, &fields, nested);
    for (size_t at = 0; at < attribute->count; at++) {
        if (attribute_holds_graphs(attribute))
            write_graph(writer, nested, attribute->graphs[at]);
        else if (attribute->kind == ATTRIBUTE_TENSOR || attribute->kind == ATTRIBUTE_TENSORS)
            write_tensor(writer, nested, attribute->tensors[at], NULL, site);
        else
            write_sparse_tensor(writer, nested, attribute->tensors[at], NULL);
    }
    write_fields_before(writer, &fields, UINT32_MAX);
    encode_close(&writer->encoder, nest);
}

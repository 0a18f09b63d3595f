// A sharding spec names one of its node's tensors and tells how to split that tensor's axes. After a pass it follows
// the tensor to a new name, or passes to an equal one that has taken its place. Otherwise it is left out: the node is
// then not split, which is slower but right.
#include "io/write/writer.h"

// Whether the node still does what it did with each of its slots.
static bool is_as_read(const Node *node, const Sharded *sharded)
{
    for (uint32_t index = 0; index < node->attributes.count; index++)
        if (!node->attributes.items[index].encoded.data)
            return false;
    return node->op_type == sharded->op_type && node->attributes.count == sharded->attribute_count;
}

static const Value *tensor_of(const Node *node, const Map *tensors, const Sharded *sharded)
{
    const Value *old = sharded->value;
    if (map_get(tensors, &old->object.serial, sizeof old->object.serial))
        return old;
    const Value *current = sharded->is_output ? node_output(node, sharded->index) : node_input(node, sharded->index);
    bool is_alike = current && old->type && old->type->rank >= 0 && old->type == current->type;
    return is_alike && is_as_read(node, sharded) ? current : NULL;
}

static void write_spec(Writer *writer, const Node *node, const Map *tensors, const Field *spec)
{
    Encoder *encoder = &writer->encoder;
    const Map *known = writer->model->origin->sharded;
    const Sharded *sharded = map_get(known, (const void *)&spec->payload.data, sizeof spec->payload.data);
    if (!sharded) { // it named none of the node's tensors to begin with
        encode_verbatim(encoder, NULL, wire_whole(spec));
        return;
    }
    const Value *tensor = tensor_of(node, tensors, sharded);
    if (!tensor) {
        writer->dropped_specs++;
        return;
    }
    Nest nest = encode_open(encoder, spec->number);
    encode_name(encoder, FIELD_SHARDING_SPEC_TENSOR_NAME, tensor->name);
    Field field;
    for (Cursor cursor = wire_cursor(spec->payload); wire_next(&cursor, &field);)
        if (!field_is_bytes(&field, FIELD_SHARDING_SPEC_TENSOR_NAME))
            encode_verbatim(encoder, NULL, wire_whole(&field));
    encode_close(encoder, nest);
}

static void write_configuration(Writer *writer, const Node *node, const Map *tensors, const Field *configuration)
{
    Nest nest = encode_open(&writer->encoder, configuration->number);
    Field field;
    for (Cursor cursor = wire_cursor(configuration->payload); wire_next(&cursor, &field);) {
        if (field_is_bytes(&field, FIELD_NODE_DEVICE_CONFIGURATION_SHARDING_SPEC))
            write_spec(writer, node, tensors, &field);
        else
            encode_verbatim(&writer->encoder, NULL, wire_whole(&field));
    }
    encode_close(&writer->encoder, nest);
}

static void add_tensor(Map *tensors, Value *value)
{
    if (value)
        *map_slot(tensors, &value->object.serial, sizeof value->object.serial) = value;
}

void write_node_extras(Writer *writer, const Node *node)
{
    const Model *model = writer->model;
    Cursor unknown = unknown_fields(node->extras);
    bool may_be_stale = unknown.at && model->edit_count && model->origin && model->origin->sharded;
    write_metadata(writer, FIELD_NODE_METADATA_PROPS, node->extras, may_be_stale ? (Cursor){0} : unknown);
    if (!may_be_stale)
        return;
    Map tensors = {0};
    for (uint32_t index = 0; index < node->input_count; index++)
        add_tensor(&tensors, node->inputs[index].value);
    for (uint32_t index = 0; index < node->output_count; index++)
        add_tensor(&tensors, node->outputs[index]);
    for (Field field; wire_next(&unknown, &field);) {
        if (field_is_bytes(&field, FIELD_NODE_DEVICE_CONFIGURATIONS))
            write_configuration(writer, node, &tensors, &field);
        else
            encode_verbatim(&writer->encoder, NULL, wire_whole(&field));
    }
    map_free(&tensors);
}

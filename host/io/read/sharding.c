// A node's device configurations stay encoded, but their sharding specs name the node's tensors. What each spec meant
// is noted here, so that write/sharding.c can keep it true once passes have changed the node.
#include "io/read/reader.h"

// From each name among the node's tensors to what a spec of that name means.
static void list_tensors(Model *model, const Node *node, Map *tensors)
{
    for (uint32_t slot = 0; slot < node->input_count + node->output_count; slot++) {
        bool is_output = slot >= node->input_count;
        uint32_t index = is_output ? slot - node->input_count : slot;
        const Value *value = is_output ? node_output(node, index) : node_input(node, index);
        const Sharded sharded = {value, index, is_output, node->op_type, node->attributes.count};
        if (value)
            *map_slot(tensors, value->name->text, value->name->size) =
                arena_copy(&model->arena, &sharded, sizeof sharded);
    }
}

static void note_spec(ModelOrigin *origin, const Map *tensors, Bytes spec)
{
    Bytes name = {0};
    Field field;
    for (Cursor cursor = wire_cursor(spec); wire_next(&cursor, &field);)
        if (field_is_bytes(&field, FIELD_SHARDING_SPEC_TENSOR_NAME))
            name = field.payload;
    void *sharded = name.size ? map_get(tensors, name.data, name.size) : NULL;
    if (sharded)
        *map_slot(origin->sharded, (const void *)&spec.data, sizeof spec.data) = sharded;
}

static void release_map(void *map)
{
    map_free(map);
}

static void note_node(Model *model, const Node *node)
{
    Map tensors = {0};
    bool is_listed = false;
    Field configuration, spec;
    for (Cursor fields = wire_cursor(node->extras->unknown); wire_next(&fields, &configuration);) {
        if (!field_is_bytes(&configuration, FIELD_NODE_DEVICE_CONFIGURATIONS))
            continue;
        if (!model->origin->sharded) {
            model->origin->sharded = ARENA_NEW(&model->arena, Map);
            VECTOR_PUSH(&model->resources, (Resource){release_map, model->origin->sharded});
        }
        if (!is_listed)
            list_tensors(model, node, &tensors);
        is_listed = true;
        for (Cursor specs = wire_cursor(configuration.payload); wire_next(&specs, &spec);)
            if (field_is_bytes(&spec, FIELD_NODE_DEVICE_CONFIGURATION_SHARDING_SPEC))
                note_spec(model->origin, &tensors, spec.payload);
    }
    map_free(&tensors);
}

void read_sharding(Model *model)
{
    FOR_EACH_GRAPH (graph, model)
        FOR_EACH_NODE (node, graph)
            if (node->extras)
                note_node(model, node);
}

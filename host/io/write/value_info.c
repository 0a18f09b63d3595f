// Types, and the declarations of inputs, outputs and other values. Types are interned, so protobuf-c encodes each once.
#include "io/write/writer.h"

static Pb__Shape *new_shape(Writer *writer, const Type *type)
{
    Pb__Shape *shape = ARENA_NEW(&writer->packed, Pb__Shape);
    pb__shape__init(shape);
    shape->n_dim = (size_t)type->rank;
    shape->dim = ARENA_ARRAY(&writer->packed, Pb__Dimension *, shape->n_dim);
    for (size_t axis = 0; axis < shape->n_dim; axis++) {
        Dim size = type->dims[axis];
        Pb__Dimension *dim = shape->dim[axis] = ARENA_NEW(&writer->packed, Pb__Dimension);
        pb__dimension__init(dim);
        if (dim_is_number(size) && size.number >= 0) {
            dim->value_case = PB__DIMENSION__VALUE_DIM_VALUE;
            dim->dim_value = size.number;
        } else if (size.symbol && size.symbol->name) {
            dim->value_case = PB__DIMENSION__VALUE_DIM_PARAM;
            dim->dim_param = writer_binary(name_bytes(size.symbol->name));
        }
    }
    return shape;
}

static Bytes pack_type(Writer *writer, const Type *type)
{
    static const Pb__Type__ValueCase cases[] = {
        [TYPE_TENSOR] = PB__TYPE__VALUE_TENSOR_TYPE,     [TYPE_SPARSE_TENSOR] = PB__TYPE__VALUE_SPARSE_TENSOR_TYPE,
        [TYPE_SEQUENCE] = PB__TYPE__VALUE_SEQUENCE_TYPE, [TYPE_OPTIONAL] = PB__TYPE__VALUE_OPTIONAL_TYPE,
        [TYPE_MAP] = PB__TYPE__VALUE_MAP_TYPE,           [TYPE_OPAQUE] = PB__TYPE__VALUE_OPAQUE_TYPE,
    };
    Pb__Type message = PB__TYPE__INIT;
    Pb__TensorType tensor = PB__TENSOR_TYPE__INIT;
    Pb__HolderType holder = PB__HOLDER_TYPE__INIT;
    Pb__MapType map = PB__MAP_TYPE__INIT;
    tensor.has_elem_type = map.has_key_type = type->element != ELEMENT_UNKNOWN;
    tensor.elem_type = map.key_type = type->element;
    tensor.shape = type->rank == RANK_UNKNOWN ? NULL : new_shape(writer, type);
    holder.has_elem_type = map.has_value_type = type->inner != NULL;
    holder.elem_type = map.value_type = writer_binary(type_bytes(writer, type->inner));
    // The cases are members of one union.
    message.value_case = cases[type->kind];
    if (type_is_tensor(type))
        message.tensor_type = &tensor;
    else if (type->kind == TYPE_MAP)
        message.map_type = &map;
    else if (type->kind != TYPE_OPAQUE)
        message.sequence_type = &holder;
    else
        message.opaque_type = (ProtobufCBinaryData){0};
    return writer_pack(writer, &message.base);
}

Bytes type_bytes(Writer *writer, const Type *type)
{
    if (!type)
        return (Bytes){0};
    void **known = map_slot(&writer->types, (const void *)&type, sizeof type);
    if (!*known) {
        Bytes packed = pack_type(writer, type);
        *known = arena_copy(&writer->packed, &packed, sizeof packed);
    }
    return *(const Bytes *)*known;
}

// Whether onnx's checker and onnxruntime accept the type: they need to know what every part of it holds.
static bool is_complete(const Type *type)
{
    for (; type && !type_is_tensor(type); type = type->inner)
        if (type->kind == TYPE_MAP && !type->element)
            return false;
    return type && type->element;
}

static void write_info(Writer *writer, uint32_t number, const Name *name, Bytes type, const Extras *extras)
{
    Encoder *encoder = &writer->encoder;
    Nest nest = encode_open(encoder, number);
    encode_name(encoder, FIELD_VALUE_INFO_NAME, name);
    encode_bytes(encoder, FIELD_VALUE_INFO_TYPE, type);
    write_doc(writer, FIELD_VALUE_INFO_DOC_STRING, extras);
    write_metadata(writer, FIELD_VALUE_INFO_METADATA_PROPS, extras, unknown_fields(extras));
    encode_close(encoder, nest);
}

static const Type *actual_type(const Value *value)
{
    return value->initializer && !value->is_input ? value->initializer->type : value->type;
}

static bool has_name_for_number(const Type *declared, const Type *actual)
{
    for (; declared && actual; declared = declared->inner, actual = actual->inner)
        for (int32_t axis = 0; axis < declared->rank && axis < actual->rank; axis++)
            if (dim_is_number(actual->dims[axis]) && !dim_is_number(declared->dims[axis]) &&
                !name_is_empty(declared->dims[axis].symbol->name))
                return true;
    return false;
}

// Whether passes have fixed a size that a declaration still calls by name, as in that of a folded value or of a
// subgraph's output. Some runtimes cannot match such a name with the number.
static bool is_outdated(const Writer *writer, const ValueInfo *info)
{
    const Value *value = info->value;
    if (!value || value->graph->function || writer->value_info != VALUE_INFO_INFER || !writer->model->edit_count)
        return false;
    const Type *actual = actual_type(value);
    return has_name_for_number(info->type, actual) && is_complete(actual) && !type_conflicts(info->type, actual);
}

static Bytes declared_type(Writer *writer, const ValueInfo *info)
{
    if (is_outdated(writer, info))
        return type_bytes(writer, actual_type(info->value));
    return info->encoded_type.data ? info->encoded_type : type_bytes(writer, info->type);
}

void write_declaration(Writer *writer, uint32_t number, const ValueInfo *info)
{
    write_info(writer, number, info->value ? info->value->name : info->name, declared_type(writer, info), info->extras);
}

static void **output_mark(Writer *writer, const Value *value)
{
    return map_slot(&writer->outputs, &value->object.serial, sizeof value->object.serial);
}

void write_output(Writer *writer, const Output *output)
{
    Value *value = output->use.value;
    if (value->graph == output->graph)
        *output_mark(writer, value) = value;
    Bytes type = declared_type(writer, &output->info);
    // The checker wants a type for each output of the main graph.
    if (!type.data && writer->value_info == VALUE_INFO_INFER && !output->graph->parent && is_complete(value->type))
        type = type_bytes(writer, value->type);
    write_info(writer, FIELD_GRAPH_OUTPUT, value->name, type, output->info.extras);
}

// Its graph's outputs have been written by now.
static bool is_intermediate(Writer *writer, const Value *value)
{
    return value && value->producer && !(value->output_count && *output_mark(writer, value));
}

// Whether the entry says just what was inferred. It may then say more, with denotations or an opaque type's name.
static bool agrees(Writer *writer, const ValueInfo *info, const Type *inferred)
{
    if (!info->encoded_type.data || !info->type || !inferred || inferred->has_unknown)
        return false;
    Bytes ours = type_bytes(writer, inferred);
    Bytes theirs = type_bytes(writer, info->type);
    return ours.size == theirs.size && memcmp(ours.data, theirs.data, ours.size) == 0;
}

static void write_inferred(Writer *writer, uint32_t number, const Value *value)
{
    memory_fetch_ahead(value);
    memory_fetch_ahead(value->name);
    const ValueInfo *info = value->declared;
    const Extras *extras = info ? info->extras : NULL;
    Bytes type = is_complete(value->type) ? type_bytes(writer, value->type) : (Bytes){0};
    if (info && agrees(writer, info, value->type))
        type = info->encoded_type;
    if (type.data || extras)
        write_info(writer, number, value->name, type, extras);
}

// Whether an entry that inference does not replace is worth keeping beside those that it makes.
static bool is_current(const ValueInfo *info)
{
    const Type *actual = info->value ? actual_type(info->value) : NULL;
    return info->value && (!info->type || !actual || !type_conflicts(info->type, actual));
}

void write_value_infos(Writer *writer, uint32_t number, const Graph *graph)
{
    if (writer->value_info == VALUE_INFO_DROP)
        return;
    // The types in a function differ from call to call.
    bool infers = writer->value_info == VALUE_INFO_INFER && !graph->function;
    for (size_t at = 0; at < graph->value_infos.count; at++) {
        const ValueInfo *info = graph->value_infos.items[at];
        const Value *value = info->value;
        if (value && (value->object.erased || value_is_orphan(value) || !value->name))
            continue;
        if (!infers || (!is_intermediate(writer, value) && is_current(info)))
            write_declaration(writer, number, info);
    }
    if (!infers)
        return;
    FOR_EACH_NODE (node, graph)
        for (size_t at = 0; at < node->output_count; at++)
            if (is_intermediate(writer, node->outputs[at]))
                write_inferred(writer, number, node->outputs[at]);
}

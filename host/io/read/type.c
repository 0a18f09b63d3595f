// TypeProtos. A model has few distinct ones, so each is decoded once and found again by its bytes.
#include "io/read/reader.h"

#include "support/limits.h"

static bool read_nested(Reader *reader, Bytes bytes, int depth, const Type **type);

static Dim read_dim(Reader *reader, const Pb__Dimension *dim)
{
    // Exporters write -1 and "" for a size that they do not know.
    if (dim->value_case == PB__DIMENSION__VALUE_DIM_VALUE && dim->dim_value >= 0)
        return dim_number(dim->dim_value);
    if (dim->value_case == PB__DIMENSION__VALUE_DIM_PARAM && dim->dim_param.len)
        return dim_declared(reader->model, reader_name(reader, reader_bytes(true, dim->dim_param)));
    return dim_unknown();
}

static bool read_tensor_type(Reader *reader, TypeKind kind, const Pb__TensorType *tensor, const Type **type)
{
    size_t rank = tensor->shape ? tensor->shape->n_dim : 0;
    if (rank > LIMIT_RANK)
        return FAIL(reader->error, STATUS_MODEL, "a rank of %zu is past the limit of %d", rank, LIMIT_RANK);
    Dim dims[LIMIT_RANK];
    for (size_t axis = 0; axis < rank; axis++)
        dims[axis] = read_dim(reader, tensor->shape->dim[axis]);
    *type = type_make(reader->model, kind, tensor->elem_type, tensor->shape ? (int32_t)rank : RANK_UNKNOWN, dims, NULL);
    return true;
}

static bool read_holder(Reader *reader, TypeKind kind, int32_t key, ProtobufCBinaryData held, int depth,
                        const Type **type)
{
    const Type *inner = NULL;
    if (!read_nested(reader, reader_bytes(true, held), depth + 1, &inner))
        return false;
    *type = type_make(reader->model, kind, key, RANK_UNKNOWN, NULL, inner);
    return true;
}

static bool read_nested(Reader *reader, Bytes bytes, int depth, const Type **type)
{
    *type = NULL;
    if (!bytes.size)
        return true;
    if (depth > LIMIT_TYPE_DEPTH)
        return FAIL(reader->error, STATUS_MODEL, "types are nested deeper than the limit of %d", LIMIT_TYPE_DEPTH);
    const Pb__Type *decoded = reader_unpack(reader, &pb__type__descriptor, bytes, "a type");
    if (!decoded)
        return false;
    switch (decoded->value_case) {
    case PB__TYPE__VALUE_TENSOR_TYPE:
        return read_tensor_type(reader, TYPE_TENSOR, decoded->tensor_type, type);
    case PB__TYPE__VALUE_SPARSE_TENSOR_TYPE:
        return read_tensor_type(reader, TYPE_SPARSE_TENSOR, decoded->sparse_tensor_type, type);
    case PB__TYPE__VALUE_SEQUENCE_TYPE:
        return read_holder(reader, TYPE_SEQUENCE, 0, decoded->sequence_type->elem_type, depth, type);
    case PB__TYPE__VALUE_OPTIONAL_TYPE:
        return read_holder(reader, TYPE_OPTIONAL, 0, decoded->optional_type->elem_type, depth, type);
    case PB__TYPE__VALUE_MAP_TYPE:
        return read_holder(reader, TYPE_MAP, decoded->map_type->key_type, decoded->map_type->value_type, depth, type);
    case PB__TYPE__VALUE_OPAQUE_TYPE:
        return read_holder(reader, TYPE_OPAQUE, 0, (ProtobufCBinaryData){0}, depth, type);
    default:
        return true;
    }
}

bool read_type(Reader *reader, Bytes bytes, const Type **type)
{
    *type = NULL;
    if (!bytes.size)
        return true;
    void **known = map_slot(&reader->types, bytes.data, bytes.size);
    *type = *known;
    if (*type)
        return true;
    ArenaMark mark = arena_mark(&reader->scratch);
    bool read = read_nested(reader, bytes, 0, type);
    arena_rewind(&reader->scratch, mark);
    *known = (void *)*type;
    return read;
}

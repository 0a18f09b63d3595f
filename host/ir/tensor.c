// Making tensors. tensor_read.c reads them; tensor_produced.c and tensor_sparse.c have what is special to those kinds.
#include "ir/tensor.h"

#include "ir/model.h"
#include "ir/tensor_sparse.h"

int64_t tensor_size_of(const Type *type)
{
    int64_t count = type_count(type);
    int64_t bits = element_bits(type_element(type));
    if (count < 0 || !bits || count > (INT64_MAX - 7) / bits)
        return -1;
    return (count * bits + 7) / 8;
}

Tensor *tensor_new(Model *model, const Type *type, Storage storage)
{
    int64_t size = tensor_size_of(type);
    Tensor *tensor = ARENA_NEW(&model->arena, Tensor);
    tensor->object = model_new_object(model, OBJECT_TENSOR);
    tensor->type = type;
    tensor->storage = storage;
    tensor->is_opaque = size < 0 && (type_element(type) != ELEMENT_STRING || type_count(type) < 0);
    tensor->size = tensor->largest = size < 0 ? 0 : (uint64_t)size;
    return tensor;
}

Tensor *tensor_from_bytes(Model *model, const Type *type, const void *bytes)
{
    Tensor *tensor = tensor_new(model, type, STORAGE_RAW);
    tensor->bytes = bytes ? bytes : (const void *)"";
    return tensor;
}

Tensor *tensor_from_strings(Model *model, const Type *type, const Bytes *strings)
{
    Tensor *tensor = tensor_new(model, type, STORAGE_STRINGS);
    tensor->strings = strings;
    return tensor;
}

Tensor *tensor_from_sparse(Model *model, const Type *type, const Tensor *values, const Tensor *indices)
{
    Tensor *tensor = tensor_new(model, type, STORAGE_SPARSE);
    tensor->values = values;
    tensor->indices = indices;
    tensor->is_opaque = tensor->is_opaque || !sparse_is_sound(tensor);
    return tensor;
}

Tensor *tensor_reshaped(Model *model, const Tensor *tensor, const Type *type)
{
    Tensor *reshaped = ARENA_NEW(&model->arena, Tensor);
    *reshaped = *tensor;
    reshaped->object = model_new_object(model, OBJECT_TENSOR);
    reshaped->type = type;
    reshaped->origin = NULL;
    if (tensor->storage == STORAGE_SPARSE && !tensor->is_opaque)
        reshaped->indices = sparse_flat_indices(model, tensor);
    return reshaped;
}

bool tensor_is_readable(const Tensor *tensor)
{
    return !tensor->is_opaque;
}

Bytes tensor_string(const Tensor *tensor, uint64_t index)
{
    if (tensor->storage == STORAGE_SPARSE)
        return sparse_string(tensor, index);
    return tensor->strings[index];
}

// <onnxhost/tensors.h>: reading tensors and making them.
#include "plugin/session.h"
#include "support/limits.h"

#include <inttypes.h>
#include <string.h>

#define AS_READABLE(pass, handle) as_readable(pass, __func__, handle)

// A tensor in an attribute may have data that disagrees with its shape, which is the model's fault.
static const Tensor *as_readable(oh_pass *pass, const char *function, oh_tensor handle)
{
    const Tensor *tensor = session_object(pass, function, handle, ACCEPT_TENSOR);
    if (!tensor || tensor_is_readable(tensor))
        return tensor;
    error_set(session_of(pass)->error, STATUS_MODEL, "a tensor's data does not fit its type and dimensions");
    return NULL;
}

static oh_tensor api_constant(oh_pass *pass, oh_value handle)
{
    const Value *value = handle ? AS_VALUE(pass, handle) : NULL;
    return value ? (oh_tensor)value_constant(value) : NULL;
}

static oh_tensor api_initializer(oh_pass *pass, oh_value handle)
{
    const Value *value = handle ? AS_VALUE(pass, handle) : NULL;
    return value ? (oh_tensor)value->initializer : NULL;
}

static uint64_t api_tensor_size(oh_pass *pass, oh_tensor handle)
{
    const Tensor *tensor = AS_TENSOR(pass, handle);
    return tensor ? tensor->size : 0;
}

static void api_read_tensor(oh_pass *pass, oh_tensor handle, uint64_t offset, uint64_t size, void *out)
{
    Session *session = session_of(pass);
    const Tensor *tensor = AS_READABLE(pass, handle);
    if (tensor && REQUIRE(pass, tensor->type->element != ELEMENT_STRING, "the tensor holds strings") &&
        REQUIRE(pass, offset <= tensor->size && size <= tensor->size - offset,
                "%" PRIu64 " bytes at %" PRIu64 " lie outside a tensor of %" PRIu64, size, offset, tensor->size) &&
        size && REQUIRE(pass, out, "the buffer is NULL") && tensor_settle(session->model, tensor, session->error))
        readings_read(&session->readings, tensor, offset, size, out, session->error);
}

static int32_t api_is_cheap_to_sample(oh_pass *pass, oh_tensor handle)
{
    const Tensor *tensor = AS_TENSOR(pass, handle);
    return tensor && tensor_is_cheap_to_sample(tensor);
}

static oh_bytes api_tensor_string(oh_pass *pass, oh_tensor handle, int64_t index)
{
    const Tensor *tensor = AS_READABLE(pass, handle);
    if (!tensor || !REQUIRE(pass, tensor->type->element == ELEMENT_STRING, "the tensor holds no strings") ||
        !REQUIRE(pass, index >= 0 && index < type_count(tensor->type), "there is no element %" PRId64, index))
        return (oh_bytes){0};
    Bytes string = tensor_string(tensor, (uint64_t)index);
    return (oh_bytes){string.data, string.size};
}

static int32_t api_sparse_parts(oh_pass *pass, oh_tensor handle, oh_tensor *values, oh_tensor *indices)
{
    const Tensor *tensor = AS_TENSOR(pass, handle);
    if (!tensor || tensor->storage != STORAGE_SPARSE)
        return 0;
    if (values)
        *values = (oh_tensor)tensor->values;
    if (indices)
        *indices = (oh_tensor)tensor->indices;
    return 1;
}

static const Type *static_type(oh_pass *pass, const char *function, int32_t element, int32_t rank, const int64_t *sizes)
{
    Model *model = session_model(pass, function);
    if (!model)
        return NULL;
    if (rank < 0 || rank > LIMIT_RANK || (rank && !sizes)) {
        session_misuse(pass, function, "it needs a rank from 0 to %d, and that many sizes", LIMIT_RANK);
        return NULL;
    }
    const Type *type = type_static(model, element, rank, sizes);
    if ((element == ELEMENT_STRING ? type_count(type) : tensor_size_of(type)) >= 0)
        return type;
    Text text = {0};
    type_format(&text, type);
    session_misuse(pass, function, "no tensor can have the type %s", session_keep_text(pass, &text));
    return NULL;
}

static oh_tensor api_make_tensor(oh_pass *pass, int32_t element, int32_t rank, const int64_t *sizes, const void *data)
{
    Model *model = session_of(pass)->model;
    const Type *type = static_type(pass, __func__, element, rank, sizes);
    if (!type)
        return NULL;
    if (element != ELEMENT_STRING) {
        size_t size = (size_t)tensor_size_of(type);
        return (oh_tensor)tensor_from_bytes(
            model, type, data ? arena_copy(&model->arena, data, size) : arena_alloc(&model->arena, size));
    }
    size_t count = (size_t)type_count(type);
    Bytes *strings = ARENA_ARRAY(&model->arena, Bytes, count);
    for (size_t index = 0; index < count; index++) {
        oh_bytes string = data ? ((const oh_bytes *)data)[index] : (oh_bytes){0};
        if (!REQUIRE(pass, string.data || !string.size, "string %zu is NULL", index))
            return NULL;
        strings[index] = (Bytes){arena_copy(&model->arena, string.data, string.size), string.size};
    }
    return (oh_tensor)tensor_from_strings(model, type, strings);
}

// The parts of a sparse tensor are read a few entries at a time, and a chain would be opened again for each few.
static bool store_chain(Session *session, const Tensor *part)
{
    for (size_t at = 0; part->storage == STORAGE_PRODUCER && at < part->producer->source_count; at++)
        if (part->producer->sources[at]->storage != STORAGE_RAW)
            return tensor_store(session->model, part, session->error);
    return true;
}

static oh_tensor api_make_sparse_tensor(oh_pass *pass, int32_t rank, const int64_t *sizes, oh_tensor values_handle,
                                        oh_tensor indices_handle)
{
    const Tensor *values = AS_READABLE(pass, values_handle);
    const Tensor *indices = AS_READABLE(pass, indices_handle);
    const Type *type = values && indices ? static_type(pass, __func__, values->type->element, rank, sizes) : NULL;
    if (!type)
        return NULL;
    const Type *of_indices = indices->type;
    bool are_dense = values->storage != STORAGE_SPARSE && indices->storage != STORAGE_SPARSE;
    bool are_listed = of_indices->rank == 1 || (of_indices->rank == 2 && dim_is(of_indices->dims[1], rank));
    if (!REQUIRE(pass,
                 are_dense && are_listed && of_indices->element == ELEMENT_INT64 && values->type->rank == 1 &&
                     dim_same(values->type->dims[0], of_indices->dims[0]),
                 "it needs N values and int64 indices of shape [N] or [N,%d]", rank) ||
        !store_chain(session_of(pass), values) || !store_chain(session_of(pass), indices))
        return NULL;
    Tensor *tensor = tensor_from_sparse(session_of(pass)->model, type, values, indices);
    return REQUIRE(pass, tensor_is_readable(tensor), "the indices must ascend within the shape") ? (oh_tensor)tensor
                                                                                                 : NULL;
}

static oh_tensor api_reshape_tensor(oh_pass *pass, oh_tensor handle, int32_t rank, const int64_t *sizes)
{
    const Tensor *tensor = AS_READABLE(pass, handle);
    const Type *type = tensor ? static_type(pass, __func__, tensor->type->element, rank, sizes) : NULL;
    if (!type || !REQUIRE(pass, type_count(type) == type_count(tensor->type), "the number of elements would change"))
        return NULL;
    return (oh_tensor)tensor_reshaped(session_of(pass)->model, tensor, type);
}

// The plugin's descriptor in this host's layout, with zeros for the fields that it does not know.
static oh_producer_info adopt_descriptor(const oh_producer_info *given)
{
    oh_producer_info info = {0};
    if (given && given->size >= offsetof(oh_producer_info, source_count) + sizeof info.source_count)
        memcpy(&info, given, given->size < sizeof info ? given->size : sizeof info);
    return info;
}

static bool traits_fit(const oh_producer_info *info, const Type *type)
{
    if (info->traits != (OH_PULLS | OH_TRANSPOSES))
        return info->traits == OH_PULLS || (!info->traits && !info->grain && !info->row);
    const Type *source = info->source_count == 1 ? ((const Tensor *)info->sources[0])->type : NULL;
    return source && source->element == type->element && source->rank == 2 && type->rank == 2 &&
           dim_same(source->dims[0], type->dims[1]) && dim_same(source->dims[1], type->dims[0]);
}

static oh_tensor api_produce_tensor(oh_pass *pass, int32_t element, int32_t rank, const int64_t *sizes,
                                    const oh_producer_info *given)
{
    Session *session = session_of(pass);
    const oh_producer_info info = adopt_descriptor(given);
    const Type *type = static_type(pass, __func__, element, rank, sizes);
    if (!type || !REQUIRE(pass, session->run, "a shape rule cannot make a producer") ||
        !REQUIRE(pass, element != ELEMENT_STRING, "a producer cannot make strings") ||
        !REQUIRE(pass, info.produce, "the descriptor lacks its size or its function") ||
        !REQUIRE(pass, (info.context || !info.context_size) && (info.sources || !info.source_count),
                 "the context or the sources are NULL"))
        return NULL;
    for (size_t index = 0; index < info.source_count; index++) {
        const Tensor *source = AS_READABLE(pass, info.sources[index]);
        if (!source || !REQUIRE(pass, source->type->element != ELEMENT_STRING, "source %zu holds strings", index))
            return NULL;
    }
    if (!REQUIRE(pass, traits_fit(&info, type), "its traits are unknown, or do not fit its grain, row or source"))
        return NULL;
    return (oh_tensor)tensor_from_producer(session->model, type, session_adopt_producer(session, &info, type));
}

void api_add_tensors(oh_api *api)
{
    api->constant = api_constant;
    api->initializer = api_initializer;
    api->tensor_size = api_tensor_size;
    api->read_tensor = api_read_tensor;
    api->is_cheap_to_sample = api_is_cheap_to_sample;
    api->tensor_string = api_tensor_string;
    api->sparse_parts = api_sparse_parts;
    api->make_tensor = api_make_tensor;
    api->make_sparse_tensor = api_make_sparse_tensor;
    api->reshape_tensor = api_reshape_tensor;
    api->produce_tensor = api_produce_tensor;
}

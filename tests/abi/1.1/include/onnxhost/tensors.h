// Tensors. They are immutable and belong to no graph. Their bytes are laid out as ONNX's `raw_data`: row-major and
// little-endian, with types under 8 bits packed from the low bits up, whatever form the file has them in. A *bad shape*
// has an element type that the host does not know, a rank that is negative or past the host's limit, NULL for its
// sizes, or a size that is negative or overflows. No tensor can be made in `check`.
#ifndef ONNXHOST_TENSORS_H
#define ONNXHOST_TENSORS_H

#include "abi.h"

// The tensor that a value always equals: that of a Constant node, or an initializer that cannot be overridden. NULL for
// any other value or NULL.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_tensor oh_constant(oh_pass *pass, oh_value value)
{
    return pass->api->constant(pass, value);
}

// A value's initializer, even if a caller may override it. NULL for any other value or NULL.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_tensor oh_initializer(oh_pass *pass, oh_value value)
{
    return pass->api->initializer(pass, value);
}

// A tensor's size in bytes, as the dense one's if it is sparse; 0 for strings.
// Fails: on a bad handle.
static inline uint64_t oh_tensor_size(oh_pass *pass, oh_tensor tensor)
{
    return pass->api->tensor_size(pass, tensor);
}

// Copies a range of a tensor's bytes; a sparse tensor reads as the dense one. Use a producer for large weights.
// Memory: the buffer is yours.
// Fails: on a bad handle, a NULL buffer, a range out of bounds or a tensor of strings. Data that cannot be read or does
// not fit its shape is the model's fault (exit 1).
static inline void oh_read_tensor(oh_pass *pass, oh_tensor tensor, uint64_t offset, uint64_t size, void *out)
{
    pass->api->read_tensor(pass, tensor, offset, size, out);
}

// One element of a string tensor.
// Memory: the host owns the bytes, which last as long as the model. No NUL byte need follow them.
// Fails: on a bad handle, another element type or an index out of range.
static inline oh_bytes oh_tensor_string(oh_pass *pass, oh_tensor tensor, int64_t index)
{
    return pass->api->tensor_string(pass, tensor, index);
}

// Whether a tensor is stored sparse; if so, gives its parts where the pointers are not NULL.
// Memory: the handles last as long as the model.
// Fails: on a bad handle.
static inline int32_t oh_sparse_parts(oh_pass *pass, oh_tensor tensor, oh_tensor *values, oh_tensor *indices)
{
    return pass->api->sparse_parts(pass, tensor, values, indices);
}

// A tensor of `data`, or of zeros if that is NULL. For OH_STRING, `data` is an array of oh_bytes.
// Memory: the host copies the sizes and the data. The handle lasts as long as the model.
// Fails: on a bad shape, or a NULL string that has a size.
static inline oh_tensor oh_make_tensor(oh_pass *pass, int32_t element, int32_t rank, const int64_t *sizes,
                                       const void *data)
{
    return pass->api->make_tensor(pass, element, rank, sizes, data);
}

// A sparse tensor from a 1-D tensor of values and their int64 indices, flat or as coordinates.
// Memory: the host copies the sizes. The handle lasts as long as the model.
// Fails: on a bad handle or shape, if the values and indices do not fit each other, or if the indices do not ascend
// within the shape.
static inline oh_tensor oh_make_sparse_tensor(oh_pass *pass, int32_t rank, const int64_t *sizes, oh_tensor values,
                                              oh_tensor indices)
{
    return pass->api->make_sparse_tensor(pass, rank, sizes, values, indices);
}

// The same elements under another shape, with no copy.
// Memory: the host copies the sizes. The handle lasts as long as the model.
// Fails: on a bad handle or shape, or if the count differs.
static inline oh_tensor oh_reshape_tensor(oh_pass *pass, oh_tensor tensor, int32_t rank, const int64_t *sizes)
{
    return pass->api->reshape_tensor(pass, tensor, rank, sizes);
}

// A tensor whose bytes a producer makes when they are needed, so that they never sit on the heap. oh_derive_tensor() is
// the short form, and at level 2 oh_map_tensor().
// Memory: the host copies the sizes, the descriptor, its context and its list of sources, and keeps the sources
// readable. The handle lasts as long as the model.
// Fails: on a bad handle or shape, a descriptor without its size or function, a NULL context or list that has a size,
// strings as the result or a source, traits that are unknown or do not fit, or outside `run`.
static inline oh_tensor oh_produce_tensor(oh_pass *pass, int32_t element, int32_t rank, const int64_t *sizes,
                                          const oh_producer_info *producer)
{
    return pass->api->produce_tensor(pass, element, rank, sizes, producer);
}

#if OH_ABI_LEVEL >= 2

// Whether a few of a tensor's bytes can be read without making much else. That is false where a producer must first
// make or scan a large tensor, as a reduction of a weight does.
// Level: 2.
// Fails: on a bad handle.
static inline int32_t oh_is_cheap_to_sample(oh_pass *pass, oh_tensor tensor)
{
    return pass->api->is_cheap_to_sample(pass, tensor);
}

#endif

#endif

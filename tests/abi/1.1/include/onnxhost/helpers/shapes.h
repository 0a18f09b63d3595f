// Dimensions, and the shapes of values and tensors.
#ifndef ONNXHOST_HELPERS_SHAPES_H
#define ONNXHOST_HELPERS_SHAPES_H

#include "../types.h"

// A dimension that is a number.
static inline oh_dim oh_number(int64_t number)
{
    oh_dim dim = {number, OH_DIM_NUMBER};
    return dim;
}

// A dimension of which nothing is known.
static inline oh_dim oh_unknown(void)
{
    oh_dim dim = {0, OH_DIM_UNKNOWN};
    return dim;
}

// Whether a dimension is a number.
static inline int32_t oh_is_number(oh_dim dim)
{
    return dim.symbol == OH_DIM_NUMBER;
}

// Whether two dimensions are certainly equal. Two unknowns are not.
static inline int32_t oh_same_dim(oh_dim a, oh_dim b)
{
    return a.symbol != OH_DIM_UNKNOWN && a.symbol == b.symbol && a.number == b.number;
}

// The element type of a value or tensor; 0 if it is unknown or this is no tensor.
static inline int32_t oh_element_of(oh_pass *pass, oh_object object)
{
    oh_type type = oh_type_of(pass, object);
    return oh_type_kind(pass, type) == OH_MAP_TYPE ? 0 : oh_type_element(pass, type);
}

// The rank of a value or tensor; -1 if unknown.
static inline int32_t oh_rank_of(oh_pass *pass, oh_object object)
{
    return oh_type_rank(pass, oh_type_of(pass, object));
}

// One dimension of a value or tensor; a negative axis counts from the end.
static inline oh_dim oh_dim_of(oh_pass *pass, oh_object object, int32_t axis)
{
    return oh_type_dim(pass, oh_type_of(pass, object), axis);
}

// The product of the dimensions from `first` up to but not including `end`.
static inline oh_dim oh_dim_product(oh_pass *pass, oh_type type, int32_t first, int32_t end)
{
    oh_dim product = oh_number(1);
    for (int32_t axis = first; axis < end; axis++)
        product = oh_dim_compute(pass, OH_MULTIPLY, product, oh_type_dim(pass, type, axis));
    return product;
}

// Whether the rank is known and every dimension is a number.
static inline int32_t oh_is_static(oh_pass *pass, oh_type type)
{
    int32_t rank = oh_type_rank(pass, type);
    for (int32_t axis = 0; axis < rank; axis++)
        if (!oh_is_number(oh_type_dim(pass, type, axis)))
            return 0;
    return rank >= 0;
}

// Whether two types certainly have the same shape.
static inline int32_t oh_same_shape(oh_pass *pass, oh_type a, oh_type b)
{
    int32_t rank = oh_type_rank(pass, a);
    if (rank < 0 || rank != oh_type_rank(pass, b))
        return 0;
    for (int32_t axis = 0; axis < rank; axis++)
        if (!oh_same_dim(oh_type_dim(pass, a, axis), oh_type_dim(pass, b, axis)))
            return 0;
    return 1;
}

// The type of a tensor. `rank` may be -1, and `dims` NULL for all unknown.
static inline oh_type oh_tensor_type(oh_pass *pass, int32_t element, int32_t rank, const oh_dim *dims)
{
    return oh_make_type(pass, OH_TENSOR_TYPE, element, rank, dims, NULL);
}

#endif

// Short lists of dimensions, as inference knows them.
#include "simplify_shapes.h"

bool sizes_of_shape(oh_pass *pass, oh_value value, Sizes *sizes)
{
    oh_type type = oh_type_of(pass, value);
    sizes->count = oh_type_rank(pass, type);
    if (sizes->count < 0 || sizes->count > MOST_SIZES || oh_type_kind(pass, type) != OH_TENSOR_TYPE)
        return false;
    for (int32_t axis = 0; axis < sizes->count; axis++)
        sizes->at[axis] = oh_type_dim(pass, type, axis);
    return true;
}

bool sizes_of_list(oh_pass *pass, oh_value value, Sizes *sizes)
{
    oh_type type = oh_type_of(pass, value);
    int32_t rank = oh_type_rank(pass, type);
    oh_dim length = rank == 1 ? oh_type_dim(pass, type, 0) : oh_number(1);
    if (rank < 0 || rank > 1 || !oh_is_number(length) || length.number > MOST_SIZES)
        return false;
    sizes->count = (int32_t)length.number;
    for (int32_t index = 0; index < sizes->count; index++)
        sizes->at[index] = oh_known_element(pass, value, index);
    return true;
}

bool sizes_of_operand(oh_pass *pass, oh_node node, int32_t index, const char *attribute, Sizes *sizes)
{
    if (oh_input(pass, node, index))
        return sizes_of_list(pass, oh_input(pass, node, index), sizes) && sizes_are_numbers(sizes);
    oh_attribute list = oh_get_attribute(pass, node, attribute);
    if (list.name && (list.kind != OH_ATTRIBUTE_INTS || list.reference || list.count > MOST_SIZES))
        return false;
    sizes->count = list.name ? list.count : 0;
    for (int32_t at = 0; at < sizes->count; at++)
        sizes->at[at] = oh_number(((const int64_t *)list.items)[at]);
    return true;
}

bool sizes_are_numbers(const Sizes *sizes)
{
    for (int32_t index = 0; index < sizes->count; index++)
        if (!oh_is_number(sizes->at[index]))
            return false;
    return true;
}

bool sizes_equal(const Sizes *a, const Sizes *b)
{
    for (int32_t index = 0; index < a->count && index < b->count; index++)
        if (!oh_same_dim(a->at[index], b->at[index]))
            return false;
    return a->count == b->count;
}

Sizes sizes_without_ones(const Sizes *sizes)
{
    Sizes rest = {0};
    for (int32_t index = 0; index < sizes->count; index++)
        if (!dim_is(sizes->at[index], 1))
            rest.at[rest.count++] = sizes->at[index];
    return rest;
}

oh_dim sizes_aligned(const Sizes *sizes, int32_t axis, int32_t rank)
{
    int32_t own = axis - (rank - sizes->count);
    return own < 0 ? oh_number(1) : sizes->at[own];
}

oh_value sizes_constant(oh_pass *pass, oh_node reader, const Sizes *sizes)
{
    int64_t numbers[MOST_SIZES] = {0};
    for (int32_t index = 0; index < sizes->count; index++)
        numbers[index] = sizes->at[index].number;
    return oh_constant_ints(pass, oh_graph_of(pass, reader), sizes->count, numbers);
}

// Reading a node's inputs and attributes, and stating its outputs.
#include "rules.h"

Shape input_shape(oh_pass *pass, oh_node node, int32_t index)
{
    oh_type type = oh_type_of(pass, oh_input(pass, node, index));
    Shape shape = {.rank = oh_type_rank(pass, type)};
    if (shape.rank > MOST_AXES)
        return UNKNOWN_SHAPE;
    for (int32_t axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = oh_type_dim(pass, type, axis);
    return shape;
}

oh_dim input_dim(oh_pass *pass, oh_node node, int32_t index, int32_t axis)
{
    return oh_dim_of(pass, oh_input(pass, node, index), axis);
}

int32_t input_element(oh_pass *pass, oh_node node, int32_t index)
{
    return oh_element_of(pass, oh_input(pass, node, index));
}

int64_t setting(oh_pass *pass, oh_node node, const char *name, int64_t fallback)
{
    oh_attribute attribute = oh_get_attribute(pass, node, name);
    return attribute.kind == OH_ATTRIBUTE_INT && attribute.count ? *(const int64_t *)attribute.items : fallback;
}

oh_dim size_setting(oh_pass *pass, oh_node node, const char *name)
{
    int64_t size = setting(pass, node, name, -1);
    return size < 0 ? oh_unknown() : oh_number(size);
}

oh_dim agreed(oh_dim a, oh_dim b)
{
    return oh_same_dim(a, b) ? a : oh_unknown();
}

Shape broadcast(oh_pass *pass, Shape a, Shape b)
{
    if (a.rank < 0 || b.rank < 0)
        return UNKNOWN_SHAPE;
    Shape longer = a.rank > b.rank ? a : b, shorter = a.rank > b.rank ? b : a;
    oh_dim *aligned = longer.dims + (longer.rank - shorter.rank);
    for (int32_t axis = 0; axis < shorter.rank; axis++)
        aligned[axis] = oh_dim_compute(pass, OH_BROADCAST, aligned[axis], shorter.dims[axis]);
    return longer;
}

void state(oh_pass *pass, int32_t index, int32_t element, Shape shape)
{
    for (int32_t axis = 0; axis < shape.rank; axis++)
        if (oh_is_number(shape.dims[axis]) && shape.dims[axis].number < 0)
            shape.dims[axis] = oh_unknown();
    oh_infer_output(pass, index, oh_tensor_type(pass, element, shape.rank, shape.dims));
}

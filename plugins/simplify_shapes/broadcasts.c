// An element-wise node broadcasts its operands itself. So it can read what an Expand reads, or the one number of a
// ConstantOfShape, or what a view put axes of size 1 in front of, wherever its other operands supply the shape.
#include "simplify_shapes.h"

#include "lib/numbers.h"

enum {
    MOST_OPERANDS = 8
};

// Whether some operand other than that at `skipped` has an axis of the result, at its full size.
static bool others_supply(oh_pass *pass, oh_node node, int32_t skipped, const Sizes *result, int32_t axis)
{
    for (int32_t index = 0, count = oh_input_count(pass, node); index < count; index++)
        if (index != skipped &&
            oh_same_dim(oh_dim_of(pass, oh_input(pass, node, index), axis - result->count), result->at[axis]))
            return true;
    return false;
}

// Whether a node's result keeps its shape if an operand shrinks to `narrow`, from which it was broadcast.
static bool keeps_shape(oh_pass *pass, oh_node node, int32_t index, const Sizes *narrow)
{
    Sizes wide, result;
    if (!sizes_of_shape(pass, oh_input(pass, node, index), &wide) ||
        !sizes_of_shape(pass, oh_output(pass, node, 0), &result))
        return false;
    for (int32_t back = 1; back <= wide.count && back <= result.count; back++) {
        bool is_kept =
            back <= narrow->count && oh_same_dim(narrow->at[narrow->count - back], wide.at[wide.count - back]);
        if (!is_kept && !others_supply(pass, node, index, &result, result.count - back))
            return false;
    }
    return true;
}

// Whether a view only puts axes of size 1 in front of `narrow`.
static bool only_raises_rank(oh_pass *pass, oh_node view, const Sizes *narrow)
{
    Sizes wide;
    if (!sizes_of_shape(pass, oh_output(pass, view, 0), &wide) || wide.count <= narrow->count)
        return false;
    for (int32_t axis = 0; axis < wide.count; axis++)
        if (!oh_same_dim(wide.at[axis], sizes_aligned(narrow, axis, wide.count)))
            return false;
    return true;
}

// The number that a ConstantOfShape repeats, as a scalar; NULL if its attribute is not one number.
static oh_value filling(oh_pass *pass, oh_node filler, oh_node reader)
{
    oh_attribute value = oh_get_attribute(pass, filler, "value");
    unsigned char bytes[8] = {0};
    if (!value.name)
        return oh_small_constant(pass, oh_graph_of(pass, reader), OH_FLOAT, -1, bytes, sizeof(float));
    if (value.reference || value.kind != OH_ATTRIBUTE_TENSOR)
        return NULL;
    oh_tensor tensor = *(const oh_tensor *)value.items;
    int32_t element = oh_element_of(pass, tensor);
    size_t size = element_size(element);
    if (!size || size != oh_tensor_size(pass, tensor))
        return NULL;
    oh_read_tensor(pass, tensor, 0, size, bytes);
    return oh_small_constant(pass, oh_graph_of(pass, reader), element, -1, bytes, size);
}

// What a node can read in place of one operand, or NULL.
static oh_value narrower(oh_pass *pass, oh_node node, int32_t index)
{
    oh_value operand = oh_input(pass, node, index);
    oh_node maker = oh_producer(pass, operand);
    Sizes narrow = {0};
    if (!maker || value_is_annotated(pass, operand))
        return NULL;
    if (oh_is_op(pass, maker, "ConstantOfShape"))
        return keeps_shape(pass, node, index, &narrow) ? filling(pass, maker, node) : NULL;
    bool is_expand = oh_is_op(pass, maker, "Expand");
    if (!is_expand && !layout_is_kept(pass, maker))
        return NULL;
    oh_value source = oh_input(pass, maker, 0);
    bool fits = sizes_of_shape(pass, source, &narrow) && (is_expand || only_raises_rank(pass, maker, &narrow));
    return fits && keeps_shape(pass, node, index, &narrow) ? source : NULL;
}

void broadcasts_simplify(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    int32_t count = oh_input_count(pass, node);
    // Until opset 8, some of these operators do not broadcast as the others do. PRelu and Clip never do.
    if (count < 2 || count > MOST_OPERANDS || oh_node_opset(pass, node) < 8 || oh_is_op(pass, node, "PRelu") ||
        oh_is_op(pass, node, "Clip") || !node_has_traits(pass, node, SCHEMA_ELEMENTWISE))
        return;
    for (int32_t index = 0; index < count; index++) {
        oh_value source = narrower(pass, node, index);
        if (source) {
            oh_applied(pass, node, "broadcasts an operand itself");
            edit_input(simplifier, node, index, source);
        }
    }
}

// An element-wise node broadcasts its operands itself. So it can read what an Expand reads, or the one number of a
// ConstantOfShape, or what a view put axes of size 1 in front of, wherever its other operands supply the shape.
// MatMul does the same in front of its last two axes. An Expand that is needed moves behind the nodes that work on it
// alone, so that they have less to do and it may meet a reader that does not need it.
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
    int32_t fixed = oh_is_op(pass, node, "MatMul") ? 2 : 0;
    if (narrow->count < fixed || (fixed && oh_rank_of(pass, oh_input(pass, node, 1 - index)) < fixed))
        return false;
    for (int32_t back = 1; back <= wide.count && back <= result.count; back++) {
        bool is_kept =
            back <= narrow->count && oh_same_dim(narrow->at[narrow->count - back], wide.at[wide.count - back]);
        if (!is_kept && (back <= fixed || !others_supply(pass, node, index, &result, result.count - back)))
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

// Whether a Tile repeats only axes of size 1, as an Expand does.
static bool only_broadcasts(oh_pass *pass, oh_node tile)
{
    Sizes from, to;
    if (!sizes_of_shape(pass, oh_input(pass, tile, 0), &from) || !sizes_of_shape(pass, oh_output(pass, tile, 0), &to) ||
        from.count != to.count)
        return false;
    for (int32_t axis = 0; axis < from.count; axis++)
        if (!dim_is(from.at[axis], 1) && !oh_same_dim(from.at[axis], to.at[axis]))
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
    static const char *const spreading[] = {"ConstantOfShape", "Expand", "Tile"};
    if (!maker || !oh_input(pass, maker, 0) ||
        (!node_is_among(pass, maker, spreading, sizeof spreading / sizeof *spreading) &&
         oh_rank_of(pass, oh_input(pass, maker, 0)) >= oh_rank_of(pass, operand)) ||
        value_is_annotated(pass, operand))
        return NULL;
    if (oh_is_op(pass, maker, "ConstantOfShape"))
        return keeps_shape(pass, node, index, &narrow) ? filling(pass, maker, node) : NULL;
    bool is_expand = oh_is_op(pass, maker, "Expand") || (oh_is_op(pass, maker, "Tile") && only_broadcasts(pass, maker));
    if (!is_expand && !layout_is_kept(pass, maker))
        return NULL;
    oh_value source = oh_input(pass, maker, 0);
    bool fits = sizes_of_shape(pass, source, &narrow) && (is_expand || only_raises_rank(pass, maker, &narrow));
    return fits && keeps_shape(pass, node, index, &narrow) ? source : NULL;
}

// The index of the one operand that is more than a single number, if an Expand makes it for this node alone; else -1.
static int32_t only_expanded(oh_pass *pass, oh_node node)
{
    int32_t found = -1;
    for (int32_t index = 0, count = oh_input_count(pass, node); index < count; index++) {
        oh_value operand = oh_input(pass, node, index);
        Sizes shape;
        if (found < 0 && oh_made_by(pass, operand, "Expand") && oh_use_count(pass, operand) == 1 &&
            !oh_is_graph_output(pass, operand) && oh_graph_of(pass, operand) == oh_graph_of(pass, node))
            found = index;
        else if (!sizes_of_shape(pass, operand, &shape) || sizes_without_ones(&shape).count)
            return -1;
    }
    return found;
}

// Integer division is left, as the Expand may make empty what would divide by 0.
static void move_expand_behind(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    int32_t index = only_expanded(pass, node), count = oh_input_count(pass, node);
    int32_t element = index < 0 ? 0 : oh_element_of(pass, oh_output(pass, node, 0));
    if (!element || element == OH_BFLOAT16 || !element_size(element) ||
        (element_is_integral(element) && (oh_is_op(pass, node, "Div") || oh_is_op(pass, node, "Mod"))) ||
        oh_element_of(pass, oh_input(pass, node, index)) == OH_STRING)
        return;
    oh_node expand = oh_producer(pass, oh_input(pass, node, index));
    oh_value operands[MOST_OPERANDS] = {0};
    for (int32_t at = 0; at < count; at++)
        operands[at] = oh_input(pass, at == index ? expand : node, at == index ? 0 : at);
    oh_node moved = oh_add_node(pass, node, "", oh_op_type(pass, node), count, operands, 1);
    const char *name = NULL;
    for (int32_t at = 0; (name = oh_attribute_name(pass, node, at)); at++) {
        oh_attribute attribute = oh_get_attribute(pass, node, name);
        oh_set_attribute(pass, moved, &attribute);
    }
    oh_applied(pass, node, "moved before the Expand that it read");
    edit_replace(simplifier, node,
                 oh_compute(pass, node, "Expand", oh_output(pass, moved, 0), oh_input(pass, expand, 1), NULL));
}

void broadcasts_simplify(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    int32_t count = oh_input_count(pass, node);
    bool is_product = oh_is_op(pass, node, "MatMul");
    // Until opset 8, some of these operators do not broadcast as the others do. PRelu and Clip never do.
    if (count > MOST_OPERANDS || (count < 2 && !simplifier->has_expand) || oh_node_opset(pass, node) < 8 ||
        !(is_product || (node_has_traits(pass, node, SCHEMA_ELEMENTWISE) && !oh_is_op(pass, node, "PRelu") &&
                         !oh_is_op(pass, node, "Clip"))))
        return;
    for (int32_t index = 0; count > 1 && index < count; index++) {
        oh_value source = narrower(pass, node, index);
        if (source) {
            oh_applied(pass, node, "broadcasts an operand itself");
            edit_input(simplifier, node, index, source);
        }
    }
    if (simplifier->has_expand && !is_product && !*oh_domain(pass, node) && oh_output_count(pass, node) == 1)
        move_expand_behind(simplifier, node);
}

// Computed operands that a constant can stand for, since they only repeat what the operator sees in its input: a size
// that an Expand leaves as it is, a Slice's end that is the end of the axis, a Resize to twice the size.
#include "simplify_shapes.h"

#include <string.h>

// The elements of an operand that nodes compute.
static bool read_computed(oh_pass *pass, oh_node node, int32_t index, Sizes *sizes)
{
    oh_value value = oh_input(pass, node, index);
    return oh_producer(pass, value) && !oh_constant(pass, value) && oh_element_of(pass, value) == OH_INT64 &&
           sizes_of_list(pass, value, sizes);
}

void operands_of_expand(Simplifier *simplifier, oh_node expand)
{
    oh_pass *pass = simplifier->pass;
    Sizes from, to;
    if (!read_computed(pass, expand, 1, &to) || !sizes_of_shape(pass, oh_input(pass, expand, 0), &from) ||
        !sizes_of_shape(pass, oh_output(pass, expand, 0), &to))
        return;
    for (int32_t axis = 0; axis < to.count; axis++)
        if (!oh_is_number(to.at[axis]) && oh_same_dim(to.at[axis], sizes_aligned(&from, axis, to.count)))
            to.at[axis] = oh_number(1);
    if (!sizes_are_numbers(&to))
        return;
    oh_applied(pass, expand, "no longer needs a computed shape");
    edit_operand(simplifier, expand, 1, "shape", &to);
}

// A constant for a start or an end of a forward Slice, else the bound itself. `size - k` is -k only while it is not
// negative, or where that leaves an empty axis either way.
static oh_dim constant_bound(oh_pass *pass, oh_dim bound, oh_dim size)
{
    if (oh_is_number(bound))
        return bound;
    if (oh_dim_at_most(pass, size, bound))
        return oh_number(INT64_MAX);
    oh_dim offset = oh_dim_compute(pass, OH_SUBTRACT, bound, size);
    bool counts_from_end =
        oh_is_number(offset) && offset.number < 0 && (offset.number == -1 || oh_dim_at_most(pass, oh_number(0), bound));
    return counts_from_end ? offset : bound;
}

static void fix_bounds(Simplifier *simplifier, oh_node slice, int32_t index)
{
    oh_pass *pass = simplifier->pass;
    Sizes bounds, axes, steps, from;
    if (!read_computed(pass, slice, index, &bounds) || !sizes_of_operand(pass, slice, 3, "axes", &axes) ||
        !sizes_of_operand(pass, slice, 4, "steps", &steps) || !sizes_of_shape(pass, oh_input(pass, slice, 0), &from))
        return;
    for (int32_t at = 0; at < bounds.count; at++) {
        int64_t axis = at < axes.count ? axes.at[at].number : at;
        if (axis >= -from.count && axis < from.count && (at >= steps.count || steps.at[at].number > 0))
            bounds.at[at] = constant_bound(pass, bounds.at[at], from.at[axis < 0 ? axis + from.count : axis]);
    }
    if (!sizes_are_numbers(&bounds))
        return;
    oh_applied(pass, slice, "given a constant bound, counted from the end of its axis");
    edit_input(simplifier, slice, index, sizes_constant(pass, slice, &bounds));
}

void operands_of_slice(Simplifier *simplifier, oh_node slice)
{
    fix_bounds(simplifier, slice, 1);
    fix_bounds(simplifier, slice, 2);
}

// The whole number by which a size grows, or 0.
static int64_t whole_factor(oh_pass *pass, oh_dim from, oh_dim to)
{
    oh_dim factor = oh_same_dim(from, to) ? oh_number(1) : oh_dim_compute(pass, OH_DIVIDE, to, from);
    return oh_is_number(factor) && oh_same_dim(oh_dim_compute(pass, OH_MULTIPLY, factor, from), to) ? factor.number : 0;
}

// With whole factors the quotient of the sizes is the scale exactly, so the same points are sampled.
void operands_of_resize(Simplifier *simplifier, oh_node resize)
{
    oh_pass *pass = simplifier->pass;
    Sizes from, to;
    float scales[MOST_SIZES] = {0};
    if (!read_computed(pass, resize, 3, &to) || !sizes_of_shape(pass, oh_input(pass, resize, 0), &from) ||
        from.count != to.count || sizes_are_numbers(&to) || oh_has_attribute(pass, resize, "axes") ||
        strcmp(oh_attribute_string(pass, resize, "keep_aspect_ratio_policy", "stretch"), "stretch") != 0 ||
        strcmp(oh_attribute_string(pass, resize, "coordinate_transformation_mode", ""), "tf_crop_and_resize") == 0)
        return;
    for (int32_t axis = 0; axis < to.count; axis++) {
        int64_t factor = whole_factor(pass, from.at[axis], to.at[axis]);
        if (factor < 1 || factor > 1024)
            return;
        scales[axis] = (float)factor;
    }
    oh_applied(pass, resize, "given constant scales in place of computed sizes");
    edit_input(simplifier, resize, 2,
               oh_small_constant(pass, oh_graph_of(pass, resize), OH_FLOAT, to.count, scales,
                                 (size_t)to.count * sizeof *scales));
    edit_input(simplifier, resize, 3, NULL);
}

// Without sizes a Split makes equal parts. From opset 18 on, onnxruntime then refuses an empty axis.
void operands_of_split(Simplifier *simplifier, oh_node split)
{
    oh_pass *pass = simplifier->pass;
    Sizes parts;
    bool needs_count = oh_node_opset(pass, split) >= 18;
    if (!read_computed(pass, split, 1, &parts) || !parts.count || parts.count != oh_output_count(pass, split) ||
        (needs_count && !oh_dim_at_most(pass, oh_number(1), parts.at[0])))
        return;
    for (int32_t at = 0; at < parts.count; at++)
        if (!oh_same_dim(parts.at[at], parts.at[0]))
            return;
    oh_applied(pass, split, "no longer needs computed sizes, as its parts are equal");
    edit_input(simplifier, split, 1, NULL);
    if (needs_count)
        oh_set_int(pass, split, "num_outputs", parts.count);
}

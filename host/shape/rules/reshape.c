// Operators that give the same elements another shape: Reshape, Flatten, Squeeze and Unsqueeze.
//
// In Reshape's target, -1 means "what is left" and 0 means "as in the input". An element that is computed from sizes
// may turn out to be either, so it is taken as it stands only where that is ruled out or comes to the same.
#include "shape/rules/lists.h"

#include <inttypes.h>

typedef struct Reshape {
    Infer *infer;
    Algebra *algebra;
    const Type *input;
    Dim total; // the number of elements
    int32_t rank;
    Dim *target;  // with each literal 0 that copies already replaced
    int32_t rest; // the axis of the -1, or -1
    bool copies_zeros;
} Reshape;

static Dim product_without(const Reshape *reshape, const Dim *dims, int32_t skipped)
{
    Dim before = infer_product(reshape->infer, skipped, dims);
    return dim_multiply(reshape->algebra, before,
                        infer_product(reshape->infer, reshape->rank - skipped - 1, dims + skipped + 1));
}

static bool is_zero_with(const Reshape *reshape, Dim dim, Dim zero)
{
    return dim_has_factor(dim, zero) || dim_is(dim_given(reshape->algebra, dim, zero, 0), 0);
}

static bool may_be_zero_with(const Reshape *reshape, Dim dim, Dim zero)
{
    return dim_is(dim, 0) || dim_is_unknown(dim) ||
           (dim_shares_symbol(dim, zero) && !dim_is_never(reshape->algebra, dim, 0));
}

// Whether another axis of the output may be 0 for the same reason as `zero` is.
static bool has_other_empty_axis(const Reshape *reshape, int32_t axis, Dim zero)
{
    for (int32_t other = 0; other < reshape->rank && other < reshape->input->rank; other++)
        if (other != axis && may_be_zero_with(reshape, reshape->target[other], zero) &&
            may_be_zero_with(reshape, reshape->input->dims[other], zero))
            return true;
    return false;
}

// Whether a run can succeed on which this element is 0 and copies a size that is not.
static bool may_copy(const Reshape *reshape, int32_t axis)
{
    Dim wanted = reshape->target[axis];
    int32_t input_rank = type_rank(reshape->input);
    if (!reshape->copies_zeros || dim_is_number(wanted) || (input_rank != RANK_UNKNOWN && axis >= input_rank) ||
        dim_is_never(reshape->algebra, wanted, 0) || is_zero_with(reshape, input_dim(reshape->infer, 0, axis), wanted))
        return false;
    if (reshape->rest >= 0 || input_rank == RANK_UNKNOWN)
        return true;
    bool is_input_empty = is_zero_with(reshape, reshape->total, wanted);
    for (int32_t at = 0; at < input_rank; at++)
        is_input_empty |= is_zero_with(reshape, reshape->input->dims[at], wanted);
    // An empty input needs an empty output. We assume that this is not owed to a second, unrelated size being 0 too.
    return !is_input_empty || has_other_empty_axis(reshape, axis, wanted);
}

// `wanted`, or `copied` where that is 0.
static Dim wanted_or_copied(Algebra *algebra, Dim wanted, Dim copied)
{
    copied = dim_given(algebra, copied, wanted, 0);
    return dim_max(algebra, wanted, dim_multiply(algebra, copied, dim_subtract(algebra, dim_number(1), wanted)));
}

// A run on which the other sizes multiply to 0 fails, so they cancel. An element that copies, and so no longer divides
// the count, leaves nothing.
static Dim size_of_rest(const Reshape *reshape, const Dim *dims)
{
    Algebra *algebra = reshape->algebra;
    Dim is_filled = dim_number(1);
    for (int32_t axis = 0; axis < reshape->rank; axis++) {
        Dim wanted = reshape->target[axis];
        if (axis == reshape->rest || dim_same(dims[axis], wanted))
            continue;
        if (dim_is_unknown(dims[axis]) || !dim_has_factor(reshape->total, wanted))
            return dim_floor_divide(algebra, reshape->total, product_without(reshape, dims, reshape->rest));
        is_filled = dim_min(algebra, is_filled, wanted);
    }
    Dim others = product_without(reshape, reshape->target, reshape->rest);
    return dim_multiply(algebra, dim_floor_divide(algebra, reshape->total, others), is_filled);
}

// The same by striking out the sizes that input and output share, which works where their product is too large.
static Dim size_by_striking_out(const Reshape *reshape, const Dim *dims, int32_t axis)
{
    int32_t input_rank = type_rank(reshape->input);
    if (input_rank == RANK_UNKNOWN)
        return dim_unknown();
    Dim *left = input_leading_dims(reshape->infer, 0, input_rank);
    Dim divisor = dim_number(1);
    for (int32_t other = 0; other < reshape->rank; other++) {
        if (other == axis)
            continue;
        int32_t at = 0;
        while (at < input_rank && !dim_same(left[at], dims[other]))
            at++;
        if (at < input_rank)
            left[at] = dim_number(1);
        else
            divisor = dim_multiply(reshape->algebra, divisor, dims[other]);
    }
    return dim_floor_divide(reshape->algebra, infer_product(reshape->infer, input_rank, left), divisor);
}

// False on a contradiction.
static bool read_target(Reshape *reshape)
{
    for (int32_t axis = 0; axis < reshape->rank; axis++) {
        Dim wanted = reshape->target[axis];
        bool copies = dim_is(wanted, 0) && reshape->copies_zeros;
        if (wanted.number < -1 || (wanted.number == -1 && reshape->rest >= 0) ||
            (copies && type_rank(reshape->input) != RANK_UNKNOWN && axis >= reshape->input->rank)) {
            infer_contradiction(reshape->infer, "its target cannot have %" PRId64 " at index %d", wanted.number, axis);
            return false;
        }
        if (wanted.number == -1)
            reshape->rest = axis;
        else if (copies)
            reshape->target[axis] = input_dim(reshape->infer, 0, axis);
    }
    return true;
}

// There is one -1 at most. And if the target multiplies to the count, a -1 in it would leave the others to multiply to
// 0 or less, which fails.
static void forget_possible_rests(Reshape *reshape, List list)
{
    if (reshape->rest >= 0 || dim_same(infer_product(reshape->infer, reshape->rank, reshape->target), reshape->total))
        return;
    for (int32_t axis = 0; axis < reshape->rank; axis++)
        if (!cell_is_size(list.cells[axis]) && !dim_is_never(reshape->algebra, reshape->target[axis], -1))
            reshape->target[axis] = dim_unknown();
}

// An axis follows from the count where the other sizes cannot be 0.
static void complete_from_count(const Reshape *reshape, Dim *dims)
{
    for (int32_t axis = 0; axis < reshape->rank; axis++) {
        if (dim_is_number(dims[axis]) || dim_is_named(dims[axis]))
            continue;
        Dim others = product_without(reshape, dims, axis);
        if (!dim_is_never(reshape->algebra, others, 0))
            continue;
        Dim size = dim_floor_divide(reshape->algebra, reshape->total, others);
        if (dim_complexity(size) < dim_complexity(dims[axis]))
            dims[axis] = size;
    }
}

static void check_count(const Reshape *reshape, const Dim *dims)
{
    Dim count = infer_product(reshape->infer, reshape->rank, dims);
    if (dim_is_number(count) && dim_is_number(reshape->total) && count.number != reshape->total.number)
        infer_contradiction(reshape->infer, "its target does not fit %" PRId64 " elements", reshape->total.number);
}

static const Dim *reshaped_dims(Reshape *reshape, List list)
{
    if (!read_target(reshape))
        return NULL;
    forget_possible_rests(reshape, list);
    Dim *dims = infer_dims(reshape->infer, reshape->rank);
    for (int32_t axis = 0; axis < reshape->rank; axis++) {
        dims[axis] = reshape->target[axis];
        if (may_copy(reshape, axis))
            dims[axis] = wanted_or_copied(reshape->algebra, dims[axis], input_dim(reshape->infer, 0, axis));
    }
    if (reshape->rest >= 0) {
        Dim rest = size_of_rest(reshape, dims);
        Dim struck = dim_is_number(rest) ? rest : size_by_striking_out(reshape, dims, reshape->rest);
        dims[reshape->rest] = dim_complexity(struck) < dim_complexity(rest) ? struck : rest;
    } else {
        complete_from_count(reshape, dims);
    }
    check_count(reshape, dims);
    return dims;
}

static void reshape_to_target(Infer *infer)
{
    List list = list_of_either(infer, 1, "shape");
    const Type *input = input_type(infer, 0);
    Reshape reshape = {
        .infer = infer,
        .algebra = infer->algebra,
        .input = input,
        .total = type_rank(input) == RANK_UNKNOWN ? dim_unknown() : infer_product(infer, input->rank, input->dims),
        .rank = list.count > LIMIT_RANK ? RANK_UNKNOWN : list.count,
        .target = list_dims(infer, list),
        .rest = -1,
        .copies_zeros = !attribute_int(infer, "allowzero", 0),
    };
    const Dim *dims = reshape.rank == RANK_UNKNOWN ? NULL : reshaped_dims(&reshape, list);
    output_tensor(infer, 0, type_element(input), reshape.rank, dims);
    output_same_cells(infer);
}

static void flatten(Infer *infer)
{
    const Type *input = input_type(infer, 0);
    int32_t rank = type_rank(input);
    int64_t axis = attribute_int(infer, "axis", 1);
    Dim dims[] = {axis ? dim_unknown() : dim_number(1), dim_unknown()};
    if (rank != RANK_UNKNOWN && (axis == rank || infer_axis(infer, &axis, rank))) {
        dims[0] = infer_product(infer, (int32_t)axis, input->dims);
        dims[1] = infer_product(infer, rank - (int32_t)axis, input->dims + axis);
    }
    output_tensor(infer, 0, type_element(input), 2, dims);
    output_same_cells(infer);
}

// A flag for each axis of size 1; NULL if that depends on the sizes.
static const bool *axes_of_size_one(const Infer *infer, const Type *type)
{
    bool *flags = ARENA_ARRAY(infer->scratch, bool, (size_t)type->rank);
    for (int32_t axis = 0; axis < type->rank; axis++) {
        flags[axis] = dim_is(type->dims[axis], 1);
        if (!flags[axis] && !dim_is_never(infer->algebra, type->dims[axis], 1))
            return NULL;
    }
    return flags;
}

// Before opset 11 the specification has no negative axes: onnx's inference ignores them, and onnxruntime does not.
static bool are_axes_unclear(const Infer *infer, List axes)
{
    return list_has_negative(axes) && !infer_is_since(infer, 11);
}

static void squeeze(Infer *infer)
{
    const Type *input = input_type(infer, 0);
    int32_t rank = type_rank(input);
    List axes = list_of_either(infer, 1, "axes");
    output_tensor(infer, 0, type_element(input), RANK_UNKNOWN, NULL);
    if (rank == RANK_UNKNOWN || are_axes_unclear(infer, axes))
        return;
    const bool *removed =
        axes.is_given && axes.count ? list_axis_flags(infer, axes, rank) : axes_of_size_one(infer, input);
    if (!removed) {
        if (axes.count == 1 && rank > 0) // a longer list may name an axis twice
            output_tensor(infer, 0, input->element, rank - 1, NULL);
        return;
    }
    Dim *dims = infer_dims(infer, rank);
    int32_t kept = 0;
    for (int32_t axis = 0; axis < rank; axis++) {
        if (removed[axis])
            infer_equal(infer, input->dims[axis], dim_number(1));
        else
            dims[kept++] = input->dims[axis];
    }
    if (axes.count == 0 && kept < rank) // an empty list means all axes to some runtimes and none to others
        return;
    output_tensor(infer, 0, input->element, kept, dims);
    output_same_cells(infer);
}

static void unsqueeze(Infer *infer)
{
    const Type *input = input_type(infer, 0);
    List axes = list_of_either(infer, 1, "axes");
    if (type_rank(input) == RANK_UNKNOWN || !axes.cells || axes.count > LIMIT_RANK || are_axes_unclear(infer, axes)) {
        output_tensor(infer, 0, type_element(input), RANK_UNKNOWN, NULL);
        return;
    }
    int32_t rank = input->rank + axes.count;
    const bool *added = list_axis_flags(infer, axes, rank);
    Dim *dims = infer_dims(infer, rank);
    int32_t taken = 0;
    for (int32_t axis = 0; added && axis < rank; axis++)
        dims[axis] = added[axis] ? dim_number(1) : input_dim(infer, 0, taken++);
    if (taken > input->rank)
        infer_contradiction(infer, "it lists an axis twice");
    output_tensor(infer, 0, input->element, rank, dims);
    output_same_cells(infer);
}

static const ShapeRule rules[] = {
    {"Flatten", 1, {1, 1}, {1, 1}, flatten},           {"Reshape", 1, {1, 1}, {1, 1}, reshape_to_target},
    {"Reshape", 5, {2, 2}, {1, 1}, reshape_to_target}, {"Squeeze", 1, {1, 1}, {1, 1}, squeeze},
    {"Squeeze", 13, {1, 2}, {1, 1}, squeeze},          {"Unsqueeze", 1, {1, 1}, {1, 1}, unsqueeze},
    {"Unsqueeze", 13, {2, 2}, {1, 1}, unsqueeze},
};

RULE_FAMILY(reshape_rules, "", rules);

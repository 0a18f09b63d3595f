// Operators that fold axes away, and the running sums and products.
#include "shape/rules/arithmetic.h"
#include "shape/rules/lists.h"

static void output_reduced(Infer *infer, int32_t element, const bool *reduced)
{
    bool keeps = attribute_int(infer, "keepdims", 1);
    int32_t rank = 0;
    Dim *dims = infer_dims(infer, input_rank(infer, 0));
    for (int32_t axis = 0; axis < input_rank(infer, 0); axis++)
        if (keeps || !reduced[axis])
            dims[rank++] = reduced[axis] ? dim_number(1) : input_dim(infer, 0, axis);
    output_tensor(infer, 0, element, rank, dims);
}

static void reduce_unknown_axes(Infer *infer, List axes)
{
    int32_t rank = input_rank(infer, 0);
    Dim *dims = infer_dims(infer, rank);
    if (attribute_int(infer, "keepdims", 1)) {
        for (int32_t axis = 0; axis < rank; axis++)
            dims[axis] = dim_agreed(input_dim(infer, 0, axis), dim_number(1));
    } else if (!axes.is_given) {
        rank = 0;
    } else {
        rank = axes.count == 1 && rank > 0 ? rank - 1 : RANK_UNKNOWN; // a longer list may name an axis twice
    }
    output_tensor(infer, 0, input_element(infer, 0), rank, dims);
}

static void reduce(Infer *infer)
{
    if (!attribute_is_flag(infer, "keepdims") || !attribute_is_flag(infer, "noop_with_empty_axes")) {
        output_tensor(infer, 0, input_element(infer, 0), RANK_UNKNOWN, NULL);
        return;
    }
    List axes = list_of_either(infer, 1, "axes");
    if (!axes.count)
        axes.is_given = false;
    if (!axes.is_given && attribute_int(infer, "noop_with_empty_axes", 0)) {
        rule_like_input(infer);
        return;
    }
    const bool *reduced = list_axis_flags(infer, axes, input_rank(infer, 0));
    if (reduced)
        output_reduced(infer, input_element(infer, 0), reduced);
    else
        reduce_unknown_axes(infer, axes);
}

// Tracks integers that are folded into one. Runtimes may accumulate in another type, so nothing may come near wrapping.
static void reduce_with(Infer *infer, BinaryCell function)
{
    reduce(infer);
    int32_t element = input_element(infer, 0);
    if (!input_has_contents(infer, 0) || !element_is_integer(element) || type_count(infer->outputs[0].type) != 1)
        return;
    int32_t count;
    const Cell *cells = input_cells(infer, 0, &count);
    if (!count)
        return;
    Cell total = cells[0];
    for (int32_t at = 0; at < count; at++) {
        if (at)
            total = function(infer->algebra, ELEMENT_INT64, total, cells[at]);
        if (dim_largest_coefficient(cells[at].value) > INT32_MAX || dim_largest_coefficient(total.value) > INT32_MAX)
            return;
    }
    if (dim_same(cell_within(element, total.value).value, total.value))
        output_cells(infer, 0, &total);
}

static void reduce_max(Infer *infer)
{
    reduce_with(infer, cell_max);
}

static void reduce_min(Infer *infer)
{
    reduce_with(infer, cell_min);
}

static void reduce_product(Infer *infer)
{
    reduce_with(infer, cell_multiply);
}

static void reduce_sum(Infer *infer)
{
    reduce_with(infer, cell_add);
}

static void position_of_extreme(Infer *infer)
{
    Cell axis = cell_integer(dim_number(attribute_int(infer, "axis", 0)));
    const bool *reduced = list_axis_flags(infer, (List){true, 1, &axis}, input_rank(infer, 0));
    if (reduced && attribute_is_flag(infer, "keepdims"))
        output_reduced(infer, ELEMENT_INT64, reduced);
    else
        output_tensor(infer, 0, ELEMENT_INT64, RANK_UNKNOWN, NULL);
}

static const ShapeRule rules[] = {
    {"ArgMax", 1, {1, 1}, {1, 1}, position_of_extreme},
    {"ArgMin", 1, {1, 1}, {1, 1}, position_of_extreme},
    {"CumProd", 26, {2, 2}, {1, 1}, rule_like_input},
    {"CumSum", 11, {2, 2}, {1, 1}, rule_like_input},
    {"ReduceL1", 1, {1, 1}, {1, 1}, reduce},
    {"ReduceL1", 18, {1, 2}, {1, 1}, reduce},
    {"ReduceL2", 1, {1, 1}, {1, 1}, reduce},
    {"ReduceL2", 18, {1, 2}, {1, 1}, reduce},
    {"ReduceLogSum", 1, {1, 1}, {1, 1}, reduce},
    {"ReduceLogSum", 18, {1, 2}, {1, 1}, reduce},
    {"ReduceLogSumExp", 1, {1, 1}, {1, 1}, reduce},
    {"ReduceLogSumExp", 18, {1, 2}, {1, 1}, reduce},
    {"ReduceMax", 1, {1, 1}, {1, 1}, reduce_max},
    {"ReduceMax", 18, {1, 2}, {1, 1}, reduce_max},
    {"ReduceMean", 1, {1, 1}, {1, 1}, reduce},
    {"ReduceMean", 18, {1, 2}, {1, 1}, reduce},
    {"ReduceMin", 1, {1, 1}, {1, 1}, reduce_min},
    {"ReduceMin", 18, {1, 2}, {1, 1}, reduce_min},
    {"ReduceProd", 1, {1, 1}, {1, 1}, reduce_product},
    {"ReduceProd", 18, {1, 2}, {1, 1}, reduce_product},
    {"ReduceSum", 1, {1, 1}, {1, 1}, reduce_sum},
    {"ReduceSum", 13, {1, 2}, {1, 1}, reduce_sum},
    {"ReduceSumSquare", 1, {1, 1}, {1, 1}, reduce},
    {"ReduceSumSquare", 18, {1, 2}, {1, 1}, reduce},
};

RULE_FAMILY(reduction_rules, "", rules);

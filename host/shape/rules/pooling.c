// Pools. At the edges of their domain the specification, onnx's inference and onnxruntime give different sizes; each
// case says which size, if any, is stated.
#include "shape/rules/window.h"

// The specification has no result for a window larger than the padded input. onnx and onnxruntime both divide the
// negative travel towards zero, and so pool one row of an image that has only one. An input with no rows is refused.
static Dim size_rounded_down(const Infer *infer, const Slide *slide)
{
    Algebra *algebra = infer->algebra;
    const Dim one = dim_number(1);
    Dim positions = window_positions(infer, slide), travel = window_travel(infer, slide);
    Dim overhang = dim_subtract(algebra, slide->input, travel);
    if (dim_is(slide->stride, 1) || dim_at_most(algebra, overhang, one) || dim_at_most(algebra, one, positions))
        return positions;
    if (dim_at_most(algebra, overhang, slide->stride))
        return dim_max(algebra, positions, one);
    Dim partial = dim_add(algebra, dim_ceil_divide(algebra, travel, slide->stride), one);
    return dim_max(algebra, positions, dim_min(algebra, partial, one));
}

// A last window that would start in the padding is dropped: by the specification from opset 22, by onnxruntime always.
// Where no window is left, onnx's inference may count one.
static Dim size_rounded_up(const Infer *infer, const Slide *slide)
{
    Algebra *algebra = infer->algebra;
    Dim starts = dim_add(algebra, window_travel(infer, slide), slide->stride);
    Dim starts_inside = dim_min(algebra, starts, dim_add(algebra, slide->input, slide->pad_before));
    Dim all = dim_ceil_divide(algebra, starts, slide->stride);
    Dim inside = dim_ceil_divide(algebra, starts_inside, slide->stride);
    if (dim_is(all, 0))
        return dim_unknown();
    bool drops_at_most_one = dim_at_most(algebra, slide->pad_after, slide->span);
    return infer_is_since(infer, 22) && drops_at_most_one ? inside : dim_agreed(all, inside);
}

// onnxruntime pads a dilated window as if it had no gaps. And where the stride skips the last rows, `ceil_mode` makes
// onnx's inference count a window past them before opset 22.
static Dim same_size(const Infer *infer, const Slide *slide, bool rounds_up)
{
    bool may_skip_rows = !dim_at_most(infer->algebra, slide->stride, slide->span);
    if (slide->has_gaps || (rounds_up && may_skip_rows && !infer_is_since(infer, 22)))
        return dim_unknown();
    return dim_ceil_divide(infer->algebra, slide->input, slide->stride);
}

static Dim pooled_size(Infer *infer, Padding padding, const Slide *slide)
{
    if (!attribute_is_flag(infer, "ceil_mode"))
        return dim_unknown();
    bool rounds_up = attribute_int(infer, "ceil_mode", 0);
    if (padding == PADDING_SAME)
        return same_size(infer, slide, rounds_up);
    if (!rounds_up)
        return size_rounded_down(infer, slide);
    // By the specification `ceil_mode` does not change VALID, but for onnx's inference and onnxruntime it does.
    Dim size = size_rounded_up(infer, slide);
    return padding == PADDING_VALID ? dim_agreed(size, window_positions(infer, slide)) : size;
}

static void pool(Infer *infer)
{
    Window window = {.rank = RANK_UNKNOWN};
    window_read(infer, NO_WEIGHTS, &window);
    Dim *dims = input_leading_dims(infer, 0, window.rank);
    for (int32_t axis = 2; axis < window.rank; axis++)
        dims[axis] = pooled_size(infer, window.padding, &window.slides[axis - 2]);
    output_tensor(infer, 0, input_element(infer, 0), window.rank, dims);
    output_tensor(infer, 1, ELEMENT_INT64, window.rank, dims);
}

static void global_pool(Infer *infer)
{
    int32_t rank = input_rank(infer, 0);
    input_rank_within(infer, 0, 2, LIMIT_RANK);
    Dim *dims = input_leading_dims(infer, 0, rank);
    for (int32_t axis = 2; axis < rank; axis++)
        dims[axis] = dim_number(1);
    output_tensor(infer, 0, input_element(infer, 0), rank, dims);
}

static void unpool(Infer *infer)
{
    Window window = {.rank = RANK_UNKNOWN};
    window_read(infer, NO_WEIGHTS, &window);
    if (input_is_given(infer, 2)) {
        int32_t count = 0;
        const Dim *wanted = input_values(infer, 2, &count);
        output_tensor(infer, 0, input_element(infer, 0), wanted ? count : window.rank, wanted);
        return;
    }
    Dim *dims = input_leading_dims(infer, 0, window.rank);
    for (int32_t axis = 2; axis < window.rank; axis++)
        dims[axis] = window_coverage(infer, &window.slides[axis - 2]);
    output_tensor(infer, 0, input_element(infer, 0), window.rank, dims);
}

static void pool_regions(Infer *infer, Dim height, Dim width)
{
    input_rank_is(infer, 0, 4);
    input_rank_is(infer, 1, 2);
    Dim regions = infer_equal(infer, input_dim(infer, 1, 0), input_dim(infer, 2, 0));
    OUTPUT_DIMS(infer, 0, input_element(infer, 0), regions, input_dim(infer, 0, 1), height, width);
}

static void roi_pool(Infer *infer)
{
    int32_t count = 0;
    const int64_t *shape = attribute_ints(infer, "pooled_shape", &count);
    if (count == 2)
        pool_regions(infer, dim_number(shape[0]), dim_number(shape[1]));
    else
        pool_regions(infer, dim_unknown(), dim_unknown());
}

static void roi_align(Infer *infer)
{
    pool_regions(infer, dim_number(attribute_int(infer, "output_height", 1)),
                 dim_number(attribute_int(infer, "output_width", 1)));
}

static const ShapeRule rules[] = {
    {"AveragePool", 1, {1, 1}, {1, 1}, pool},
    {"GlobalAveragePool", 1, {1, 1}, {1, 1}, global_pool},
    {"GlobalLpPool", 1, {1, 1}, {1, 1}, global_pool},
    {"GlobalMaxPool", 1, {1, 1}, {1, 1}, global_pool},
    {"LpPool", 1, {1, 1}, {1, 1}, pool},
    {"MaxPool", 1, {1, 1}, {1, 1}, pool},
    {"MaxPool", 8, {1, 1}, {1, 2}, pool},
    {"MaxRoiPool", 1, {2, 2}, {1, 1}, roi_pool},
    {"MaxUnpool", 9, {2, 3}, {1, 1}, unpool},
    {"RoiAlign", 10, {3, 3}, {1, 1}, roi_align},
};

RULE_FAMILY(pooling_rules, "", rules);

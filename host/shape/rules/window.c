#include "shape/rules/window.h"

#include <inttypes.h>

// A list with a number for each axis, or `fallback` for all if it is absent. NULL, with a contradiction, if it has the
// wrong length or a number under `least`.
static Dim *per_axis(Infer *infer, const char *name, int32_t count, int64_t least, Dim fallback)
{
    int32_t given = 0;
    const int64_t *numbers = attribute_ints(infer, name, &given);
    if (given && given != count) {
        infer_contradiction(infer, "'%s' has %d numbers, but must have %d", name, given, count);
        return NULL;
    }
    Dim *dims = infer_dims(infer, count);
    for (int32_t at = 0; at < count; at++) {
        if (given && numbers[at] < least) {
            infer_contradiction(infer, "'%s' holds %" PRId64 ", but must hold at least %" PRId64, name, numbers[at],
                                least);
            return NULL;
        }
        dims[at] = given ? dim_number(numbers[at]) : fallback;
    }
    return dims;
}

static int32_t read_rank(Infer *infer, int32_t weights)
{
    int64_t kernel_rank = attribute_length(infer, "kernel_shape", ATTRIBUTE_INTS);
    if (input_rank(infer, 0) != RANK_UNKNOWN)
        return input_rank(infer, 0);
    if (kernel_rank > 0 && kernel_rank <= LIMIT_RANK)
        return (int32_t)kernel_rank + 2;
    return input_rank(infer, weights);
}

static Padding read_padding(Infer *infer)
{
    if (attribute_says(infer, "auto_pad", "", "SAME_UPPER") || attribute_says(infer, "auto_pad", "", "SAME_LOWER"))
        return PADDING_SAME;
    return attribute_says(infer, "auto_pad", "", "VALID") ? PADDING_VALID : PADDING_EXPLICIT;
}

// The specification forbids `pads` beside `auto_pad`. onnx's inference then goes by the first, and onnxruntime by the
// second.
static bool is_padded_twice(Infer *infer, Padding padding, Dim before, Dim after)
{
    if (padding == PADDING_VALID)
        return !dim_is(before, 0) || !dim_is(after, 0);
    return padding == PADDING_SAME && attribute_length(infer, "pads", ATTRIBUTE_INTS);
}

bool window_read(Infer *infer, int32_t weights, Window *window)
{
    int32_t rank = read_rank(infer, weights), count = rank - 2;
    if (!input_rank_within(infer, 0, 3, LIMIT_RANK) || !input_rank_within(infer, weights, 3, LIMIT_RANK) ||
        rank == RANK_UNKNOWN || !input_rank_is(infer, weights, rank))
        return false;
    const Dim zero = dim_number(0), one = dim_number(1);
    const Dim *kernel = per_axis(infer, "kernel_shape", count, 1, dim_unknown());
    const Dim *strides = per_axis(infer, "strides", count, 1, one);
    const Dim *dilations = per_axis(infer, "dilations", count, 1, one);
    const Dim *pads = per_axis(infer, "pads", 2 * count, INT64_MIN, zero);
    const Dim *output_padding = per_axis(infer, "output_padding", count, 0, zero);
    if (!kernel || !strides || !dilations || !pads || !output_padding)
        return false;

    *window = (Window){rank, read_padding(infer), ARENA_ARRAY(infer->scratch, Slide, (size_t)count)};
    Algebra *algebra = infer->algebra;
    for (int32_t axis = 0; axis < count; axis++) {
        Dim size = infer_equal(infer, kernel[axis], input_dim(infer, weights, axis + 2));
        bool is_unclear = is_padded_twice(infer, window->padding, pads[axis], pads[count + axis]);
        window->slides[axis] = (Slide){
            .input = is_unclear ? dim_unknown() : input_dim(infer, 0, axis + 2),
            .span = dim_add(algebra, dim_multiply(algebra, dim_subtract(algebra, size, one), dilations[axis]), one),
            .stride = strides[axis],
            .pad_before = window->padding == PADDING_EXPLICIT ? pads[axis] : zero,
            .pad_after = window->padding == PADDING_EXPLICIT ? pads[count + axis] : zero,
            .output_padding = output_padding[axis],
            .has_gaps = !dim_is(size, 1) && !dim_is(dilations[axis], 1),
        };
    }
    return true;
}

// By how much the window is larger than the padding.
static Dim overhang(const Infer *infer, const Slide *slide)
{
    return dim_subtract(infer->algebra, slide->span, dim_add(infer->algebra, slide->pad_before, slide->pad_after));
}

Dim window_travel(const Infer *infer, const Slide *slide)
{
    return dim_subtract(infer->algebra, slide->input, overhang(infer, slide));
}

Dim window_positions(const Infer *infer, const Slide *slide)
{
    Dim moves = dim_floor_divide(infer->algebra, window_travel(infer, slide), slide->stride);
    return dim_add(infer->algebra, moves, dim_number(1));
}

Dim window_coverage(const Infer *infer, const Slide *slide)
{
    Algebra *algebra = infer->algebra;
    Dim travel = dim_multiply(algebra, dim_subtract(algebra, slide->input, dim_number(1)), slide->stride);
    return dim_add(algebra, travel, dim_add(algebra, overhang(infer, slide), slide->output_padding));
}

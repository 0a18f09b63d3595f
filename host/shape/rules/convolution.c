// Convolutions: plain, quantized, deformable, transposed and causal.
#include "shape/rules/window.h"

static void convolve(Infer *infer, int32_t element, int32_t weights)
{
    Window window;
    if (!window_read(infer, weights, &window)) {
        output_tensor(infer, 0, element, RANK_UNKNOWN, NULL);
        return;
    }
    Dim groups = dim_number(attribute_int(infer, "group", 1));
    infer_equal(infer, input_dim(infer, 0, 1), dim_multiply(infer->algebra, input_dim(infer, weights, 1), groups));

    Dim *dims = input_leading_dims(infer, 0, window.rank);
    dims[1] = input_dim(infer, weights, 0);
    for (int32_t axis = 2; axis < window.rank; axis++) {
        const Slide *slide = &window.slides[axis - 2];
        dims[axis] = window.padding == PADDING_SAME ? dim_ceil_divide(infer->algebra, slide->input, slide->stride)
                                                    : window_positions(infer, slide);
    }
    output_tensor(infer, 0, element, window.rank, dims);
}

static void conv(Infer *infer)
{
    convolve(infer, input_pair_element(infer), 1);
}

static void conv_integer(Infer *infer)
{
    convolve(infer, ELEMENT_INT32, 1);
}

static void conv_quantized(Infer *infer)
{
    convolve(infer, input_element(infer, 7), 3);
}

// SAME asks for input * stride. onnxruntime gives less where that would take negative padding, and onnx's inference
// adds `output_padding` to it.
static Dim transposed_size(const Infer *infer, Padding padding, const Slide *slide)
{
    if (padding != PADDING_SAME)
        return window_coverage(infer, slide);
    if (!dim_is(slide->output_padding, 0) || !dim_at_most(infer->algebra, slide->stride, slide->span))
        return dim_unknown();
    return dim_multiply(infer->algebra, slide->input, slide->stride);
}

static void conv_transpose(Infer *infer)
{
    int32_t element = input_pair_element(infer);
    Window window;
    if (!window_read(infer, 1, &window)) {
        output_tensor(infer, 0, element, RANK_UNKNOWN, NULL);
        return;
    }
    infer_equal(infer, input_dim(infer, 0, 1), input_dim(infer, 1, 0));

    // Some exporters put the batch and the channels into `output_shape` too.
    int32_t count = 0;
    const int64_t *wanted = attribute_ints(infer, "output_shape", &count);
    bool drops_axes = false;
    Dim *dims = infer_dims(infer, window.rank);
    dims[0] = input_dim(infer, 0, 0);
    dims[1] = dim_multiply(infer->algebra, input_dim(infer, 1, 1), dim_number(attribute_int(infer, "group", 1)));
    for (int32_t axis = 2; axis < window.rank; axis++) {
        if (count == 0)
            dims[axis] = transposed_size(infer, window.padding, &window.slides[axis - 2]);
        else if (count == window.rank || count == window.rank - 2)
            dims[axis] = dim_number(wanted[count - window.rank + axis]);
        // onnx's inference drops the axes from one on that `output_shape` shrinks.
        drops_axes |= count == window.rank - 2 && input_dim(infer, 0, axis).number > wanted[axis - 2];
    }
    output_tensor(infer, 0, element, drops_axes ? RANK_UNKNOWN : window.rank, dims);
}

// The state holds the samples that the next call's first window reaches back to.
static void causal_conv(Infer *infer)
{
    int32_t element = input_element(infer, 0);
    Dim dilation = dim_number(infer_opset(infer) < 29 ? 1 : attribute_int(infer, "dilation", 1));
    Dim gaps = dim_subtract(infer->algebra, input_dim(infer, 1, -1), dim_number(1));
    Dim history = dim_multiply(infer->algebra, gaps, dilation);
    input_rank_is(infer, 0, 3);
    input_rank_is(infer, 1, 3);
    Dim batch = input_dim(infer, 0, 0), channels = infer_equal(infer, input_dim(infer, 0, 1), input_dim(infer, 1, 0));
    OUTPUT_DIMS(infer, 0, element, batch, channels, input_dim(infer, 0, 2));
    OUTPUT_DIMS(infer, 1, element, batch, channels, history);
}

static const ShapeRule rules[] = {
    {"CausalConvWithState", 27, {2, 4}, {2, 2}, causal_conv},
    {"Conv", 1, {2, 3}, {1, 1}, conv},
    {"ConvInteger", 10, {2, 4}, {1, 1}, conv_integer},
    {"ConvTranspose", 1, {2, 3}, {1, 1}, conv_transpose},
    {"DeformConv", 19, {3, 5}, {1, 1}, conv},
    {"QLinearConv", 10, {8, 9}, {1, 1}, conv_quantized},
};

RULE_FAMILY(convolution_rules, "", rules);

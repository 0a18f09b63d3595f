// Convolutions and pools, with the channels first or last. A size is stated only where onnxruntime's kernels and its
// own inference agree on it.
#include "rules.h"

#include <string.h>

// One spatial axis.
typedef struct Slide {
    oh_dim input, stride;
    oh_dim span; // the kernel's size with the gaps that dilation makes
    oh_dim pad_before, pad_after;
    bool is_same; // padded so that only the stride shrinks it
    bool has_gaps;
} Slide;

typedef oh_dim SlidSize(oh_pass *pass, oh_node node, Slide slide);

// An element of a list attribute; `fallback` if there is no list.
static oh_dim listed(oh_pass *pass, oh_node node, const char *name, int32_t index, oh_dim fallback)
{
    oh_attribute list = oh_get_attribute(pass, node, name);
    if (!list.name)
        return fallback;
    return list.kind == OH_ATTRIBUTE_INTS && index < list.count ? oh_number(((const int64_t *)list.items)[index])
                                                                : oh_unknown();
}

static Slide read_slide(oh_pass *pass, oh_node node, int32_t axis, int32_t axes, oh_dim input, oh_dim weights)
{
    const oh_dim zero = oh_number(0), one = oh_number(1);
    const char *padding = oh_attribute_string(pass, node, "auto_pad", "NOTSET");
    oh_dim dilation = listed(pass, node, "dilations", axis, one);
    oh_dim gaps = oh_dim_compute(pass, OH_SUBTRACT, listed(pass, node, "kernel_shape", axis, weights), one);
    Slide slide = {
        .input = input,
        .stride = listed(pass, node, "strides", axis, one),
        .span = oh_dim_compute(pass, OH_ADD, oh_dim_compute(pass, OH_MULTIPLY, gaps, dilation), one),
        .pad_before = listed(pass, node, "pads", axis, zero),
        .pad_after = listed(pass, node, "pads", axes + axis, zero),
        .is_same = strncmp(padding, "SAME_", 5) == 0,
        .has_gaps = !oh_same_dim(dilation, one) && !oh_same_dim(gaps, zero),
    };
    // With both `auto_pad` and `pads`, the kernels go by the first and the inference by the second.
    bool is_padded = !oh_same_dim(slide.pad_before, zero) || !oh_same_dim(slide.pad_after, zero);
    if (slide.is_same ? oh_get_attribute(pass, node, "pads").count > 0 : is_padded && strcmp(padding, "VALID") == 0)
        slide.input = oh_unknown();
    return slide;
}

static oh_dim divided_up(oh_pass *pass, oh_dim size, oh_dim stride)
{
    oh_dim rounding = oh_dim_compute(pass, OH_SUBTRACT, stride, oh_number(1));
    return oh_dim_compute(pass, OH_DIVIDE, oh_dim_compute(pass, OH_ADD, size, rounding), stride);
}

// How far the window can move, and one stride more.
static oh_dim starts_of(oh_pass *pass, Slide slide)
{
    oh_dim padding = oh_dim_compute(pass, OH_ADD, slide.pad_before, slide.pad_after);
    oh_dim travel = oh_dim_compute(pass, OH_SUBTRACT, oh_dim_compute(pass, OH_ADD, slide.input, padding), slide.span);
    return oh_dim_compute(pass, OH_ADD, travel, slide.stride);
}

static oh_dim convolved_size(oh_pass *pass, oh_node node, Slide slide)
{
    (void)node;
    return slide.is_same ? divided_up(pass, slide.input, slide.stride)
                         : oh_dim_compute(pass, OH_DIVIDE, starts_of(pass, slide), slide.stride);
}

// A dilated window is padded as if it had no gaps. A window larger than the input moves by a negative distance, which
// is divided towards zero. With `ceil_mode`, a last window that would start in the padding is dropped.
static oh_dim pooled_size(oh_pass *pass, oh_node node, Slide slide)
{
    int64_t ceil_mode = setting(pass, node, "ceil_mode", 0);
    if (ceil_mode != 0 && ceil_mode != 1)
        return oh_unknown();
    if (slide.is_same)
        return slide.has_gaps ? oh_unknown() : convolved_size(pass, node, slide);
    oh_dim starts = starts_of(pass, slide), partial = divided_up(pass, starts, slide.stride);
    if (!ceil_mode)
        return oh_dim_compute(pass, OH_MAX, convolved_size(pass, node, slide),
                              oh_dim_compute(pass, OH_MIN, partial, oh_number(1)));
    oh_dim inside = divided_up(pass, oh_dim_compute(pass, OH_ADD, slide.input, slide.pad_before), slide.stride);
    return oh_dim_at_most(pass, slide.pad_after, slide.span) ? oh_dim_compute(pass, OH_MIN, partial, inside)
                                                             : oh_unknown();
}

// Input 0 with each spatial size replaced. `weights` is (filters, channels, kernel...), if there are any.
static Shape slid(oh_pass *pass, oh_node node, bool has_channels_last, Shape weights, SlidSize *size)
{
    Shape shape = input_shape(pass, node, 0);
    if (shape.rank < 3)
        return UNKNOWN_SHAPE;
    oh_dim *spatial = shape.dims + (has_channels_last ? 1 : 2);
    for (int32_t axis = 0; axis < shape.rank - 2; axis++) {
        oh_dim kernel = weights.rank == shape.rank ? weights.dims[axis + 2] : oh_unknown();
        spatial[axis] = size(pass, node, read_slide(pass, node, axis, shape.rank - 2, spatial[axis], kernel));
    }
    return shape;
}

static void convolve(oh_pass *pass, oh_node node, int32_t element, bool has_channels_last, Shape weights)
{
    Shape shape = slid(pass, node, has_channels_last, weights, convolved_size);
    if (shape.rank > 0)
        shape.dims[has_channels_last ? shape.rank - 1 : 1] = weights.rank > 0 ? weights.dims[0] : oh_unknown();
    state(pass, 0, element, shape);
}

void fused_conv(oh_pass *pass, oh_node node)
{
    convolve(pass, node, input_element(pass, node, 0), false, input_shape(pass, node, 1));
}

void fused_conv_channels_last(oh_pass *pass, oh_node node)
{
    convolve(pass, node, input_element(pass, node, 0), true, input_shape(pass, node, 1));
}

// The schema and onnxruntime's exporters put the weights' channels on different axes, so only the count of filters is
// read.
void conv_channels_last(oh_pass *pass, oh_node node)
{
    convolve(pass, node, input_element(pass, node, 0), true, SHAPE(input_dim(pass, node, 1, 0)));
}

void quantized_conv(oh_pass *pass, oh_node node)
{
    convolve(pass, node, input_element(pass, node, 7), setting(pass, node, "channels_last", 0),
             input_shape(pass, node, 3));
}

void pool_channels_last(oh_pass *pass, oh_node node)
{
    state(pass, 0, input_element(pass, node, 0), slid(pass, node, true, UNKNOWN_SHAPE, pooled_size));
}

static void pool_quantized(oh_pass *pass, oh_node node, SlidSize *size)
{
    bool has_channels_last = setting(pass, node, "channels_last", 0);
    state(pass, 0, input_element(pass, node, 0), slid(pass, node, has_channels_last, UNKNOWN_SHAPE, size));
}

void quantized_pool(oh_pass *pass, oh_node node)
{
    pool_quantized(pass, node, pooled_size);
}

static oh_dim whole_axis(oh_pass *pass, oh_node node, Slide slide)
{
    (void)pass, (void)node, (void)slide;
    return oh_number(1);
}

void quantized_global_pool(oh_pass *pass, oh_node node)
{
    pool_quantized(pass, node, whole_axis);
}

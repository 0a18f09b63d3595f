// Resize and Upsample. A scaled size is floor(size * scale), which runtimes compute in float or in double; it is stated
// where the two agree.
#include "shape/rules/lists.h"

#include <math.h>

static Dim agreed_floor(double wide, float narrow)
{
    return fabs(wide) < 0x1p53 && floor(wide) == floorf(narrow) ? dim_number((int64_t)floor(wide)) : dim_unknown();
}

static Dim scaled_size(Algebra *algebra, Dim size, Cell scale)
{
    if (dim_is(scale.value, 1) && scale.denominator == 1)
        return size;
    if (dim_is_number(size) && scale.is_real)
        return agreed_floor((double)size.number * scale.real, (float)size.number * (float)scale.real);
    if (!cell_is_exact(scale))
        return dim_unknown();
    Dim product = dim_multiply(algebra, size, scale.value);
    return dim_floor_divide(algebra, product, dim_number(scale.denominator));
}

// Whether only a part of one of `count` listed axes may be resized. The specification then scales the size of that
// part, while onnx's inference and onnxruntime scale the whole.
static bool may_crop(Infer *infer, int32_t index, int32_t count)
{
    if (!attribute_says(infer, "coordinate_transformation_mode", "", "tf_crop_and_resize"))
        return false;
    int32_t given = 0;
    const double *region = input_reals(infer, 1, &given);
    return given != 2 * count || region[count + index] - region[index] != 1;
}

// One scale serves all the listed axes: the least or the greatest of the ratios that `sizes` asks for.
static void keep_aspect_ratio(Infer *infer, const int64_t *axes, List sizes, Dim *dims)
{
    if (list_has_negative(list_of_attribute(infer, "axes"))) // onnxruntime leaves such an axis as it is
        return;
    bool takes_least = attribute_says(infer, "keep_aspect_ratio_policy", "", "not_larger");
    double scale = takes_least ? INFINITY : 0;
    for (int32_t at = 0; at < sizes.count; at++) {
        Dim size = input_dim(infer, 0, axes[at]);
        if (size.number <= 0 || sizes.cells[at].value.symbol)
            return;
        scale = (takes_least ? fmin : fmax)(scale, (double)sizes.cells[at].value.number / (double)size.number);
    }
    for (int32_t at = 0; at < sizes.count; at++) {
        int64_t size = input_dim(infer, 0, axes[at]).number;
        dims[axes[at]] = agreed_floor(scale * (double)size + 0.5, roundf((float)scale * (float)size));
    }
}

static void resize_with(Infer *infer, List scales, List sizes)
{
    List listed = list_of_attribute(infer, "axes");
    bool has_sizes = sizes.is_given && sizes.count;
    int32_t rank = input_rank(infer, 0);
    if (!listed.count)
        listed.is_given = false;
    const int64_t *axes = list_axes(infer, &listed, rank);
    Dim *dims = axes ? input_leading_dims(infer, 0, rank) : NULL;
    for (int32_t at = 0; axes && at < listed.count; at++)
        dims[axes[at]] = dim_unknown();

    if (axes && has_sizes && list_has_count(infer, sizes, listed.count, "sizes")) {
        if (attribute_says(infer, "keep_aspect_ratio_policy", "stretch", "stretch"))
            for (int32_t at = 0; at < listed.count; at++)
                dims[axes[at]] = sizes.cells[at].value;
        else
            keep_aspect_ratio(infer, axes, sizes, dims);
    } else if (axes && !has_sizes && list_has_count(infer, scales, listed.count, "scales")) {
        for (int32_t at = 0; at < listed.count; at++)
            if (!may_crop(infer, at, listed.count))
                dims[axes[at]] = scaled_size(infer->algebra, input_dim(infer, 0, axes[at]), scales.cells[at]);
    }
    output_tensor(infer, 0, input_element(infer, 0), rank, dims);
}

static void resize(Infer *infer)
{
    resize_with(infer, list_of_input(infer, 2), list_of_input(infer, 3));
}

static void resize_by_scales(Infer *infer)
{
    resize_with(infer, list_of_input(infer, 1), (List){0});
}

static void upsample_by_attribute(Infer *infer)
{
    const Attribute *attribute = attribute_of(infer, "scales", ATTRIBUTE_FLOATS);
    uint32_t count = attribute ? attribute->count : 0;
    Cell *cells = ARENA_ARRAY(infer->scratch, Cell, count);
    for (uint32_t at = 0; at < count; at++)
        cells[at] = cell_real(ELEMENT_FLOAT, attribute->floats[at]);
    resize_with(infer, (List){true, (int32_t)count, cells}, (List){0});
}

static void upsample_image(Infer *infer)
{
    Cell cells[] = {cell_real(ELEMENT_FLOAT, 1), cell_real(ELEMENT_FLOAT, 1),
                    cell_real(ELEMENT_FLOAT, attribute_float(infer, "height_scale", NAN)),
                    cell_real(ELEMENT_FLOAT, attribute_float(infer, "width_scale", NAN))};
    resize_with(infer, (List){true, COUNT_OF(cells), cells}, (List){0});
}

static const ShapeRule rules[] = {
    {"Resize", 10, {2, 2}, {1, 1}, resize_by_scales},
    {"Resize", 11, {3, 4}, {1, 1}, resize},
    {"Resize", 13, {1, 4}, {1, 1}, resize},
    {"Upsample", 1, {1, 1}, {1, 1}, upsample_image},
    {"Upsample", 7, {1, 1}, {1, 1}, upsample_by_attribute},
    {"Upsample", 9, {2, 2}, {1, 1}, resize_by_scales},
    {"Upsample", 10, {2, 2}, {1, 1}, NULL},
};

RULE_FAMILY(resize_rules, "", rules);

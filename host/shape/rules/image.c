// Operators that rearrange, sample or decode images.
#include "shape/rules/operands.h"

typedef Dim Scale(Algebra *algebra, Dim size, Dim factor);

static void move_blocks(Infer *infer, Scale *scale_depth, Scale *scale_space)
{
    Algebra *algebra = infer->algebra;
    Dim block = attribute_size(infer, "blocksize");
    input_rank_is(infer, 0, 4);
    OUTPUT_DIMS(infer, 0, input_element(infer, 0), input_dim(infer, 0, 0),
                scale_depth(algebra, input_dim(infer, 0, 1), dim_multiply(algebra, block, block)),
                scale_space(algebra, input_dim(infer, 0, 2), block),
                scale_space(algebra, input_dim(infer, 0, 3), block));
}

static void depth_to_space(Infer *infer)
{
    move_blocks(infer, dim_floor_divide, dim_multiply);
}

static void space_to_depth(Infer *infer)
{
    move_blocks(infer, dim_multiply, dim_floor_divide);
}

// The grid is (batch, the result's spatial axes..., coordinates).
static void grid_sample(Infer *infer)
{
    int32_t rank = input_rank(infer, input_rank(infer, 0) == RANK_UNKNOWN ? 1 : 0);
    input_rank_within(infer, 0, 3, LIMIT_RANK);
    input_rank_is(infer, 1, rank);
    Dim *dims = input_leading_dims(infer, 0, rank);
    for (int32_t axis = 2; axis < rank; axis++)
        dims[axis] = input_dim(infer, 1, axis - 1);
    output_tensor(infer, 0, input_element(infer, 0), rank, dims);
}

// Input 1 is the shape of an image, and the result a grid for it.
static void affine_grid(Infer *infer)
{
    int32_t rank = 0;
    const Dim *image = input_values(infer, 1, &rank);
    if (!image || rank < 3) {
        output_tensor(infer, 0, input_element(infer, 0), RANK_UNKNOWN, NULL);
        return;
    }
    Dim *dims = infer_dims(infer, rank);
    dims[0] = image[0];
    for (int32_t axis = 2; axis < rank; axis++)
        dims[axis - 1] = image[axis];
    dims[rank - 1] = dim_number(rank - 2);
    output_tensor(infer, 0, input_element(infer, 0), rank, dims);
}

static void columns_to_image(Infer *infer)
{
    int32_t count = 0, block_count = 0;
    const Dim *image = input_values(infer, 1, &count), *block = input_values(infer, 2, &block_count);
    input_rank_is(infer, 0, 3);
    if (!image) {
        output_tensor(infer, 0, input_element(infer, 0), RANK_UNKNOWN, NULL);
        return;
    }
    Dim *dims = input_leading_dims(infer, 0, count + 2);
    dims[1] =
        dim_floor_divide(infer->algebra, dims[1], block ? infer_product(infer, block_count, block) : dim_unknown());
    for (int32_t axis = 0; axis < count; axis++)
        dims[axis + 2] = image[axis];
    output_tensor(infer, 0, input_element(infer, 0), count + 2, dims);
}

static void center_crop_pad(Infer *infer)
{
    int32_t rank = input_rank(infer, 0), count = 0, axis_count = 0;
    const Dim *sizes = input_values(infer, 1, &count);
    const int64_t *axes = attribute_ints(infer, "axes", &axis_count);
    if (axes && !axis_count) { // all axes to onnx's inference, and none to onnxruntime
        output_tensor(infer, 0, input_element(infer, 0), rank, NULL);
        return;
    }
    if (!axes)
        axis_count = rank;
    if (sizes && axis_count != RANK_UNKNOWN && count != axis_count)
        infer_contradiction(infer, "it has %d sizes for %d axes", count, axis_count);
    Dim *dims = input_leading_dims(infer, 0, rank);
    for (int32_t at = 0; at < axis_count; at++) {
        int64_t axis = axes ? axes[at] : at;
        if (infer_axis(infer, &axis, rank))
            dims[axis] = sizes && at < count ? sizes[at] : dim_unknown();
    }
    output_tensor(infer, 0, input_element(infer, 0), rank, dims);
}

static void decode_image(Infer *infer)
{
    OUTPUT_DIMS(infer, 0, ELEMENT_UINT8, dim_unknown(), dim_unknown(),
                dim_number(attribute_says(infer, "pixel_format", "RGB", "Grayscale") ? 1 : 3));
}

static const ShapeRule rules[] = {
    {"AffineGrid", 20, {2, 2}, {1, 1}, affine_grid},     {"CenterCropPad", 18, {2, 2}, {1, 1}, center_crop_pad},
    {"Col2Im", 18, {3, 3}, {1, 1}, columns_to_image},    {"DepthToSpace", 1, {1, 1}, {1, 1}, depth_to_space},
    {"GridSample", 16, {2, 2}, {1, 1}, grid_sample},     {"ImageDecoder", 20, {1, 1}, {1, 1}, decode_image},
    {"SpaceToDepth", 1, {1, 1}, {1, 1}, space_to_depth},
};

RULE_FAMILY(image_rules, "", rules);

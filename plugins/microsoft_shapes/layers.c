// Normalisations, embeddings, activations and the quantized forms of simple operators.
#include "rules.h"

void like_input(oh_pass *pass, oh_node node)
{
    state(pass, 0, input_element(pass, node, 0), input_shape(pass, node, 0));
}

// One half of the last axis gates the other.
void split_gelu(oh_pass *pass, oh_node node)
{
    oh_dim half = oh_dim_compute(pass, OH_DIVIDE, input_dim(pass, node, 0, 2), oh_number(2));
    state(pass, 0, input_element(pass, node, 0), SHAPE(input_dim(pass, node, 0, 0), input_dim(pass, node, 0, 1), half));
}

// Outputs 1 and 2 are statistics for training, which onnxruntime does not compute.
void skip_normalization(oh_pass *pass, oh_node node)
{
    like_input(pass, node);
    state(pass, 3, input_element(pass, node, 0), input_shape(pass, node, 0));
}

void skip_group_normalization(oh_pass *pass, oh_node node)
{
    like_input(pass, node);
    state(pass, 1, input_element(pass, node, 0), input_shape(pass, node, 0));
}

// The outputs after the first are statistics over the normalised axes. For mixed element types onnxruntime spells the
// operator out, and they may then come out as scalars.
void layer_normalization(oh_pass *pass, oh_node node)
{
    Shape shape = input_shape(pass, node, 0);
    state(pass, 0, input_element(pass, node, 1), shape);
    int64_t first = setting(pass, node, "axis", -1);
    for (int32_t axis = 0; axis < shape.rank; axis++)
        if ((first < 0 ? axis - shape.rank : axis) >= first)
            shape.dims[axis] = oh_number(1);
    if (input_element(pass, node, 0) != input_element(pass, node, 1))
        shape = UNKNOWN_SHAPE;
    int32_t element = setting(pass, node, "stash_type", OH_FLOAT) == OH_FLOAT ? OH_FLOAT : 0;
    state(pass, 1, element, shape);
    state(pass, 2, element, shape);
}

static void embed_as(oh_pass *pass, oh_node node, int32_t element)
{
    oh_dim batch = input_dim(pass, node, 0, 0);
    Shape embedded = SHAPE(batch, input_dim(pass, node, 0, 1), input_dim(pass, node, 2, 1));
    state(pass, 0, element, embedded);
    state(pass, 1, OH_INT32, SHAPE(batch));
    state(pass, 2, element, embedded);
}

void embed(oh_pass *pass, oh_node node)
{
    embed_as(pass, node, input_element(pass, node, 2));
}

void embed_quantized(oh_pass *pass, oh_node node)
{
    embed_as(pass, node, OH_FLOAT);
}

// As Gather, but each byte along the last axis of uint8 data holds several elements.
void gather_quantized(oh_pass *pass, oh_node node)
{
    Shape data = input_shape(pass, node, 0), indices = input_shape(pass, node, 1), result = {0};
    int32_t stored = input_element(pass, node, 0), element = input_element(pass, node, 2);
    int64_t gathered = setting(pass, node, "gather_axis", 0);
    if (gathered < 0)
        gathered += data.rank < 0 ? 0 : data.rank;
    if (gathered < 0 || gathered >= data.rank || indices.rank < 0 || data.rank - 1 + indices.rank > MOST_AXES) {
        state(pass, 0, element, UNKNOWN_SHAPE);
        return;
    }
    oh_dim per_item = stored ? oh_number(1) : oh_unknown();
    if (stored == OH_UINT8)
        per_item = oh_dim_compute(pass, OH_DIVIDE, oh_number(8), oh_number(setting(pass, node, "bits", 4)));
    data.dims[data.rank - 1] = oh_dim_compute(pass, OH_MULTIPLY, data.dims[data.rank - 1], per_item);
    for (int32_t axis = 0; axis < data.rank; axis++) {
        if (axis != gathered)
            result.dims[result.rank++] = data.dims[axis];
        for (int32_t at = 0; axis == gathered && at < indices.rank; at++)
            result.dims[result.rank++] = indices.dims[at];
    }
    state(pass, 0, element, result);
}

void quantize(oh_pass *pass, oh_node node)
{
    state(pass, 0, oh_input(pass, node, 2) ? input_element(pass, node, 2) : OH_UINT8, input_shape(pass, node, 0));
}

void dequantize(oh_pass *pass, oh_node node)
{
    state(pass, 0, input_element(pass, node, 1), input_shape(pass, node, 0));
}

// Each operand is followed by its scale and its zero point.
void quantized_arithmetic(oh_pass *pass, oh_node node)
{
    state(pass, 0, input_element(pass, node, 0),
          broadcast(pass, input_shape(pass, node, 0), input_shape(pass, node, 3)));
}

// The condition is followed by two such operands.
void quantized_where(oh_pass *pass, oh_node node)
{
    Shape values = broadcast(pass, input_shape(pass, node, 1), input_shape(pass, node, 4));
    state(pass, 0, input_element(pass, node, 1), broadcast(pass, input_shape(pass, node, 0), values));
}

// The result's scale and zero point come first, and then such operands. As in Concat, the other sizes of an empty
// operand may differ, so only those that all operands are known to share are stated.
void quantized_concat(oh_pass *pass, oh_node node)
{
    Shape shape = input_shape(pass, node, 2);
    int64_t joined = setting(pass, node, "axis", MOST_AXES);
    if (joined < 0 && shape.rank > 0)
        joined += shape.rank;
    if (joined < 0 || joined >= shape.rank)
        shape = UNKNOWN_SHAPE;
    for (int32_t index = 5; index < oh_input_count(pass, node); index += 3)
        for (int32_t axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = axis == joined
                                   ? oh_dim_compute(pass, OH_ADD, shape.dims[axis], input_dim(pass, node, index, axis))
                                   : agreed(shape.dims[axis], input_dim(pass, node, index, axis));
    state(pass, 0, input_element(pass, node, 1), shape);
}

void quantized_lstm(oh_pass *pass, oh_node node)
{
    int32_t element = input_element(pass, node, 0);
    oh_dim directions = input_dim(pass, node, 1, 0), batch = input_dim(pass, node, 0, 1);
    oh_dim hidden = size_setting(pass, node, "hidden_size");
    state(pass, 0, element, SHAPE(input_dim(pass, node, 0, 0), directions, batch, hidden));
    state(pass, 1, element, SHAPE(directions, batch, hidden));
    state(pass, 2, element, SHAPE(directions, batch, hidden));
}

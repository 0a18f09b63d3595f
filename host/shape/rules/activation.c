// Activations, Softmax and its kin, and Dropout. All keep the shape of their first input.
#include "shape/rules/operands.h"

// The gate and the value are not broadcast: they have one shape.
static void gated(Infer *infer)
{
    int32_t rank = input_rank(infer, input_rank(infer, 0) == RANK_UNKNOWN ? 1 : 0);
    input_rank_is(infer, 1, rank);
    Dim *dims = input_leading_dims(infer, 0, rank);
    for (int32_t axis = 0; axis < rank; axis++)
        dims[axis] = infer_equal(infer, dims[axis], input_dim(infer, 1, axis));
    output_tensor(infer, 0, input_element(infer, 0), rank, dims);
}

// The result has the input's shape, but onnxruntime lets the slope enlarge it.
static void prelu(Infer *infer)
{
    rule_broadcast(infer);
    const Type *enlarged = infer->outputs[0].type;
    int32_t rank = type_rank(enlarged) == input_rank(infer, 0) ? input_rank(infer, 0) : RANK_UNKNOWN;
    Dim *dims = input_leading_dims(infer, 0, rank);
    for (int32_t axis = 0; axis < rank; axis++)
        dims[axis] = dim_is_number(dims[axis]) ? dim_agreed(dims[axis], enlarged->dims[axis]) : enlarged->dims[axis];
    output_tensor(infer, 0, type_element(enlarged), rank, dims);
}

static void along_axis(Infer *infer, int64_t default_axis)
{
    int64_t axis = attribute_int(infer, "axis", default_axis);
    if (input_rank(infer, 0) != RANK_UNKNOWN)
        infer_axis(infer, &axis, input_rank(infer, 0));
    rule_like_input(infer);
}

static void softmax(Infer *infer)
{
    along_axis(infer, -1);
}

static void log_cumulative_sum(Infer *infer)
{
    along_axis(infer, 0);
}

static void dropout(Infer *infer)
{
    rule_like_input(infer);
    output_like(infer, 1, infer_opset(infer) < 10 ? input_element(infer, 0) : ELEMENT_BOOL, 0);
}

static const ShapeRule rules[] = {
    {"Celu", 12, {1, 1}, {1, 1}, rule_like_input},
    {"Dropout", 1, {1, 1}, {1, 2}, dropout},
    {"Dropout", 12, {1, 3}, {1, 2}, dropout},
    {"Elu", 1, {1, 1}, {1, 1}, rule_like_input},
    {"GeGLU", 29, {2, 2}, {1, 1}, gated},
    {"Gelu", 20, {1, 1}, {1, 1}, rule_like_input},
    {"HardSigmoid", 1, {1, 1}, {1, 1}, rule_like_input},
    {"HardSwish", 14, {1, 1}, {1, 1}, rule_like_input},
    {"Hardmax", 1, {1, 1}, {1, 1}, rule_like_input},
    {"Hardmax", 13, {1, 1}, {1, 1}, softmax},
    {"LeakyRelu", 1, {1, 1}, {1, 1}, rule_like_input},
    {"LogCumSumExp", 29, {1, 1}, {1, 1}, log_cumulative_sum},
    {"LogSoftmax", 1, {1, 1}, {1, 1}, rule_like_input},
    {"LogSoftmax", 13, {1, 1}, {1, 1}, softmax},
    {"Mish", 18, {1, 1}, {1, 1}, rule_like_input},
    {"PRelu", 1, {2, 2}, {1, 1}, rule_like_input},
    {"PRelu", 7, {2, 2}, {1, 1}, prelu},
    {"Relu", 1, {1, 1}, {1, 1}, rule_like_input},
    {"Selu", 1, {1, 1}, {1, 1}, rule_like_input},
    {"Shrink", 9, {1, 1}, {1, 1}, rule_like_input},
    {"Sigmoid", 1, {1, 1}, {1, 1}, rule_like_input},
    {"Softmax", 1, {1, 1}, {1, 1}, rule_like_input},
    {"Softmax", 13, {1, 1}, {1, 1}, softmax},
    {"Softplus", 1, {1, 1}, {1, 1}, rule_like_input},
    {"Softsign", 1, {1, 1}, {1, 1}, rule_like_input},
    {"SwiGLU", 28, {2, 2}, {1, 1}, gated},
    {"Swish", 24, {1, 1}, {1, 1}, rule_like_input},
    {"Tanh", 1, {1, 1}, {1, 1}, rule_like_input},
    {"ThresholdedRelu", 10, {1, 1}, {1, 1}, rule_like_input},
};

RULE_FAMILY(activation_rules, "", rules);

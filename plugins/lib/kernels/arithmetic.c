// Element-wise operators.
#include "classes.h"

#include <math.h>

static oh_tensor like(Evaluation *e, oh_tensor tensor, double number)
{
    return scalar(e, element_of(e, tensor), number);
}

static oh_tensor unary(Evaluation *e)
{
    return apply(e, (Operation)e->variant, input(e, 0), NULL);
}

// Before opset 7, the second input could be aligned with an axis of the first.
static oh_tensor aligned(Evaluation *e, int32_t index)
{
    if (index != 1 || !oh_has_attribute(e->pass, e->node, "axis"))
        return input(e, index);
    Shape shape = shape_of(e, input(e, 1));
    for (int32_t axis = axis_of(e, 0, e->shape.rank); axis + shape.rank < e->shape.rank;)
        shape.sizes[shape.rank++] = 1;
    return reshaped(e, input(e, 1), &shape);
}

// Two inputs, or for Sum, Max and Min any number.
static oh_tensor joined(Evaluation *e)
{
    oh_tensor result = input(e, 0);
    for (int32_t index = 1; index < oh_input_count(e->pass, e->node); index++)
        result = apply(e, (Operation)e->variant, result, aligned(e, index));
    return result;
}

static oh_tensor turned(Evaluation *e)
{
    return apply(e, (Operation)e->variant, aligned(e, 1), input(e, 0));
}

static oh_tensor mean(Evaluation *e)
{
    oh_tensor sum = joined(e);
    return apply(e, DO_DIV, sum, like(e, sum, oh_input_count(e->pass, e->node)));
}

static oh_tensor divide(Evaluation *e)
{
    if (!element_is_floating(e->element)) {
        Span divisor = span_of(e, input(e, 1));
        double lowest = -ldexp(1, 8 * (int)element_size(e->element) - 1);
        if (divisor.has_zero || (divisor.has_minus_one && span_of(e, input(e, 0)).least <= lowest))
            return refuse(e, "an integer division by 0, or one that overflows, is undefined");
    }
    return joined(e);
}

static oh_tensor modulo(Evaluation *e)
{
    e->variant = oh_attribute_int(e->pass, e->node, "fmod", 0) ? DO_FMOD : DO_MOD;
    return divide(e);
}

static oh_tensor shift(Evaluation *e)
{
    const char *direction = oh_attribute_string(e->pass, e->node, "direction", "");
    Span distance = span_of(e, input(e, 1));
    e->variant = strcmp(direction, "LEFT") == 0 ? DO_SHIFT_LEFT : DO_SHIFT_RIGHT;
    if (distance.least < 0 || distance.most >= 8.0 * (double)element_size(e->element) ||
        (e->variant == DO_SHIFT_RIGHT && strcmp(direction, "RIGHT") != 0))
        return refuse(e, "a shift past the type's bits is undefined");
    return joined(e);
}

static oh_tensor cast_to(Evaluation *e, oh_tensor tensor, int32_t element)
{
    if (element_is_floating(element_of(e, tensor)) && element_is_integral(element) && !fits_integer(e, tensor, element))
        return refuse(e, "a cast of a number that the integer type lacks is undefined");
    return converted(e, tensor, element);
}

static oh_tensor cast(Evaluation *e)
{
    return cast_to(e, input(e, 0), e->element);
}

// A double holds a power of integers exactly up to 2^53.
static oh_tensor power(Evaluation *e)
{
    oh_tensor exponent = converted(e, aligned(e, 1), OH_DOUBLE);
    oh_tensor result = apply(e, DO_POW, converted(e, input(e, 0), OH_DOUBLE), exponent);
    if (!element_is_floating(e->element)) {
        Span powers = span_of(e, result), exponents = span_of(e, exponent);
        if (powers.least <= -0x1p53 || powers.most >= 0x1p53 || exponents.least < 0 || exponents.most >= 0x1p53)
            return refuse(e, "runtimes differ on an integer's power that is this large, or negative");
    }
    return cast_to(e, result, e->element);
}

static oh_tensor reciprocal(Evaluation *e)
{
    return apply(e, DO_DIV, like(e, input(e, 0), 1), input(e, 0));
}

static oh_tensor relu(Evaluation *e)
{
    return apply(e, DO_MAX, input(e, 0), like(e, input(e, 0), 0));
}

static oh_tensor leaky_relu(Evaluation *e)
{
    oh_tensor x = input(e, 0), slope = like(e, x, oh_attribute_float(e->pass, e->node, "alpha", 0.01F));
    return where(e, apply(e, DO_LESS, x, like(e, x, 0)), apply(e, DO_MUL, x, slope), x);
}

// A missing bound is the type's largest number, which some runtimes take for no bound; they agree on all but infinity.
static oh_tensor clip(Evaluation *e)
{
    static const char *const names[] = {"min", "max"};
    oh_tensor result = input(e, 0);
    for (int32_t side = 0; side < 2; side++) {
        oh_tensor bound = input(e, 1 + side);
        if (oh_has_attribute(e->pass, e->node, names[side]))
            bound = like(e, result, oh_attribute_float(e->pass, e->node, names[side], 0));
        Span span = span_of(e, bound ? bound : input(e, 0));
        if (bound ? span.has_nan || count_of(e, bound) != 1 : side ? span.most > 0x1p127 : span.least < -0x1p127)
            return refuse(e, "runtimes differ on a bound that is NaN, or on infinity with none");
        result = bound ? apply(e, side ? DO_MIN : DO_MAX, result, bound) : result;
    }
    return result;
}

static oh_tensor negation(Evaluation *e)
{
    return apply(e, DO_EQUAL, input(e, 0), like(e, input(e, 0), 0));
}

static oh_tensor is_nan(Evaluation *e)
{
    return apply(e, DO_EQUAL, apply(e, DO_EQUAL, input(e, 0), input(e, 0)), scalar(e, OH_BOOL, 0));
}

static oh_tensor is_infinite(Evaluation *e)
{
    oh_tensor x = input(e, 0);
    double high = oh_attribute_int(e->pass, e->node, "detect_positive", 1) ? INFINITY : NAN;
    double low = oh_attribute_int(e->pass, e->node, "detect_negative", 1) ? -INFINITY : NAN;
    return apply(e, DO_OR, apply(e, DO_EQUAL, x, like(e, x, high)), apply(e, DO_EQUAL, x, like(e, x, low)));
}

static oh_tensor choose(Evaluation *e)
{
    return where(e, input(e, 0), input(e, 1), input(e, 2));
}

const Kernel arithmetic_kernels[] = {
    {"Add", joined, DO_ADD},
    {"Sub", joined, DO_SUB},
    {"Mul", joined, DO_MUL},
    {"Div", divide, DO_DIV},
    {"Cast", cast, 0},
    {"CastLike", cast, 0},
    {"Where", choose, 0},
    {"Mod", modulo, 0},
    {"Pow", power, 0},
    {"Sum", joined, DO_ADD},
    {"Mean", mean, DO_ADD},
    {"Max", joined, DO_MAX},
    {"Min", joined, DO_MIN},
    {"Equal", joined, DO_EQUAL},
    {"Less", joined, DO_LESS},
    {"LessOrEqual", joined, DO_LESS_OR_EQUAL},
    {"Greater", turned, DO_LESS},
    {"GreaterOrEqual", turned, DO_LESS_OR_EQUAL},
    {"And", joined, DO_AND},
    {"Or", joined, DO_OR},
    {"Xor", joined, DO_XOR},
    {"Not", negation, 0},
    {"BitwiseAnd", joined, DO_AND},
    {"BitwiseOr", joined, DO_OR},
    {"BitwiseXor", joined, DO_XOR},
    {"BitwiseNot", unary, DO_INVERT},
    {"BitShift", shift, 0},
    {"Neg", unary, DO_NEG},
    {"Abs", unary, DO_ABS},
    {"Sign", unary, DO_SIGN},
    {"Reciprocal", reciprocal, 0},
    {"Sqrt", unary, DO_SQRT},
    {"Exp", unary, DO_EXP},
    {"Log", unary, DO_LOG},
    {"Erf", unary, DO_ERF},
    {"Sin", unary, DO_SIN},
    {"Cos", unary, DO_COS},
    {"Tan", unary, DO_TAN},
    {"Asin", unary, DO_ASIN},
    {"Acos", unary, DO_ACOS},
    {"Atan", unary, DO_ATAN},
    {"Sinh", unary, DO_SINH},
    {"Cosh", unary, DO_COSH},
    {"Tanh", unary, DO_TANH},
    {"Ceil", unary, DO_CEIL},
    {"Floor", unary, DO_FLOOR},
    {"Round", unary, DO_ROUND},
    {"Sigmoid", unary, DO_SIGMOID},
    {"Softplus", unary, DO_SOFTPLUS},
    {"Relu", relu, 0},
    {"LeakyRelu", leaky_relu, 0},
    {"Clip", clip, 0},
    {"IsNaN", is_nan, 0},
    {"IsInf", is_infinite, 0},
    {0},
};

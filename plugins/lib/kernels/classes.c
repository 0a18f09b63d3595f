// The loops are plain, so that the compiler makes vector instructions of them.
#include "classes.h"

#include "lib/vectors.h"

#include <tgmath.h>

int32_t class_of(int32_t element)
{
    if (element == OH_DOUBLE || element == OH_UINT64)
        return element;
    return element_is_floating(element) ? OH_FLOAT : OH_INT64;
}

bool class_is_signed(int32_t element)
{
    return element == OH_INT8 || element == OH_INT16 || element == OH_INT32 || element == OH_INT64;
}

#define CONVERT(From, To, value)                                                                                       \
    for (size_t index = 0; index < count; index++) {                                                                   \
        From x = ((const From *)in)[index];                                                                            \
        ((To *)out)[index] = (To)(value);                                                                              \
    }                                                                                                                  \
    break

const void *class_load(int32_t element, const void *in, size_t count, Chunk *room)
{
    void *out = room;
    switch (element) {
    case OH_FLOAT16:
    case OH_BFLOAT16:
        numbers_widen(element, in, out, count);
        break;
    // clang-format off
    case OH_BOOL: CONVERT(uint8_t, int64_t, x != 0);
    case OH_INT8: CONVERT(int8_t, int64_t, x);
    case OH_UINT8: CONVERT(uint8_t, int64_t, x);
    case OH_INT16: CONVERT(int16_t, int64_t, x);
    case OH_UINT16: CONVERT(uint16_t, int64_t, x);
    case OH_INT32: CONVERT(int32_t, int64_t, x);
    case OH_UINT32: CONVERT(uint32_t, int64_t, x);
    // clang-format on
    default:
        return in;
    }
    return room;
}

// An integer is cut to its low bits, which is the same for signed and unsigned types.
// clang-format off
#define STORE(name, From, whole)                                                                                       \
    static void name(const void *in, size_t count, int32_t element, void *out)                                         \
    {                                                                                                                  \
        switch (element) {                                                                                             \
        case OH_FLOAT: CONVERT(From, float, x);                                                                        \
        case OH_DOUBLE: CONVERT(From, double, x);                                                                      \
        case OH_BOOL: CONVERT(From, uint8_t, x != 0);                                                                  \
        case OH_INT8: case OH_UINT8: CONVERT(From, uint8_t, whole);                                                    \
        case OH_INT16: case OH_UINT16: CONVERT(From, uint16_t, whole);                                                 \
        case OH_INT32: case OH_UINT32: CONVERT(From, uint32_t, whole);                                                 \
        default: CONVERT(From, uint64_t, whole);                                                                       \
        }                                                                                                              \
    }
// clang-format on

STORE(store_singles, float, x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x)
STORE(store_doubles, double, x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x)
STORE(store_wholes, int64_t, x)
STORE(store_naturals, uint64_t, x)

// The way to 16 bits leads through float, as onnxruntime's does.
void class_store(int32_t class, const void *in, size_t count, int32_t element, void *out)
{
    if (element == OH_FLOAT16 || element == OH_BFLOAT16) {
        float singles[CHUNK];
        class_store(class, in, count, OH_FLOAT, singles);
        numbers_narrow(element, singles, out, count);
    } else if (class == OH_FLOAT || class == OH_DOUBLE) {
        (class == OH_FLOAT ? store_singles : store_doubles)(in, count, element, out);
    } else {
        (class == OH_INT64 ? store_wholes : store_naturals)(in, count, element, out);
    }
}

#define CASE(operation, value)                                                                                         \
    case operation:                                                                                                    \
        for (size_t index = 0; index < count; index++) {                                                               \
            Number x = a[index], y = b[index];                                                                         \
            out[index] = ((void)y, (Number)(value));                                                                   \
        }                                                                                                              \
        return true;

#define COMPARISONS CASE(DO_EQUAL, x == y) CASE(DO_LESS, x < y) CASE(DO_LESS_OR_EQUAL, x <= y)

// Max and Min hand on a NaN.
#define REAL_OPERATIONS(name, Type)                                                                                    \
    static bool name(Operation operation, const Type *a, const Type *b, size_t count, Type *restrict out)              \
    {                                                                                                                  \
        typedef Type Number;                                                                                           \
        switch (operation) {                                                                                           \
            CASE(DO_ADD, x + y)                                                                                        \
            CASE(DO_SUB, x - y)                                                                                        \
            CASE(DO_MUL, (x * y))                                                                                      \
            CASE(DO_DIV, x / y)                                                                                        \
            CASE(DO_MAX, x < y || isnan(y) ? y : x)                                                                    \
            CASE(DO_MIN, y < x || isnan(y) ? y : x)                                                                    \
            CASE(DO_FMOD, fmod(x, y))                                                                                  \
            CASE(DO_NEG, -x)                                                                                           \
            CASE(DO_ABS, fabs(x))                                                                                      \
            CASE(DO_SIGN, isnan(x) ? x : (Number)((x > 0) - (x < 0)))                                                  \
            CASE(DO_POW, pow(x, y))                                                                                    \
            CASE(DO_SQRT, sqrt(x))                                                                                     \
            CASE(DO_EXP, exp(x))                                                                                       \
            CASE(DO_LOG, log(x))                                                                                       \
            CASE(DO_SIN, sin(x))                                                                                       \
            CASE(DO_COS, cos(x))                                                                                       \
            CASE(DO_TAN, tan(x))                                                                                       \
            CASE(DO_ASIN, asin(x))                                                                                     \
            CASE(DO_ACOS, acos(x))                                                                                     \
            CASE(DO_ATAN, atan(x))                                                                                     \
            CASE(DO_SINH, sinh(x))                                                                                     \
            CASE(DO_COSH, cosh(x))                                                                                     \
            CASE(DO_TANH, tanh(x))                                                                                     \
            CASE(DO_ERF, erf(x))                                                                                       \
            CASE(DO_SIGMOID, x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)))                                        \
            CASE(DO_SOFTPLUS, (x > 0 ? x : 0) + log1p(exp(-fabs(x))))                                                  \
            CASE(DO_CEIL, ceil(x))                                                                                     \
            CASE(DO_FLOOR, floor(x))                                                                                   \
            CASE(DO_ROUND, nearbyint(x))                                                                               \
            COMPARISONS                                                                                                \
        default:                                                                                                       \
            return false;                                                                                              \
        }                                                                                                              \
    }

// Sums and products wrap around. A kernel rules out a divisor of 0, a quotient that overflows and a shift too far.
#define WHOLE_OPERATIONS(name, Type, is_negative)                                                                      \
    static bool name(Operation operation, const Type *a, const Type *b, size_t count, Type *restrict out)              \
    {                                                                                                                  \
        typedef Type Number;                                                                                           \
        switch (operation) {                                                                                           \
            CASE(DO_ADD, (uint64_t)x + (uint64_t)y)                                                                    \
            CASE(DO_SUB, (uint64_t)x - (uint64_t)y)                                                                    \
            CASE(DO_MUL, ((uint64_t)x * (uint64_t)y))                                                                  \
            CASE(DO_DIV, x / y)                                                                                        \
            CASE(DO_MAX, x < y ? y : x)                                                                                \
            CASE(DO_MIN, y < x ? y : x)                                                                                \
            CASE(DO_FMOD, x % y)                                                                                       \
            CASE(DO_MOD, x % y + (x % y && is_negative(x) != is_negative(y) ? y : 0))                                  \
            CASE(DO_NEG, -(uint64_t)x)                                                                                 \
            CASE(DO_ABS, is_negative(x) ? -(uint64_t)x : (uint64_t)x)                                                  \
            CASE(DO_SIGN, (x > 0) - is_negative(x))                                                                    \
            CASE(DO_AND, (x & y))                                                                                      \
            CASE(DO_OR, x | y)                                                                                         \
            CASE(DO_XOR, x ^ y)                                                                                        \
            CASE(DO_INVERT, ~x)                                                                                        \
            CASE(DO_SHIFT_LEFT, (uint64_t)x << y)                                                                      \
            CASE(DO_SHIFT_RIGHT, x >> y)                                                                               \
            COMPARISONS                                                                                                \
        default:                                                                                                       \
            return false;                                                                                              \
        }                                                                                                              \
    }

#define IS_NEGATIVE(x) ((x) < 0)
#define IS_NEVER_NEGATIVE(x) 0

// NOLINTBEGIN(readability-function-size, misc-redundant-expression): each is a table
REAL_OPERATIONS(apply_to_singles, float)
REAL_OPERATIONS(apply_to_doubles, double)
WHOLE_OPERATIONS(apply_to_wholes, int64_t, IS_NEGATIVE)
WHOLE_OPERATIONS(apply_to_naturals, uint64_t, IS_NEVER_NEGATIVE)
// NOLINTEND(readability-function-size, misc-redundant-expression)

// Folding scales and shifts whole weights with these, so they get the widest vectors.
VECTOR_INLINE void scale_or_shift_body(Operation operation, const float *a, const float *b, size_t count,
                                       float *restrict out)
{
    for (size_t index = 0; index < count; index++)
        out[index] = operation == DO_MUL ? a[index] * b[index] : a[index] + b[index];
}

VECTOR_KERNEL(scale_or_shift, (Operation operation, const float *a, const float *b, size_t count, float *out),
              scale_or_shift_body, (operation, a, b, count, out))

bool class_apply(int32_t class, Operation operation, const void *a, const void *b, size_t count, void *out)
{
    if (class == OH_FLOAT && (operation == DO_MUL || operation == DO_ADD)) {
        scale_or_shift(operation, a, b, count, out);
        return true;
    }
    switch (class) {
    case OH_FLOAT:
        return apply_to_singles(operation, a, b, count, out);
    case OH_DOUBLE:
        return apply_to_doubles(operation, a, b, count, out);
    case OH_INT64:
        return apply_to_wholes(operation, a, b, count, out);
    default:
        return apply_to_naturals(operation, a, b, count, out);
    }
}

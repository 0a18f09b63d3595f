// Each floating type is described by its digits and its exponents, so one function rounds to all of them, and a double
// is rounded once on its way to 16 bits.
#include "numbers.h"

#include <math.h>

typedef struct Format {
    uint8_t size;
    uint8_t digits;        // of a floating type, with the leading 1
    int16_t most_exponent; // the largest is below 2 to this power, and the least normal one is 2^(2 - most_exponent)
    bool is_signed;        // of an integer type
} Format;

static const Format formats[] = {
    [OH_FLOAT] = {4, 24, 128, true},   [OH_DOUBLE] = {8, 53, 1024, true}, [OH_FLOAT16] = {2, 11, 16, true},
    [OH_BFLOAT16] = {2, 8, 128, true}, [OH_INT8] = {1, 0, 7, true},       [OH_INT16] = {2, 0, 15, true},
    [OH_INT32] = {4, 0, 31, true},     [OH_INT64] = {8, 0, 63, true},     [OH_UINT8] = {1, 0, 8, false},
    [OH_UINT16] = {2, 0, 16, false},   [OH_UINT32] = {4, 0, 32, false},   [OH_UINT64] = {8, 0, 64, false},
    [OH_BOOL] = {1, 0, 1, false},
};

static Format format_of(int32_t element)
{
    return element > 0 && (size_t)element < sizeof formats / sizeof *formats ? formats[element] : (Format){0};
}

bool element_is_floating(int32_t element)
{
    return format_of(element).digits != 0;
}

bool element_is_half(int32_t element)
{
    return element == OH_FLOAT16 || element == OH_BFLOAT16;
}

bool element_is_integral(int32_t element)
{
    return element_size(element) && !element_is_floating(element) && element != OH_BOOL;
}

size_t element_size(int32_t element)
{
    return format_of(element).size;
}

// Subnormal numbers and 0 have the exponent of the least normal one.
static int exponent_of(Format format, double number)
{
    int least = 2 - format.most_exponent;
    return fabs(number) >= ldexp(1, least) && isfinite(number) ? ilogb(number) : least;
}

double number_spacing(int32_t element, double number)
{
    Format format = format_of(element);
    return ldexp(1, exponent_of(format, number) + 1 - format.digits);
}

double number_round(int32_t element, double number)
{
    if (element == OH_DOUBLE || !isfinite(number))
        return number;
    double spacing = number_spacing(element, number), rounded = nearbyint(number / spacing) * spacing;
    return fabs(rounded) < ldexp(1, format_of(element).most_exponent) ? rounded : copysign(INFINITY, number);
}

static double decode(Format format, uint64_t bits)
{
    int fraction_bits = format.digits - 1, infinite = 2 * format.most_exponent - 1;
    uint64_t one = UINT64_C(1) << fraction_bits, fraction = bits & (one - 1);
    int biased = (int)(bits >> fraction_bits) & infinite;
    double magnitude = fraction ? NAN : INFINITY;
    if (biased != infinite)
        magnitude = ldexp((double)(biased ? one + fraction : fraction),
                          (biased ? biased : 1) - (format.most_exponent - 1) - fraction_bits);
    return bits >> (8 * format.size - 1) ? -magnitude : magnitude;
}

// The leading 1 of a normal number carries into the exponent's field, which is therefore given one less.
static uint64_t encode(Format format, double rounded)
{
    int fraction_bits = format.digits - 1, exponent = exponent_of(format, rounded);
    uint64_t sign = (uint64_t)(signbit(rounded) != 0) << (8 * format.size - 1);
    if (!isfinite(rounded))
        return sign | (uint64_t)(2 * format.most_exponent - 1) << fraction_bits |
               (uint64_t)(isnan(rounded) != 0) << (fraction_bits - 1);
    return sign | (((uint64_t)(exponent + format.most_exponent - 2) << fraction_bits) +
                   (uint64_t)ldexp(fabs(rounded), fraction_bits - exponent));
}

double number_load(int32_t element, const void *data, size_t index)
{
    // Whole weights are read through here, and nearly all are float.
    if (element == OH_FLOAT) {
        float number = 0;
        memcpy(&number, (const char *)data + index * sizeof number, sizeof number);
        return number;
    }
    Format format = format_of(element);
    uint64_t bits = 0;
    memcpy(&bits, (const char *)data + index * format.size, format.size);
    if (format.digits)
        return decode(format, bits);
    if (format.is_signed && bits >> format.most_exponent)
        return (double)(int64_t)(bits | UINT64_MAX << format.most_exponent);
    return (double)bits;
}

bool number_store(int32_t element, void *data, size_t index, double number)
{
    Format format = format_of(element);
    double limit = ldexp(1, format.most_exponent);
    uint64_t bits = 0;
    if (format.digits)
        bits = encode(format, number_round(element, number));
    else if (format.size && number == trunc(number) && number < limit && number >= (format.is_signed ? -limit : 0))
        bits = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    else
        return false;
    memcpy((char *)data + index * format.size, &bits, format.size);
    return true;
}

#include "number.h"

#include "lib/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool number_as_whole(Number number, int64_t *whole)
{
    if (number.is_real)
        return number_store(OH_INT64, whole, 0, number.real);
    *whole = number.whole.number;
    return oh_is_number(number.whole);
}

Number number_from(int32_t element, const void *data, size_t index)
{
    if (element_is_floating(element))
        return number_real(number_load(element, data, index), element);
    if (element_size(element) < sizeof(int64_t))
        return number_whole((int64_t)number_load(element, data, index));
    int64_t whole = 0;
    memcpy(&whole, (const int64_t *)data + index, sizeof whole);
    return element == OH_UINT64 && whole < 0 ? (Number){0} : number_whole(whole);
}

bool number_to(Number number, int32_t element, void *data, size_t index)
{
    if (!number_is_fixed(number))
        return false;
    double real = number_as_double(number);
    if (element_is_floating(element) && isfinite(real) && !isfinite(number_round(element, real)))
        return false;
    if (number.is_real || !(element == OH_INT64 || (element == OH_UINT64 && real >= 0)))
        return number_store(element, data, index, real);
    memcpy((int64_t *)data + index, &number.whole.number, sizeof(int64_t));
    return true;
}

// A number that is too small or too large for the type is not approximated by 0 or infinity.
static double as_seen_beside(Number number, Number other)
{
    double real = number_as_double(number);
    if (!number.is_approximate || !other.element)
        return real;
    double rounded = number_round(other.element, real);
    return rounded != 0 && isfinite(rounded) ? rounded : real;
}

Number number_less(oh_pass *pass, Number a, Number b, bool or_equal)
{
    if (a.is_real || b.is_real) {
        if (!number_is_fixed(a) || !number_is_fixed(b))
            return (Number){0};
        double first = as_seen_beside(a, b), second = as_seen_beside(b, a);
        return number_whole(or_equal ? first <= second : first < second);
    }
    if (number_is_fixed(a) && number_is_fixed(b))
        return number_whole(or_equal ? a.whole.number <= b.whole.number : a.whole.number < b.whole.number);
    if (oh_dim_at_most(pass, oh_dim_compute(pass, OH_ADD, a.whole, oh_number(!or_equal)), b.whole))
        return number_whole(1);
    if (oh_dim_at_most(pass, oh_dim_compute(pass, OH_ADD, b.whole, oh_number(or_equal)), a.whole))
        return number_whole(0);
    return (Number){0};
}

Number number_equal(oh_pass *pass, Number a, Number b)
{
    if (oh_same_dim(a.whole, b.whole))
        return number_whole(1);
    Number below = number_less(pass, a, b, true), above = number_less(pass, b, a, true);
    if (number_is(below, 0) || number_is(above, 0))
        return number_whole(0);
    return number_is(below, 1) ? above : below;
}

Number number_compute(oh_pass *pass, char sign, Number a, Number b)
{
    if (!a.is_real && !b.is_real && sign != '/') {
        int32_t operation = sign == '+' ? OH_ADD : sign == '-' ? OH_SUBTRACT : OH_MULTIPLY;
        return (Number){.whole = oh_dim_compute(pass, operation, a.whole, b.whole)};
    }
    double first = number_as_double(a), second = number_as_double(b);
    if (!number_is_fixed(a) || !number_is_fixed(b) || (sign == '/' && second == 0))
        return (Number){0};
    double sum = sign == '+' ? first + second : first - second;
    return number_real(sign == '*' ? first * second : sign == '/' ? first / second : sum, 0);
}

const char *number_text(oh_pass *pass, Number number)
{
    if (!number.is_real)
        return number_is_fixed(number) ? oh_format(pass, "%" PRId64, number.whole.number) : "?";
    char text[40];
    for (int digits = 3; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number.real);
        if (!strstr(text, "e+0") &&
            number_round(number.element ? number.element : OH_DOUBLE, strtod(text, NULL)) == number.real)
            break;
    }
    return oh_format(pass, "%s", text);
}

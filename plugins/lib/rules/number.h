// What rules compute with: a whole number, which may be a symbolic size, or a real one. A zeroed Number is unknown.
// A truth is 0, 1 or unknown.
#ifndef LIB_RULES_NUMBER_H
#define LIB_RULES_NUMBER_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

typedef struct Number {
    oh_dim whole;
    double real;
    int16_t element; // the floating type that a real one was stored in, or 0
    bool is_real;
    bool is_approximate; // written with ~
} Number;

static inline Number number_whole(int64_t whole)
{
    return (Number){.whole = oh_number(whole)};
}

static inline Number number_real(double real, int32_t element)
{
    return (Number){.real = real, .element = (int16_t)element, .is_real = true};
}

// Whether it is neither unknown nor symbolic.
static inline bool number_is_fixed(Number number)
{
    return number.is_real || oh_is_number(number.whole);
}

static inline bool number_is(Number number, int64_t whole)
{
    return oh_same_dim(number.whole, oh_number(whole));
}

static inline double number_as_double(Number number)
{
    return number.is_real ? number.real : (double)number.whole.number;
}

// False unless it is exactly an int64.
bool number_as_whole(Number number, int64_t *whole);

// One element of an array of a type that element_size() knows.
Number number_from(int32_t element, const void *data, size_t index);

// The reverse. A floating type rounds, but not to infinity; any other must have exactly that number.
bool number_to(Number number, int32_t element, void *data, size_t index);

Number number_equal(oh_pass *pass, Number a, Number b);
Number number_less(oh_pass *pass, Number a, Number b, bool or_equal);

// `sign` is one of + - * /. The quotient is a real number.
Number number_compute(oh_pass *pass, char sign, Number a, Number b);

// The shortest text that reads back as this number in its type.
const char *number_text(oh_pass *pass, Number number);

#endif

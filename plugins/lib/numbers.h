// The number formats of ONNX's element types, to and from double.
#ifndef LIB_NUMBERS_H
#define LIB_NUMBERS_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// float, double, float16 or bfloat16.
bool element_is_floating(int32_t element);

// float16 or bfloat16.
bool element_is_half(int32_t element);

// An integer of 8 to 64 bits.
bool element_is_integral(int32_t element);

// The bytes in one element of such a type or of bool; 0 for any other, which the functions below do not take.
size_t element_size(int32_t element);

// One element of an array, which may be unaligned. An integer past 2^53 is rounded.
double number_load(int32_t element, const void *data, size_t index);

// Stores the nearest number of a floating type, with ties to even and infinity past the largest, as Cast does. False,
// with nothing stored, if an integer type or bool does not have exactly that number.
bool number_store(int32_t element, void *data, size_t index, double number);

// Arrays of float16 or bfloat16 to float and back, rounding as number_store() does.
void numbers_widen(int32_t element, const uint16_t *in, float *out, size_t count);
void numbers_narrow(int32_t element, const float *in, uint16_t *out, size_t count);

// The same, but a number that would become 0 or infinite becomes the type's least or largest one of that sign.
void numbers_narrow_clamped(int32_t element, const float *in, uint16_t *out, size_t count);

// The nearest number of a floating type.
double number_round(int32_t element, double number);

// The distance from a number to the next of a floating type that is further from 0.
double number_spacing(int32_t element, double number);

#endif

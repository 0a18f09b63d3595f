// A constant as a number, whatever its element type.
#ifndef ONNXHOST_HELPERS_NUMBERS_H
#define ONNXHOST_HELPERS_NUMBERS_H

#include "../tensors.h"
#include "shapes.h"

#include <string.h>

// The float that has these bits.
static inline float oh_float_of_bits(uint32_t bits)
{
    float number = 0;
    memcpy(&number, &bits, sizeof number);
    return number;
}

// The number that a float16 with these bits is.
static inline float oh_float_of_half(uint32_t bits)
{
    uint32_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent ? oh_float_of_bits((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13)
                          : (float)fraction / (1 << 24);
    return bits & 0x8000 ? -size : size;
}

// Reads the number in a tensor of one element and any rank: a float, double, float16, bfloat16, bool or integer of 8 to
// 64 bits, which past 2^53 is rounded. False for NULL and for any other tensor.
static inline int32_t oh_read_scalar(oh_pass *pass, oh_tensor tensor, double *number)
{
    static const uint8_t sizes[] = {0, 4, 1, 1, 2, 2, 4, 8, 0, 1, 2, 8, 4, 8, 0, 0, 2}; // by element type
    int32_t element = oh_element_of(pass, tensor);
    uint64_t bits = 0, size = (size_t)element < sizeof sizes ? sizes[element] : 0;
    if (!size || oh_tensor_size(pass, tensor) != size)
        return 0;
    oh_read_tensor(pass, tensor, 0, size, &bits);
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    if (element == OH_DOUBLE)
        memcpy(number, &bits, sizeof bits);
    else if (element == OH_FLOAT || element == OH_BFLOAT16)
        *number = oh_float_of_bits((uint32_t)bits << (32 - 8 * size));
    else if (element == OH_FLOAT16)
        *number = oh_float_of_half((uint32_t)bits);
    else if (element == OH_INT8 || element == OH_INT16 || element == OH_INT32 || element == OH_INT64)
        *number = (double)(int64_t)((bits ^ sign) - sign);
    else
        *number = (double)(element == OH_BOOL ? bits != 0 : bits);
    return 1;
}

#endif

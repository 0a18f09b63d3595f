// Operations on whole weights that are no ONNX operator. As with the evaluator, each result is a producer that
// pulls. The tensors are dense, and float, float16 or bfloat16.
#ifndef LIB_KERNELS_WEIGHTS_H
#define LIB_KERNELS_WEIGHTS_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// What the finite elements of a tensor and 0 span.
typedef struct Extent {
    float least, most;
    bool is_finite; // whether all are
} Extent;

// Unlike the others, this reads the tensor now, and not while the model is written.
Extent weights_extent(oh_pass *pass, oh_tensor tensor);

// The tensor in another of the three types. A number that is not 0 or infinite does not become so.
oh_tensor weights_converted(oh_pass *pass, oh_tensor tensor, int32_t element);

typedef struct Quantization {
    int32_t bits;       // 2, 4 or 8
    int32_t block_size; // a power of two from 16 to 256
    bool is_symmetric;
    bool is_standard; // laid out for DequantizeLinear, and not for MatMulNBits
} Quantization;

typedef enum QuantizedPart {
    PART_CODES,
    PART_SCALES,
    PART_ZERO_POINTS,
} QuantizedPart;

// One part of a matrix [K, N] that is not empty, quantized in blocks down each column.
oh_tensor weights_quantized(oh_pass *pass, oh_tensor matrix, Quantization how, QuantizedPart part);

#endif

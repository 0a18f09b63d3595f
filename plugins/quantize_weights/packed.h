// The weight behind a node's input, and its quantized parts as values that the node can read.
#ifndef QUANTIZE_WEIGHTS_PACKED_H
#define QUANTIZE_WEIGHTS_PACKED_H

#include "lib/kernels/weights.h"
#include "lib/names.h"

typedef struct Quantizer {
    oh_pass *pass;
    Quantization how;
    Names *excluded;     // nodes
    oh_buffer unneeded;  // values that have lost a reader
    oh_buffer quantized; // the names of weights, as JSON
} Quantizer;

// A value as a matrix [K, N], behind any leading dimensions of 1.
typedef struct Weight {
    int32_t rank; // 0 if it is no weight
    int32_t element;
    int64_t rows, columns;
    const char *obstacle; // why it cannot be quantized, as a format for its name; or NULL
} Weight;

// The weight at a node's input. It is a constant, an Identity or a Transpose of a weight, or a function's input for
// which each call gives one.
Weight weight_behind(Quantizer *quantizer, oh_node reader, int32_t input, bool is_transposed);

// The codes, the scales and any zero points of such a weight with no obstacle. Each is made once, or for
// DequantizeLinear once in each graph that reads it.
const oh_value *weight_parts(Quantizer *quantizer, oh_node reader, int32_t input, bool is_transposed);

// Erases the weights that are no longer read, and the inputs of functions that passed them.
void weights_sweep(Quantizer *quantizer);

#endif

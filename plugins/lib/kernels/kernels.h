// The one evaluator of operators on real data. A result is a producer that pulls what it needs, so evaluating a node
// costs next to nothing, and a chain of them streams when the model is written. The exception is an operand that could
// make the result undefined, such as a divisor or an index, which is read once beforehand: a producer never fails.
//
//     kernels.c                   the table of operators, and what every node must satisfy
//     kernel.c                    reading operands and making tensors, as every kernel does
//     elementwise.c, classes.c    producers that compute, and the four classes of number that they compute in
//     pieces.c                    producers that only move elements
//     arithmetic.c, layout.c, indexing.c, reductions.c, products.c, generators.c    the operators, built from those
//     weights.c, quantizing.c     what no operator says; see weights.h
#ifndef LIB_KERNELS_KERNELS_H
#define LIB_KERNELS_KERNELS_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// Whether a node has a kernel, and all that the kernel reads is constant. It is quick to say no.
bool kernels_can_evaluate(oh_pass *pass, oh_node node);

// The bytes of such a node's results, without making them; UINT64_MAX if that is not known.
uint64_t kernels_result_size(oh_pass *pass, oh_node node);

// Such a node's results, one for each output slot; or NULL, and why it is not evaluated.
const oh_tensor *kernels_evaluate(oh_pass *pass, oh_node node, const char **why);

#endif

// Acme's compiler. Like most, it takes an ONNX model as bytes, and knows nothing of onnxhost.
#ifndef ACME_COMPILER_H
#define ACME_COMPILER_H

#include "program.h"

#include <stddef.h>

// A weight is `size` bytes at `offset` in the model.
typedef struct Weight {
    uint64_t offset, size;
} Weight;

typedef struct Compiled {
    Header header;
    Step *steps;
    uint32_t *outputs;
    int64_t *rows_from; // for each output, the input whose rows it has
    Weight *weights;    // in the program's order
    size_t weight_count;
    char error[200]; // empty if it compiled
} Compiled;

// The operator behind each Code.
extern const char *const acme_operators[CODE_COUNT];

// It reads no weight. Free the result even if it has an error.
Compiled acme_compile(const void *model, size_t size);
void acme_free(Compiled *compiled);

#endif

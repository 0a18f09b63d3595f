// A number for each channel, or one for all. A zeroed vector is empty, and its room serves again and again.
#ifndef FOLD_INTO_LAYERS_VECTOR_H
#define FOLD_INTO_LAYERS_VECTOR_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

enum {
    MOST_CHANNELS = 1 << 18
};

typedef struct Vector {
    double *items;
    int64_t count, capacity;
} Vector;

static inline double vector_at(const Vector *vector, int64_t channel)
{
    return vector->items[vector->count == 1 ? 0 : channel];
}

void vector_fill(oh_pass *pass, Vector *vector, int64_t count, double number);

// Repeats a single number, if `count` is larger.
void vector_widen(oh_pass *pass, Vector *vector, int64_t count);

// False unless the value is a floating constant with no annotation, of 1 to MOST_CHANNELS finite elements.
bool vector_read(oh_pass *pass, Vector *vector, oh_value value);

bool vector_is_all(const Vector *vector, double number);

// The largest magnitude, and the smallest that is not 0. Both are 0 for zeros.
double vector_largest(const Vector *vector);
double vector_smallest(const Vector *vector);

// A constant of that shape, which must have as many elements, in the graph of `near` and named after it.
oh_value vector_constant(oh_pass *pass, const Vector *vector, oh_node near, int32_t element, int32_t rank,
                         const int64_t *sizes);

#endif

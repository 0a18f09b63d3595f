// Every element type is computed in one of four classes of number: float, double, int64 and uint64. A type that is
// narrower than its class is widened before an operation and rounded or cut after it.
#ifndef LIB_KERNELS_CLASSES_H
#define LIB_KERNELS_CLASSES_H

#include "kernel.h"

// Up to CHUNK numbers of one class.
typedef union Chunk {
    float singles[CHUNK];
    double doubles[CHUNK];
    int64_t wholes[CHUNK];
    uint64_t naturals[CHUNK];
} Chunk;

// The element type that a type is computed in.
int32_t class_of(int32_t element);
bool class_is_signed(int32_t element);

// Elements as numbers of their class: `in` itself if they are that already, and else in `room`.
const void *class_load(int32_t element, const void *in, size_t count, Chunk *room);

// Numbers of any class as elements. A floating number must fit an integer type.
void class_store(int32_t class, const void *in, size_t count, int32_t element, void *out);

// An operation on numbers of a class. A comparison gives 0 or 1 of that class. False if the class lacks the operation.
bool class_apply(int32_t class, Operation operation, const void *a, const void *b, size_t count, void *out);

#endif

// The produced tensors that a callback is reading. A pass reads a large one block by block, so each stays open in
// between: opening may make a whole source.
#ifndef HOST_PLUGIN_READING_H
#define HOST_PLUGIN_READING_H

#include "ir/tensor_read.h"
#include "support/mapping.h"

// A zeroed one is empty.
typedef struct Readings {
    VECTOR(struct Reading) list; // the one that was read last comes last
    Trail trail;                 // over stored tensors, so that reading all weights does not keep them resident
} Readings;

// As tensor_read().
bool readings_read(Readings *readings, const Tensor *tensor, uint64_t offset, uint64_t size, void *out, Error *error);
void readings_free(Readings *readings);

#endif

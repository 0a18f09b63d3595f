// Acme's chip, simulated.
#ifndef ACME_CHIP_H
#define ACME_CHIP_H

#include "program.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Program {
    const Header *header;
    const Step *steps;
    const uint32_t *outputs;
    const float *weights;
} Program;

typedef struct Register {
    float *data;
    size_t rows, columns;
    size_t rows_from; // the input whose rows it has
} Register;

// False unless the bytes start with a whole program, all of whose operands exist.
bool chip_load(Program *program, const void *bytes, size_t size);

// Fills the registers after the inputs, whose `data` the caller frees. False if the inputs' sizes do not fit the
// program, or memory runs out.
bool chip_run(const Program *program, Register *registers);

#endif

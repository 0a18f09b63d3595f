// A program for Acme's imaginary chip, which the compiler writes and the runtime reads:
//
//     Header   Step[step_count]   uint32_t outputs[output_count]   float weights[weight_count]
//
// The chip works on rows of floats: a tensor of shape [..., N] is rows of N columns. Registers are numbered from 0, the
// program's inputs first, then the result of each step.
#ifndef ACME_PROGRAM_H
#define ACME_PROGRAM_H

#include <stdint.h>

#define ACME_DOMAIN "com.acme"
#define ACME_PROGRAM "Program"

enum {
    ACME_MAGIC = 0x454D4341
};

typedef struct Header {
    uint32_t magic, input_count, step_count, output_count, weight_count;
} Header;

typedef enum Code {
    CODE_MATMUL,
    CODE_ADD,
    CODE_MUL,
    CODE_RELU,
    CODE_SIGMOID,
    CODE_TANH,
    CODE_COUNT
} Code;

// A step reads register `a`. Its second operand is a matrix of weights if it has `rows`, and else register `b`.
typedef struct Step {
    uint32_t code, a, b;
    uint32_t first_weight, rows, columns;
} Step;

#endif

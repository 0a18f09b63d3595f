#include "chip.h"

#include <math.h>
#include <stdlib.h>

bool chip_load(Program *program, const void *bytes, size_t size)
{
    const Header *header = bytes;
    if (size < sizeof *header || header->magic != ACME_MAGIC ||
        size - sizeof *header < header->step_count * sizeof(Step) + header->output_count * sizeof(uint32_t) +
                                    header->weight_count * sizeof(float))
        return false;
    const Step *steps = (const Step *)(header + 1);
    const uint32_t *outputs = (const uint32_t *)(steps + header->step_count);
    *program = (Program){header, steps, outputs, (const float *)(outputs + header->output_count)};
    size_t filled = header->input_count;
    for (const Step *step = steps; step < steps + header->step_count; step++, filled++)
        if (step->code >= CODE_COUNT || step->a >= filled || step->b >= filled ||
            step->first_weight + (uint64_t)step->rows * step->columns > header->weight_count)
            return false;
    for (size_t index = 0; index < header->output_count; index++)
        if (outputs[index] >= filled)
            return false;
    return true;
}

static void multiply(Register a, Register b, float *out)
{
    for (size_t row = 0; row < a.rows; row++, out += b.columns)
        for (size_t k = 0; k < a.columns; k++)
            for (size_t column = 0; column < b.columns; column++)
                out[column] += a.data[row * a.columns + k] * b.data[k * b.columns + column];
}

static float compute(uint32_t code, float a, float b)
{
    switch (code) {
    case CODE_ADD:
        return a + b;
    case CODE_MUL:
        return a * b;
    case CODE_RELU:
        return a < 0 ? 0 : a;
    case CODE_SIGMOID:
        return 1 / (1 + expf(-a));
    default:
        return tanhf(a);
    }
}

static bool run_step(uint32_t code, Register a, Register b, Register *out)
{
    bool is_repeated = b.rows == 1 && (b.columns == 1 || b.columns == a.columns);
    if (code == CODE_MATMUL ? b.rows != a.columns : !is_repeated && (b.rows != a.rows || b.columns != a.columns))
        return false;
    *out = (Register){NULL, a.rows, code == CODE_MATMUL ? b.columns : a.columns, a.rows_from};
    size_t count = out->rows * out->columns;
    out->data = calloc(count + 1, sizeof(float));
    if (!out->data)
        return false;
    if (code == CODE_MATMUL)
        multiply(a, b, out->data);
    for (size_t index = 0; code != CODE_MATMUL && index < count; index++)
        out->data[index] = compute(code, a.data[index], b.data[is_repeated ? index % b.columns : index]);
    return true;
}

bool chip_run(const Program *program, Register *registers)
{
    Register *out = registers + program->header->input_count;
    for (const Step *step = program->steps; step < program->steps + program->header->step_count; step++) {
        Register weight = {(float *)program->weights + step->first_weight, step->rows, step->columns, 0};
        if (!run_step(step->code, registers[step->a], step->rows ? weight : registers[step->b], out++))
            return false;
    }
    return true;
}

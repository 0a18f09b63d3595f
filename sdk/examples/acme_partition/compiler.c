// Walks the model in protobuf's wire format, and makes one step of each node.
#include "compiler.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The numbers of ONNX's fields.
enum {
    MODEL_GRAPH = 7,
    GRAPH_NODE = 1,
    GRAPH_INITIALIZER = 5,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12,
    NODE_INPUT = 1,
    NODE_OUTPUT = 2,
    NODE_OP_TYPE = 4,
    TENSOR_DIMS = 1,
    TENSOR_FLOAT_DATA = 4,
    TENSOR_NAME = 8,
    TENSOR_RAW_DATA = 9,
    VALUE_NAME = 1,
};

const char *const acme_operators[CODE_COUNT] = {"MatMul", "Add", "Mul", "Relu", "Sigmoid", "Tanh"};

typedef struct Span {
    const uint8_t *data;
    size_t size;
} Span;

// What a name stands for: a register, or a weight if it has a `tensor`.
typedef struct Symbol {
    Span name, tensor;
    uint32_t index; // of the register, or of the first float once the weight `is_placed`
    uint32_t rows_from;
    bool is_placed;
} Symbol;

typedef struct Compiler {
    Span model;
    Symbol *symbols; // a hash table
    size_t capacity;
    Compiled out;
} Compiler;

static Span take(Span *rest, uint64_t size)
{
    Span taken = {rest->data, size < rest->size ? (size_t)size : rest->size};
    if (taken.size)
        *rest = (Span){rest->data + taken.size, rest->size - taken.size};
    return taken;
}

static uint64_t take_varint(Span *rest)
{
    uint64_t number = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && rest->size && shift < 64; shift += 7) {
        byte = *take(rest, 1).data;
        number |= (byte & 0x7F) << shift;
    }
    return number;
}

// Steps to the next field of that number, and returns its bytes; their `data` is NULL if there is none.
static Span next_field(Span *rest, uint64_t number)
{
    while (rest->size) {
        uint64_t tag = take_varint(rest), wire = tag & 7;
        Span field = *rest;
        if (wire == 0) {
            take_varint(rest);
            field.size -= rest->size;
        } else {
            field = take(rest, wire == 2 ? take_varint(rest) : wire == 1 ? 8 : 4);
        }
        if (tag >> 3 == number)
            return field;
    }
    return (Span){NULL, 0};
}

static Span first_field(Span message, uint64_t number)
{
    return next_field(&message, number);
}

#define FOR_EACH_FIELD(field, message, number)                                                                         \
    for (Span field##_rest = (message), field; ((field) = next_field(&field##_rest, number)).data;)

static size_t count_fields(Span message, uint64_t number)
{
    size_t count = 0;
    FOR_EACH_FIELD (field, message, number)
        count++;
    return count;
}

static bool spans_equal(Span a, Span b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

// The name's entry, which is zeroed if it has none yet.
static Symbol *find_symbol(const Compiler *compiler, Span name)
{
    size_t hash = 0;
    for (size_t index = 0; index < name.size; index++)
        hash = (hash ^ name.data[index]) * 0x100000001B3;
    Symbol *symbol = &compiler->symbols[hash % compiler->capacity];
    while (symbol->name.data && !spans_equal(symbol->name, name))
        symbol = &compiler->symbols[++hash % compiler->capacity];
    return symbol;
}

static bool refuse(Compiler *compiler, const char *reason, Span name)
{
    snprintf(compiler->out.error, sizeof compiler->out.error, "%s: '%.*s'", reason,
             name.size < 99 ? (int)name.size : 99, name.data ? (const char *)name.data : "");
    return false;
}

// Makes a weight the step's second operand. However many steps read it, the program holds it once.
static bool use_weight(Compiler *compiler, Step *step, Symbol *weight)
{
    uint64_t rows = 1, columns = 1;
    FOR_EACH_FIELD (dims, weight->tensor, TENSOR_DIMS) {
        while (dims.size) {
            rows *= columns;
            columns = take_varint(&dims);
        }
    }
    Span data = first_field(weight->tensor, TENSOR_RAW_DATA);
    if (!data.data)
        data = first_field(weight->tensor, TENSOR_FLOAT_DATA);
    if (!data.size || data.size != rows * columns * sizeof(float))
        return refuse(compiler, "a weight is not one array of floats", weight->name);
    Compiled *out = &compiler->out;
    if (!weight->is_placed) {
        out->weights[out->weight_count++] = (Weight){(uint64_t)(data.data - compiler->model.data), data.size};
        weight->index = out->header.weight_count;
        weight->is_placed = true;
        out->header.weight_count += (uint32_t)(rows * columns);
    }
    *step = (Step){step->code, step->a, 0, weight->index, (uint32_t)rows, (uint32_t)columns};
    return true;
}

static bool compile_node(Compiler *compiler, Span node)
{
    Span op_type = first_field(node, NODE_OP_TYPE), rest = node, result = first_field(node, NODE_OUTPUT);
    Step step = {0};
    while (step.code < CODE_COUNT &&
           !spans_equal(op_type, (Span){(const uint8_t *)acme_operators[step.code], strlen(acme_operators[step.code])}))
        step.code++;
    if (step.code == CODE_COUNT)
        return refuse(compiler, "the chip lacks an operator", op_type);
    Symbol *a = find_symbol(compiler, next_field(&rest, NODE_INPUT));
    Symbol *b = step.code < CODE_RELU ? find_symbol(compiler, next_field(&rest, NODE_INPUT)) : a;
    if (a->tensor.data && step.code != CODE_MATMUL) {
        Symbol *weight = a;
        a = b;
        b = weight;
    }
    if (!a->name.data || !b->name.data || a->tensor.data || (step.code == CODE_MATMUL && !b->tensor.data))
        return refuse(compiler, "the chip cannot take the operands of a node", result);
    step.a = a->index;
    step.b = b->index;
    if (b->tensor.data && !use_weight(compiler, &step, b))
        return false;
    Header *header = &compiler->out.header;
    *find_symbol(compiler, result) =
        (Symbol){.name = result, .index = header->input_count + header->step_count, .rows_from = a->rows_from};
    compiler->out.steps[header->step_count++] = step;
    return true;
}

static bool compile_graph(Compiler *compiler, Span graph)
{
    Header *header = &compiler->out.header;
    FOR_EACH_FIELD (input, graph, GRAPH_INPUT) {
        Span name = first_field(input, VALUE_NAME);
        *find_symbol(compiler, name) =
            (Symbol){.name = name, .index = header->input_count, .rows_from = header->input_count};
        header->input_count++;
    }
    FOR_EACH_FIELD (tensor, graph, GRAPH_INITIALIZER) {
        Span name = first_field(tensor, TENSOR_NAME);
        *find_symbol(compiler, name) = (Symbol){.name = name, .tensor = tensor};
    }
    FOR_EACH_FIELD (node, graph, GRAPH_NODE)
        if (!compile_node(compiler, node))
            return false;
    FOR_EACH_FIELD (output, graph, GRAPH_OUTPUT) {
        const Symbol *symbol = find_symbol(compiler, first_field(output, VALUE_NAME));
        if (!symbol->name.data || symbol->tensor.data)
            return refuse(compiler, "an output is no register", first_field(output, VALUE_NAME));
        compiler->out.rows_from[header->output_count] = symbol->rows_from;
        compiler->out.outputs[header->output_count++] = symbol->index;
    }
    return true;
}

Compiled acme_compile(const void *model, size_t size)
{
    Compiler compiler = {.model = {model, size}, .out.header.magic = ACME_MAGIC};
    Span graph = first_field(compiler.model, MODEL_GRAPH);
    size_t most = 1 + count_fields(graph, GRAPH_NODE) + count_fields(graph, GRAPH_INITIALIZER) +
                  count_fields(graph, GRAPH_INPUT) + count_fields(graph, GRAPH_OUTPUT);
    compiler.capacity = 2 * most + 1;
    compiler.symbols = calloc(compiler.capacity, sizeof(Symbol));
    Compiled *out = &compiler.out;
    out->steps = calloc(most, sizeof(Step));
    out->outputs = calloc(most, sizeof(uint32_t));
    out->rows_from = calloc(most, sizeof(int64_t));
    out->weights = calloc(most, sizeof(Weight));
    if (compiler.symbols && out->steps && out->outputs && out->rows_from && out->weights)
        compile_graph(&compiler, graph);
    else
        snprintf(out->error, sizeof out->error, "the compiler ran out of memory");
    free(compiler.symbols);
    return *out;
}

void acme_free(Compiled *compiled)
{
    free(compiled->steps);
    free(compiled->outputs);
    free(compiled->rows_from);
    free(compiled->weights);
}

// What kernels are written with. A function that gives a tensor gives NULL once the evaluation is refused, and takes
// NULL, so a kernel reads as a formula.
#ifndef LIB_KERNELS_KERNEL_H
#define LIB_KERNELS_KERNEL_H

#include "kernels.h"
#include "lib/numbers.h"
#include "lib/operators/operators.h"

enum {
    MOST_AXES = 16,
    MOST_LISTED = 1 << 16, // elements that a kernel may hold in an array
    CHUNK = 512,           // elements that a producer works on at a time
    HELD_GRAIN = 512,      // with this grain the host makes a tensor once, however often it is pulled
};

typedef struct Shape {
    int32_t rank;
    int64_t sizes[2 * MOST_AXES]; // Tile splits each axis in two
} Shape;

typedef struct Evaluation {
    oh_pass *pass;
    oh_node node;
    int32_t opset;
    int32_t variant;  // from the operator's row
    int32_t output;   // the one that is being made,
    int32_t element;  // with its element type
    Shape shape;      // and its shape, both from inference
    int64_t carried;  // for a kernel to keep from one output to the next
    uint64_t scanned; // the elements of the largest tensor that span_of() has read
    const char *refusal;
} Evaluation;

typedef struct Kernel {
    const char *op_type;
    oh_tensor (*evaluate)(Evaluation *e);
    int32_t variant;
} Kernel;

// kernel.c

oh_tensor refuse(Evaluation *e, const char *why);
oh_tensor input(Evaluation *e, int32_t index);
int32_t element_of(const Evaluation *e, oh_tensor tensor);
Shape shape_of(const Evaluation *e, oh_tensor tensor);
uint64_t shape_count(const Shape *shape, int32_t first, int32_t end);
uint64_t count_of(const Evaluation *e, oh_tensor tensor);

// The attribute `axis`, counted from the front. One that is out of range is refused.
int32_t axis_of(Evaluation *e, int64_t fallback, int32_t rank);

// A list that is an attribute in old opsets and an input in new ones. It is empty if it is absent.
Shape integers(Evaluation *e, const char *name, int32_t index);

// Counts axes from the front. False, and refused, if one is out of range or is there twice.
bool resolve_axes(Evaluation *e, Shape *axes, int32_t rank);

typedef struct Production {
    int32_t (*produce)(const oh_request *request);
    const void *context;
    size_t context_size;
    const oh_tensor *sources;
    size_t source_count;
    bool is_costly; // to make a part of, so that it is made once and held
} Production;

oh_tensor produce(Evaluation *e, int32_t element, const Shape *shape, Production production);
oh_tensor reshaped(Evaluation *e, oh_tensor tensor, const Shape *shape);
oh_tensor scalar(Evaluation *e, int32_t element, double number);

// All elements as double or int64, if there are at most MOST_LISTED. The array lasts until the callback returns.
void *listed(Evaluation *e, oh_tensor tensor, int32_t element);

// What a tensor's elements span, found by reading them all. Integers past 2^53 are rounded.
typedef struct Span {
    double least, most;
    bool has_nan, has_zero, has_minus_one;
} Span;

Span span_of(Evaluation *e, oh_tensor tensor);

// Whether an integer type has each element of a tensor, once it is rounded towards 0.
bool fits_integer(Evaluation *e, oh_tensor tensor, int32_t element);

// elementwise.c

// clang-format off
typedef enum Operation {
    DO_COPY,
    // of two numbers of any type
    DO_ADD, DO_SUB, DO_MUL, DO_DIV, DO_MAX, DO_MIN, DO_FMOD,
    // of one
    DO_NEG, DO_ABS, DO_SIGN,
    // of integers
    DO_MOD, DO_AND, DO_OR, DO_XOR, DO_SHIFT_LEFT, DO_SHIFT_RIGHT, DO_INVERT,
    // of floating numbers
    DO_POW, DO_SQRT, DO_EXP, DO_LOG, DO_SIN, DO_COS, DO_TAN, DO_ASIN, DO_ACOS, DO_ATAN, DO_SINH, DO_COSH, DO_TANH,
    DO_ERF, DO_SIGMOID, DO_SOFTPLUS, DO_CEIL, DO_FLOOR, DO_ROUND,
    // that give a bool
    DO_EQUAL, DO_LESS, DO_LESS_OR_EQUAL,
} Operation;
// clang-format on

// `b` is NULL for an operation of one number. The operands have one type, and are broadcast.
oh_tensor apply(Evaluation *e, Operation operation, oh_tensor a, oh_tensor b);
oh_tensor where(Evaluation *e, oh_tensor condition, oh_tensor a, oh_tensor b);

// A floating number must fit an integer type; see fits_integer().
oh_tensor converted(Evaluation *e, oh_tensor tensor, int32_t element);

// The same tensor, which the host makes once for a reader that pulls it again and again, or in small pieces.
oh_tensor held(Evaluation *e, oh_tensor tensor);

// pieces.c

// The bytes in an element; 0 if they are not whole.
size_t width_of(int32_t element);

// Some elements of a result that follow one another, and that are evenly spaced in one source.
typedef struct Piece {
    uint64_t source, first;
    int64_t stride;
    uint64_t length;
} Piece;

// Every context of produce_pieces() begins with this. `locate` gives the piece that begins at an index of the result,
// or one of no length if a pull failed.
typedef struct Locator {
    Piece (*locate)(const oh_request *request, uint64_t index);
    size_t width;
} Locator;

oh_tensor produce_pieces(Evaluation *e, const Shape *shape, Locator *context, size_t context_size,
                         const oh_tensor *sources, size_t source_count);

// The tensor whose element at (i, j, ...) is the source's at first + i * strides[0] + j * strides[1] + ...
typedef struct View {
    Shape shape;
    int64_t first, strides[2 * MOST_AXES];
} View;

View view_of_shape(const Shape *shape);
oh_tensor viewed(Evaluation *e, oh_tensor tensor, const View *view);
oh_tensor permuted(Evaluation *e, oh_tensor tensor, const Shape *order);
oh_tensor broadcast(Evaluation *e, oh_tensor tensor, const Shape *shape);

// The shape that two broadcast to; refused if there is none.
Shape broadcast_shapes(Evaluation *e, Shape a, Shape b);

// generators.c: 0, 1, 2... as int64 along one axis of a shape, whose other sizes are 1.
oh_tensor positions(Evaluation *e, const Shape *shape, int32_t axis);

// The families' rows. Each list ends in one with no operator.
extern const Kernel arithmetic_kernels[], generator_kernels[], indexing_kernels[], layout_kernels[], product_kernels[],
    reduction_kernels[];

#endif

// Products of matrices. Floating numbers are summed in double, and integers wrap around.
#include "classes.h"

#define MOST_MULTIPLICATIONS 0x1p32 // a few seconds

typedef struct Product {
    uint64_t rows, depth, columns;
    bool is_real;
} Product;

// Part of one row of the result, as a sum of the second matrix's rows.
static bool multiply_part(const oh_request *request, uint64_t row, uint64_t column, size_t count, void *out)
{
    const Product *product = request->context;
    const void *left = product->depth ? oh_pull(request, 0, oh_range(row * product->depth, product->depth)) : NULL;
    memset(out, 0, count * sizeof(double));
    for (uint64_t step = 0; step < product->depth; step++) {
        uint64_t first = (row / product->rows * product->depth + step) * product->columns + column;
        const void *right = oh_pull(request, 1, oh_range(first, count));
        if (!left || !right)
            return false;
        if (product->is_real)
            for (size_t index = 0; index < count; index++)
                ((double *)out)[index] += ((const double *)left)[step] * ((const double *)right)[index];
        else
            for (size_t index = 0; index < count; index++)
                ((uint64_t *)out)[index] += ((const uint64_t *)left)[step] * ((const uint64_t *)right)[index];
    }
    return true;
}

static int32_t produce_product(const oh_request *request)
{
    uint64_t columns = ((const Product *)request->context)->columns;
    oh_region region = request->region;
    for (uint64_t done = 0; done < oh_region_count(region);) {
        uint64_t index = region.first + done / region.length * region.stride + done % region.length;
        uint64_t in_run = region.length - done % region.length, in_row = columns - index % columns;
        size_t count = in_run < in_row ? in_run : in_row;
        if (!multiply_part(request, index / columns, index % columns, count, (uint64_t *)request->out + done))
            return 1;
        done += count;
    }
    return 0;
}

// The result is double or int64. Both operands have at least two axes.
static oh_tensor multiplied(Evaluation *e, oh_tensor a, oh_tensor b)
{
    Shape first = shape_of(e, a), second = shape_of(e, b);
    if (first.rank < 2 || second.rank < 2 || first.sizes[first.rank - 1] != second.sizes[second.rank - 2])
        return refuse(e, "its shapes do not fit");
    first.rank -= 2;
    second.rank -= 2;
    int64_t rows = first.sizes[first.rank], depth = second.sizes[second.rank], columns = second.sizes[second.rank + 1];
    Product product = {(uint64_t)rows, (uint64_t)depth, (uint64_t)columns, element_is_floating(e->element)};
    Shape shape = broadcast_shapes(e, first, second);
    int64_t *matrix = &shape.sizes[shape.rank];
    if ((double)shape_count(&shape, 0, shape.rank) * (double)rows * (double)depth * (double)columns >
        MOST_MULTIPLICATIONS)
        return refuse(e, "it takes over 2^32 multiplications");
    int32_t wide = product.is_real ? OH_DOUBLE : OH_INT64;
    shape.rank += 2;
    matrix[0] = rows, matrix[1] = depth;
    a = broadcast(e, converted(e, a, wide), &shape);
    matrix[0] = depth, matrix[1] = columns;
    b = broadcast(e, held(e, converted(e, b, wide)), &shape);
    matrix[0] = rows;
    oh_tensor sources[] = {a, b};
    return produce(e, wide, &shape, (Production){produce_product, &product, sizeof product, sources, 2, true});
}

static oh_tensor matmul(Evaluation *e)
{
    oh_tensor a = input(e, 0), b = input(e, 1);
    if (shape_of(e, a).rank == 1)
        a = reshaped(e, a, &(Shape){2, {1, (int64_t)count_of(e, a)}});
    if (shape_of(e, b).rank == 1)
        b = reshaped(e, b, &(Shape){2, {(int64_t)count_of(e, b), 1}});
    return converted(e, multiplied(e, a, b), e->element);
}

static oh_tensor scaled(Evaluation *e, oh_tensor tensor, const char *attribute)
{
    return apply(e, DO_MUL, tensor,
                 scalar(e, element_of(e, tensor), oh_attribute_float(e->pass, e->node, attribute, 1)));
}

// With a beta of 0, runtimes do not read C.
static oh_tensor gemm(Evaluation *e)
{
    oh_tensor operands[] = {input(e, 0), input(e, 1)};
    for (int32_t index = 0; index < 2; index++)
        operands[index] =
            permuted(e, operands[index],
                     oh_attribute_int(e->pass, e->node, index ? "transB" : "transA", 0) ? &(Shape){2, {1, 0}}
                                                                                        : &(Shape){2, {0, 1}});
    oh_tensor result = scaled(e, multiplied(e, operands[0], operands[1]), "alpha");
    if (input(e, 2) && oh_attribute_float(e->pass, e->node, "beta", 1) != 0)
        result = apply(e, DO_ADD, result, scaled(e, converted(e, input(e, 2), element_of(e, result)), "beta"));
    return converted(e, result, e->element);
}

const Kernel product_kernels[] = {{"MatMul", matmul, 0}, {"Gemm", gemm, 0}, {0}};

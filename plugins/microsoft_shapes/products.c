// Matrix products that are fused with a transpose or an activation, or that have quantized factors.
#include "rules.h"

// A factor as it is multiplied. A batch transpose moves the first axis to just before the last.
static Shape factor(oh_pass *pass, oh_node node, int32_t index, const char *transpose, const char *batch_transpose)
{
    Shape shape = input_shape(pass, node, index);
    if (shape.rank < 2)
        return shape;
    oh_dim *last = &shape.dims[shape.rank - 1];
    if (setting(pass, node, batch_transpose, 0)) {
        oh_dim first = shape.dims[0];
        for (int32_t axis = 0; axis < shape.rank - 2; axis++)
            shape.dims[axis] = shape.dims[axis + 1];
        last[-1] = first;
    }
    if (setting(pass, node, transpose, 0)) {
        oh_dim columns = *last;
        *last = last[-1];
        last[-1] = columns;
    }
    return shape;
}

static Shape batch_of(Shape shape)
{
    shape.rank = shape.rank > 2 ? shape.rank - 2 : 0;
    return shape;
}

// Input 0 times input `right`, as numpy.matmul.
static Shape product(oh_pass *pass, oh_node node, int32_t right)
{
    Shape a = factor(pass, node, 0, "transA", "transBatchA"), b = factor(pass, node, right, "transB", "transBatchB");
    if (a.rank < 1 || b.rank < 1)
        return UNKNOWN_SHAPE;
    Shape result = broadcast(pass, batch_of(a), batch_of(b));
    if (a.rank > 1)
        result.dims[result.rank++] = a.dims[a.rank - 2];
    if (b.rank > 1)
        result.dims[result.rank++] = b.dims[b.rank - 1];
    return result;
}

void fused_matmul(oh_pass *pass, oh_node node)
{
    state(pass, 0, input_element(pass, node, 0), product(pass, node, 1));
}

// Input 2 is a scale, of the result's element type.
void matmul_to_float(oh_pass *pass, oh_node node)
{
    state(pass, 0, input_element(pass, node, 2), product(pass, node, 1));
}

// The weight is packed, so its attributes give its shape: (N, K), which is multiplied transposed by default.
void matmul_packed(oh_pass *pass, oh_node node)
{
    Shape shape = input_shape(pass, node, 0);
    if (shape.rank > 0)
        shape.dims[shape.rank - 1] = size_setting(pass, node, setting(pass, node, "transB", 1) ? "N" : "K");
    state(pass, 0, input_element(pass, node, 0), shape);
}

// The schemas ask for matrices, but the kernels take a vector on the left too.
static Shape matrix_product(oh_pass *pass, oh_node node, int32_t right)
{
    if (input_shape(pass, node, 0).rank == 1)
        return UNKNOWN_SHAPE;
    return SHAPE(input_dim(pass, node, 0, setting(pass, node, "transA", 0) ? 1 : 0),
                 input_dim(pass, node, right, setting(pass, node, "transB", 0) ? 0 : 1));
}

void fused_gemm(oh_pass *pass, oh_node node)
{
    state(pass, 0, input_element(pass, node, 0), matrix_product(pass, node, 1));
}

// The result is quantized only if it has a zero point, which is input 8.
void quantized_gemm(oh_pass *pass, oh_node node)
{
    state(pass, 0, oh_input(pass, node, 8) ? input_element(pass, node, 8) : OH_FLOAT, matrix_product(pass, node, 3));
}

// Gemm as a MatMul, since only from opset 29 on may its A have another rank than 2.
#include "lib/numbers.h"
#include "writer.h"

static oh_value scaled(Writer *writer, oh_value value, int32_t element, float factor)
{
    return factor == 1 ? value : OP(writer, "Mul", value, write_scalar(writer, element, factor));
}

static oh_value with_last_axes_swapped(Writer *writer, oh_value value, int32_t rank)
{
    int64_t *order = oh_alloc(writer->pass, (uint64_t)rank * sizeof *order);
    for (int32_t axis = 0; axis < rank; axis++)
        order[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    return transposed(writer, value, rank, order);
}

bool spell_gemm(Writer *writer)
{
    oh_pass *pass = writer->pass;
    oh_value a = given(writer, 0), b = given(writer, 1), c = given(writer, 2);
    int32_t element = oh_element_of(pass, a), rank = oh_rank_of(pass, a);
    float alpha = oh_attribute_float(pass, writer->node, "alpha", 1);
    float beta = oh_attribute_float(pass, writer->node, "beta", 1);
    if (!element_is_floating(element) && (alpha != 1 || (beta != 1 && beta != 0)))
        return cannot_spell(writer, "it scales integers");
    if (given_int(writer, "transA", 0) && rank < 0)
        return cannot_spell(writer, "the rank of its 'A' is not known");
    if (rank >= 0 && oh_rank_of(pass, c) > rank)
        return cannot_spell(writer, "its 'C' has more axes than its result");
    // A float16 product may be finite only once it is scaled.
    int32_t wide = alpha == 1 && beta == 1 ? element : widened(element);
    a = given_int(writer, "transA", 0) && rank > 1 ? with_last_axes_swapped(writer, a, rank) : a;
    a = cast(writer, a, element, wide);
    b = cast(writer, given_int(writer, "transB", 0) ? TRANSPOSE(writer, b, 1, 0) : b, element, wide);
    oh_value y = scaled(writer, OP(writer, "MatMul", a, b), wide, alpha);
    if (c && beta != 0)
        y = OP(writer, "Add", y, scaled(writer, cast(writer, c, element, wide), wide, beta));
    return finish(writer, cast(writer, y, wide, element));
}

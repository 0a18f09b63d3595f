// QuantizeLinear and DequantizeLinear as arithmetic in float, for an opset that has no scale for each slice or block,
// or no integers of 16 bits. A runtime no longer sees such a model as quantized, so there is a warning.
#include "lib/numbers.h"
#include "writer.h"

#include <math.h>

// How the scale and the zero point are spread over the data.
typedef struct Spread {
    int32_t axis, later_axes;
    oh_value blocks; // for each place along the axis, its block; NULL if there are none
} Spread;

static bool find_spread(Writer *writer, Spread *spread)
{
    oh_pass *pass = writer->pass;
    oh_type scale = oh_type_of(pass, given(writer, 1));
    int32_t rank = oh_rank_of(pass, given(writer, 0)), scale_rank = oh_type_rank(pass, scale);
    int64_t axis = given_int(writer, "axis", 1), block = given_int(writer, "block_size", 0);
    if (oh_type_element(pass, scale) != OH_INT32 && !element_is_floating(oh_type_element(pass, scale)))
        return cannot_spell(writer, "its scale is not known to be of an ordinary type");
    if (oh_rank_of(pass, given(writer, 2)) > (scale_rank > 1 ? scale_rank : 1))
        return cannot_spell(writer, "its zero point has more axes than its scale");
    if (!block && (scale_rank == 0 || (scale_rank == 1 && oh_same_dim(oh_type_dim(pass, scale, 0), oh_number(1)))))
        return true;
    if (axis < -rank || axis >= rank || block < 0 || (block ? scale_rank > rank : scale_rank != 1))
        return cannot_spell(writer, "its scale is not known to lie along an axis of its input");
    spread->axis = (int32_t)(axis < 0 ? axis + rank : axis);
    if (block) {
        oh_value places = count_to(writer, size_of(writer, given(writer, 0), spread->axis));
        spread->blocks = OP(writer, "Div", places, whole(writer, block));
    } else {
        spread->later_axes = rank - 1 - spread->axis;
    }
    return true;
}

static oh_value operand(Writer *writer, int32_t input, const Spread *spread)
{
    oh_value value = cast(writer, given(writer, input), oh_element_of(writer->pass, given(writer, input)), OH_FLOAT);
    if (spread->blocks)
        return with_int(writer, "axis", spread->axis, OP(writer, "Gather", value, spread->blocks));
    if (spread->later_axes)
        return OP(writer, "Unsqueeze", value, ascending(writer, 1, spread->later_axes));
    bool raises_rank = oh_rank_of(writer->pass, value) == 1 && oh_rank_of(writer->pass, given(writer, 0)) < 1;
    return raises_rank ? OP(writer, "Squeeze", value, INTS(writer, 0)) : value;
}

static void warn(Writer *writer)
{
    oh_warn(writer->pass, writer->node, "it became arithmetic in float, which a runtime will not run as quantized");
}

bool spell_dequantize(Writer *writer)
{
    oh_pass *pass = writer->pass;
    int32_t element = oh_element_of(pass, given(writer, 0)), result = (int32_t)given_int(writer, "output_dtype", 0);
    Spread spread = {0};
    if (!element_is_integral(element) || !find_spread(writer, &spread))
        return false;
    warn(writer);
    oh_value y = cast(writer, given(writer, 0), element, OH_FLOAT);
    y = given(writer, 2) ? OP(writer, "Sub", y, operand(writer, 2, &spread)) : y;
    y = OP(writer, "Mul", y, operand(writer, 1, &spread));
    return finish(writer, cast(writer, y, OH_FLOAT, result ? result : oh_element_of(pass, given(writer, 1))));
}

bool spell_quantize(Writer *writer)
{
    oh_pass *pass = writer->pass;
    int32_t element = oh_element_of(pass, oh_output(pass, writer->node, 0));
    int64_t precision = given_int(writer, "precision", 0);
    Spread spread = {0};
    if (!element_is_integral(element) || (precision && precision != OH_FLOAT) || !find_spread(writer, &spread))
        return false;
    warn(writer);
    oh_value y = cast(writer, given(writer, 0), oh_element_of(pass, given(writer, 0)), OH_FLOAT);
    y = OP(writer, "Round", OP(writer, "Div", y, operand(writer, 1, &spread)));
    y = given(writer, 2) ? OP(writer, "Add", y, operand(writer, 2, &spread)) : y;
    double count = exp2(8.0 * (double)element_size(element));
    double least = element == OH_INT8 || element == OH_INT16 ? -count / 2 : 0;
    oh_value low = write_scalar(writer, OH_FLOAT, least), high = write_scalar(writer, OH_FLOAT, least + count - 1);
    return finish(writer, cast(writer, OP(writer, "Clip", y, low, high), OH_FLOAT, element));
}

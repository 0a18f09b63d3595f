// Operators that only move elements or count, by indices that nodes work out from the shapes.
#include "writer.h"

#include "lib/operators/operators.h"

// A Pad crops where its amount is negative, and Div rounds the half towards zero, as the definition does either way.
bool spell_center_crop_pad(Writer *writer)
{
    oh_pass *pass = writer->pass;
    int32_t count = 0;
    const int64_t *numbers = oh_attribute_ints(pass, writer->node, "axes", &count);
    oh_value axes = count ? write_ints(writer, count, numbers) : NULL, sizes = OP(writer, "Shape", given(writer, 0));
    sizes = axes ? OP(writer, "Gather", sizes, axes) : sizes;
    oh_value wanted = cast(writer, given(writer, 1), oh_element_of(pass, given(writer, 1)), OH_INT64);
    oh_value growth = OP(writer, "Sub", wanted, sizes), before = OP(writer, "Div", growth, whole(writer, 2));
    oh_value pads = CONCAT(writer, 0, before, OP(writer, "Sub", growth, before));
    return finish(writer, OP(writer, "Pad", given(writer, 0), pads, NULL, axes));
}

bool spell_tensor_scatter(Writer *writer)
{
    oh_pass *pass = writer->pass;
    oh_value cache = given(writer, 0), update = given(writer, 1), starts = given(writer, 2);
    int32_t rank = oh_rank_of(pass, cache);
    int64_t axis = given_int(writer, "axis", -2);
    axis += axis < 0 ? rank : 0;
    if (axis < 1 || axis >= rank)
        return cannot_spell(writer, "its cache is not known to have that axis");
    const Schema *scatter = schema_find("", "ScatterElements", schema_newest_opset(""));
    if (!operand_takes(scatter->inputs, oh_element_of(pass, cache)))
        return cannot_spell(writer, "ScatterElements does not take the element type of its cache");
    oh_value places = count_to(writer, size_of(writer, update, (int32_t)axis));
    if (axis < rank - 1)
        places = OP(writer, "Unsqueeze", places, ascending(writer, 1, rank - 1 - axis));
    if (starts)
        places = OP(writer, "Add", places, OP(writer, "Unsqueeze", starts, ascending(writer, 1, rank - 1)));
    if (strcmp(oh_attribute_string(pass, writer->node, "mode", "linear"), "circular") == 0)
        places = OP(writer, "Mod", places, size_of(writer, cache, (int32_t)axis));
    places = OP(writer, "Expand", places, OP(writer, "Shape", update));
    return finish(writer, with_int(writer, "axis", axis, OP(writer, "ScatterElements", cache, places, update)));
}

// Before opset 11 only NonZero counts: it gives the places in a list of ones. The count is the span divided by the
// step, rounded up.
bool spell_range(Writer *writer)
{
    oh_pass *pass = writer->pass;
    oh_value start = given(writer, 0), step = given(writer, 2);
    int32_t element = oh_element_of(pass, start);
    oh_dim known_step = oh_known_element(pass, step, 0);
    if (element != OH_INT64 || !oh_is_number(known_step) || !known_step.number)
        return cannot_spell(writer, "it is not known to count in int64 with a fixed step");
    oh_value count = OP(writer, "Sub", given(writer, 1), start);
    if (known_step.number != 1) {
        count = OP(writer, "Add", count, whole(writer, known_step.number + (known_step.number > 0 ? -1 : 1)));
        count = OP(writer, "Div", count, step);
    }
    oh_value zero = whole(writer, 0);
    count = OP(writer, "Where", OP(writer, "Less", count, zero), zero, count);
    count = OP(writer, "Reshape", count, INTS(writer, 1));
    oh_value places = OP(writer, "NonZero", OP(writer, "Expand", write_scalar(writer, OH_FLOAT, 1), count));
    places = OP(writer, "Squeeze", places, INTS(writer, 0));
    return finish(writer, OP(writer, "Add", known_step.number == 1 ? places : OP(writer, "Mul", places, step), start));
}

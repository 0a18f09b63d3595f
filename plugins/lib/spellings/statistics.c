// Means and variances that no rule can hold. They are taken in at least float.
#include "writer.h"

// LayerNormalization's Mean and InvStdDev get nodes of their own, and the rules then see a node with one output.
bool spell_norm_statistics(Writer *writer)
{
    oh_pass *pass = writer->pass;
    if (!is_wanted(writer, 1) && !is_wanted(writer, 2))
        return false;
    oh_value x = given(writer, 0);
    int32_t element = oh_element_of(pass, x), wide = widened(element), rank = oh_rank_of(pass, x);
    int32_t stash = (int32_t)given_int(writer, "stash_type", OH_FLOAT);
    int64_t axis = given_int(writer, "axis", -1), count = axis < 0 ? -axis : rank - axis;
    if (axis != -1 && (count < 1 || count > rank))
        return cannot_spell(writer, "its input is not known to have that axis");

    oh_value axes = ascending(writer, axis, count);
    x = cast(writer, x, element, wide);
    oh_value mean = OP(writer, "ReduceMean", x, axes);
    if (is_wanted(writer, 2)) {
        oh_value deviation = OP(writer, "Sub", x, mean);
        oh_value variance = OP(writer, "ReduceMean", OP(writer, "Mul", deviation, deviation), axes);
        oh_value epsilon = write_scalar(writer, wide, oh_attribute_float(pass, writer->node, "epsilon", 1e-5F));
        oh_value inverse = OP(writer, "Reciprocal", OP(writer, "Sqrt", OP(writer, "Add", variance, epsilon)));
        deliver(writer, 2, cast(writer, inverse, wide, stash));
    }
    if (is_wanted(writer, 1))
        deliver(writer, 1, cast(writer, mean, wide, stash));
    oh_set_output(pass, writer->node, 2, NULL);
    oh_set_output(pass, writer->node, 1, NULL);
    oh_set_operator(pass, writer->node, "", "LayerNormalization", NULL);
    return true;
}

bool spell_mean_variance(Writer *writer)
{
    oh_pass *pass = writer->pass;
    int32_t element = oh_element_of(pass, given(writer, 0)), wide = widened(element), count = 0;
    const int64_t *numbers = oh_attribute_ints(pass, writer->node, "axes", &count);
    oh_value axes = count                                          ? write_ints(writer, count, numbers)
                    : oh_has_attribute(pass, writer->node, "axes") ? NULL
                                                                   : INTS(writer, 0, 2, 3);
    oh_value x = cast(writer, given(writer, 0), element, wide);
    x = OP(writer, "Sub", x, OP(writer, "ReduceMean", x, axes));
    oh_value deviation = OP(writer, "Sqrt", OP(writer, "ReduceMean", OP(writer, "Mul", x, x), axes));
    oh_value epsilon = write_scalar(writer, wide, oh_attribute_float(pass, writer->node, "epsilon", 1e-9F));
    return finish(writer, cast(writer, OP(writer, "Div", x, OP(writer, "Add", deviation, epsilon)), wide, element));
}

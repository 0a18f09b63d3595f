// NegativeLogLikelihoodLoss, and SoftmaxCrossEntropyLoss, which is that of a LogSoftmax. Sums are taken in at least
// float, since a float16 cannot count a large image's pixels.
#include "writer.h"

enum {
    FIRST_SOFTMAX_OF_ONE_AXIS = 13
};

static oh_value total(Writer *writer, oh_value value)
{
    return with_int(writer, "keepdims", 0, OP(writer, "ReduceSum", value));
}

// `weights` is NULL if each sample counts once.
static oh_value reduce(Writer *writer, const char *reduction, oh_value loss, oh_value weights)
{
    if (strcmp(reduction, "none") == 0)
        return loss;
    if (strcmp(reduction, "sum") == 0)
        return total(writer, loss);
    if (!weights)
        return with_int(writer, "keepdims", 0, OP(writer, "ReduceMean", loss));
    loss = total(writer, loss);
    return OP(writer, "Div", loss, total(writer, weights));
}

bool spell_loss(Writer *writer)
{
    oh_pass *pass = writer->pass;
    const char *reduction = oh_attribute_string(pass, writer->node, "reduction", "mean");
    bool is_mean = strcmp(reduction, "mean") == 0;
    if (!is_mean && strcmp(reduction, "sum") != 0 && strcmp(reduction, "none") != 0)
        return cannot_spell(writer, "its reduction is none of none, sum and mean");
    oh_value scores = given(writer, 0), labels = given(writer, 1), weights = given(writer, 2), ignored = NULL;
    int32_t element = oh_element_of(pass, scores), wide = widened(element);

    if (oh_is_op(pass, writer->node, "SoftmaxCrossEntropyLoss")) {
        if (oh_rank_of(pass, scores) < 0 && oh_node_opset(pass, writer->node) < FIRST_SOFTMAX_OF_ONE_AXIS)
            return cannot_spell(writer, "its opset's LogSoftmax needs the rank of its scores, which is unknown");
        scores = with_int(writer, "axis", 1, OP(writer, "LogSoftmax", scores));
        deliver(writer, 1, scores);
    }
    if (oh_has_attribute(pass, writer->node, "ignore_index")) {
        labels = cast(writer, labels, oh_element_of(pass, labels), OH_INT64);
        ignored = OP(writer, "Equal", labels, whole(writer, given_int(writer, "ignore_index", 0)));
        labels = OP(writer, "Where", ignored, whole(writer, 0), labels); // an ignored label need not be a class
    }
    oh_value classes = INTS(writer, 1);
    oh_value picked = OP(writer, "GatherElements", scores, OP(writer, "Unsqueeze", labels, classes));
    picked = OP(writer, "Squeeze", with_int(writer, "axis", 1, picked), classes);
    oh_value loss = OP(writer, "Neg", cast(writer, picked, element, wide));
    if (weights) {
        weights = OP(writer, "Gather", cast(writer, weights, element, wide), labels);
        loss = OP(writer, "Mul", loss, weights);
    }
    if (ignored) {
        oh_value zero = write_scalar(writer, wide, 0);
        loss = OP(writer, "Where", ignored, zero, loss);
        if (is_mean)
            weights = OP(writer, "Where", ignored, zero, weights ? weights : write_scalar(writer, wide, 1));
    }
    return finish(writer, cast(writer, reduce(writer, reduction, loss, weights), wide, element));
}

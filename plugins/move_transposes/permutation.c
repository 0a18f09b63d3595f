#include "permutation.h"

bool permutation_of(oh_pass *pass, oh_node node, Permutation *order)
{
    if (!oh_is_op(pass, node, "Transpose") || oh_has_references(pass, node))
        return false;
    int32_t rank = oh_rank_of(pass, oh_input(pass, node, 0)), count = rank;
    const int64_t *given = oh_has_attribute(pass, node, "perm") ? oh_attribute_ints(pass, node, "perm", &count) : NULL;
    if (count < 1 || count > MOST_AXES || (rank >= 0 && rank != count))
        return false;
    AxisSet seen = 0;
    order->rank = count;
    for (int32_t axis = 0; axis < count; axis++) {
        order->from[axis] = given ? given[axis] : count - 1 - axis;
        if (order->from[axis] < 0 || order->from[axis] >= count)
            return false;
        seen |= 1U << order->from[axis];
    }
    return seen == (1U << count) - 1;
}

oh_node permutation_apply(oh_pass *pass, oh_node near, oh_value value, const Permutation *order)
{
    oh_node transpose = oh_add_node(pass, near, "", "Transpose", 1, &value, 1);
    oh_set_ints(pass, transpose, "perm", order->rank, order->from);
    return transpose;
}

Permutation permutation_inverse(const Permutation *order)
{
    Permutation inverse = {.rank = order->rank};
    for (int32_t axis = 0; axis < order->rank; axis++)
        inverse.from[order->from[axis]] = axis;
    return inverse;
}

Permutation permutation_then(const Permutation *first, const Permutation *second)
{
    Permutation both = {.rank = second->rank};
    for (int32_t axis = 0; axis < both.rank; axis++)
        both.from[axis] = first->from[second->from[axis]];
    return both;
}

bool permutation_is_identity(const Permutation *order)
{
    for (int32_t axis = 0; axis < order->rank; axis++)
        if (order->from[axis] != axis)
            return false;
    return true;
}

Permutation permutation_without(const Permutation *order, AxisSet gone)
{
    Permutation rest = {0};
    for (const int64_t *from = order->from; from < order->from + order->rank; from++)
        if (!(gone >> *from & 1))
            rest.from[rest.rank++] = *from - __builtin_popcount(gone & ((1U << *from) - 1));
    return rest;
}

AxisSet permutation_sources(const Permutation *order, AxisSet axes)
{
    AxisSet sources = 0;
    for (int32_t axis = 0; axis < order->rank; axis++)
        sources |= (axes >> axis & 1) << order->from[axis];
    return sources;
}

bool permutation_keeps_elements(oh_pass *pass, const Permutation *order, oh_type input)
{
    if (oh_type_rank(pass, input) != order->rank)
        return false;
    AxisSet ones = 0;
    for (int32_t axis = 0; axis < order->rank; axis++)
        ones |= (AxisSet)oh_same_dim(oh_type_dim(pass, input, axis), oh_number(1)) << axis;
    Permutation rest = permutation_without(order, ones);
    return permutation_is_identity(&rest);
}

bool permutation_is_reshape(oh_pass *pass, const Permutation *order, oh_node node)
{
    if (!oh_is_op(pass, node, "Reshape"))
        return false;
    oh_type input = oh_type_of(pass, oh_input(pass, node, 0)), output = oh_type_of(pass, oh_output(pass, node, 0));
    if (oh_type_rank(pass, output) != order->rank || !permutation_keeps_elements(pass, order, input))
        return false;
    for (int32_t axis = 0; axis < order->rank; axis++)
        if (!oh_same_dim(oh_type_dim(pass, output, axis), oh_type_dim(pass, input, (int32_t)order->from[axis])))
            return false;
    return true;
}

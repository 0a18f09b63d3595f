#include "view.h"

static bool is_one(oh_dim dim)
{
    return oh_same_dim(dim, oh_number(1));
}

static bool describe_transpose(oh_pass *pass, View *view)
{
    int32_t count = 0;
    const int64_t *perm = oh_attribute_ints(pass, view->node, "perm", &count);
    if (count != view->to_rank)
        return false;
    for (int32_t axis = 0; axis < count; axis++) {
        if (perm[axis] < 0 || perm[axis] >= count)
            return false;
        view->places[perm[axis]] = axis;
    }
    return true;
}

// The other sizes must come in the same order on both sides.
static bool describe_reshape(oh_pass *pass, View *view)
{
    oh_value from = oh_input(pass, view->node, 0), to = oh_output(pass, view->node, 0);
    view->from_rank = oh_rank_of(pass, from);
    if (view->from_rank < 0 || view->from_rank > MOST_AXES || oh_rank_of(pass, to) != view->to_rank)
        return false;
    for (int32_t axis = 0, place = 0;; axis++, place++) {
        for (; axis < view->from_rank && is_one(oh_dim_of(pass, from, axis)); axis++)
            view->places[axis] = -1;
        while (place < view->to_rank && is_one(oh_dim_of(pass, to, place)))
            place++;
        if (axis == view->from_rank || place == view->to_rank)
            return axis == view->from_rank && place == view->to_rank;
        if (!oh_same_dim(oh_dim_of(pass, from, axis), oh_dim_of(pass, to, place)))
            return false;
        view->places[axis] = place;
    }
}

// False unless one -1 can stand for all that is not a positive number.
static bool find_target(oh_pass *pass, const View *view, oh_value source, int64_t *target)
{
    int32_t open = 0;
    for (int32_t place = 0; place < view->to_rank; place++)
        target[place] = 1;
    for (int32_t axis = 0; axis < view->from_rank; axis++) {
        int64_t size = oh_dim_of(pass, source, axis).number;
        open += size <= 0;
        if (view->places[axis] >= 0)
            target[view->places[axis]] = size > 0 ? size : -1;
    }
    return open <= 1;
}

bool view_describe(oh_pass *pass, View *view, oh_value source)
{
    view->from_rank = view->to_rank;
    for (int32_t axis = 0; axis < MOST_AXES; axis++)
        view->places[axis] = axis;
    if (!view->node)
        return true;
    if (oh_has_references(pass, view->node))
        return false;
    if (oh_is_op(pass, view->node, "Transpose"))
        return describe_transpose(pass, view);
    int64_t target[MOST_AXES];
    if (oh_is_op(pass, view->node, "Reshape"))
        return oh_node_opset(pass, view->node) >= 5 && describe_reshape(pass, view) &&
               find_target(pass, view, source, target);
    return oh_is_op(pass, view->node, "Unsqueeze") && describe_reshape(pass, view);
}

oh_value view_redirect(oh_pass *pass, const View *view, oh_value source)
{
    if (!view->node)
        return source;
    int64_t target[MOST_AXES];
    if (oh_is_op(pass, view->node, "Reshape") && find_target(pass, view, source, target))
        oh_set_input(pass, view->node, 1, oh_constant_ints(pass, oh_graph_of(pass, view->node), view->to_rank, target));
    oh_set_input(pass, view->node, 0, source);
    return oh_new_output(pass, view->node, 0);
}

// An axis survives a Reshape if it has as many elements behind it, or before it, on both sides.
static bool is_same_axis(oh_pass *pass, oh_type from, int32_t axis, oh_type to, int32_t place)
{
    int32_t from_rank = oh_type_rank(pass, from), to_rank = oh_type_rank(pass, to);
    return oh_same_dim(oh_type_dim(pass, from, axis), oh_type_dim(pass, to, place)) &&
           (oh_same_dim(oh_dim_product(pass, from, axis + 1, from_rank),
                        oh_dim_product(pass, to, place + 1, to_rank)) ||
            oh_same_dim(oh_dim_product(pass, from, 0, axis), oh_dim_product(pass, to, 0, place)));
}

bool view_follow_axis(oh_pass *pass, oh_node node, oh_value data, int32_t *axis)
{
    bool transposes = oh_is_op(pass, node, "Transpose");
    if (!transposes && !oh_is_op(pass, node, "Reshape") && !oh_is_op(pass, node, "Squeeze") &&
        !oh_is_op(pass, node, "Unsqueeze") && !oh_is_op(pass, node, "Flatten"))
        return false;
    oh_type from = oh_type_of(pass, data), to = oh_type_of(pass, oh_output(pass, node, 0));
    int32_t rank = oh_type_rank(pass, to), first = *axis + oh_type_rank(pass, from), place = rank - 1;
    if (rank < 0 || first < 0 || oh_input(pass, node, 0) != data || oh_has_references(pass, node))
        return false;
    int32_t count = 0;
    const int64_t *perm = transposes ? oh_attribute_ints(pass, node, "perm", &count) : NULL;
    while (place >= 0 &&
           !(transposes ? place < count && perm[place] == first : is_same_axis(pass, from, first, to, place)))
        place--;
    *axis = place - rank;
    return true;
}

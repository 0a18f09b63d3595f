// Constant targets for Reshape. A 0 copies the input's dimension, and one -1 stands for what is left. A -1 cannot be
// resolved beside an empty dimension, so it goes only beside those that are never 0, or that stood beside a -1 already.
#include "simplify_shapes.h"

typedef struct Wanted {
    Sizes sizes;
    int32_t rest; // the axis where the node has a -1 itself, or -1
} Wanted;

static bool is_positive(oh_pass *pass, oh_dim dim)
{
    return oh_is_number(dim) ? dim.number > 0 : oh_dim_at_most(pass, oh_number(1), dim);
}

// A Reshape's own target may say more than its result's shape. An element that equals the input's dimension gives that
// dimension even when it is 0, however the 0 is read.
static void read_target(oh_pass *pass, oh_node reshape, Wanted *wanted)
{
    Sizes target;
    if (!sizes_of_list(pass, oh_input(pass, reshape, 1), &target) || target.count != wanted->sizes.count)
        return;
    for (int32_t axis = 0; axis < target.count; axis++) {
        if (dim_is(target.at[axis], -1))
            wanted->rest = axis;
        else if (oh_same_dim(target.at[axis], oh_dim_of(pass, oh_input(pass, reshape, 0), axis)))
            wanted->sizes.at[axis] = target.at[axis];
    }
}

// A source of known size that the target does not divide is in a model, or a branch, that can never run.
static bool can_fit(oh_pass *pass, oh_value source, const Sizes *target)
{
    oh_type type = oh_type_of(pass, source);
    oh_dim product = oh_number(1);
    if (!oh_is_static(pass, type))
        return true;
    for (int32_t axis = 0; axis < target->count; axis++)
        if (target->at[axis].number > 0)
            product = oh_dim_compute(pass, OH_MULTIPLY, product, target->at[axis]);
    return dim_is(oh_dim_compute(pass, OH_REMAINDER, oh_dim_product(pass, type, 0, oh_type_rank(pass, type)), product),
                  0);
}

bool targets_find(oh_pass *pass, oh_node node, oh_value source, Sizes *target)
{
    Wanted wanted = {.rest = -1};
    if (!sizes_of_shape(pass, oh_output(pass, node, 0), &wanted.sizes))
        return false;
    if (oh_is_op(pass, node, "Reshape"))
        read_target(pass, node, &wanted);
    int32_t open = 0;
    bool may_be_empty = false;
    target->count = wanted.sizes.count;
    for (int32_t axis = 0; axis < target->count; axis++) {
        oh_dim size = wanted.sizes.at[axis];
        if (oh_is_number(size) && size.number > 0) {
            target->at[axis] = size;
        } else if (oh_same_dim(size, oh_dim_of(pass, source, axis))) {
            target->at[axis] = oh_number(0);
            may_be_empty |= (wanted.rest < 0 || wanted.rest == axis) && !is_positive(pass, size);
        } else {
            target->at[axis] = oh_number(-1);
            open++;
        }
    }
    return (open == 0 || (open == 1 && !may_be_empty)) && can_fit(pass, source, target);
}

// Transposes that meet: two become one or none, also where a Squeeze, an Unsqueeze or a reduction lies between them. No
// step here adds a node.
#include "lib/annotations.h"
#include "lib/values.h"
#include "mover.h"

oh_node neighbour_before(oh_pass *pass, oh_node reader, oh_value value)
{
    oh_node node = oh_producer(pass, value);
    return node && oh_graph_of(pass, node) == oh_graph_of(pass, reader) && !value_is_annotated(pass, value) ? node
                                                                                                            : NULL;
}

oh_node neighbour_after(oh_pass *pass, oh_node node)
{
    return value_private_reader(pass, oh_output(pass, node, 0));
}

bool order_behind_drop(oh_pass *pass, oh_node node, const Permutation *order, Permutation *lowered)
{
    AxisSet dropped = axes_dropped(pass, node, order->rank);
    *lowered = permutation_without(order, permutation_sources(order, dropped));
    return dropped != 0;
}

bool order_before_unsqueeze(oh_pass *pass, oh_node node, Permutation *lowered)
{
    Permutation order;
    if (!oh_is_op(pass, node, "Unsqueeze") || !permutation_of(pass, neighbour_after(pass, node), &order))
        return false;
    AxisSet added = axes_added(pass, node, order.rank);
    *lowered = permutation_without(&order, added);
    return added != 0;
}

static void set_data(Mover *mover, oh_node node, oh_value value)
{
    oh_push(mover->pass, &mover->released, oh_input(mover->pass, node, 0));
    oh_set_input(mover->pass, node, 0, value);
    mover->changed = true;
}

static void bypass(Mover *mover, oh_node node, oh_value source)
{
    oh_pass *pass = mover->pass;
    oh_value result = oh_output(pass, node, 0);
    oh_applied(pass, node, "removed, as its input has that order of axes already");
    oh_push_operands(pass, &mover->released, node);
    oh_replace_uses(pass, result, source);
    oh_erase(pass, node);
    mover->changed = true;
}

// Lets a Transpose read another value in another order.
static void redirect(Mover *mover, oh_node transpose, oh_value source, const Permutation *order)
{
    if (permutation_is_identity(order) && !value_is_annotated(mover->pass, oh_output(mover->pass, transpose, 0))) {
        bypass(mover, transpose, source);
        return;
    }
    oh_applied(mover->pass, transpose, "merged with a Transpose before it");
    set_data(mover, transpose, source);
    oh_set_ints(mover->pass, transpose, "perm", order->rank, order->from);
}

// A Reshape or a Transpose that undoes the other.
static void merge_with_reshape(Mover *mover, oh_node node, oh_node reshape, const Permutation *order, oh_value source)
{
    Permutation inverse = permutation_inverse(order);
    if (permutation_is_reshape(mover->pass, &inverse, reshape) &&
        !value_is_annotated(mover->pass, oh_output(mover->pass, node, 0)))
        bypass(mover, node, source);
}

// `node` drops axes of what a Transpose makes of `source`.
static void merge_across_drop(Mover *mover, oh_node node, const Permutation *order, oh_value source)
{
    oh_pass *pass = mover->pass;
    Permutation lowered, next;
    if (!order_behind_drop(pass, node, order, &lowered))
        return;
    oh_node after = neighbour_after(pass, node);
    bool vanishes = permutation_is_identity(&lowered);
    if (!vanishes && !(permutation_of(pass, after, &next) && next.rank == lowered.rank))
        return;
    oh_applied(pass, node, "reads its data from before a Transpose");
    axes_renumber(pass, node, order, &mover->released);
    set_data(mover, node, source);
    if (!vanishes) {
        Permutation both = permutation_then(&lowered, &next);
        redirect(mover, after, oh_new_output(pass, node, 0), &both);
    }
}

static void merge_across_unsqueeze(Mover *mover, oh_node unsqueeze)
{
    oh_pass *pass = mover->pass;
    Permutation lowered, order, earlier;
    oh_node after = neighbour_after(pass, unsqueeze);
    if (!order_before_unsqueeze(pass, unsqueeze, &lowered) || !permutation_of(pass, after, &order))
        return;
    oh_value source = oh_input(pass, unsqueeze, 0);
    oh_node before = neighbour_before(pass, unsqueeze, source);
    if (permutation_of(pass, before, &earlier) && earlier.rank == lowered.rank) {
        source = oh_input(pass, before, 0);
        lowered = permutation_then(&earlier, &lowered);
    } else if (!permutation_is_identity(&lowered)) {
        return;
    }
    if (!permutation_is_identity(&lowered))
        source = oh_output(pass, permutation_apply(pass, after, source, &lowered), 0);
    Permutation inverse = permutation_inverse(&order);
    oh_applied(pass, after, "merged into the nodes before it");
    axes_renumber(pass, unsqueeze, &inverse, &mover->released);
    set_data(mover, unsqueeze, source);
    oh_set_output(pass, unsqueeze, 0, oh_output(pass, after, 0));
    oh_erase(pass, after);
}

void neighbours_merge(Mover *mover, oh_node node)
{
    oh_pass *pass = mover->pass;
    if (!oh_is_alive(pass, node))
        return;
    oh_node before = neighbour_before(pass, node, oh_input(pass, node, 0));
    oh_value source = before ? oh_input(pass, before, 0) : NULL;
    Permutation first, second;
    bool has_first = permutation_of(pass, before, &first), has_second = permutation_of(pass, node, &second);
    if (has_first && has_second && first.rank == second.rank) {
        Permutation both = permutation_then(&first, &second);
        redirect(mover, node, source, &both);
    } else if (has_second && oh_is_op(pass, before, "Unsqueeze")) {
        merge_across_unsqueeze(mover, before);
    } else if (has_second) {
        merge_with_reshape(mover, node, before, &second, source);
    } else if (has_first && oh_is_op(pass, node, "Reshape")) {
        merge_with_reshape(mover, node, node, &first, source);
    } else if (has_first && oh_is_op(pass, node, "Unsqueeze")) {
        merge_across_unsqueeze(mover, node);
    } else if (has_first) {
        merge_across_drop(mover, node, &first, source);
    }
}

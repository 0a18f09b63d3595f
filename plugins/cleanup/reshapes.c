// Reshapes that do nothing or follow each other. A Reshape can read from before the one that feeds it, except that a 0
// in its target copies a dimension of its own input, and would then copy another.
#include "cleanup.h"

int32_t cleanup_same_layout(oh_pass *pass, oh_type a, oh_type b)
{
    int32_t rank = oh_type_rank(pass, a), differing = 0, may_be_empty = 0;
    if (rank < 0 || rank != oh_type_rank(pass, b))
        return 0;
    for (int32_t axis = 0; axis < rank; axis++) {
        oh_dim dim = oh_type_dim(pass, a, axis);
        if (!oh_same_dim(dim, oh_type_dim(pass, b, axis)))
            differing++;
        else if (!oh_is_number(dim) || dim.number == 0)
            may_be_empty = 1;
    }
    // The count of elements decides one last dimension, unless it is 0 through another.
    return differing == 0 || (differing == 1 && !may_be_empty);
}

// Gives a Reshape a constant target in place of its own, if its result's shape allows one.
static int32_t fix_target(Cleanup *cleanup, oh_node reshape)
{
    oh_pass *pass = cleanup->pass;
    oh_value fixed =
        oh_constant_target(pass, oh_graph_of(pass, reshape), oh_type_of(pass, oh_output(pass, reshape, 0)));
    if (!fixed)
        return 0;
    oh_push(pass, &cleanup->released, oh_input(pass, reshape, 1));
    oh_set_input(pass, reshape, 1, fixed);
    return 1;
}

// Makes a Reshape read what the Reshape before it reads, if its target can mean the same there.
static int32_t merge(Cleanup *cleanup, oh_node reshape, oh_value source)
{
    oh_pass *pass = cleanup->pass;
    if (!oh_input(pass, reshape, 1)) // before opset 5 it is an attribute
        return 0;
    if (bypass_changes_count(pass, source, oh_output(pass, reshape, 0)))
        return 0;
    if (!bypass_keeps_target(pass, reshape, source) && !fix_target(cleanup, reshape))
        return 0;
    oh_push(pass, &cleanup->released, oh_input(pass, reshape, 0));
    oh_set_input(pass, reshape, 0, source);
    cleanup_release(cleanup);
    cleanup_wake(cleanup, oh_output(pass, reshape, 0));
    oh_applied(pass, reshape, "merged with the Reshape before it");
    return 1;
}

static int32_t bypass_if_idle(Cleanup *cleanup, oh_node reshape, oh_type type, oh_value source)
{
    return cleanup_same_layout(cleanup->pass, oh_type_of(cleanup->pass, source), type) &&
           cleanup_bypass(cleanup, reshape, source);
}

// A static result needs no computed target, such as the Shape that softmax_adapter puts in.
static void settle_target(Cleanup *cleanup, oh_node reshape, oh_type type)
{
    oh_pass *pass = cleanup->pass;
    oh_value target = oh_input(pass, reshape, 1);
    if (!oh_producer(pass, target) || oh_constant(pass, target) || !oh_is_static(pass, type) ||
        !fix_target(cleanup, reshape))
        return;
    cleanup_release(cleanup);
    oh_applied(pass, reshape, "given a constant target, as its result is static");
}

// The earliest value that a Reshape behind this one has been able to read in its place, or NULL. It is kept as the tag,
// so that a long chain which cannot merge within itself is walked once, and not by each of its readers.
static oh_value shortcut(oh_pass *pass, oh_node reshape)
{
    oh_value value = oh_tag(pass, reshape);
    return oh_is_alive(pass, value) && oh_use_count(pass, value) ? value : NULL;
}

// Merges a Reshape with as many before it as it can. Returns whether it was erased, for having come full circle.
static int32_t merge_chain(Cleanup *cleanup, oh_node reshape, oh_type type)
{
    oh_pass *pass = cleanup->pass;
    oh_value reached = oh_input(pass, reshape, 0);
    int32_t gone = bypass_if_idle(cleanup, reshape, type, reached);
    for (oh_node previous; !gone && (previous = oh_made_by(pass, reached, "Reshape"));) {
        oh_value next = oh_input(pass, previous, 0), far = shortcut(pass, previous);
        if (!next || value_is_annotated(pass, reached))
            break;
        gone = bypass_if_idle(cleanup, reshape, type, next);
        if (!gone && far && merge(cleanup, reshape, far))
            next = far;
        else if (!gone && !merge(cleanup, reshape, next))
            break;
        oh_push(pass, &cleanup->chain, previous);
        reached = next;
        gone = gone || (next == far && bypass_if_idle(cleanup, reshape, type, far));
    }
    while (cleanup->chain.size) {
        oh_node link = (oh_node)oh_pop(&cleanup->chain);
        if (oh_is_alive(pass, link))
            oh_set_tag(pass, link, reached);
    }
    return gone;
}

void cleanup_reshape(Cleanup *cleanup, oh_node reshape)
{
    oh_pass *pass = cleanup->pass;
    oh_value result = oh_output(pass, reshape, 0);
    if (!oh_input(pass, reshape, 0) || !result)
        return;
    // Another input or target can make its own shape known, and with it the next step.
    for (oh_value input = NULL, target = NULL;
         input != oh_input(pass, reshape, 0) || target != oh_input(pass, reshape, 1);) {
        input = oh_input(pass, reshape, 0);
        target = oh_input(pass, reshape, 1);
        oh_type type = oh_type_of(pass, result);
        if (merge_chain(cleanup, reshape, type) || cleanup_drop_pair(cleanup, reshape))
            return;
        settle_target(cleanup, reshape, type);
    }
}

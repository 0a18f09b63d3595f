// Views: nodes that show their input under another shape. One that keeps the shape goes, two in a row become one, and
// one whose operands are computed becomes an Unsqueeze, a Squeeze, a Reshape or a Flatten that needs no computation.
#include "simplify_shapes.h"

#include <string.h>

// The axes at which `longer` has a 1 that `shorter` lacks. False unless that is all the difference.
static bool find_extra_ones(const Sizes *shorter, const Sizes *longer, Sizes *axes)
{
    int32_t matched = 0;
    axes->count = 0;
    for (int32_t axis = 0; axis < longer->count; axis++) {
        if (matched < shorter->count && oh_same_dim(shorter->at[matched], longer->at[axis]))
            matched++;
        else if (dim_is(longer->at[axis], 1))
            axes->at[axes->count++] = oh_number(axis);
        else
            return false;
    }
    return matched == shorter->count && axes->count;
}

static bool become_squeezing(Simplifier *simplifier, oh_node node, oh_value source, const Sizes *from, const Sizes *to)
{
    Sizes axes;
    bool grows = from->count < to->count;
    const char *op_type = grows ? "Unsqueeze" : "Squeeze";
    if (!find_extra_ones(grows ? from : to, grows ? to : from, &axes) ||
        !edit_is_possible(simplifier->pass, node, op_type, source))
        return false;
    edit_operator(simplifier, node, op_type, source);
    edit_operand(simplifier, node, 1, "axes", &axes);
    return true;
}

static bool become_reshape(Simplifier *simplifier, oh_node node, oh_value source)
{
    oh_pass *pass = simplifier->pass;
    Sizes target;
    if (oh_node_opset(pass, node) < 5 || !edit_is_possible(pass, node, "Reshape", source) ||
        !targets_find(pass, node, source, &target))
        return false;
    edit_operator(simplifier, node, "Reshape", source);
    edit_operand(simplifier, node, 1, "shape", &target);
    return true;
}

static bool become_flatten(Simplifier *simplifier, oh_node node, oh_value source, const Sizes *to)
{
    oh_pass *pass = simplifier->pass;
    oh_type type = oh_type_of(pass, source);
    int32_t rank = oh_type_rank(pass, type);
    if (to->count != 2 || !edit_is_possible(pass, node, "Flatten", source))
        return false;
    for (int32_t axis = 1; axis < rank; axis++) {
        if (oh_same_dim(oh_dim_product(pass, type, 0, axis), to->at[0]) &&
            oh_same_dim(oh_dim_product(pass, type, axis, rank), to->at[1])) {
            edit_operator(simplifier, node, "Flatten", source);
            oh_set_int(pass, node, "axis", axis);
            return true;
        }
    }
    return false;
}

// Makes a node give its result from `source` and constants alone.
static bool become_view_of(Simplifier *simplifier, oh_node node, oh_value source)
{
    oh_pass *pass = simplifier->pass;
    Sizes from, to;
    if (!sizes_of_shape(pass, oh_output(pass, node, 0), &to) ||
        bypass_changes_count(pass, source, oh_output(pass, node, 0)))
        return false;
    if (!sizes_of_shape(pass, source, &from))
        return become_reshape(simplifier, node, source);
    return become_squeezing(simplifier, node, source, &from, &to) || become_reshape(simplifier, node, source) ||
           become_flatten(simplifier, node, source, &to);
}

// What the view that makes `value` reads, if readers may be led around it.
static oh_value viewed(oh_pass *pass, oh_value value)
{
    oh_node node = oh_producer(pass, value);
    return layout_is_kept(pass, node) && !value_is_annotated(pass, value) ? oh_input(pass, node, 0) : NULL;
}

static bool remove_if_idle(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    oh_type type = oh_type_of(pass, oh_output(pass, node, 0));
    oh_value source = oh_input(pass, node, 0);
    for (int32_t link = 0; source && link < MOST_LINKS; link++, source = viewed(pass, source)) {
        if (oh_same_shape(pass, type, oh_type_of(pass, source)) && bypass_saves_node(pass, node, source)) {
            oh_applied(pass, node, "removed, as the shapes show that its result exists already");
            edit_replace(simplifier, node, source);
            return true;
        }
    }
    return false;
}

static bool has_computed_operand(oh_pass *pass, oh_node node)
{
    for (int32_t index = 1, count = oh_input_count(pass, node); index < count; index++)
        if (oh_producer(pass, oh_input(pass, node, index)) && !oh_constant(pass, oh_input(pass, node, index)))
            return true;
    return false;
}

// Whether nothing but views reads a value, so that it goes once each has merged with the view that makes it.
static bool only_views_read(oh_pass *pass, oh_value value)
{
    oh_use uses[MOST_LINKS];
    int32_t count = oh_get_uses(pass, value, uses, MOST_LINKS);
    for (int32_t at = 0; at < count; at++)
        if (uses[at].index != 0 || !layout_is_kept(pass, uses[at].node))
            return false;
    return count == oh_use_count(pass, value) && !oh_is_graph_output(pass, value);
}

static bool merge_with_previous(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    oh_value between = oh_input(pass, node, 0), source = viewed(pass, between);
    if (!source || !only_views_read(pass, between))
        return false;
    if (become_view_of(simplifier, node, source))
        return true;
    if (!oh_is_op(pass, node, "Reshape") || !oh_input(pass, node, 1) || !bypass_keeps_target(pass, node, source) ||
        bypass_changes_count(pass, source, oh_output(pass, node, 0)))
        return false;
    edit_input(simplifier, node, 0, source);
    return true;
}

// A rule can turn an Unsqueeze after a reduction into `keepdims`, but not a Reshape that does the same.
static void spell_out_after_reduction(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    oh_value source = oh_input(pass, node, 0);
    oh_node maker = oh_producer(pass, source);
    Sizes from, to;
    if (maker && oh_is_op(pass, node, "Reshape") && strncmp(oh_op_type(pass, maker), "Reduce", 6) == 0 &&
        sizes_of_shape(pass, source, &from) && sizes_of_shape(pass, oh_output(pass, node, 0), &to) &&
        become_squeezing(simplifier, node, source, &from, &to))
        oh_applied(pass, node, "now says which axes of size 1 it adds or drops");
}

void views_simplify(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    if (remove_if_idle(simplifier, node))
        return;
    for (int32_t link = 0; link < MOST_LINKS && merge_with_previous(simplifier, node); link++)
        oh_applied(pass, node, "merged with the change of shape before it");
    if (!has_computed_operand(pass, node)) {
        spell_out_after_reduction(simplifier, node);
        return;
    }
    if (become_view_of(simplifier, node, oh_input(pass, node, 0)))
        oh_applied(pass, node, "no longer needs a computed shape");
    else if (simplifier->walk == 0)
        oh_skipped(pass, node, "no constant target gives its shape at every size, 0 included");
}

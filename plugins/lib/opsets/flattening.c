// Operators that used to see their input as a matrix: Softmax and its kin, and BatchNormalization with spatial=0. Going
// up, each becomes Shape, Flatten, the operator, and a Reshape back.
#include "changes.h"

static bool may_be_zero(oh_pass *pass, oh_dim dim)
{
    return !oh_dim_at_most(pass, oh_number(1), dim);
}

static bool is_always_empty(oh_pass *pass, oh_type type)
{
    for (int32_t axis = 0; axis < oh_type_rank(pass, type); axis++)
        if (oh_same_dim(oh_type_dim(pass, type, axis), oh_number(0)))
            return true;
    return false;
}

// Puts a Flatten, which it returns, before the node and a Reshape behind it. With `may_have_one_row` the Flatten's axis
// may be 0.
static oh_node work_on_matrix(Site *site, bool may_have_one_row)
{
    oh_pass *pass = site->pass;
    oh_type type = site->input_types[0];
    oh_value data = site_input(site, 0);
    oh_value shape = oh_compute(pass, site->node, "Shape", data, NULL, NULL);
    oh_node flatten = oh_add_op(pass, site->node, "Flatten", data, NULL, NULL);
    oh_set_input(pass, site->node, 0, oh_output(pass, flatten, 0));
    oh_node reshape = oh_insert_after(pass, site->node, 0, "Reshape", shape, NULL);
    int32_t rank = oh_type_rank(pass, type);
    bool needs_allowzero = rank < 0;
    for (int32_t axis = 1; axis < rank; axis++)
        needs_allowzero |= may_be_zero(pass, oh_type_dim(pass, type, axis));
    if (site->to >= 14 || (needs_allowzero && site->conversion->keeps_empty)) {
        oh_set_int(pass, reshape, "allowzero", 1);
        return flatten;
    }
    // Without allowzero, an empty batch copies the first dimension of what is reshaped: 1 in a row, but 0 in a list.
    if (may_have_one_row && may_be_zero(pass, oh_type_dim(pass, type, 0)))
        oh_insert_after(pass, site->node, 0, "Reshape", site_int(site, -1), NULL);
    site->conversion->needs_allowzero |= needs_allowzero;
    return flatten;
}

Outcome softmax_up(Site *site)
{
    oh_pass *pass = site->pass;
    int32_t rank = oh_type_rank(pass, site->input_types[0]);
    oh_attribute attribute = oh_get_attribute(pass, site->node, "axis");
    if (!site_input(site, 0) || !oh_output(pass, site->node, 0))
        return site_refuse(site, "it lacks its input or its output");
    if (attribute.reference) {
        // Flatten has the same default, for a caller that leaves the axis out.
        oh_set_attribute(pass, work_on_matrix(site, true), &attribute);
    } else {
        int64_t axis = oh_attribute_int(pass, site->node, "axis", 1);
        if (rank >= 0 && (axis < -rank || axis > rank))
            return site_refuse(site, "its axis is out of range");
        bool is_last = axis == -1 || (rank > 0 && axis == rank - 1);
        bool may_be_first = axis == 0 || (rank < 0 ? axis < 0 : axis == -rank);
        if (!is_last && !is_always_empty(pass, site->input_types[0]))
            oh_set_int(pass, work_on_matrix(site, may_be_first), "axis", axis);
    }
    oh_set_int(pass, site->node, "axis", -1);
    return ADAPTED;
}

// Whether flattening from the node's axis on leaves just that axis.
static bool is_last_in_effect(const Site *site, int64_t axis)
{
    int32_t rank = site_rank(site);
    if (rank < 0 || axis < -rank)
        return axis == -1;
    for (int64_t later = (axis < 0 ? axis + rank : axis) + 1; later < rank; later++)
        if (!oh_same_dim(oh_type_dim(site->pass, site->input_types[0], (int32_t)later), oh_number(1)))
            return false;
    return true;
}

// Any other axis changes places with the last.
Outcome softmax_down(Site *site)
{
    oh_pass *pass = site->pass;
    if (oh_has_references(pass, site->node))
        return site_refuse_attribute(site, "axis", "comes from the function's callers");
    int32_t rank = site_rank(site);
    int64_t axis = oh_attribute_int(pass, site->node, "axis", -1);
    if (rank >= 0 && (axis < -rank || axis >= rank))
        return site_refuse(site, "its axis is out of range");
    if (!is_last_in_effect(site, axis)) {
        if (rank < 0)
            return site_refuse(site, "its axis must be moved to the end, and the rank of its input is unknown");
        int64_t *order = oh_alloc(pass, (uint64_t)rank * sizeof *order);
        axis += axis < 0 ? rank : 0;
        for (int32_t place = 0; place < rank; place++)
            order[place] = place == axis ? rank - 1 : place == rank - 1 ? axis : place;
        oh_node before = oh_add_op(pass, site->node, "Transpose", site_input(site, 0), NULL, NULL);
        oh_set_ints(pass, before, "perm", rank, order);
        oh_set_input(pass, site->node, 0, oh_output(pass, before, 0));
        oh_set_ints(pass, oh_insert_after(pass, site->node, 0, "Transpose", NULL, NULL), "perm", rank, order);
        axis = -1;
    }
    oh_set_int(pass, site->node, "axis", axis < 0 && rank > 0 ? axis + rank : axis);
    return ADAPTED;
}

// onnxruntime's kernel reads the opset from an attribute, but its optimiser goes by the model's, so the two must agree.
// Unlike Softmax's, the default axis is the last.
Outcome quantized_softmax_up(Site *site)
{
    oh_pass *pass = site->pass;
    oh_attribute opset = oh_get_attribute(pass, site->node, "opset"), axis = oh_get_attribute(pass, site->node, "axis");
    oh_graph function = oh_function_of(pass, site->graph);
    Presence is_new = ALWAYS_GIVEN;
    if (opset.reference)
        is_new = references_at_least(pass, function, opset.reference, 13);
    else if (oh_attribute_int(pass, site->node, "opset", site->to) < 13)
        is_new = NEVER_GIVEN;
    if (is_new == ALWAYS_GIVEN)
        return UNCHANGED;
    if (is_new == SOMETIMES_GIVEN)
        return site_refuse(site, "its attribute 'opset' comes from the function's callers, and they disagree");
    Presence presence = !axis.name       ? NEVER_GIVEN
                        : axis.reference ? references_presence(pass, function, axis.reference)
                                         : ALWAYS_GIVEN;
    if (presence == SOMETIMES_GIVEN)
        return site_refuse(site,
                           "its attribute 'axis' comes from the function's callers, and only some of them give it");
    oh_set_int(pass, site->node, "opset", site->to);
    if (presence == NEVER_GIVEN)
        return ADAPTED;
    // A function of such nodes alone does not import the default domain.
    oh_set_opset(pass, site->graph, "", schema_newest_opset(""));
    return softmax_up(site);
}

Outcome quantized_softmax_down(Site *site)
{
    oh_pass *pass = site->pass;
    if (oh_has_references(pass, site->node))
        return site_refuse(site, "its attributes come from the function's callers");
    if (oh_attribute_int(pass, site->node, "opset", site->from) < 13)
        return UNCHANGED;
    oh_set_opset(pass, site->graph, "", schema_newest_opset(""));
    oh_set_int(pass, site->node, "opset", site->to);
    return softmax_down(site);
}

static bool is_training(Site *site)
{
    for (int32_t index = 1; index < oh_output_count(site->pass, site->node); index++)
        if (oh_output(site->pass, site->node, index))
            return true;
    return false;
}

// With spatial=0 the parameters are C x D1 x ... x Dn, one for each column of the flattened input.
Outcome batch_normalization_spatial_up(Site *site)
{
    oh_pass *pass = site->pass;
    oh_attribute spatial = oh_get_attribute(pass, site->node, "spatial");
    if (!spatial.name)
        return UNCHANGED;
    if (spatial.reference)
        return site_refuse(site, "its attribute 'spatial' comes from the function's callers");
    bool per_channel =
        oh_attribute_int(pass, site->node, "spatial", 1) != 0 || oh_type_rank(pass, site->input_types[1]) == 1;
    oh_remove_attribute(pass, site->node, "spatial");
    if (per_channel)
        return ADAPTED;
    if (is_training(site))
        return site_refuse(site, "later opsets have no statistics for spatial=0");
    for (int32_t index = 0; index <= 4; index++)
        if (!site_input(site, index) || !oh_output(pass, site->node, 0))
            return site_refuse(site, "it lacks an input or its output");
    for (int32_t index = 1; index <= 4; index++) {
        oh_value parameter = site_input(site, index);
        oh_set_input(pass, site->node, index,
                     oh_compute(pass, site->node, "Reshape", parameter, site_int(site, -1), NULL));
    }
    work_on_matrix(site, false);
    return ADAPTED;
}

// Further outputs used to mean training. Now an attribute does, and there are exactly three.
Outcome batch_normalization_training_up(Site *site)
{
    oh_pass *pass = site->pass;
    bool trains = is_training(site);
    // Slots that are left out count against the new limit too.
    for (int32_t index = oh_output_count(pass, site->node) - 1; index >= (trains ? 3 : 1); index--) {
        oh_value saved = oh_output(pass, site->node, index);
        if (saved && oh_use_count(pass, saved))
            return site_refuse(site, "opset 14 has no outputs 'saved_mean' and 'saved_var'");
        oh_set_output(pass, site->node, index, NULL);
    }
    if (!trains)
        return UNCHANGED;
    for (int32_t index = 1; index < 3; index++)
        if (!oh_output(pass, site->node, index))
            oh_new_output(pass, site->node, index);
    oh_set_int(pass, site->node, "training_mode", 1);
    return ADAPTED;
}

// The old training form has all five outputs.
Outcome batch_normalization_training_down(Site *site)
{
    oh_pass *pass = site->pass;
    if (!site_has_int(site, "training_mode", 0, 1))
        return UNCHANGED;
    for (int32_t index = 1; index < 5; index++)
        if (!oh_output(pass, site->node, index))
            oh_new_output(pass, site->node, index);
    return site_drop(site, "training_mode");
}

// Reshape, Shape and Split.
#include "changes.h"

enum {
    MOST_TARGET_SIZES = 64
};

static bool is_multiple(oh_pass *pass, oh_dim dim, oh_dim factor)
{
    return oh_same_dim(dim, oh_dim_compute(pass, OH_MULTIPLY, oh_dim_compute(pass, OH_DIVIDE, dim, factor), factor));
}

// Gives the data a 0 to copy wherever the target has one. A list of its elements is broadcast with a 1 for each other
// size, and is itself empty if the last size is 0.
static void provide_zeros(const Site *site)
{
    // A Cast to bool would do, but onnx's inference takes a Cast of sizes for the same sizes.
    oh_value is_zero = site_compute(site, "Equal", site_input(site, 1), site_int(site, 0));
    oh_value marks = site_cast(site, site_compute(site, "Not", is_zero, NULL), OH_INT64);
    oh_value list = site_compute(site, "Reshape", site_input(site, 0), site_int(site, -1));
    site_set_input(site, 0, site_compute(site, "Expand", list, marks));
}

// Without `allowzero` a 0 in the target copies the input's size. That is the same unless the target can have a 0 where
// the input has none.
Outcome reshape_down(Site *site)
{
    oh_pass *pass = site->pass;
    if (site_has_int(site, "allowzero", 0, 0) || oh_has_references(pass, site->node))
        return UNCHANGED;
    oh_type type = site->input_types[0];
    oh_dim count = oh_dim_of(pass, site_input(site, 1), 0);
    oh_dim elements = site_rank(site) < 0 ? oh_unknown() : oh_dim_product(pass, type, 0, site_rank(site));
    bool may_differ = !oh_is_number(count) || count.number > MOST_TARGET_SIZES, differs = false, is_inferred = false;
    for (int32_t axis = 0; oh_is_number(count) && axis < count.number && axis < MOST_TARGET_SIZES; axis++) {
        oh_dim size = oh_known_element(pass, site_input(site, 1), axis);
        oh_dim own = oh_type_dim(pass, type, axis);
        bool is_copy = oh_same_dim(size, own) || (!oh_is_number(size) && is_multiple(pass, own, size));
        is_inferred |= oh_same_dim(size, oh_number(-1)); // which rules out a 0
        differs |= !is_copy && oh_same_dim(size, oh_number(0));
        may_differ |= !is_copy && !oh_dim_at_most(pass, oh_number(1), size);
    }
    may_differ &= !is_inferred && !oh_dim_at_most(pass, oh_number(1), elements);
    differs |= may_differ && oh_same_dim(elements, oh_number(0));
    site->conversion->needs_allowzero |= may_differ && !differs;
    if (differs || (may_differ && site->conversion->keeps_empty))
        provide_zeros(site);
    return site_drop(site, "allowzero");
}

// Slice clamps as `start` and `end` do.
Outcome shape_down(Site *site)
{
    oh_pass *pass = site->pass;
    if (oh_has_references(pass, site->node) ||
        (site_has_int(site, "start", 0, 0) && !oh_has_attribute(pass, site->node, "end")))
        return UNCHANGED;
    oh_value start = site_int(site, oh_attribute_int(pass, site->node, "start", 0));
    oh_value end = site_int(site, oh_attribute_int(pass, site->node, "end", INT64_MAX));
    oh_insert_after(pass, site->node, 0, "Slice", start, end);
    site_drop(site, "start");
    site_drop(site, "end");
    return ADAPTED;
}

Outcome split_up(Site *site)
{
    return site_move_to_input(site, "split", false, 1);
}

// Sizes that are known only at run time take a Slice for each part.
static Outcome split_by_slices(Site *site)
{
    oh_pass *pass = site->pass;
    if (oh_has_references(pass, site->node) || site_may_lack_input(site, 1))
        return site_refuse_variable(site, "split");
    oh_value start = site_int(site, 0), axis = site_int(site, oh_attribute_int(pass, site->node, "axis", 0));
    for (int32_t part = 0; part < oh_output_count(pass, site->node); part++) {
        oh_value size = site_compute(site, "Gather", site_input(site, 1), site_int(site, part));
        oh_value end = part ? site_compute(site, "Add", start, size) : size;
        oh_value inputs[] = {site_input(site, 0), start, end, axis};
        oh_node slice = oh_add_node(pass, site->node, "", "Slice", 4, inputs, 1);
        if (oh_output(pass, site->node, part))
            oh_set_output(pass, slice, 0, oh_output(pass, site->node, part));
        start = end;
    }
    oh_erase(pass, site->node);
    return RESTATED;
}

Outcome split_down(Site *site)
{
    if (!site_input(site, 1))
        return UNCHANGED;
    int32_t count = 0;
    const int64_t *sizes = site_ints(site, 1, &count);
    if (!sizes)
        return split_by_slices(site);
    if (count)
        oh_set_ints(site->pass, site->node, "split", count, sizes);
    site_set_input(site, 1, NULL);
    return ADAPTED;
}

Outcome split_count_up(Site *site)
{
    Presence sizes = references_list_presence(site->pass, site_input(site, 1));
    if (sizes == SOMETIMES_GIVEN)
        return site_refuse(site, "its sizes come from the function's callers, and only some of them give any");
    if (sizes == ALWAYS_GIVEN)
        return UNCHANGED;
    site_set_input(site, 1, NULL);
    oh_set_int(site->pass, site->node, "num_outputs", oh_output_count(site->pass, site->node));
    return ADAPTED;
}

// With `num_outputs` the last part may be smaller, while older opsets split evenly or by given sizes.
Outcome split_count_down(Site *site)
{
    oh_pass *pass = site->pass;
    if (!oh_has_attribute(pass, site->node, "num_outputs") || oh_has_references(pass, site->node))
        return UNCHANGED;
    int32_t parts = oh_output_count(pass, site->node);
    int64_t axis = oh_attribute_int(pass, site->node, "axis", 0);
    if (!site_has_int(site, "num_outputs", 0, parts) || parts < 1 || axis < INT32_MIN || axis > INT32_MAX)
        return site_refuse(site, "its 'num_outputs' or its axis is out of range");
    oh_dim size = oh_type_dim(pass, site->input_types[0], (int32_t)axis);
    if (parts == 1 || is_multiple(pass, size, oh_number(parts)))
        return site_drop(site, "num_outputs");
    if (oh_is_number(size)) {
        // A branch that is never taken may have too few elements, and a negative size would keep the model from
        // loading.
        int64_t *sizes = oh_alloc(pass, (uint64_t)parts * sizeof *sizes), full = size.number / parts + 1;
        for (int64_t part = 0, left = size.number; part < parts; left -= sizes[part++])
            sizes[part] = left < full ? left : full;
        oh_set_input(pass, site->node, 1, oh_constant_ints(pass, site->graph, parts, sizes));
    } else {
        // Each part is `full`, and the last also takes the difference to the total.
        int64_t *is_last = oh_alloc(pass, (uint64_t)parts * sizeof *is_last);
        is_last[parts - 1] = 1;
        oh_value total = site_size(site, site_input(site, 0), axis), count = site_int(site, parts);
        oh_value full = site_compute(site, "Div", site_compute(site, "Add", total, site_int(site, parts - 1)), count);
        oh_value rest = site_compute(site, "Sub", total, site_compute(site, "Mul", full, count));
        rest = site_compute(site, "Mul", rest, oh_constant_ints(pass, site->graph, parts, is_last));
        oh_set_input(pass, site->node, 1, site_compute(site, "Add", full, rest));
    }
    return site_drop(site, "num_outputs");
}

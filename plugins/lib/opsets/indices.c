// Indices that count from the back came with opset 11. Going down, the size is added to those that may be negative.
#include "changes.h"

static bool may_be_negative(const Site *site, int32_t index)
{
    int32_t count = 0;
    const int64_t *indices = site_ints(site, index, &count);
    for (int32_t item = 0; item < count; item++)
        if (indices[item] < 0)
            return true;
    return !indices;
}

// The sign is taken in float, as opset 8 cannot compare integers.
static oh_value is_negative(const Site *site, oh_value indices)
{
    return site_compute(site, "Less", site_cast(site, indices, OH_FLOAT), site_scalar(site, OH_FLOAT, 0));
}

// `size` is an int64 scalar. With `may_miss`, an index below -size is allowed, and must stay that far out of range.
static void wrap(const Site *site, int32_t index, oh_value size, bool may_miss)
{
    oh_value indices = site_input(site, index);
    if (oh_element_of(site->pass, indices) != OH_INT64)
        indices = site_cast(site, indices, OH_INT64);
    oh_value wraps = is_negative(site, indices);
    if (may_miss)
        wraps = site_compute(site, "Xor", wraps, is_negative(site, site_compute(site, "Add", indices, size)));
    oh_value offsets = site_compute(site, "Mul", site_cast(site, wraps, OH_INT64), size);
    oh_set_input(site->pass, site->node, index, site_compute(site, "Add", indices, offsets));
    site_constant(site, index);
}

static oh_value as_scalar(const Site *site, oh_value value)
{
    return site_compute(site, "Squeeze", value, NULL);
}

// Also for Scatter. Their axis could always be negative.
Outcome gather_down(Site *site)
{
    if (!may_be_negative(site, 1))
        return UNCHANGED;
    if (node_takes_from_caller(site->pass, site->node, "axis"))
        return site_refuse_attribute(site, "axis", "comes from the function's callers");
    int64_t axis = oh_attribute_int(site->pass, site->node, "axis", 0);
    if (axis < INT32_MIN || axis > INT32_MAX)
        return site_refuse(site, "its axis is out of range");
    wrap(site, 1, as_scalar(site, site_size(site, site_input(site, 0), axis)), false);
    return ADAPTED;
}

// Its axis counts in its result, and -1 always was the default.
Outcome one_hot_down(Site *site)
{
    oh_pass *pass = site->pass;
    if (oh_has_references(pass, site->node))
        return site_refuse_attribute(site, "axis", "comes from the function's callers, and may be negative");
    int64_t axis = oh_attribute_int(pass, site->node, "axis", -1);
    if (axis < -1 && site_rank(site) < 0)
        return site_refuse(site, "older opsets have no negative axes, and the rank of its input is unknown");
    if (axis < -1)
        oh_set_int(pass, site->node, "axis", axis + site_rank(site) + 1);
    if (!may_be_negative(site, 0))
        return axis < -1 ? ADAPTED : UNCHANGED;
    int32_t element = site_element(site);
    wrap(site, 0, as_scalar(site, site_cast(site, site_input(site, 1), OH_INT64)), true);
    // Runtimes have kernels for only some mixtures of its three types.
    if (element && element != OH_INT64)
        oh_set_input(pass, site->node, 0, site_cast(site, site_input(site, 0), element));
    return ADAPTED;
}

Outcome scatter_up(Site *site)
{
    oh_set_operator(site->pass, site->node, "", "ScatterElements", NULL);
    return RESTATED;
}

Outcome scatter_elements_down(Site *site)
{
    if (gather_down(site) == REFUSED)
        return REFUSED;
    oh_set_operator(site->pass, site->node, "", "Scatter", NULL);
    oh_set_node_opset(site->pass, site->node, 10);
    return RESTATED;
}

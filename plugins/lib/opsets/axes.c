// Axes. Those that count from the back came with opset 11, and a few operators later learned to name only some.
#include "changes.h"

static const char unknown_rank[] = "older opsets have no negative axes, and the rank of its input is unknown";

bool axes_are_valid(const int64_t *axes, int32_t count, int32_t rank)
{
    for (int32_t index = 0; index < count; index++)
        if (axes[index] < -rank || axes[index] >= rank)
            return false;
    return rank >= 0;
}

void axes_spread(const Site *site, int32_t index, oh_value others, const int64_t *axes, int32_t count, int32_t parts)
{
    oh_pass *pass = site->pass;
    int32_t rank = site_rank(site), total = parts * rank;
    int64_t *places = oh_alloc(pass, (uint64_t)total * sizeof *places + 1);
    for (int32_t place = 0; place < total; place++)
        places[place] = place;
    for (int32_t given = 0; given < parts * count; given++)
        places[(int64_t)(given / count) * rank + (axes[given % count] + rank) % rank] = total + given;
    oh_value all = site_along(site, "Concat", 0, others, site_input(site, index));
    oh_set_input(pass, site->node, index,
                 site_compute(site, "Gather", all, oh_constant_ints(pass, site->graph, total, places)));
    site_constant(site, index);
}

// The same axes counted from the front; `axes` itself if none is negative, and NULL if that takes an unknown rank.
static const int64_t *from_front(oh_pass *pass, const int64_t *axes, int32_t count, int32_t rank)
{
    int32_t first = 0;
    while (first < count && axes[first] >= 0)
        first++;
    if (first == count || rank < 0)
        return first == count ? axes : NULL;
    int64_t *counted = oh_alloc(pass, (uint64_t)count * sizeof *counted);
    for (int32_t index = 0; index < count; index++)
        counted[index] = axes[index] < 0 ? axes[index] + rank : axes[index];
    return counted;
}

static Outcome count_from_front(Site *site, const char *name, int32_t rank)
{
    oh_attribute attribute = oh_get_attribute(site->pass, site->node, name);
    if (attribute.reference)
        return site_refuse_attribute(site, name, "comes from the function's callers, and may be negative");
    if (!attribute.count || (attribute.kind != OH_ATTRIBUTE_INT && attribute.kind != OH_ATTRIBUTE_INTS))
        return UNCHANGED;
    const int64_t *axes = from_front(site->pass, attribute.items, attribute.count, rank);
    if (axes == attribute.items)
        return UNCHANGED;
    if (!axes)
        return site_refuse(site, unknown_rank);
    oh_set_items(site->pass, site->node, name, attribute.kind, attribute.count, axes);
    return ADAPTED;
}

Outcome axis_down(Site *site)
{
    return count_from_front(site, "axis", site_rank(site));
}

// Unsqueeze counts in its result.
Outcome axes_down(Site *site)
{
    int32_t rank = site_rank(site);
    if (rank >= 0 && strcmp(oh_op_type(site->pass, site->node), "Unsqueeze") == 0)
        rank += oh_get_attribute(site->pass, site->node, "axes").count;
    return count_from_front(site, "axes", rank);
}

Outcome slice_axes_down(Site *site)
{
    if (!site_input(site, 3))
        return UNCHANGED;
    int32_t count = 0;
    const int64_t *given = site_ints(site, 3, &count);
    const int64_t *axes = given ? from_front(site->pass, given, count, site_rank(site)) : NULL;
    if (axes && axes == given)
        return UNCHANGED;
    int32_t element = oh_element_of(site->pass, site_input(site, 3));
    if (site_rank(site) < 0 || !element)
        return site_refuse(site, unknown_rank);
    oh_value rank = site_cast(site, site_int(site, site_rank(site)), element);
    oh_set_input(site->pass, site->node, 3, site_compute(site, "Mod", site_input(site, 3), rank));
    site_constant(site, 3);
    return ADAPTED;
}

// A sorted result is one of the orders that `sorted=0` allows. The default axis always was -1.
Outcome top_k_axis_down(Site *site)
{
    Outcome sorted = site_drop(site, "sorted");
    Outcome axis = site_has_int(site, "axis", -1, -1) ? UNCHANGED : axis_down(site);
    return axis > sorted ? axis : sorted;
}

Outcome scan_axes_down(Site *site)
{
    Outcome inputs = count_from_front(site, "scan_input_axes", -1);
    Outcome outputs = count_from_front(site, "scan_output_axes", -1);
    return inputs == REFUSED || outputs == REFUSED ? site_refuse(site, "older opsets have no negative axes")
                                                   : UNCHANGED;
}

// MaxPool, AveragePool and LpPool.
#include "changes.h"

enum {
    MOST_POOLED_AXES = 8,
    LARGEST_WINDOW = 1 << 30
};

// One pooled axis.
typedef struct Window {
    int64_t kernel, span, stride, before, after; // `span` is the kernel with its dilation
    oh_dim size;
} Window;

static int64_t item_of(const Site *site, const char *name, int32_t index, int64_t fallback)
{
    int32_t count = 0;
    const int64_t *items = oh_attribute_ints(site->pass, site->node, name, &count);
    return index < count ? items[index] : fallback;
}

// How many there are; 0 if they make no sense.
static int32_t read_windows(const Site *site, Window windows[MOST_POOLED_AXES])
{
    int32_t count = oh_get_attribute(site->pass, site->node, "kernel_shape").count;
    if (count > MOST_POOLED_AXES || oh_has_references(site->pass, site->node))
        return 0;
    for (int32_t axis = 0; axis < count; axis++) {
        int64_t numbers[] = {item_of(site, "kernel_shape", axis, 1), item_of(site, "dilations", axis, 1),
                             item_of(site, "strides", axis, 1), item_of(site, "pads", axis, 0),
                             item_of(site, "pads", count + axis, 0)};
        for (int32_t index = 0; index < 5; index++)
            if (numbers[index] < (index < 3) || numbers[index] > LARGEST_WINDOW)
                return 0;
        windows[axis] = (Window){numbers[0], (numbers[0] - 1) * numbers[1] + 1,
                                 numbers[2], numbers[3],
                                 numbers[4], oh_type_dim(site->pass, site->input_types[0], 2 + axis)};
    }
    return count;
}

// How far `ceil_mode` lets the last window reach past the padding, at most.
static int64_t overhang(const Window *window)
{
    if (!oh_is_number(window->size))
        return window->stride - 1;
    int64_t room = window->size.number % window->stride + window->before + window->after - window->span;
    return (window->stride - room % window->stride) % window->stride;
}

static bool may_start_in_padding(const Window *window)
{
    return window->after + overhang(window) >= window->span;
}

// Rounds down, with as much padding at the end as keeps the same windows.
static Outcome round_down(Site *site, const Window *windows, int32_t count)
{
    int64_t pads[2 * MOST_POOLED_AXES];
    bool counts_padding = !site_has_int(site, "count_include_pad", 0, 0), is_padded = false;
    for (int32_t axis = 0; axis < count; axis++) {
        const Window *window = &windows[axis];
        pads[axis] = window->before;
        pads[count + axis] = !may_start_in_padding(window) ? window->after + overhang(window)
                             : oh_is_number(window->size)  ? window->after
                                                           : window->span - 1;
        is_padded |= pads[count + axis] != window->after;
        // Runtimes refuse padding as wide as the kernel.
        if (pads[count + axis] != window->after && (counts_padding || pads[count + axis] >= window->kernel))
            return site_refuse_attribute(site, "ceil_mode", "has no equivalent in older opsets for these windows");
    }
    if (is_padded) {
        oh_set_ints(site->pass, site->node, "pads", 2 * count, pads);
        site_drop(site, "auto_pad");
    }
    return site_drop(site, "ceil_mode");
}

static bool rounds_up(const Site *site)
{
    return !site_has_int(site, "ceil_mode", 0, 0) && !site_has_word(site, "auto_pad", "", "SAME_UPPER") &&
           !site_has_word(site, "auto_pad", "", "SAME_LOWER");
}

// From opset 22 on, `ceil_mode` makes no window that starts in the padding.
Outcome last_window_down(Site *site)
{
    Window windows[MOST_POOLED_AXES];
    if (!rounds_up(site))
        return UNCHANGED;
    int32_t count = read_windows(site, windows);
    for (int32_t axis = 0; axis < count; axis++)
        if (may_start_in_padding(&windows[axis]))
            return round_down(site, windows, count);
    return count ? UNCHANGED : site_refuse_attribute(site, "ceil_mode", "changed, and its windows are not known");
}

static bool is_dilated(const Site *site)
{
    oh_attribute dilations = oh_get_attribute(site->pass, site->node, "dilations");
    for (int32_t axis = 0; axis < dilations.count; axis++)
        if (item_of(site, "dilations", axis, 1) != 1)
            return true;
    return dilations.reference != NULL;
}

Outcome dilations_down(Site *site)
{
    return is_dilated(site) ? UNCHANGED : site_drop(site, "dilations");
}

Outcome ceil_mode_down(Site *site)
{
    Window windows[MOST_POOLED_AXES];
    Outcome outcome = dilations_down(site);
    int32_t count = rounds_up(site) && !is_dilated(site) ? read_windows(site, windows) : 0;
    return count ? round_down(site, windows, count) : outcome;
}

Outcome max_pool_indices_down(Site *site)
{
    return oh_is_needed(site->pass, oh_output(site->pass, site->node, 1)) ? UNCHANGED
                                                                          : site_drop(site, "storage_order");
}

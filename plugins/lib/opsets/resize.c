// Upsample and Resize. Before opset 11 the specification does not say which positions they sample, so these ways
// keep what onnxruntime does: x / scale, which "nearest" rounds down when it enlarges and up when it shrinks.
#include "changes.h"

#include "lib/numbers.h"

#include <float.h>

enum {
    ENLARGES = 1,
    SHRINKS = 2,
    MOST_SCALES = 16
};

// Gives a Resize its scales and the old positions. `rounding` is NULL where it does not matter.
static void sample_as_before(oh_pass *pass, oh_node resize, oh_value scales, const char *rounding)
{
    oh_set_input(pass, resize, 2, scales);
    oh_set_input(pass, resize, 1, NULL);
    oh_set_string(pass, resize, "coordinate_transformation_mode", "asymmetric");
    if (rounding)
        oh_set_string(pass, resize, "nearest_mode", rounding);
}

Outcome upsample_scales_up(Site *site)
{
    oh_value scales = site_input(site, 1);
    if (!scales && !site_take(site, "scales", OH_ATTRIBUTE_FLOATS, true, 0, &scales))
        return REFUSED;
    oh_set_input(site->pass, site->node, 1, scales);
    return ADAPTED;
}

Outcome upsample_up(Site *site)
{
    oh_pass *pass = site->pass;
    if (upsample_scales_up(site) == REFUSED)
        return REFUSED;
    oh_set_operator(pass, site->node, "", "Resize", NULL);
    if (site->to <= 10)
        oh_set_node_opset(pass, site->node, 10);
    else
        sample_as_before(pass, site->node, site_input(site, 1),
                         site_has_word(site, "mode", "nearest", "linear") ? NULL : "floor");
    return RESTATED;
}

// Reads constant scales and returns how many there are, or -1.
static int64_t read_scales(oh_pass *pass, oh_value value, float scales[MOST_SCALES])
{
    oh_tensor tensor = oh_constant(pass, value);
    if (!tensor || oh_element_of(pass, tensor) != OH_FLOAT)
        return -1;
    uint64_t size = oh_tensor_size(pass, tensor);
    if (size > MOST_SCALES * sizeof(float))
        return -1;
    oh_read_tensor(pass, tensor, 0, size, scales);
    return (int64_t)(size / sizeof(float));
}

// The scales of the axes that go in one direction, with 1 for the others.
static oh_value scales_towards(Site *site, oh_value all, int direction)
{
    oh_pass *pass = site->pass;
    float scales[MOST_SCALES];
    int64_t count = read_scales(pass, all, scales);
    if (count < 0)
        return oh_compute(pass, site->node, direction == ENLARGES ? "Max" : "Min", all, site_scalar(site, OH_FLOAT, 1),
                          NULL);
    for (int64_t axis = 0; axis < count; axis++)
        if ((scales[axis] > 1) != (direction == ENLARGES))
            scales[axis] = 1;
    return oh_small_constant(pass, site->graph, OH_FLOAT, count, scales, (size_t)count * sizeof(float));
}

static int directions_of(oh_pass *pass, oh_value value)
{
    float scales[MOST_SCALES];
    int64_t count = read_scales(pass, value, scales);
    int directions = count < 0 ? ENLARGES | SHRINKS : 0;
    for (int64_t axis = 0; axis < count; axis++)
        directions |= (scales[axis] > 1 ? ENLARGES : 0) | (scales[axis] < 1 ? SHRINKS : 0);
    return directions;
}

// onnxruntime copies where a Resize keeps the shape, whatever the scales, so such a step cannot stand alone.
static bool enlarges_by_less_than_one(Site *site, oh_value value)
{
    float scales[MOST_SCALES];
    int64_t count = read_scales(site->pass, value, scales);
    for (int32_t axis = 0; axis < count; axis++) {
        oh_dim dim = oh_type_dim(site->pass, site->input_types[0], axis);
        if (scales[axis] > 1 && (!oh_is_number(dim) || (float)dim.number * scales[axis] >= (float)dim.number + 1))
            return false;
    }
    return count >= 0;
}

Outcome resize_modes_up(Site *site)
{
    oh_pass *pass = site->pass;
    oh_value scales = site_input(site, 1);
    if (!scales)
        return site_refuse(site, "it has no scales");
    int directions = directions_of(pass, scales);
    if (site_has_word(site, "mode", "nearest", "linear")) {
        sample_as_before(pass, site->node, scales, NULL);
    } else if (directions != (ENLARGES | SHRINKS)) {
        sample_as_before(pass, site->node, scales, directions == SHRINKS ? "ceil" : "floor");
    } else if (enlarges_by_less_than_one(site, scales)) {
        return site_refuse(site, "it shrinks one axis and enlarges another by less than one element");
    } else if (site_has_word(site, "mode", "nearest", "nearest")) {
        // One node rounds one way, so the axes that shrink get a node of their own.
        oh_node shrink = oh_add_op(pass, site->node, "Resize", site_input(site, 0), NULL, NULL);
        sample_as_before(pass, shrink, scales_towards(site, scales, SHRINKS), "ceil");
        oh_set_input(pass, site->node, 0, oh_output(pass, shrink, 0));
        sample_as_before(pass, site->node, scales_towards(site, scales, ENLARGES), "floor");
        oh_erase_unused_constant(pass, scales);
    } else {
        return site_refuse(site, "its mode is not known here, and it may both enlarge and shrink");
    }
    oh_set_operator(pass, site->node, "", "Resize", NULL);
    return RESTATED;
}

// That mode's position is half_pixel's plus 0.5, which another way of rounding makes up for.
static Outcome replace_tf_half_pixel(Site *site)
{
    if (node_takes_from_caller(site->pass, site->node, "coordinate_transformation_mode"))
        return site_refuse(site, "its coordinate_transformation_mode comes from the function's callers");
    if (!site_has_word(site, "coordinate_transformation_mode", "half_pixel", "tf_half_pixel_for_nn"))
        return UNCHANGED;
    const char *rounding = site_has_word(site, "nearest_mode", "round_prefer_floor", "floor") ? "round_prefer_ceil"
                           : site_has_word(site, "nearest_mode", "round_prefer_floor", "round_prefer_floor") ? "ceil"
                                                                                                             : NULL;
    if (!rounding || !site_has_word(site, "mode", "nearest", "nearest"))
        return site_refuse(site, "opset 13 has nothing like tf_half_pixel_for_nn with this mode and nearest_mode");
    oh_set_string(site->pass, site->node, "coordinate_transformation_mode", "half_pixel");
    oh_set_string(site->pass, site->node, "nearest_mode", rounding);
    return ADAPTED;
}

Outcome resize_gaps_up(Site *site)
{
    oh_pass *pass = site->pass;
    Outcome outcome = replace_tf_half_pixel(site);
    if (outcome == REFUSED || !site_input(site, 3))
        return outcome;
    if (site->sizes == SOMETIMES_GIVEN)
        return site_refuse(site, "its sizes come from the function's callers, and only some of them give any");
    // Of scales and sizes, the one that is not meant was empty or absent, and must now be left out.
    int32_t index = site->sizes == NEVER_GIVEN ? 3 : 2;
    oh_value empty = site_input(site, index);
    oh_set_input(pass, site->node, index, NULL);
    oh_erase_unused_constant(pass, empty);
    return ADAPTED;
}

Outcome upsample_scales_down(Site *site)
{
    float scales[MOST_SCALES];
    site_constant(site, 1);
    int64_t count = read_scales(site->pass, site_input(site, 1), scales);
    if (count < 0)
        return site_refuse_variable(site, "scales");
    oh_set_items(site->pass, site->node, "scales", OH_ATTRIBUTE_FLOATS, (int32_t)count, scales);
    site_set_input(site, 1, NULL);
    return ADAPTED;
}

Outcome resize_first_down(Site *site)
{
    site_constant(site, 1);
    if (directions_of(site->pass, site_input(site, 1)) & SHRINKS)
        return site_refuse(site, "Upsample only enlarges, and it is not known to");
    oh_set_operator(site->pass, site->node, "", "Upsample", NULL);
    oh_set_node_opset(site->pass, site->node, 9);
    return RESTATED;
}

// Whole multiples of known sizes are scales too.
static void scale_by_sizes(const Site *site)
{
    float scales[MOST_SCALES];
    int32_t count = 0;
    const int64_t *sizes = site_ints(site, 3, &count);
    if (!count || count != site_rank(site) || count > MOST_SCALES)
        return;
    for (int32_t axis = 0; axis < count; axis++) {
        oh_dim dim = oh_type_dim(site->pass, site->input_types[0], axis);
        if (!oh_is_number(dim) || dim.number <= 0 || sizes[axis] % dim.number || sizes[axis] > 1 << FLT_MANT_DIG)
            return;
        scales[axis] = (float)sizes[axis] / (float)dim.number;
    }
    site_set_input(site, 2,
                   oh_small_constant(site->pass, site->graph, OH_FLOAT, count, scales, (size_t)count * sizeof(float)));
    site_set_input(site, 3, NULL);
}

Outcome resize_modes_down(Site *site)
{
    static const char *const attributes[] = {"coordinate_transformation_mode", "cubic_coeff_a", "exclude_outside",
                                             "extrapolation_value", "nearest_mode"};
    if (!site_has_word(site, attributes[0], "half_pixel", "asymmetric"))
        return site_refuse(site, "older opsets have only asymmetric coordinates");
    scale_by_sizes(site);
    if (references_list_presence(site->pass, site_input(site, 3)) != NEVER_GIVEN)
        return site_refuse(site, "its input 'sizes' came with that opset");
    site_constant(site, 2);
    int directions = directions_of(site->pass, site_input(site, 2));
    bool rounds_as_before = (!(directions & SHRINKS) && site_has_word(site, "nearest_mode", "", "floor")) ||
                            (!(directions & ENLARGES) && site_has_word(site, "nearest_mode", "", "ceil"));
    if (!site_has_word(site, "mode", "nearest", "linear") &&
        !(site_has_word(site, "mode", "nearest", "nearest") && rounds_as_before))
        return site_refuse(
            site, "older opsets have only 'linear', and 'nearest' that rounds down to enlarge and up to shrink");
    for (size_t index = 0; index < sizeof attributes / sizeof *attributes; index++)
        site_drop(site, attributes[index]);
    site_set_input(site, 1, site_input(site, 2));
    site_set_input(site, 3, NULL);
    site_set_input(site, 2, NULL);
    return ADAPTED;
}

// An empty tensor stood for an input that is left out.
Outcome resize_gaps_down(Site *site)
{
    oh_pass *pass = site->pass;
    for (int32_t index = 1; index <= 2; index++)
        if (site_may_lack_input(site, index))
            return site_refuse(site, "a call of the function leaves out its 'roi' or its 'scales'");
    Outcome outcome = UNCHANGED;
    for (int32_t index = 1; index <= 2; index++) {
        if (!site_input(site, index)) {
            oh_set_input(pass, site->node, index, oh_small_constant(pass, site->graph, OH_FLOAT, 0, "", 0));
            outcome = ADAPTED;
        }
    }
    return outcome;
}

static oh_value filled(const Site *site, int32_t element, int32_t count, int32_t zeros)
{
    void *items = oh_alloc(site->pass, (uint64_t)count * sizeof(double));
    for (int32_t index = zeros; index < count; index++)
        number_store(element, items, (size_t)index, 1);
    return oh_small_constant(site->pass, site->graph, element, count, items, (size_t)count * element_size(element));
}

// The other axes get the whole of their range, a scale of 1, or the size that they have.
Outcome resize_axes_down(Site *site)
{
    oh_pass *pass = site->pass;
    Outcome outcome = UNCHANGED;
    bool has_sizes = references_list_presence(pass, site_input(site, 3)) != NEVER_GIVEN;
    if (!has_sizes)
        outcome = site_drop(site, "keep_aspect_ratio_policy");
    if (!oh_has_attribute(pass, site->node, "axes") ||
        !site_has_word(site, "keep_aspect_ratio_policy", "stretch", "stretch"))
        return outcome;
    int32_t rank = site_rank(site), count = 0;
    if (rank < 0)
        return site_refuse(site, "its 'axes' must be spelled out, and the rank of its input is unknown");
    if (node_takes_from_caller(pass, site->node, "axes"))
        return site_refuse_attribute(site, "axes", "comes from the function's callers");
    const int64_t *axes = oh_attribute_ints(pass, site->node, "axes", &count);
    bool crops = !site_has_word(site, "coordinate_transformation_mode", "half_pixel", "half_pixel") &&
                 references_list_presence(pass, site_input(site, 1)) != NEVER_GIVEN;
    int32_t element = oh_element_of(pass, site_input(site, 1));
    if (!axes_are_valid(axes, count, rank) || (crops && !element))
        return site_refuse(site, "its axes are out of range, or the type of its 'roi' is unknown");
    if (crops)
        axes_spread(site, 1, filled(site, element, 2 * rank, rank), axes, count, 2);
    else
        site_set_input(site, 1, NULL);
    axes_spread(site, has_sizes ? 3 : 2,
                has_sizes ? site_compute(site, "Shape", site_input(site, 0), NULL) : filled(site, OH_FLOAT, rank, 0),
                axes, count, 1);
    return site_drop(site, "axes");
}

Outcome resize_symmetric_down(Site *site)
{
    return site_forbid(site, "coordinate_transformation_mode", "half_pixel_symmetric");
}

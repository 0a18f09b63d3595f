// Upsample and Resize. Before opset 11 the specification does not say which positions they sample, so these adapters
// keep what onnxruntime does: x / scale, which "nearest" rounds down when it enlarges and up when it shrinks.
#include "adapter.h"

enum {
    ENLARGES = 1,
    SHRINKS = 2,
    MOST_SCALES = 16
};

static bool is_string(const Site *site, const char *name, const char *fallback, const char *text)
{
    return !oh_get_attribute(site->pass, site->node, name).reference &&
           strcmp(oh_attribute_string(site->pass, site->node, name, fallback), text) == 0;
}

// Gives a Resize its scales and the old positions. `rounding` is NULL where it does not matter.
static void sample_as_before(oh_pass *pass, oh_node resize, oh_value scales, const char *rounding)
{
    oh_set_input(pass, resize, 2, scales);
    oh_set_input(pass, resize, 1, NULL);
    oh_set_string(pass, resize, "coordinate_transformation_mode", "asymmetric");
    if (rounding)
        oh_set_string(pass, resize, "nearest_mode", rounding);
}

static Outcome upsample(const Site *site)
{
    oh_pass *pass = site->pass;
    oh_value scales = oh_input(pass, site->node, 1);
    if (!scales && !adapter_take(site, "scales", OH_ATTRIBUTE_FLOATS, true, 0, &scales))
        return REFUSED;
    oh_set_operator(pass, site->node, "", "Resize", NULL);
    sample_as_before(pass, site->node, scales, is_string(site, "mode", "nearest", "linear") ? NULL : "floor");
    return ADAPTED;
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
static oh_value scales_towards(const Site *site, oh_value all, int direction)
{
    oh_pass *pass = site->pass;
    float scales[MOST_SCALES];
    int64_t count = read_scales(pass, all, scales);
    if (count < 0)
        return oh_compute(pass, site->node, direction == ENLARGES ? "Max" : "Min", all,
                          adapter_scalar(site, OH_FLOAT, 1), NULL);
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
static bool enlarges_by_less_than_one(const Site *site, oh_value value)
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

static Outcome resize_10(const Site *site)
{
    oh_pass *pass = site->pass;
    oh_value scales = oh_input(pass, site->node, 1);
    if (!scales)
        return adapter_refuse(site, "it has no scales");
    int directions = directions_of(pass, scales);
    if (is_string(site, "mode", "nearest", "linear")) {
        sample_as_before(pass, site->node, scales, NULL);
    } else if (directions != (ENLARGES | SHRINKS)) {
        sample_as_before(pass, site->node, scales, directions == SHRINKS ? "ceil" : "floor");
    } else if (enlarges_by_less_than_one(site, scales)) {
        return adapter_refuse(site, "it shrinks one axis and enlarges another by less than one element");
    } else if (is_string(site, "mode", "nearest", "nearest")) {
        // One node rounds one way, so the axes that shrink get a node of their own.
        oh_node shrink = oh_add_op(pass, site->node, "Resize", oh_input(pass, site->node, 0), NULL, NULL);
        sample_as_before(pass, shrink, scales_towards(site, scales, SHRINKS), "ceil");
        oh_set_input(pass, site->node, 0, oh_output(pass, shrink, 0));
        sample_as_before(pass, site->node, scales_towards(site, scales, ENLARGES), "floor");
        oh_erase_unused_constant(pass, scales);
    } else {
        return adapter_refuse(site, "its mode is not known here, and it may both enlarge and shrink");
    }
    return ADAPTED;
}

// That mode's position is half_pixel's plus 0.5, which another way of rounding makes up for.
static Outcome replace_tf_half_pixel(const Site *site)
{
    if (oh_get_attribute(site->pass, site->node, "coordinate_transformation_mode").reference)
        return adapter_refuse(site, "its coordinate_transformation_mode comes from the function's callers");
    if (!is_string(site, "coordinate_transformation_mode", "half_pixel", "tf_half_pixel_for_nn"))
        return UNCHANGED;
    const char *rounding = is_string(site, "nearest_mode", "round_prefer_floor", "floor") ? "round_prefer_ceil"
                           : is_string(site, "nearest_mode", "round_prefer_floor", "round_prefer_floor") ? "ceil"
                                                                                                         : NULL;
    if (!rounding || !is_string(site, "mode", "nearest", "nearest"))
        return adapter_refuse(site, "opset 13 has nothing like tf_half_pixel_for_nn with this mode and nearest_mode");
    oh_set_string(site->pass, site->node, "coordinate_transformation_mode", "half_pixel");
    oh_set_string(site->pass, site->node, "nearest_mode", rounding);
    return ADAPTED;
}

static Outcome resize(const Site *site)
{
    if (site->from < 11)
        return resize_10(site);
    oh_pass *pass = site->pass;
    Outcome outcome = replace_tf_half_pixel(site);
    if (outcome == REFUSED || !oh_input(pass, site->node, 3))
        return outcome;
    if (site->sizes == SOMETIMES_GIVEN)
        return adapter_refuse(site, "its sizes come from the function's callers, and only some of them give any");
    // Of scales and sizes, the one that is not meant was empty or absent, and must now be left out.
    int32_t index = site->sizes == NEVER_GIVEN ? 3 : 2;
    oh_value empty = oh_input(pass, site->node, index);
    oh_set_input(pass, site->node, index, NULL);
    oh_erase_unused_constant(pass, empty);
    return ADAPTED;
}

const Adapter resize_adapters[] = {
    {"Resize", .changed_in = 13, resize},
    {"Upsample", .changed_in = 13, upsample, .since = 7}, // deprecated in 10, yet found in later models
    {0},
};

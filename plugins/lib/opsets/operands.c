// Operators whose signature changed, mostly because an attribute became an input. Going down, that input must be a
// constant.
#include "changes.h"

#include "lib/numbers.h"

#include <float.h>
#include <math.h>

enum {
    LARGEST_FLOAT16 = 65504
};

Outcome axes_up(Site *site)
{
    return site_move_to_input(site, "axes", false, 1);
}

Outcome unsqueeze_up(Site *site)
{
    return site_move_to_input(site, "axes", true, 1);
}

// With no axes and `noop_with_empty_axes`, a reduction is over one element.
static Outcome reduce_nothing(Site *site)
{
    const char *op_type = oh_op_type(site->pass, site->node);
    oh_value data = site_input(site, 0);
    if (strcmp(op_type, "ReduceL1") == 0 || strcmp(op_type, "ReduceL2") == 0)
        return site_become(site, "Abs", data, NULL);
    if (strcmp(op_type, "ReduceSumSquare") == 0)
        return site_become(site, "Mul", data, data);
    return site_become(site, strcmp(op_type, "ReduceLogSum") == 0 ? "Log" : "Identity", data, NULL);
}

Outcome reduce_down(Site *site)
{
    int32_t count = 0;
    bool has_input = site_input(site, 1) != NULL;
    const int64_t *axes = has_input ? site_ints(site, 1, &count) : NULL;
    if (has_input && !axes)
        return site_refuse_variable(site, "axes");
    if (!count && node_takes_from_caller(site->pass, site->node, "noop_with_empty_axes"))
        return site_refuse_attribute(site, "noop_with_empty_axes", "comes from the function's callers");
    if (!count && !site_has_int(site, "noop_with_empty_axes", 0, 0))
        return reduce_nothing(site);
    if (count)
        oh_set_ints(site->pass, site->node, "axes", count, axes);
    site_set_input(site, 1, NULL);
    return site_drop(site, "noop_with_empty_axes") == ADAPTED || has_input ? ADAPTED : UNCHANGED;
}

// Also for Unsqueeze. onnxruntime takes a Squeeze's empty axes for none.
Outcome squeeze_down(Site *site)
{
    if (!site_input(site, 1))
        return UNCHANGED;
    int32_t count = 0;
    const int64_t *axes = site_ints(site, 1, &count);
    if (!axes)
        return site_refuse_variable(site, "axes");
    if (!count && strcmp(oh_op_type(site->pass, site->node), "Unsqueeze") == 0)
        return site_become(site, "Identity", site_input(site, 0), NULL);
    if (count)
        oh_set_ints(site->pass, site->node, "axes", count, axes);
    site_set_input(site, 1, NULL);
    return ADAPTED;
}

Outcome slice_up(Site *site)
{
    bool refused = site_move_to_input(site, "starts", true, 1) == REFUSED ||
                   site_move_to_input(site, "ends", true, 2) == REFUSED ||
                   site_move_to_input(site, "axes", false, 3) == REFUSED;
    return refused ? REFUSED : ADAPTED;
}

Outcome slice_down(Site *site)
{
    static const char *const names[] = {"starts", "ends", "axes", "steps"};
    const int64_t *lists[4] = {0};
    int32_t counts[4] = {0};
    for (int32_t list = 0; list < 4; list++)
        if ((list < 2 || site_input(site, 1 + list)) && !(lists[list] = site_ints(site, 1 + list, &counts[list])))
            return site_refuse_variable(site, names[list]);
    for (int32_t index = 0; index < counts[3]; index++)
        if (lists[3][index] != 1)
            return site_refuse(site, "its input 'steps' came with that opset");
    for (int32_t list = 3; list >= 0; list--) {
        if (list < 3 && lists[list])
            oh_set_ints(site->pass, site->node, names[list], counts[list], lists[list]);
        site_set_input(site, 1 + list, NULL);
    }
    return ADAPTED;
}

Outcome top_k_up(Site *site)
{
    oh_pass *pass = site->pass;
    bool is_reference = node_takes_from_caller(pass, site->node, "k");
    oh_value k = NULL;
    if (!site_take(site, "k", OH_ATTRIBUTE_INT, true, 0, &k))
        return REFUSED;
    // K must have the shape [1], and a reference gives a scalar.
    if (is_reference)
        k = oh_compute(pass, site->node, "Unsqueeze", k, oh_constant_ints(pass, site->graph, 1, &(int64_t){0}), NULL);
    oh_set_input(pass, site->node, 1, k);
    return ADAPTED;
}

Outcome top_k_down(Site *site)
{
    int32_t count = 0;
    const int64_t *k = site_ints(site, 1, &count);
    if (count != 1)
        return site_refuse_variable(site, "K");
    oh_set_int(site->pass, site->node, "k", *k);
    site_set_input(site, 1, NULL);
    return ADAPTED;
}

// The axis was 1 by default, and is now -2.
Outcome dft_up(Site *site)
{
    oh_pass *pass = site->pass;
    oh_attribute attribute = oh_get_attribute(pass, site->node, "axis");
    oh_value axis = NULL;
    if (attribute.reference && !site_take(site, "axis", OH_ATTRIBUTE_INT, false, 0, &axis))
        return REFUSED;
    if (!axis) {
        int64_t number = oh_attribute_int(pass, site->node, "axis", 1);
        axis = oh_small_constant(pass, site->graph, OH_INT64, -1, &number, sizeof number);
    }
    site_drop(site, "axis");
    oh_set_input(pass, site->node, 2, axis);
    return ADAPTED;
}

Outcome dft_down(Site *site)
{
    int32_t count = 1, rank = site_rank(site);
    const int64_t *axis = site_input(site, 2) ? site_ints(site, 2, &count) : &(const int64_t){-2};
    if (count != 1)
        return site_refuse_variable(site, "axis");
    oh_set_int(site->pass, site->node, "axis", *axis < 0 && rank > 0 ? *axis + rank : *axis);
    site_set_input(site, 2, NULL);
    return ADAPTED;
}

Outcome clip_up(Site *site)
{
    static const struct {
        const char *name;
        float fallback;
    } bounds[] = {{"min", -FLT_MAX}, {"max", FLT_MAX}};
    int32_t element = site_element(site);
    if (!element && site->to < FIRST_CAST_LIKE)
        return site_refuse(site, "its bounds must become inputs of the data's element type, which is unknown");
    for (int32_t index = 0; index < 2; index++) {
        oh_value bound = NULL;
        if (!site_take(site, bounds[index].name, OH_ATTRIBUTE_FLOAT, false, element, &bound))
            return REFUSED;
        // The old defaults are the limits of float, the new ones those of the data's type.
        if (!bound && element != OH_FLOAT)
            bound = site_scalar(site, element, bounds[index].fallback);
        if (bound)
            oh_set_input(site->pass, site->node, 1 + index, bound);
    }
    return ADAPTED;
}

// Whether an input is a constant that a float attribute holds. `number` stays as it is where the input is absent.
static bool is_float(const Site *site, int32_t index, double *number)
{
    return !site_input(site, index) || (oh_read_scalar(site->pass, site_constant(site, index), number) &&
                                        (isnan(*number) || number_round(OH_FLOAT, *number) == *number));
}

// A bound that is left out was the limit of float, and is now that of the data's type.
Outcome clip_down(Site *site)
{
    oh_pass *pass = site->pass;
    int32_t element = site_element(site);
    if (site_may_lack_input(site, 1) || site_may_lack_input(site, 2))
        return site_refuse(site, "a call of the function leaves out a bound");
    if (!element && (!site_input(site, 1) || !site_input(site, 2)))
        return site_refuse(site, "it needs the limits of the data's element type, which is unknown");
    float limit = element == OH_FLOAT ? FLT_MAX : element == OH_FLOAT16 ? LARGEST_FLOAT16 : INFINITY;
    double least = -limit, most = limit;
    bool are_floats = is_float(site, 1, &least) && is_float(site, 2, &most);
    oh_value lower = site_input(site, 1), upper = site_input(site, 2);
    // onnxruntime does not load the old form with crossed bounds.
    if (!are_floats || !(least <= most)) {
        oh_value above =
            site_compute(site, "Max", site_input(site, 0), lower ? lower : site_scalar(site, element, -limit));
        return site_become(site, "Min", above, upper ? upper : site_scalar(site, element, limit));
    }
    if (lower || element != OH_FLOAT)
        oh_set_float(pass, site->node, "min", (float)least);
    if (upper || element != OH_FLOAT)
        oh_set_float(pass, site->node, "max", (float)most);
    site_set_input(site, 2, NULL);
    site_set_input(site, 1, NULL);
    return ADAPTED;
}

Outcome pad_up(Site *site)
{
    oh_pass *pass = site->pass;
    // Zero is the default in every type, so it needs no input and no known type. Its bits tell it from -0.
    oh_attribute fill = oh_get_attribute(pass, site->node, "value");
    if (fill.kind == OH_ATTRIBUTE_FLOAT && fill.count == 1 && memcmp(fill.items, &(uint32_t){0}, sizeof(float)) == 0)
        oh_remove_attribute(pass, site->node, "value");
    oh_value value = NULL;
    if (site_move_to_input(site, "pads", true, 1) == REFUSED ||
        !site_take(site, "value", OH_ATTRIBUTE_FLOAT, false, site_element(site), &value))
        return REFUSED;
    if (value)
        oh_set_input(pass, site->node, 2, value);
    return ADAPTED;
}

Outcome pad_down(Site *site)
{
    int32_t count = 0;
    double fill = 0;
    const int64_t *pads = site_ints(site, 1, &count);
    if (!pads)
        return site_refuse_variable(site, "pads");
    if (!is_float(site, 2, &fill))
        return site_refuse(site, "its 'constant_value' must become an attribute, and is not a constant float");
    oh_set_ints(site->pass, site->node, "pads", count, pads);
    if (site_input(site, 2))
        oh_set_float(site->pass, site->node, "value", (float)fill);
    site_set_input(site, 2, NULL);
    site_set_input(site, 1, NULL);
    return ADAPTED;
}

Outcome pad_axes_down(Site *site)
{
    if (!site_input(site, 3))
        return UNCHANGED;
    int32_t rank = site_rank(site), count = 0;
    const int64_t *axes = site_ints(site, 3, &count);
    if (!axes || !axes_are_valid(axes, count, rank))
        return site_refuse(site, "its 'axes' must be spelled out, which takes constant ones and a known rank");
    const int64_t *zeros = oh_alloc(site->pass, 2 * (uint64_t)rank * sizeof *zeros + 1);
    axes_spread(site, 1, oh_constant_ints(site->pass, site->graph, 2 * rank, zeros), axes, count, 2);
    site_set_input(site, 3, NULL);
    return ADAPTED;
}

Outcome gemm_bias_down(Site *site)
{
    if (site_may_lack_input(site, 2))
        return site_refuse(site, "a call of the function leaves out its 'C'");
    if (site_input(site, 2))
        return UNCHANGED;
    if (!site_element(site))
        return site_refuse(site, "it needs a 'C' of the data's element type, which is unknown");
    oh_set_input(site->pass, site->node, 2, site_scalar(site, site_element(site), 0));
    site_drop(site, "beta");
    return ADAPTED;
}

Outcome constant_down(Site *site)
{
    oh_pass *pass = site->pass;
    const char *name = oh_attribute_name(pass, site->node, 0);
    oh_tensor tensor = oh_constant(pass, oh_output(pass, site->node, 0));
    if (!tensor || strncmp(name, "value_", strlen("value_")) != 0)
        return UNCHANGED;
    oh_remove_attribute(pass, site->node, name);
    oh_set_items(pass, site->node, "value", OH_ATTRIBUTE_TENSOR, 1, (const void *)&tensor);
    return ADAPTED;
}

// The mask had the data's type, and is bool from opset 10.
Outcome dropout_mask_up(Site *site)
{
    oh_pass *pass = site->pass;
    oh_value mask = oh_output(pass, site->node, 1);
    if (!mask)
        return UNCHANGED;
    if (!oh_use_count(pass, mask)) {
        oh_set_output(pass, site->node, 1, NULL);
        return ADAPTED;
    }
    int32_t element = site_element(site);
    if (!element)
        return site_refuse(site, "its mask must be cast to the data's element type, which is unknown");
    oh_set_int(pass, oh_insert_after(pass, site->node, 1, "Cast", NULL, NULL), "to", element);
    return ADAPTED;
}

Outcome dropout_mask_down(Site *site)
{
    oh_pass *pass = site->pass;
    if (!oh_output(pass, site->node, 1))
        return UNCHANGED;
    if (oh_is_needed(pass, oh_output(pass, site->node, 1)))
        oh_set_int(pass, oh_insert_after(pass, site->node, 1, "Cast", NULL, NULL), "to", OH_BOOL);
    else
        oh_set_output(pass, site->node, 1, NULL);
    return ADAPTED;
}

Outcome dropout_ratio_up(Site *site)
{
    oh_pass *pass = site->pass;
    oh_value mask = oh_output(pass, site->node, 1), ratio = NULL;
    if (mask && oh_use_count(pass, mask))
        oh_note(pass, "the mask of Dropout '%s' is read: opset %d leaves its contents open, and now it is all ones",
                oh_name(pass, site->node), site->from);
    if (!oh_has_attribute(pass, site->node, "ratio"))
        return UNCHANGED;
    if (!site_take(site, "ratio", OH_ATTRIBUTE_FLOAT, false, OH_FLOAT, &ratio))
        return REFUSED;
    if (ratio)
        oh_set_input(pass, site->node, 1, ratio);
    return ADAPTED;
}

// Older opsets cannot train, and leave the mask's contents open, so that is made apart.
Outcome dropout_ratio_down(Site *site)
{
    oh_pass *pass = site->pass;
    double ratio = 0.5, trains = 0;
    bool knows_ratio = site_input(site, 1) && oh_read_scalar(pass, site_constant(site, 1), &ratio);
    if ((!is_float(site, 2, &trains) || trains != 0) && ratio != 0)
        return site_refuse(site, "its input 'training_mode' came with that opset");
    oh_value mask = oh_output(pass, site->node, 1);
    if (oh_is_needed(pass, mask)) {
        oh_value shape = site_compute(site, "Shape", site_input(site, 0), NULL);
        oh_node ones = oh_add_op(pass, site->node, "Expand", oh_small_constant(pass, site->graph, OH_BOOL, -1, "\1", 1),
                                 shape, NULL);
        oh_set_output(pass, ones, 0, mask);
    }
    oh_set_output(pass, site->node, 1, NULL);
    if (knows_ratio)
        oh_set_float(pass, site->node, "ratio", (float)ratio);
    site_drop(site, "seed");
    site_set_input(site, 2, NULL);
    site_set_input(site, 1, NULL);
    return ADAPTED;
}

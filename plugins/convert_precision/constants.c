// Which constants fit the target type, and what those that do not are for.
#include "hazards.h"

#include "lib/nodes.h"
#include "lib/numbers.h"

#include <math.h>

enum {
    LEAST_LONG_WEIGHT = 1024,
    LOWEST_HALF = 0xFBFF, // the bits of -65504
    MASK_HALF = 0xFA00,   // and of MASK
};

// Below this, float16 has fewer than 7 bits.
#define LEAST_PRECISE 0x1p-18F

// A mask in float16. Any score above -16368 can be added to it, where -65504 would overflow from -16 on.
#define MASK (-49152.0F)

bool flow_is_weight(oh_pass *pass, const Flow *flow)
{
    int32_t long_axes = 0;
    for (int32_t axis = 0; flow->constant && axis < oh_rank_of(pass, flow->constant); axis++) {
        int64_t size = oh_dim_of(pass, flow->constant, axis).number;
        long_axes += (size > 1) + (size >= LEAST_LONG_WEIGHT);
    }
    return long_axes > 1 && element_is_floating(flow->element);
}

static Extent extent_of_tensor(oh_pass *pass, oh_tensor tensor)
{
    oh_sparse_parts(pass, tensor, &tensor, NULL);
    return weights_extent(pass, tensor);
}

// That of a constant, or of a ConstantOfShape's result.
static Extent extent_of(const Plan *plan, Flow *flow)
{
    oh_pass *pass = plan->pass;
    if (flow->has_extent || !(flow->is_subject || flow->element == plan->target))
        return flow->extent;
    oh_node filler = oh_made_by(pass, flow->value, "ConstantOfShape");
    oh_attribute value = filler ? oh_get_attribute(pass, filler, "value") : (oh_attribute){0};
    oh_tensor tensor =
        value.kind == OH_ATTRIBUTE_TENSOR && value.count ? *(const oh_tensor *)value.items : flow->constant;
    flow->extent = tensor ? extent_of_tensor(pass, tensor) : (Extent){0};
    flow->has_extent = true;
    return flow->extent;
}

static bool is_too_large(const Plan *plan, double number)
{
    return isinf(number_round(plan->target, number));
}

static float peak_of(const Plan *plan, Flow *flow)
{
    Extent extent = flow->is_subject ? extent_of(plan, flow) : (Extent){0};
    return fmaxf(extent.most, -extent.least);
}

bool flow_overflows(const Plan *plan, Flow *flow)
{
    return plan->target != OH_FLOAT && is_too_large(plan, peak_of(plan, flow));
}

bool flow_vanishes(const Plan *plan, Flow *flow)
{
    return plan->target == OH_FLOAT16 && peak_of(plan, flow) > 0 && peak_of(plan, flow) < LEAST_PRECISE;
}

// A constant that an earlier run has clamped counts too, so that this run decides as that one did.
static bool is_mask(const Plan *plan, oh_node reader, Flow *flow)
{
    oh_pass *pass = plan->pass;
    bool finds_mask =
        oh_is_op(pass, reader, "Equal") &&
        (flow_of(plan, oh_input(pass, reader, 0))->marks | flow_of(plan, oh_input(pass, reader, 1))->marks) & MASKED;
    if (!finds_mask && !node_is_in(pass, reader, MASKING))
        return false;
    Extent extent = extent_of(plan, flow);
    if (flow->element == plan->target)
        return plan->target == OH_FLOAT16
                   ? extent.least <= MASK
                   : is_too_large(plan, extent.least - number_spacing(plan->target, extent.least));
    return extent.least <= -1e9F && is_too_large(plan, extent.least) && !is_too_large(plan, extent.most);
}

// Whether it is a bound of Clip, Min or Max that no number of the target type passes, so that clamping changes nothing.
static bool is_idle_bound(const Plan *plan, oh_node reader, int32_t index, Flow *flow)
{
    oh_pass *pass = plan->pass;
    Extent extent = extent_of(plan, flow);
    bool is_clip = oh_is_op(pass, reader, "Clip");
    return ((is_clip ? index == 2 : oh_is_op(pass, reader, "Min")) && !is_too_large(plan, extent.least)) ||
           ((is_clip ? index == 1 : oh_is_op(pass, reader, "Max")) && !is_too_large(plan, extent.most));
}

uint32_t constant_judge(const Plan *plan, oh_node node, int32_t index, Flow *flow, Site *site)
{
    oh_pass *pass = plan->pass;
    if (!element_is_floating(flow->element) || (flow->is_subject && is_idle_bound(plan, node, index, flow)))
        return 0;
    if (is_mask(plan, node, flow)) {
        if (site->choice == CHOICE_OPEN && flow->is_subject)
            site->choice = CHOICE_CONVERTED;
        flow->is_mask = true;
        return MASKED;
    }
    bool is_factor = node_is_in(pass, node, " Mul Div ") || (index < 2 && node_is_in(pass, node, LAYERS));
    bool overflows = flow_overflows(plan, flow);
    if (site->choice != CHOICE_KEPT && (overflows || (is_factor && flow_vanishes(plan, flow)))) {
        site_keep(site, REASON_CONSTANT);
        site->culprit = flow;
    }
    // Dividing by a large number, or by its root, brings data into range.
    if (overflows)
        return index && node_is_in(pass, node, " Div BatchNormalization ") ? 0 : LARGE;
    return is_factor && flow_vanishes(plan, flow) ? LARGE : 0;
}

bool node_pads_out_of_range(const Plan *plan, oh_node node)
{
    if (!oh_is_op(plan->pass, node, "Pad"))
        return false;
    if (node_takes_from_caller(plan->pass, node, "value"))
        return true;
    float value = oh_attribute_float(plan->pass, node, "value", 0);
    return isfinite(value) && is_too_large(plan, value);
}

bool node_has_tiny_floor(const Plan *plan, oh_node node)
{
    oh_pass *pass = plan->pass;
    if (plan->target != OH_FLOAT16 || !node_is_in(pass, node, " Add Max Clip Where "))
        return false;
    if (node_takes_from_caller(pass, node, "min"))
        return true;
    float bound = oh_attribute_float(pass, node, "min", 0);
    bool is_tiny = bound > 0 && bound < LEAST_PRECISE;
    for (int32_t index = 0; index < oh_input_count(pass, node); index++) {
        Flow *operand = flow_of(plan, oh_input(pass, node, index));
        is_tiny |= operand && flow_vanishes(plan, operand);
    }
    return is_tiny;
}

bool factor_spoils_mask(const Plan *plan, Flow *factor)
{
    Extent extent = factor && factor->constant ? extent_of(plan, factor) : (Extent){0};
    return extent.least < 0 || extent.most > 1 || (extent.most > 0 && extent.most < 0x1p-6F);
}

static int32_t produce_mask(const oh_request *request)
{
    const uint16_t *in = oh_pull(request, 0, request->region);
    for (uint64_t index = 0; in && index < oh_region_count(request->region); index++)
        ((uint16_t *)request->out)[index] = in[index] == LOWEST_HALF ? MASK_HALF : in[index];
    return !in;
}

oh_tensor constant_converted(const Plan *plan, const Flow *flow, oh_tensor tensor)
{
    oh_pass *pass = plan->pass;
    oh_tensor values = NULL, indices = NULL;
    if (oh_sparse_parts(pass, tensor, &values, &indices)) {
        int32_t rank = oh_rank_of(pass, tensor);
        int64_t *sizes = oh_alloc(pass, (uint64_t)rank * sizeof *sizes);
        for (int32_t axis = 0; axis < rank; axis++)
            sizes[axis] = oh_dim_of(pass, tensor, axis).number;
        return oh_make_sparse_tensor(pass, rank, sizes, constant_converted(plan, flow, values), indices);
    }
    tensor = weights_converted(pass, tensor, plan->target);
    return flow->is_mask && plan->target == OH_FLOAT16 ? oh_map_tensor(pass, OH_FLOAT16, tensor, produce_mask, NULL, 0)
                                                       : tensor;
}

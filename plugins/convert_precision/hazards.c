// Traces backward from the nodes that need exact operands, and runs the other steps of hazards.h in their order.
#include "hazards.h"

#include "lib/nodes.h"
#include "lib/numbers.h"

// How far a trace goes. A later one takes in the earlier ones.
typedef enum Depth {
    THROUGH_CLAMPED = 1, // only as far as values hold a mask or a floor
    UP_TO_LAYERS,
    ALL_THE_WAY,
} Depth;

static bool is_layer(const Plan *plan, const Site *site)
{
    return site->first && node_is_in(plan->pass, site->first->node, LAYERS);
}

// Keeps what computes a value, as far back as it is floating.
static void trace(const Plan *plan, oh_value value, Depth depth, Reason reason)
{
    oh_buffer stack = {0};
    oh_push(plan->pass, &stack, flow_of(plan, value));
    while (stack.size) {
        Flow *flow = oh_pop(&stack);
        if (!flow || flow->constant || !element_is_floating(flow->element))
            continue;
        Site *site = site_root(&flow->made);
        if (site->traced >= depth || (depth == THROUGH_CLAMPED && !(flow->marks & (MASKED | LARGE | FLOORED))) ||
            (depth == UP_TO_LAYERS && flow->marks & LEARNED && is_layer(plan, site)))
            continue;
        site->traced = (uint8_t)depth;
        site_keep(site, reason);
        for (const Reading *reading = site->first; reading; reading = reading->next_of_site)
            if (!reading->index || !oh_is_op(plan->pass, reading->node, "CastLike"))
                oh_push(plan->pass, &stack, reading->flow);
    }
}

// A tiny floor may be clamped where data is divided by it, but a logarithm or an inverse shows its very size.
static void trace_floors(const Plan *plan, oh_node node, const Flow *first)
{
    if (!node_inverts_floor(plan, node) && !(first->marks & FLOORED && oh_is_op(plan->pass, node, "Log")))
        return;
    site_keep(site_of(plan, node), REASON_FLOOR);
    trace(plan, oh_input(plan->pass, node, oh_is_op(plan->pass, node, "Div")), THROUGH_CLAMPED, REASON_FLOOR);
}

// Token ids or lengths that differ in their last digit must still do so where they are compared or rounded.
static void trace_tallies(const Plan *plan, oh_node node, const Flow *first)
{
    oh_pass *pass = plan->pass;
    if (!node_is_in(pass, node,
                    " Equal Less LessOrEqual Greater GreaterOrEqual ArgMax ArgMin TopK Unique Floor Ceil Round Mod "))
        return;
    const Flow *second = flow_of(plan, oh_input(pass, node, 1));
    const Flow *operands[] = {first, second && second->element == first->element ? second : first};
    if (!element_is_floating(first->element) || !((operands[0]->marks | operands[1]->marks) & (TALLIED | COUNTED)))
        return;
    site_keep(site_of(plan, node), REASON_SIZE);
    for (size_t side = 0; side < 2; side++)
        if (!(operands[side]->marks & LEARNED))
            trace(plan, operands[side]->value, UP_TO_LAYERS, REASON_SIZE);
}

// An integer that the model only gives out, or one as narrow as a pixel, is no size. Nor are the places that a network
// predicts for sampling, so those traces end at its layers.
static void trace_from(const Plan *plan, oh_node node)
{
    oh_pass *pass = plan->pass;
    const Flow *result = flow_of(plan, oh_output(pass, node, 0)), *first = flow_of(plan, oh_input(pass, node, 0));
    if (!result || !first || !site_of(plan, node))
        return;
    if (node_is_in(pass, node, " Cast CastLike ") && element_is_integral(result->element)) {
        bool is_read = result->first && (result->first->node || oh_graph_of(pass, node) != oh_main_graph(pass));
        trace(plan, first->value, is_read && element_size(result->element) >= 4 ? ALL_THE_WAY : UP_TO_LAYERS,
              REASON_SIZE);
    }
    bool is_counter = node_is_in(pass, node, " Range OneHot ");
    if (is_counter || node_is_in(pass, node, " Resize Upsample "))
        for (int32_t index = !is_counter; index < (oh_is_op(pass, node, "OneHot") ? 2 : 3); index++)
            trace(plan, oh_input(pass, node, index), ALL_THE_WAY, REASON_SIZE);
    if (oh_is_op(pass, node, "OneHot") && element_is_floating(first->element))
        site_keep(site_of(plan, node), REASON_SIZE);
    if (node_is_in(pass, node, " GridSample RoiAlign MaxRoiPool ")) {
        site_keep(site_of(plan, node), REASON_POSITION);
        trace(plan, oh_input(pass, node, 1), UP_TO_LAYERS, REASON_POSITION);
    }
    trace_floors(plan, node, first);
    trace_tallies(plan, node, first);
    // A quotient under an Atan is a spelled-out atan2, whose operands may both be nearly 0.
    if ((node_is_in(pass, node, " Sin Cos ") && !(first->marks & LEARNED)) ||
        (oh_is_op(pass, node, "Atan") && oh_made_by(pass, first->value, "Div"))) {
        site_keep(site_of(plan, node), REASON_POSITION);
        trace(plan, first->value, UP_TO_LAYERS, REASON_POSITION);
    }
}

// Whether a Transpose takes the first axis to one of the last two places, and leaves the others in order.
static bool rotates_batch(oh_pass *pass, oh_node transpose, int32_t *rank)
{
    *rank = INT32_MAX; // any order is possible, and no other rank is known to agree
    if (node_takes_from_caller(pass, transpose, "perm"))
        return true;
    const int64_t *order = oh_attribute_ints(pass, transpose, "perm", rank);
    for (int32_t axis = 0; axis < *rank - 2; axis++)
        if (order[axis] != axis + 1)
            return false;
    return *rank > 2;
}

// onnxruntime 1.32 tries to fuse such a Transpose with its MatMul, and on the CPU crashes if their ranks differ.
static void avoid_crash(const Plan *plan, oh_node product)
{
    oh_pass *pass = plan->pass;
    for (int32_t side = 0, rank = 0; side < 2; side++) {
        oh_value operand = oh_input(pass, product, side);
        oh_node cast = oh_made_by(pass, operand, "Cast"); // of an earlier run
        oh_node transpose = oh_made_by(pass, cast ? oh_input(pass, cast, 0) : operand, "Transpose");
        if (site_of(plan, transpose) && !(flow_of(plan, operand)->marks & FIXED) &&
            rotates_batch(pass, transpose, &rank) && oh_rank_of(pass, oh_input(pass, product, !side)) != rank)
            site_keep(site_of(plan, transpose), REASON_CRASH);
    }
}

// Whether a reader of a mask gives the same result if that is clamped. One that is kept gets the mask as it was:
// an Equal compares it with an unclamped number, and a Softmax shows its size in a row that is masked throughout.
static bool is_blind_to_mask(const Plan *plan, const Reading *reading)
{
    oh_pass *pass = plan->pass;
    oh_node node = reading->node;
    if (!node)
        return oh_graph_of(pass, reading->flow->value) != oh_main_graph(pass);
    if (!site_of(plan, node) || !node_schema(pass, node) || reading->takes_any)
        return true;
    if (site_of(plan, node)->choice == CHOICE_KEPT)
        return false;
    if (oh_is_op(pass, node, "Mul"))
        return !factor_spoils_mask(plan, flow_of(plan, oh_input(pass, node, !reading->index)));
    return node_is_in(pass, node, MASKING "Softmax LogSoftmax Attention Equal ");
}

// The second round of marks follows the masks that a trace has kept from being clamped.
void hazards_find(Plan *plan)
{
    oh_pass *pass = plan->pass;
    bool has_masks = false;
    for (Flow *flow = plan->first; flow; flow = flow->next)
        flow->marks = flow->constant ? FIXED | (flow_is_weight(pass, flow) ? LEARNED : 0) : 0;
    marks_spread(plan, 0);
    OH_FOR_EACH_NODE (pass, node, NULL)
        trace_from(plan, node);
    OH_FOR_EACH_NODE (pass, node, "MatMul")
        if (plan->target == OH_FLOAT16)
            avoid_crash(plan, node);
    for (const Flow *flow = plan->first; flow; flow = flow->next) {
        has_masks |= (flow->marks & MASKED) != 0;
        for (const Reading *reading = flow->first; reading && flow->marks & MASKED; reading = reading->next_of_flow)
            if (!is_blind_to_mask(plan, reading))
                trace(plan, flow->value, THROUGH_CLAMPED, REASON_LARGE);
    }
    if (has_masks)
        marks_spread(plan, 1);
}

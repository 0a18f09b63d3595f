// What 16 bits would compute wrongly, found with no data. Marks run forward from where a hazard starts, such as a size
// or a sum of squares, and keep the nodes that they reach. A trace runs backward from where exactness is needed, such
// as a Cast to an index, and keeps all that leads there.
#include "plan.h"

#include "lib/nodes.h"
#include "lib/numbers.h"

#include <math.h>

enum {
    FIXED = 1,   // it comes from constants alone
    LEARNED = 2, // it comes from a weight
    COUNTED = 4, // a size or a position, which may be past 2048
    POWER = 8,   // a square, say
    SUMMED = 16, // a sum of those, or what a norm makes of it before it meets the data again
    MASKED = 32, // it has numbers that stand for infinity, and are clamped
    LARGE = 64,  // it is out of range because of a constant
};

enum {
    LEAST_LONG_WEIGHT = 1024,
    MOST_VISITS = 8,
};

// How far a trace goes. A later one takes in the earlier ones.
typedef enum Depth {
    THROUGH_MASKS = 1,
    UP_TO_LAYERS,
    ALL_THE_WAY,
} Depth;

// Below this, float16 has fewer than 7 bits.
#define LEAST_PRECISE 0x1p-18F

#define REDUCTIONS " ReduceMean ReduceSum GlobalAveragePool AveragePool "
#define LINEAR " Add Sub Sum Mul Div Neg Abs Max Min Clip Where Pad ReduceMax ReduceMin "
#define MASKING MOVERS "Add Sum Mul Where Pad Max Clip ScatterND ScatterElements "
#define LAYERS " Conv ConvTranspose DeformConv Gemm MatMul Einsum LSTM GRU RNN "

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
        return is_too_large(plan, extent.least - number_spacing(plan->target, extent.least));
    return extent.least <= -1e9F && is_too_large(plan, extent.least) && !is_too_large(plan, extent.most);
}

// Such a bound binds no number of the target type, clamped or not.
static bool is_idle_bound(const Plan *plan, oh_node reader, int32_t index, Flow *flow)
{
    oh_pass *pass = plan->pass;
    Extent extent = extent_of(plan, flow);
    bool is_clip = oh_is_op(pass, reader, "Clip");
    return ((is_clip ? index == 2 : oh_is_op(pass, reader, "Min")) && !is_too_large(plan, extent.least)) ||
           ((is_clip ? index == 1 : oh_is_op(pass, reader, "Max")) && !is_too_large(plan, extent.most));
}

// Keeps a node whose constant does not fit, and gives the mark that the constant has there.
static uint32_t judge_constant(const Plan *plan, oh_node node, int32_t index, Flow *flow, Site *site)
{
    oh_pass *pass = plan->pass;
    if (!element_is_floating(flow->element) || (flow->is_subject && is_idle_bound(plan, node, index, flow)))
        return 0;
    if (is_mask(plan, node, flow)) {
        if (site->choice == CHOICE_OPEN && flow->is_subject)
            site->choice = CHOICE_CONVERTED;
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

// The marks of a node's operands, but for integers that only say where or how many.
typedef struct Operands {
    uint32_t any, all;
    uint32_t varying; // those that all have which are not fixed
    int32_t masks;
    bool are_statistics; // each is fixed, a power or a sum of powers
} Operands;

static Operands gather_marks(const Plan *plan, oh_node node, Site *site)
{
    oh_pass *pass = plan->pass;
    Operands operands = {.all = UINT32_MAX, .varying = UINT32_MAX, .are_statistics = true};
    const Flow *result = flow_of(plan, oh_output(pass, node, 0));
    bool has_one = node_is_in(pass, node, " Cast CastLike Expand Reshape Gather Slice Tile ");
    bool has_none = node_is_in(pass, node, " ConstantOfShape Shape Size ");
    for (int32_t index = 0; index < oh_input_count(pass, node); index++) {
        Flow *flow = flow_of(plan, oh_input(pass, node, index));
        if (!flow)
            continue;
        operands.all &= flow->marks;
        bool is_data = element_is_floating(flow->element) || (result && result->element == flow->element);
        if (has_none || (has_one ? index > 0 : !is_data))
            continue;
        uint32_t marks = flow->marks | (flow->constant ? judge_constant(plan, node, index, flow, site) : 0);
        operands.any |= marks;
        operands.varying &= marks & FIXED ? UINT32_MAX : marks;
        operands.masks += (marks & MASKED) != 0;
        operands.are_statistics &= (marks & (FIXED | POWER | SUMMED)) != 0;
    }
    if (oh_is_op(pass, node, "CastLike"))
        operands.all = operands.any;
    return operands;
}

static uint32_t follow_sizes(const Plan *plan, oh_node node, Operands operands, Site *site)
{
    oh_pass *pass = plan->pass;
    if (node_is_in(pass, node, " Shape Size Range "))
        return COUNTED;
    if (!(operands.any & COUNTED))
        return 0;
    site_keep(site, REASON_SIZE);
    bool grows = node_is_in(pass, node, MOVERS "Add Sub Mul Div Neg Floor Ceil Max Min ReduceProd ");
    return grows && operands.varying & COUNTED ? COUNTED : 0;
}

// The mean that is squared, or that is subtracted before the square.
static void keep_mean(const Plan *plan, const Flow *base)
{
    oh_pass *pass = plan->pass;
    oh_node centring = oh_made_by(pass, base->value, "Sub");
    oh_node mean = oh_made_by(pass, centring ? oh_input(pass, centring, 1) : base->value, "ReduceMean");
    if (mean)
        site_keep(site_of(plan, mean), REASON_NORM);
    if (mean && centring)
        site_keep(site_of(plan, centring), REASON_NORM);
}

// Keeps the powers that a site reads, in whatever graph they are made.
static void keep_powers(const Plan *plan, Site *sum)
{
    oh_buffer stack = {0};
    for (Site *site = sum; site; site = stack.size ? oh_pop(&stack) : NULL) {
        for (const Reading *reading = site->first; reading; reading = reading->next_of_site) {
            Site *maker = site_root(&reading->flow->made);
            if (!(reading->flow->marks & POWER) && site != sum) {
                keep_mean(plan, reading->flow);
            } else if (reading->flow->marks & POWER && !maker->is_in_norm) {
                maker->is_in_norm = true;
                site_keep(maker, REASON_NORM);
                oh_push(plan->pass, &stack, maker);
            }
        }
    }
}

static uint32_t follow_norms(const Plan *plan, oh_node node, Operands operands, Site *site)
{
    oh_pass *pass = plan->pass;
    bool sums = node_is_in(pass, node, " ReduceSumSquare ReduceL2 ") ||
                (operands.any & POWER && node_is_in(pass, node, REDUCTIONS)) ||
                (operands.all & POWER && node_is_in(pass, node, " Add Sum "));
    bool goes_on = operands.any & SUMMED && (node_is_in(pass, node, MOVERS "Sqrt Pow Reciprocal Log MatMul ") ||
                                             node_is_in(pass, node, LINEAR) || node_is_in(pass, node, REDUCTIONS));
    if (sums || goes_on) {
        site_keep(site, REASON_NORM);
        keep_powers(plan, site);
        return sums || (operands.are_statistics && !oh_is_op(pass, node, "Log")) ? SUMMED : 0;
    }
    bool is_power = oh_is_op(pass, node, "Pow") ||
                    (oh_is_op(pass, node, "Mul") && oh_input(pass, node, 0) == oh_input(pass, node, 1));
    const Flow *first = flow_of(plan, oh_input(pass, node, 0));
    bool hands_on = first && first->marks & POWER && node_is_in(pass, node, MOVERS);
    return (is_power && !(operands.all & FIXED)) || hands_on ? POWER : 0;
}

// Two masks that are added would be infinite, and so would one that is made unclamped and then cast.
static uint32_t follow_ranges(const Plan *plan, oh_node node, Operands operands, Site *site)
{
    oh_pass *pass = plan->pass;
    bool hands_on =
        node_is_in(pass, node, MASKING "Relu ") || node_is_in(pass, node, LINEAR) || node_is_in(pass, node, REDUCTIONS);
    if (operands.any & LARGE || (operands.masks > 1 && node_is_in(pass, node, " Add Sum ")))
        site_keep(site, REASON_LARGE);
    if (site->choice == CHOICE_KEPT)
        return hands_on && operands.any & (LARGE | MASKED) ? LARGE : 0;
    return hands_on ? operands.any & MASKED : 0;
}

static void mark_node(const Plan *plan, oh_node node, Site *site)
{
    oh_pass *pass = plan->pass;
    Operands operands = gather_marks(plan, node, site);
    Flow *result = flow_of(plan, oh_output(pass, node, 0));
    if (result && oh_is_op(pass, node, "ConstantOfShape"))
        operands.any |= judge_constant(plan, node, 0, result, site);
    uint32_t marks = (operands.any & LEARNED) | (oh_input_count(pass, node) ? operands.all & FIXED : 0);
    marks |= follow_sizes(plan, node, operands, site) | follow_norms(plan, node, operands, site);
    marks |= follow_ranges(plan, node, operands, site);
    for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
        Flow *flow = flow_of(plan, oh_output(pass, node, index));
        if (flow)
            flow->marks = element_is_floating(flow->element) ? marks
                          : flow->element == OH_BOOL         ? marks & FIXED
                                                             : marks & (FIXED | COUNTED);
    }
}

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
        if (site->traced >= depth || (depth == THROUGH_MASKS && !(flow->marks & (MASKED | LARGE))) ||
            (depth == UP_TO_LAYERS && flow->marks & LEARNED && is_layer(plan, site)))
            continue;
        site->traced = (uint8_t)depth;
        site_keep(site, reason);
        for (const Reading *reading = site->first; reading; reading = reading->next_of_site)
            if (!reading->index || !oh_is_op(plan->pass, reading->node, "CastLike"))
                oh_push(plan->pass, &stack, reading->flow);
    }
}

// A tiny floor may be clamped where it guards a division, but a logarithm shows its very size.
static void keep_floor(const Plan *plan, oh_node logarithm, const Flow *argument)
{
    oh_node floor = oh_producer(plan->pass, argument->value);
    Site *site = node_is_in(plan->pass, floor, " Add Max Clip Where ") ? site_of(plan, floor) : NULL;
    float bound = site ? oh_attribute_float(plan->pass, floor, "min", 0) : 0;
    bool is_tiny = plan->target == OH_FLOAT16 && bound > 0 && bound < LEAST_PRECISE;
    for (int32_t index = 0; site && index < oh_input_count(plan->pass, floor); index++) {
        Flow *operand = flow_of(plan, oh_input(plan->pass, floor, index));
        is_tiny |= operand && flow_vanishes(plan, operand);
    }
    if (is_tiny) {
        site_keep(site, REASON_FLOOR);
        site_keep(site_of(plan, logarithm), REASON_FLOOR);
    }
}

// An integer that the model only gives out, or one as narrow as a pixel, is no size. Nor are the places that a network
// predicts for sampling, so those traces end at its layers.
static void trace_from(const Plan *plan, oh_node node)
{
    oh_pass *pass = plan->pass;
    const Flow *result = flow_of(plan, oh_output(pass, node, 0)), *first = flow_of(plan, oh_input(pass, node, 0));
    if (!result || !first)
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
    if (oh_is_op(pass, node, "Log"))
        keep_floor(plan, node, first);
    if (node_is_in(pass, node, " Sin Cos ") && !(first->marks & LEARNED)) {
        site_keep(site_of(plan, node), REASON_POSITION);
        trace(plan, first->value, UP_TO_LAYERS, REASON_POSITION);
    }
}

// Whether a Transpose takes the first axis to one of the last two places, and leaves the others in order.
static bool rotates_batch(oh_pass *pass, oh_node transpose, int32_t *rank)
{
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

// Hands marks on to a place where a value enters or leaves a graph, and keeps that place if they need it.
static uint32_t cross(const Plan *plan, Flow *flow, Site *site)
{
    if (!flow)
        return 0;
    uint32_t marks = flow->marks & ~(uint32_t)FIXED;
    if (flow->constant &&
        (flow_overflows(plan, flow) || (!flow_is_weight(plan->pass, flow) && flow_vanishes(plan, flow))))
        marks |= LARGE;
    if (marks & (COUNTED | SUMMED | LARGE) && element_is_floating(flow->element))
        site_keep(site, marks & LARGE ? REASON_LARGE : marks & SUMMED ? REASON_NORM : REASON_SIZE);
    return marks;
}

static void mark_graph(const Plan *plan, oh_graph graph, int32_t round, bool has_news);

static void mark_passage(const Plan *plan, oh_node node, int32_t round)
{
    oh_pass *pass = plan->pass;
    Passage passage = passage_of(pass, node);
    for (const oh_graph *graph = passage.graphs; graph < passage.graphs + passage.graph_count; graph++) {
        bool has_news = oh_owner(pass, *graph) != NULL;
        for (int32_t index = passage.input_shift; index < oh_input_count(pass, node); index++) {
            Flow *inner = flow_of(plan, oh_graph_input(pass, *graph, index - passage.input_shift));
            uint32_t marks = inner ? cross(plan, flow_of(plan, oh_input(pass, node, index)), &inner->made) : 0;
            if (marks && marks & ~inner->marks) {
                inner->marks |= marks;
                has_news = true;
            }
        }
        mark_graph(plan, *graph, round, has_news);
        for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
            Flow *outer = flow_of(plan, oh_output(pass, node, index));
            if (outer)
                outer->marks |= cross(plan, flow_of(plan, oh_graph_output(pass, *graph, index + passage.output_shift)),
                                      &outer->made);
        }
    }
}

// A function is marked again when a call brings new marks, but only so often, which keeps the time linear.
static void mark_graph(const Plan *plan, oh_graph graph, int32_t round, bool has_news)
{
    oh_pass *pass = plan->pass;
    uintptr_t key[] = {(uintptr_t)plan, (uintptr_t)graph, (uintptr_t)round};
    int32_t *visits = oh_recall(pass, key, sizeof key);
    if (visits && (!has_news || *visits == MOST_VISITS))
        return;
    if (!visits)
        oh_remember(pass, key, sizeof key, visits = oh_alloc(pass, sizeof *visits));
    ++*visits;
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        if (site_of(plan, node))
            mark_node(plan, node, site_of(plan, node));
        else
            mark_passage(plan, node, round);
    }
    for (int32_t index = 0; index < oh_graph_output_count(pass, graph); index++) {
        Flow *flow = flow_of(plan, oh_graph_output(pass, graph, index));
        if (flow && (flow->constant || flow->marks & (COUNTED | LARGE)))
            cross(plan, flow, flow->shown);
    }
}

// A clamped mask must not be seen as a number, by the model's user or by a node.
static void trace_masks(const Plan *plan, const Flow *flow)
{
    oh_pass *pass = plan->pass;
    for (const Reading *reading = flow->first; reading; reading = reading->next_of_flow) {
        oh_node node = reading->node;
        bool is_blind = node ? !site_of(plan, node) || !node_schema(pass, node) || reading->takes_any ||
                                   node_is_in(pass, node, MASKING "Softmax LogSoftmax Attention Equal ")
                             : oh_graph_of(pass, flow->value) != oh_main_graph(pass);
        if (!is_blind)
            trace(plan, flow->value, THROUGH_MASKS, REASON_LARGE);
    }
}

// The second round of marks follows the masks that a trace has kept from being clamped.
void hazards_find(Plan *plan)
{
    oh_pass *pass = plan->pass;
    bool has_masks = false;
    for (Flow *flow = plan->first; flow; flow = flow->next)
        flow->marks = flow->constant ? FIXED | (flow_is_weight(pass, flow) ? LEARNED : 0) : 0;
    OH_FOR_EACH_GRAPH (pass, graph)
        mark_graph(plan, graph, 0, false);
    OH_FOR_EACH_NODE (pass, node, NULL)
        trace_from(plan, node);
    OH_FOR_EACH_NODE (pass, node, "MatMul")
        if (plan->target == OH_FLOAT16)
            avoid_crash(plan, node);
    for (const Flow *flow = plan->first; flow; flow = flow->next) {
        if (flow->marks & MASKED) {
            has_masks = true;
            trace_masks(plan, flow);
        }
    }
    for (oh_graph graph = NULL; has_masks && (graph = oh_next_graph(pass, graph));)
        mark_graph(plan, graph, 1, false);
}

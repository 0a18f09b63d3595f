// Spreads the marks of hazards.h forward through the model, and keeps the nodes that they make unsafe.
#include "hazards.h"

#include "lib/numbers.h"

enum {
    MOST_VISITS = 8
};

#define REDUCTIONS " ReduceMean ReduceSum GlobalAveragePool AveragePool "
#define LINEAR " Add Sub Sum Mul Div Neg Abs Max Min Clip Where Pad ReduceMax ReduceMin "
#define ROUNDING "Floor Ceil Round Mod "

// The marks of a node's operands, but for integers that only say where or how many.
typedef struct Operands {
    uint32_t any, all;
    uint32_t all_varying, any_varying; // the same, of the operands that are not FIXED
    int32_t masks;
    bool are_statistics; // each is fixed, a power or a sum of powers
} Operands;

static Operands gather_marks(const Plan *plan, oh_node node, Site *site)
{
    oh_pass *pass = plan->pass;
    Operands operands = {.all = UINT32_MAX, .all_varying = UINT32_MAX, .are_statistics = true};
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
        uint32_t marks = flow->marks | (flow->constant ? constant_judge(plan, node, index, flow, site) : 0);
        operands.any |= marks;
        operands.all_varying &= marks & FIXED ? UINT32_MAX : marks;
        operands.any_varying |= marks & FIXED ? 0 : marks;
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
    bool grows = node_is_in(pass, node, MOVERS ROUNDING "Add Sub Mul Div Neg Max Min ReduceProd ");
    return grows && operands.all_varying & COUNTED ? COUNTED : 0;
}

// Such a value may be rounded, as an attention mask is, unless a trace finds that its last digits count.
static uint32_t follow_tallies(const Plan *plan, oh_node node, Operands operands)
{
    oh_pass *pass = plan->pass;
    const Flow *first = flow_of(plan, oh_input(pass, node, 0));
    if (oh_is_op(pass, node, "CumSum") || (first && node_is_in(pass, node, " Cast CastLike ") &&
                                           element_is_integral(first->element) && element_size(first->element) > 1))
        return TALLIED;
    bool hands_on = node_is_in(pass, node, MOVERS ROUNDING "MatMul Einsum Resize ") || node_is_in(pass, node, LINEAR) ||
                    node_is_in(pass, node, REDUCTIONS);
    return hands_on && !(operands.any & (MASKED | LARGE)) ? operands.any_varying & operands.all_varying & TALLIED : 0;
}

// Scaling or shifting by a table, such as one of frequencies, makes no layer.
static uint32_t follow_weights(const Plan *plan, oh_node node, Operands operands)
{
    bool is_scaled = !(operands.all & FIXED) && node_is_in(plan->pass, node, " Add Sub Mul Div ");
    return (is_scaled ? operands.any_varying : operands.any) & LEARNED;
}

bool node_inverts_floor(const Plan *plan, oh_node node)
{
    oh_pass *pass = plan->pass;
    const Flow *first = flow_of(plan, oh_input(pass, node, 0)), *second = flow_of(plan, oh_input(pass, node, 1));
    if (first && second && oh_is_op(pass, node, "Div"))
        return first->marks & FIXED && second->marks & FLOORED;
    double exponent = 0;
    return first && first->marks & FLOORED &&
           (oh_is_op(pass, node, "Reciprocal") || (second && oh_is_op(pass, node, "Pow") &&
                                                   oh_read_scalar(pass, second->constant, &exponent) && exponent < 0));
}

// An inverse is kept up to where it meets the data, as a norm's is.
static uint32_t follow_floors(const Plan *plan, oh_node node, Operands operands, Site *site)
{
    if (node_inverts_floor(plan, node)) {
        site_keep(site, REASON_FLOOR);
        return SUMMED;
    }
    bool hands_on = operands.any & FLOORED && node_is_in(plan->pass, node, MOVERS "Sqrt ");
    return hands_on || node_has_tiny_floor(plan, node) ? FLOORED : 0;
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
    bool hands_on = (first && first->marks & POWER && node_is_in(pass, node, MOVERS)) ||
                    (operands.any & operands.all_varying & POWER && node_is_in(pass, node, " Mul Div Neg "));
    return (is_power && !(operands.all & FIXED)) || hands_on ? POWER : 0;
}

// The sum of two masks would be infinite in 16 bits. So would an unclamped mask that a kept node makes, once it is
// cast.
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
    if (node_pads_out_of_range(plan, node))
        operands.any |= LARGE;
    if (result && oh_is_op(pass, node, "ConstantOfShape"))
        operands.any |= constant_judge(plan, node, 0, result, site);
    uint32_t marks = follow_tallies(plan, node, operands);
    marks |= marks ? 0 : follow_weights(plan, node, operands);
    marks |= oh_input_count(pass, node) ? operands.all & FIXED : 0;
    marks |= follow_sizes(plan, node, operands, site);
    marks |= follow_norms(plan, node, operands, site);
    marks |= follow_floors(plan, node, operands, site);
    marks |= follow_ranges(plan, node, operands, site);
    uint32_t of_integers = node_is_in(pass, node, " ArgMax ArgMin NonZero TopK MaxPool NonMaxSuppression Unique ")
                               ? marks | COUNTED
                               : marks;
    for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
        Flow *flow = flow_of(plan, oh_output(pass, node, index));
        if (flow)
            flow->marks = element_is_floating(flow->element) ? marks
                          : flow->element == OH_BOOL         ? marks & FIXED
                                                             : of_integers & (FIXED | COUNTED);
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

void marks_spread(const Plan *plan, int32_t round)
{
    OH_FOR_EACH_GRAPH (plan->pass, graph)
        mark_graph(plan, graph, round, false);
}

// A node is one site with its outputs, apart from an operand that must keep its type, which has a site of its own. The
// two ends of a passage are one site, so all calls of a function share a precision. Where no Cast can go, as on a
// sequence, a flow's sites are joined.
#include "plan.h"

#include "lib/annotations.h"
#include "lib/calls.h"
#include "lib/nodes.h"

static const uint64_t floating = 1 << OH_FLOAT | 1 << OH_FLOAT16 | 1 << OH_BFLOAT16;

// A scale says what integers mean, random numbers would round to their bounds, long sums drift, and the rest have no
// kernels for 16 bits in runtimes.
static const char sensitive[] = " QuantizeLinear DequantizeLinear QLinearMatMul Bernoulli Multinomial RandomNormal "
                                "RandomNormalLike RandomUniform RandomUniformLike CumSum CumProd Range DFT STFT "
                                "BlackmanWindow HammingWindow HannWindow MelWeightMatrix MeanVarianceNormalization "
                                "EyeLike ";

Site *site_root(Site *site)
{
    for (; site->parent; site = site->parent)
        if (site->parent->parent)
            site->parent = site->parent->parent;
    return site;
}

void site_join(Site *a, Site *b)
{
    a = site_root(a), b = site_root(b);
    if (a == b)
        return;
    b->parent = a;
    if (b->choice > a->choice)
        a->choice = b->choice, a->reason = b->reason, a->culprit = b->culprit;
    if (!b->first)
        return;
    *(a->last ? &a->last->next_of_site : &a->first) = b->first;
    a->last = b->last;
}

void site_keep(Site *site, Reason reason)
{
    site = site_root(site);
    if (site->choice != CHOICE_KEPT)
        site->choice = CHOICE_KEPT, site->reason = reason;
}

Site *site_of(const Plan *plan, oh_node node)
{
    Site *site = node ? oh_tag(plan->pass, node) : NULL;
    return site ? site_root(site) : NULL;
}

static Site *new_site(const Plan *plan, Choice choice, Reason reason)
{
    Site *site = oh_alloc(plan->pass, sizeof *site);
    *site = (Site){.choice = choice, .reason = reason};
    return site;
}

static bool can_cast(const Plan *plan, const Flow *flow)
{
    oh_pass *pass = plan->pass;
    const Schema *cast = schema_find("", "Cast", oh_opset(pass, oh_graph_of(pass, flow->value), ""));
    return !flow->is_container && cast && cast->since >= 6 && operand_takes(cast->outputs, plan->target) &&
           !value_may_be_left_out(pass, flow->value) && !value_is_annotated(pass, flow->value);
}

static Reading *add_reading(const Plan *plan, Flow *flow, Site *site, oh_node node, int32_t index)
{
    Reading *reading = oh_alloc(plan->pass, sizeof *reading);
    *reading = (Reading){.flow = flow, .site = site, .node = node, .index = index};
    site = site_root(site);
    *(flow->last ? &flow->last->next_of_flow : &flow->first) = reading;
    *(site->last ? &site->last->next_of_site : &site->first) = reading;
    flow->last = site->last = reading;
    return reading;
}

// The site at which a value is a graph's output. Only a node of that graph can have a Cast put behind it.
static Site *shown(const Plan *plan, oh_graph graph, int32_t index)
{
    oh_pass *pass = plan->pass;
    Flow *flow = flow_of(plan, oh_graph_output(pass, graph, index));
    if (!flow)
        return new_site(plan, CHOICE_KEPT, REASON_INTERFACE);
    if (!flow->shown)
        add_reading(plan, flow, flow->shown = new_site(plan, CHOICE_OPEN, REASON_NONE), NULL, 0);
    bool is_made_here = oh_producer(pass, flow->value) && oh_graph_of(pass, flow->value) == graph;
    if (!flow->element || (flow->constant && !is_made_here))
        site_keep(flow->shown, REASON_INTERFACE);
    else if (!is_made_here)
        site_join(flow->shown, &flow->made);
    return flow->shown;
}

static Site *entered(const Plan *plan, oh_graph graph, int32_t index)
{
    Flow *flow = flow_of(plan, oh_graph_input(plan->pass, graph, index));
    return flow ? &flow->made : new_site(plan, CHOICE_KEPT, REASON_INTERFACE);
}

// The table does not list what containers may hold. They all take float16, and few take bfloat16.
static bool takes_target(const Plan *plan, const SchemaOperand *operand, const Flow *flow)
{
    if (!operand)
        return false;
    return flow->is_container ? plan->target != OH_BFLOAT16 : operand_takes(operand, plan->target);
}

static void add_passage(const Plan *plan, oh_node node, const Passage *passage)
{
    oh_pass *pass = plan->pass;
    const Schema *schema = node_schema(pass, node);
    for (int32_t index = passage->input_shift; index < oh_input_count(pass, node); index++) {
        Flow *flow = flow_of(plan, oh_input(pass, node, index));
        Site *site = entered(plan, passage->graphs[0], index - passage->input_shift);
        if (flow)
            add_reading(plan, flow, site, node, index);
        if (flow && (!flow->element || (schema && !takes_target(plan, schema_input(schema, index), flow))))
            site_keep(site, REASON_INTERFACE);
    }
    int32_t count = oh_graph_output_count(pass, passage->graphs[0]) - passage->output_shift;
    for (int32_t index = 0; index < (schema ? count : oh_output_count(pass, node)); index++) {
        Flow *flow = flow_of(plan, oh_output(pass, node, index));
        Site *site = flow ? &flow->made : new_site(plan, CHOICE_OPEN, REASON_NONE);
        for (int32_t at = 0; at < passage->graph_count; at++)
            site_join(site, shown(plan, passage->graphs[at], index + passage->output_shift));
        if (index < passage->carried)
            site_join(site, entered(plan, passage->graphs[0], passage->first_carried + index));
        if (schema && !takes_target(plan, schema_output(schema, index), flow ? flow : &(Flow){0}))
            site_keep(site, REASON_INTERFACE);
    }
}

// Whether an operand holds its node to its type.
static Reason judge_operand(const Plan *plan, const SchemaOperand *operand, const Flow *flow, int32_t index)
{
    if (!flow || (operand && operand->elements && !(operand->elements & floating)))
        return REASON_NONE;
    if (!flow->element)
        return REASON_UNKNOWN_TYPE;
    return flow->is_subject && !index && !takes_target(plan, operand, flow) ? REASON_OPSET : REASON_NONE;
}

// A Cast to the type that its input has only moves data.
static bool takes_any(const Plan *plan, oh_node node, int32_t index, const Flow *flow)
{
    oh_pass *pass = plan->pass;
    if (index || !node_is_in(pass, node, " Cast CastLike Shape Size SequenceLength OptionalHasElement "))
        return false;
    if (flow->constant && node_is_in(pass, node, " Shape Size ")) // it need not be stored twice for them
        return false;
    const Flow *result = flow_of(plan, oh_output(pass, node, 0));
    return !result || result->element != flow->element;
}

static Reason judge_operator(const Plan *plan, oh_node node, const Schema *schema)
{
    oh_pass *pass = plan->pass;
    if (!schema || *schema->domain || *oh_list_subgraphs(pass, node))
        return schema ? REASON_OPSET : REASON_UNKNOWN_OPERATOR;
    static const char *const typing[] = {"to",    "dtype",       "output_dtype", "output_datatype", "type",
                                         "value", "value_float", "value_floats", "sparse_value"};
    for (size_t index = 0; index < sizeof typing / sizeof *typing; index++)
        if (node_takes_from_caller(pass, node, typing[index]))
            return REASON_UNKNOWN_TYPE;
    // A Constant comes here only if its tensor cannot be read. Before opset 6, Cast's `to` is a string.
    if (node_is_in(pass, node, " BitCast Constant ") || (schema->since < 6 && oh_is_op(pass, node, "Cast")))
        return REASON_OPSET;
    bool accumulates = node_is_in(pass, node, " ScatterND ScatterElements ") &&
                       (node_takes_from_caller(pass, node, "reduction") ||
                        strcmp(oh_attribute_string(pass, node, "reduction", "none"), "none") != 0);
    bool is_sensitive = accumulates || node_is_in(pass, node, sensitive);
    return plan->target != OH_FLOAT && is_sensitive ? REASON_SENSITIVE : REASON_NONE;
}

static void add_node(const Plan *plan, oh_node node)
{
    oh_pass *pass = plan->pass;
    const Schema *schema = node_schema(pass, node);
    Reason reason = judge_operator(plan, node, schema);
    // A user who asks for float32 wants no other operator left in 16 bits, whatever Casts that takes.
    bool is_open = node_is_in(pass, node, plan->target == OH_FLOAT ? " Cast " : MOVERS);
    Site *site = new_site(plan, reason ? CHOICE_KEPT : is_open ? CHOICE_OPEN : CHOICE_CONVERTED, reason);
    oh_set_tag(pass, node, site);
    for (int32_t index = 0; index < oh_input_count(pass, node); index++) {
        Flow *flow = flow_of(plan, oh_input(pass, node, index));
        const SchemaOperand *operand = schema ? schema_input(schema, index) : NULL;
        if (!flow)
            continue;
        bool fits = takes_target(plan, operand, flow), is_any = fits && takes_any(plan, node, index, flow);
        if (!is_any && (reason = judge_operand(plan, operand, flow, index)))
            site_keep(site, reason);
        // Resize's region is a position.
        bool is_apart = flow->is_subject && index && schema &&
                        (!fits || (plan->target != OH_FLOAT && oh_is_op(pass, node, "Resize")));
        add_reading(plan, flow, is_apart ? new_site(plan, CHOICE_KEPT, REASON_OPSET) : site, node, index)->takes_any =
            is_any;
    }
    for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
        Flow *flow = flow_of(plan, oh_output(pass, node, index));
        const SchemaOperand *operand = schema ? schema_output(schema, index) : NULL;
        if ((reason = judge_operand(plan, operand, flow, index)))
            site_keep(site, reason);
        // The statistics of a LayerNormalization have its `stash_type`.
        if (flow && index && flow->is_subject &&
            (!takes_target(plan, operand, flow) || oh_is_op(pass, node, "LayerNormalization")))
            site_keep(&flow->made, REASON_OPSET);
        else if (flow)
            site_join(site, &flow->made);
    }
}

static void add_interface(const Plan *plan, oh_graph graph)
{
    oh_pass *pass = plan->pass;
    bool is_main = graph == oh_main_graph(pass);
    bool is_fixed = is_main ? plan->keeps_interface : !graph_is_enclosed(pass, graph);
    Choice choice = is_fixed ? CHOICE_KEPT : is_main || plan->target == OH_FLOAT ? CHOICE_CONVERTED : CHOICE_OPEN;
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++)
        site_join(entered(plan, graph, index), new_site(plan, choice, REASON_INTERFACE));
    for (int32_t index = 0; index < oh_graph_output_count(pass, graph); index++)
        site_join(shown(plan, graph, index), new_site(plan, choice, REASON_INTERFACE));
}

// A graph's tag says that this was done. The host limits how deep graphs and calls nest.
static void keep_graph(const Plan *plan, oh_graph graph)
{
    oh_pass *pass = plan->pass;
    if (oh_tag(pass, graph))
        return;
    oh_set_tag(pass, graph, graph);
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++)
        site_keep(entered(plan, graph, index), REASON_ASKED);
    for (int32_t index = 0; index < oh_graph_output_count(pass, graph); index++)
        site_keep(shown(plan, graph, index), REASON_ASKED);
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL)
        sites_keep_node(plan, node);
}

void sites_keep_node(const Plan *plan, oh_node node)
{
    if (site_of(plan, node))
        site_keep(site_of(plan, node), REASON_ASKED);
    Passage passage = passage_of(plan->pass, node);
    for (int32_t at = 0; at < passage.graph_count; at++)
        keep_graph(plan, passage.graphs[at]);
}

// Holds a flow to its type where nothing can change that, and joins its sites where no Cast can stand between them.
static void tie_flow(const Plan *plan, Flow *flow)
{
    oh_pass *pass = plan->pass;
    // The site that makes a constant is what a Cast of it reads. That Cast must see the unrounded numbers, so the
    // constant may only be widened there.
    bool is_stored = flow->constant ? plan->target != OH_FLOAT : oh_initializer(pass, flow->value) != NULL;
    if (!flow->element || is_stored || value_is_annotated(pass, flow->value))
        site_keep(&flow->made, REASON_INTERFACE);
    if (!flow->is_subject || can_cast(plan, flow))
        return;
    if (flow->constant)
        site_keep(&flow->made, REASON_INTERFACE);
    for (const Reading *reading = flow->first; reading; reading = reading->next_of_flow)
        if (!reading->takes_any)
            site_join(&flow->made, reading->site);
}

void sites_find(Plan *plan)
{
    oh_pass *pass = plan->pass;
    OH_FOR_EACH_NODE (pass, node, NULL) {
        Passage passage = passage_of(pass, node);
        if (passage.graph_count)
            add_passage(plan, node, &passage);
        else if (!oh_constant(pass, oh_output(pass, node, 0)))
            add_node(plan, node);
    }
    OH_FOR_EACH_GRAPH (pass, graph)
        add_interface(plan, graph);
    for (Flow *flow = plan->first; flow; flow = flow->next)
        tie_flow(plan, flow);
}

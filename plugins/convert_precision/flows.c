// Inside a function, inference knows only what holds for any call. Here the values that must have one type are joined:
// the operands that share a type variable, and the two ends of a passage. A set has a type if all that is known of its
// members agrees, so a function that is called with several types stays unknown. Element types and kinds have separate
// sets, since a sequence shares only the first with its tensors.
#include "plan.h"

#include "lib/nodes.h"

enum {
    DISPUTED = -1,
    TENSOR = 1,
    CONTAINER = 2,
    TYPE_VARIABLES = 16,
};

// Operators whose result has the element type of their first input, in another kind of value.
static const char packers[] = " SplitToSequence SequenceConstruct ";
static const char unpackers[] = " SequenceAt ConcatFromSequence ";

bool node_is_in(oh_pass *pass, oh_node node, const char *list)
{
    const char *op_type = node ? oh_op_type(pass, node) : "";
    size_t length = strlen(op_type);
    for (const char *at = list; length && (at = strstr(at + 1, op_type));)
        if (at[-1] == ' ' && at[length] == ' ')
            return oh_is_op(pass, node, op_type);
    return false;
}

Flow *flow_of(const Plan *plan, oh_value value)
{
    return value ? oh_tag(plan->pass, value) : NULL;
}

static oh_graph graph_in(oh_pass *pass, oh_node node, const char *name)
{
    oh_attribute attribute = oh_get_attribute(pass, node, name);
    return attribute.kind == OH_ATTRIBUTE_GRAPH && attribute.count == 1 ? *(const oh_graph *)attribute.items : NULL;
}

Passage passage_of(oh_pass *pass, oh_node node)
{
    Passage passage = {.graphs = {oh_callee(pass, node)}, .graph_count = 1};
    if (passage.graphs[0])
        return passage;
    if (!node_is_in(pass, node, " If Loop Scan SequenceMap ") || oh_has_references(pass, node))
        return (Passage){0};
    if (oh_is_op(pass, node, "If"))
        passage =
            (Passage){{graph_in(pass, node, "then_branch"), graph_in(pass, node, "else_branch")}, .graph_count = 2};
    else
        passage.graphs[0] = graph_in(pass, node, "body");
    int32_t inputs = oh_input_count(pass, node);
    if (oh_is_op(pass, node, "Loop")) {
        passage.output_shift = 1;
        passage.first_carried = 2;
        passage.carried = inputs - 2;
    } else if (oh_is_op(pass, node, "Scan")) {
        int64_t scanned = oh_attribute_int(pass, node, "num_scan_inputs", 0);
        passage.input_shift = oh_node_opset(pass, node) < 9;
        passage.carried = scanned > 0 && scanned < inputs ? inputs - passage.input_shift - (int32_t)scanned : 0;
    }
    return passage.graphs[0] && passage.graphs[passage.graph_count - 1] ? passage : (Passage){0};
}

// A runtime may take a function that is named as an operator for that operator.
bool graph_is_enclosed(oh_pass *pass, oh_graph graph)
{
    if (oh_owner(pass, graph))
        return !oh_callee(pass, oh_owner(pass, graph)) && passage_of(pass, oh_owner(pass, graph)).graph_count;
    const char *domain = oh_domain(pass, graph);
    return !oh_has_hidden_nodes(pass) &&
           !oh_has_operator(pass, domain, oh_name(pass, graph), oh_opset(pass, oh_main_graph(pass), domain));
}

static void add_flow(Plan *plan, oh_value value, bool is_open)
{
    oh_pass *pass = plan->pass;
    if (!value || oh_tag(pass, value))
        return;
    Flow *flow = oh_alloc(pass, sizeof *flow);
    oh_type type = oh_type_of(pass, value);
    flow->value = value;
    flow->constant = oh_constant(pass, value);
    oh_node maker = oh_producer(pass, value);
    flow->kind_guess.value = type ? (oh_type_kind(pass, type) == OH_TENSOR_TYPE ? TENSOR : CONTAINER)
                             : node_is_in(pass, maker, packers)   ? CONTAINER
                             : node_is_in(pass, maker, unpackers) ? TENSOR
                                                                  : 0;
    while (oh_type_inner(pass, type))
        type = oh_type_inner(pass, type);
    flow->element_guess.value = oh_type_kind(pass, type) == OH_MAP_TYPE ? DISPUTED : oh_type_element(pass, type);
    flow->element_guess.same = is_open && !flow->element_guess.value ? &flow->element_guess : NULL;
    flow->kind_guess.same = is_open && !flow->kind_guess.value ? &flow->kind_guess : NULL;
    oh_set_tag(pass, value, flow);
    *(plan->last ? &plan->last->next : &plan->first) = flow;
    plan->last = flow;
}

// Whether an output has the type of one of the node's inputs.
static bool follows_input(oh_pass *pass, oh_node node, const Schema *schema, int32_t index)
{
    const SchemaOperand *output = schema ? schema_output(schema, index) : NULL;
    for (int32_t at = 0; output && output->variable && !(output->flags & OPERAND_MIXED) && at < schema->input_count;
         at++)
        if (schema->inputs[at].variable == output->variable && oh_input(pass, node, at))
            return true;
    return false;
}

// SequenceMap's values are sequences on one side, and tensors on the other.
static bool passes_types(oh_pass *pass, oh_node node)
{
    return !oh_is_op(pass, node, "SequenceMap") && passage_of(pass, node).graph_count;
}

static bool repacks(oh_pass *pass, oh_node node)
{
    return node_is_in(pass, node, packers) || node_is_in(pass, node, unpackers);
}

static void add_flows(Plan *plan, oh_graph graph)
{
    oh_pass *pass = plan->pass;
    bool in_function = oh_function_of(pass, graph) != NULL;
    oh_node owner = oh_owner(pass, graph);
    bool has_open_inputs = in_function && graph_is_enclosed(pass, graph) && (!owner || passes_types(pass, owner));
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++)
        add_flow(plan, oh_graph_input(pass, graph, index), has_open_inputs);
    OH_FOR_EACH_INITIALIZER (pass, graph, value)
        add_flow(plan, value, false);
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        const Schema *schema = in_function ? node_schema(pass, node) : NULL;
        bool passes = in_function && (passes_types(pass, node) || repacks(pass, node));
        for (int32_t index = 0; index < oh_output_count(pass, node); index++)
            add_flow(plan, oh_output(pass, node, index), passes || follows_input(pass, node, schema, index));
    }
}

static Guess *root_of(Guess *guess)
{
    while (guess->same && guess->same != guess)
        guess = guess->same = guess->same->same;
    return guess;
}

// Tells the root of a set what another guess is.
static void learn(Guess *set, const Guess *other)
{
    int32_t value = other->value || other->same ? other->value : DISPUTED;
    if (value)
        set->value = !set->value || set->value == value ? value : DISPUTED;
}

static void join_guesses(Guess *a, Guess *b)
{
    a = root_of(a), b = root_of(b);
    if (a->same)
        learn(a, b);
    else if (b->same)
        learn(b, a);
    if (a->same && b->same)
        b->same = a;
}

static void unify(const Plan *plan, oh_value one, oh_value other)
{
    Flow *a = flow_of(plan, one), *b = flow_of(plan, other);
    if (!a || !b)
        return;
    join_guesses(&a->element_guess, &b->element_guess);
    join_guesses(&a->kind_guess, &b->kind_guess);
}

static void unify_operand(const Plan *plan, oh_value *seen, const SchemaOperand *operand, oh_value value)
{
    if (!value || !operand || !operand->variable || operand->flags & OPERAND_MIXED)
        return;
    oh_value *first = &seen[operand->variable % TYPE_VARIABLES];
    unify(plan, *first, value);
    *first = *first ? *first : value;
}

static void unify_node(const Plan *plan, oh_node node)
{
    oh_pass *pass = plan->pass;
    Passage passage = passes_types(pass, node) ? passage_of(pass, node) : (Passage){0};
    for (const oh_graph *graph = passage.graphs; graph < passage.graphs + passage.graph_count; graph++) {
        for (int32_t index = passage.input_shift; index < oh_input_count(pass, node); index++)
            unify(plan, oh_graph_input(pass, *graph, index - passage.input_shift), oh_input(pass, node, index));
        for (int32_t index = 0; index < oh_output_count(pass, node); index++)
            unify(plan, oh_graph_output(pass, *graph, index + passage.output_shift), oh_output(pass, node, index));
    }
    const Schema *schema = oh_function_of(pass, oh_graph_of(pass, node)) ? node_schema(pass, node) : NULL;
    oh_value seen[TYPE_VARIABLES] = {0};
    for (int32_t index = 0; schema && index < oh_input_count(pass, node); index++)
        unify_operand(plan, seen, schema_input(schema, index), oh_input(pass, node, index));
    for (int32_t index = 0; schema && index < oh_output_count(pass, node); index++)
        unify_operand(plan, seen, schema_output(schema, index), oh_output(pass, node, index));
    Flow *first = flow_of(plan, oh_input(pass, node, 0)), *result = flow_of(plan, oh_output(pass, node, 0));
    if (schema && first && result && repacks(pass, node))
        join_guesses(&first->element_guess, &result->element_guess);
}

void flows_find(Plan *plan)
{
    oh_pass *pass = plan->pass;
    OH_FOR_EACH_GRAPH (pass, graph)
        add_flows(plan, graph);
    OH_FOR_EACH_NODE (pass, node, NULL)
        unify_node(plan, node);
    for (Flow *flow = plan->first; flow; flow = flow->next) {
        int32_t element = root_of(&flow->element_guess)->value, kind = root_of(&flow->kind_guess)->value;
        element = element > 0 && kind > 0 ? element : 0;
        flow->is_container = kind == CONTAINER;
        flow->element = element;
        flow->is_subject =
            element != plan->target && (element == OH_FLOAT || element == OH_FLOAT16 || element == OH_BFLOAT16);
    }
}

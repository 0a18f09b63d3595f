// Chooses what infers a node: its rule, the function that it calls, both, or nothing but the model's own claims.
#include "ir/naming.h"
#include "shape/engine.h"

static bool check_count(Infer *infer, const char *what, int32_t count, Arity arity)
{
    if (count >= arity.least && count <= arity.most)
        return true;
    bool too_few = count < arity.least;
    infer_contradiction(infer, "it has %d %s, but at opset %d it takes at %s %d", count, what, infer->node->opset,
                        too_few ? "least" : "most", too_few ? arity.least : arity.most);
    return false;
}

static bool check_arity(Infer *infer)
{
    const ShapeRule *rule = infer->rule;
    if (!check_count(infer, "inputs", infer->input_count, rule->inputs) ||
        !check_count(infer, "outputs", infer->output_count, rule->outputs))
        return false;
    for (int32_t index = 0; rule->inputs.most != ARITY_ANY && index < rule->inputs.least; index++) {
        if (!node_input(infer->node, (size_t)index)) {
            infer_contradiction(infer, "its input %d is required", index);
            return false;
        }
    }
    return true;
}

static void infer_without_rule(Infer *infer)
{
    Shapes *shapes = infer->evaluation->shapes;
    Node *node = infer->node;
    NodeState *state = node_state(shapes, node);
    state->has_no_rule = true;
    belief_complete(infer);
    // One that the model came with is somebody's extension, and no pass is to blame for it.
    if (!shapes->model->epoch)
        state->had_problem = true;
    else if (!state->had_problem && !infer->evaluation->context.frame &&
             operators_are_complete(node->domain, node->opset))
        infer_contradiction(infer, "opset %d has no such operator", node->opset);
}

static void run_rule(Infer *infer, bool is_resolved)
{
    bool fits = check_arity(infer);
    if (!infer->model->epoch)
        node_state(infer->evaluation->shapes, infer->node)->is_malformed =
            !fits || (infer->rule->outputs.most == 1 && !node_output(infer->node, 0));
    if (!fits || !is_resolved)
        return;
    infer->rule->infer(infer);
    for (int32_t index = 0; infer->evaluation->problem.size && index < infer->output_count; index++) {
        int32_t element = type_element(infer->outputs[index].type);
        infer->outputs[index] = (Fact){element ? type_tensor(infer->model, element, RANK_UNKNOWN, NULL) : NULL, NULL};
    }
}

// Only the model as it was read is searched for unknown attributes. What a pass adds is the verifier's to warn of.
static bool has_foreign_attribute(Shapes *shapes, Node *node)
{
    if (!node->attributes.count || (shapes->model->epoch && !shapes->has_foreign_attributes))
        return false;
    const Attribute *attribute = operators_foreign_attribute(shapes, node);
    if (attribute && !shapes->has_foreign_attributes) {
        Text text = {0};
        node_describe(&text, node);
        text_append_string(&text, " has the attribute '");
        text_append_escaped(&text, attribute->name->text, attribute->name->size);
        warning("%s', which opset %d does not define; the results of such a node are unknown", text_string(&text),
                node->opset);
        text_free(&text);
        shapes->has_foreign_attributes = true;
    }
    return attribute != NULL;
}

// Whether the node may mean something that its rule has never heard of.
static bool outdates_rule(Infer *infer)
{
    Shapes *shapes = infer->evaluation->shapes;
    Node *node = infer->node;
    if (!operators_are_outdated(node->in_default_domain ? NULL : node->domain, node->opset) &&
        !has_foreign_attribute(shapes, node))
        return false;
    node_state(shapes, node)->depends_on_opset = true;
    belief_enlist(shapes, node);
    return shapes->belief != BELIEF_LIKELY;
}

// Where a function has the name of an operator, onnxruntime runs the operator and onnx's evaluator the function. What
// holds is what both agree on. A runtime may also have operators in such a domain that no rule knows.
static void infer_contested_call(Infer *infer, bool is_resolved)
{
    Shapes *shapes = infer->evaluation->shapes;
    Node *node = infer->node;
    belief_enlist(shapes, node);
    infer->rule = operators_find_nearest(shapes, node->domain, node->op_type, infer_opset(infer));
    if (shapes->belief >= (infer->rule ? BELIEF_LIKELY : BELIEF_DECLARED))
        return;
    Evaluation *evaluation = infer->evaluation;
    Text of_function = evaluation->problem;
    evaluation->problem = (Text){0};
    Infer as_operator = *infer;
    as_operator.outputs = ARENA_ARRAY(infer->scratch, Fact, (size_t)infer->output_count);
    if (infer->rule && !outdates_rule(infer))
        run_rule(&as_operator, is_resolved);
    if (!of_function.size)
        text_free(&evaluation->problem);
    text_free(&of_function);
    for (int32_t index = 0; index < infer->output_count; index++)
        infer->outputs[index] = fact_join(infer->facts, infer->outputs[index], as_operator.outputs[index]);
}

void dispatch_node(Infer *infer)
{
    Shapes *shapes = infer->evaluation->shapes;
    Node *node = infer->node;
    const Name *domain = node->in_default_domain ? NULL : node->domain;
    bool is_resolved =
        !node->graph->function || call_resolve(shapes, infer->evaluation->context.frame, &infer->attributes);
    const Function *function = model_callee(infer->model, node);
    if (function) {
        call_infer(infer, function);
        if (operators_cover(shapes, domain))
            infer_contested_call(infer, is_resolved);
        return;
    }
    infer->rule = operators_find(shapes, domain, node->op_type, node->opset);
    if (!infer->rule) {
        infer_without_rule(infer);
        return;
    }
    bool is_outdated = outdates_rule(infer);
    if (!is_outdated)
        run_rule(infer, is_resolved);
    // A plugin's rule may know less than the exporter did. ONNX's own leave open only what no exporter can know.
    if (is_outdated || (domain && !infer->evaluation->problem.size && !schema_newest_opset(domain->text))) {
        node_state(shapes, node)->reads_claims = true;
        belief_complete(infer);
    }
}

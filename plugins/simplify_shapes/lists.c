// Computations of sizes. Inference knows their results element by element, as expressions, so what a chain of Shape,
// Gather, Unsqueeze and Concat does can be forgotten: only its result counts. One walk merges the values that are
// equal. A second computes each of the rest anew wherever that takes fewer nodes.
#include "plan.h"

// Whether a plan that saves nothing is still a step towards one that does. Neither kind of step can be undone: a Concat
// loses inputs, and a Gather moves to an earlier Shape, which the later one goes for once all its readers have.
static bool is_tidier(oh_pass *pass, const Plan *plan, oh_node node)
{
    if (oh_is_op(pass, node, "Concat"))
        return plan->count < oh_input_count(pass, node);
    const Piece *piece = &plan->pieces[0];
    return plan->count == 1 && piece->kind == PIECE_GATHER && !piece->takes_shape &&
           (!oh_is_op(pass, node, "Gather") || piece->source != oh_input(pass, node, 0)) &&
           !oh_is_op(pass, node, "Shape");
}

static bool compute_anew(const Scope *scope, oh_node node, const List *list)
{
    oh_pass *pass = scope->simplifier->pass;
    Plan plans[2];
    const Plan *best = NULL;
    int32_t best_gain = -1;
    for (int32_t at = 0; at < 2; at++) {
        int32_t gain = plan_make(scope, list, at == 0, &plans[at]) ? plan_gain(pass, &plans[at], node) : -1;
        if (gain > best_gain && (gain > 0 || is_tidier(pass, &plans[at], node))) {
            best = &plans[at];
            best_gain = gain;
        }
    }
    if (!best)
        return false;
    oh_applied(pass, node, "its sizes are taken from a nearer place");
    edit_replace(scope->simplifier, node, plan_build(scope, best, list, node));
    return true;
}

// An operand of arithmetic as a list of one, if that takes no node.
static oh_value as_list(const Scope *scope, oh_node near, oh_value scalar)
{
    oh_pass *pass = scope->simplifier->pass;
    List list = {.element = OH_INT64, .rank = 1};
    if (!sizes_of_list(pass, scalar, &list.sizes))
        return NULL;
    return sizes_are_numbers(&list.sizes) ? sizes_constant(pass, near, &list.sizes) : known_list(scope, &list);
}

// Unsqueeze(Add(a, 1)) is Add(a, [1]), as one operand that is a list makes the result one.
static bool raise_arithmetic(const Scope *scope, oh_node node, const List *list)
{
    oh_pass *pass = scope->simplifier->pass;
    oh_value scalar = oh_input(pass, node, 0);
    oh_node maker = oh_producer(pass, scalar);
    if (list->rank != 1 || list->sizes.count != 1 || !layout_is_kept(pass, node) || oh_rank_of(pass, scalar) != 0 ||
        oh_use_count(pass, scalar) != 1 || oh_is_graph_output(pass, scalar) || oh_node_opset(pass, node) < 7 ||
        !(oh_is_op(pass, maker, "Add") || oh_is_op(pass, maker, "Sub") || oh_is_op(pass, maker, "Mul") ||
          oh_is_op(pass, maker, "Div")))
        return false;
    oh_value a = oh_input(pass, maker, 0), b = oh_input(pass, maker, 1);
    oh_value raised_a = as_list(scope, node, a), raised_b = as_list(scope, node, b);
    if (!raised_a && !raised_b)
        return false;
    oh_value result =
        oh_compute(pass, node, oh_op_type(pass, maker), raised_a ? raised_a : a, raised_b ? raised_b : b, NULL);
    oh_applied(pass, node, "removed, as the arithmetic before it now gives a list");
    edit_replace(scope->simplifier, node, result);
    known_add_list(scope, result, list);
    return true;
}

// Returns whether the node is gone.
static bool shorten(const Scope *scope, oh_node node, const List *list, bool rebuilds)
{
    oh_pass *pass = scope->simplifier->pass;
    oh_value result = oh_output(pass, node, 0), equal = known_list(scope, list);
    if (oh_output_count(pass, node) != 1 || !oh_is_needed(pass, result) || value_is_annotated(pass, result) ||
        !oh_is_understood(pass, node))
        return false;
    if (equal) {
        if (!bypass_saves_node(pass, node, equal))
            return false;
        oh_applied(pass, node, "removed, as an earlier value has the same sizes");
        edit_replace(scope->simplifier, node, equal);
        return true;
    }
    // Concat takes integers from opset 4 on.
    return rebuilds && list->element == OH_INT64 && oh_opset(pass, scope->graph, "") >= 4 &&
           (compute_anew(scope, node, list) || (!*oh_domain(pass, node) && raise_arithmetic(scope, node, list)));
}

// A new Shape reads only a tensor that several nodes read anyway. On any other it could stand in the way of a fusion.
static void offer_tensor(const Scope *scope, oh_value value)
{
    oh_pass *pass = scope->simplifier->pass;
    const Schema *shape = schema_find("", "Shape", oh_opset(pass, scope->graph, ""));
    if (shape && operand_takes(schema_input(shape, 0), oh_element_of(pass, value)))
        known_add_tensor(scope, value);
}

// A subgraph is walked when its node is reached, so it sees just what comes before that node.
static void walk(const Scope *scope, bool rebuilds)
{
    oh_pass *pass = scope->simplifier->pass;
    OH_FOR_EACH_NODE_IN (pass, scope->graph, node, NULL) {
        OH_FOR_EACH_SUBGRAPH (pass, node, graph)
            walk(&(Scope){scope->simplifier, graph, scope}, rebuilds);
        for (int32_t index = 0, count = oh_output_count(pass, node); index < count; index++) {
            oh_value value = oh_output(pass, node, index);
            List list;
            if (!known_read(pass, value, &list)) {
                if (rebuilds && value && oh_use_count(pass, value) > 1)
                    offer_tensor(scope, value);
            } else if (!shorten(scope, node, &list, rebuilds)) {
                known_add_list(scope, value, &list);
            }
        }
    }
}

void lists_simplify(Simplifier *simplifier)
{
    oh_pass *pass = simplifier->pass;
    for (int32_t rebuilds = 0; rebuilds < 2 && (model_has(pass, "Shape") || model_has(pass, "Size")); rebuilds++) {
        simplifier->walk++;
        OH_FOR_EACH_GRAPH (pass, graph) {
            if (oh_owner(pass, graph))
                continue;
            const Scope scope = {simplifier, graph, NULL};
            // The caller of a function may leave an input out.
            for (int32_t index = 0; graph == oh_main_graph(pass) && index < oh_graph_input_count(pass, graph); index++)
                offer_tensor(&scope, oh_graph_input(pass, graph, index));
            walk(&scope, rebuilds);
        }
    }
}

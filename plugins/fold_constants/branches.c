// Exporters guard a node that suits only some sizes with an If, as PyTorch does for squeeze(). Once the sizes are
// fixed, the other branch contradicts them and runtimes refuse to load the model, so the If must give way to its taken
// branch.
//
// The tag of an If is the branch that it takes.
#include "branches.h"

static oh_graph taken_branch(oh_pass *pass, oh_node node)
{
    oh_dim condition = oh_known_element(pass, oh_input(pass, node, 0), 0);
    if (!oh_is_number(condition))
        return NULL;
    oh_attribute attribute = oh_get_attribute(pass, node, condition.number ? "then_branch" : "else_branch");
    if (attribute.kind != OH_ATTRIBUTE_GRAPH || attribute.count != 1)
        return NULL;
    oh_graph branch = *(const oh_graph *)attribute.items;
    int32_t fits =
        !oh_graph_input_count(pass, branch) && oh_graph_output_count(pass, branch) == oh_output_count(pass, node);
    return fits ? branch : NULL;
}

// The host bears with a node that the model came with, but refuses a new one that ONNX lacks or that contradicts its
// inputs. All that shows of a contradiction is that the result has no rank.
static int32_t may_be_refused(oh_pass *pass, oh_node node)
{
    if (!oh_is_understood(pass, node))
        return !*oh_domain(pass, node) || strcmp(oh_domain(pass, node), "ai.onnx.ml") == 0;
    oh_type result = oh_type_of(pass, oh_output(pass, node, 0));
    for (int32_t index = 1; !result && index < oh_output_count(pass, node); index++)
        result = oh_type_of(pass, oh_output(pass, node, index));
    if (oh_type_rank(pass, result) >= 0 || oh_type_kind(pass, result) > OH_TENSOR_TYPE || oh_is_op(pass, node, "If"))
        return 0;
    for (int32_t index = 0; index < oh_input_count(pass, node); index++)
        if (oh_input(pass, node, index) && oh_rank_of(pass, oh_input(pass, node, index)) < 0)
            return 0;
    return 1;
}

static int32_t can_copy(oh_pass *pass, oh_graph graph)
{
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        oh_graph taken = oh_is_op(pass, node, "If") ? taken_branch(pass, node) : NULL;
        if (may_be_refused(pass, node))
            return 0;
        OH_FOR_EACH_SUBGRAPH (pass, node, subgraph)
            if ((!taken || subgraph == taken) && !can_copy(pass, subgraph))
                return 0;
    }
    return 1;
}

// Inner ones go first, since inlining copies all that is in a branch. The recursion is as deep as graphs are nested,
// which the host limits.
static void fold_within(oh_pass *pass, oh_graph graph, oh_buffer *scratch)
{
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        oh_graph taken = oh_tag(pass, node);
        OH_FOR_EACH_SUBGRAPH (pass, node, subgraph)
            if (!taken || subgraph == taken)
                fold_within(pass, subgraph, scratch);
        if (!taken)
            continue;
        oh_push_operands(pass, scratch, node);
        const char *obstacle = oh_inline_graph(pass, node, taken);
        if (obstacle)
            oh_skipped(pass, node, "%s", obstacle);
        else
            oh_applied(pass, node, "replaced by the branch that it takes");
        oh_erase_unneeded(pass, scratch);
    }
}

void branches_fold(oh_pass *pass, oh_buffer *scratch)
{
    // Every condition is read before the first edit, so that inference runs once.
    int32_t found = 0;
    OH_FOR_EACH_NODE (pass, node, "If") {
        oh_graph branch = taken_branch(pass, node);
        if (branch && can_copy(pass, branch)) {
            oh_set_tag(pass, node, branch);
            found = 1;
        } else if (branch) {
            oh_skipped(pass, node, "its condition is known, but inference cannot vouch for the branch that it takes");
        }
    }
    if (!found)
        return;
    OH_FOR_EACH_GRAPH (pass, graph)
        if (!oh_owner(pass, graph))
            fold_within(pass, graph, scratch);
}

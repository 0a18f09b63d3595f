// A remark for each node that has a value to convert: that it was converted, or why not.
#include "plan.h"

static bool has_subject(const Plan *plan, oh_node node)
{
    oh_pass *pass = plan->pass;
    bool reads_any = node_is_in(pass, node, " Cast Shape Size ");
    for (int32_t index = 0; !reads_any && index < oh_input_count(pass, node); index++)
        if (oh_input(pass, node, index) && flow_of(plan, oh_input(pass, node, index))->is_subject)
            return true;
    for (int32_t index = 0; index < oh_output_count(pass, node); index++)
        if (oh_output(pass, node, index) && flow_of(plan, oh_output(pass, node, index))->is_subject)
            return true;
    return false;
}

static void say_why(const Plan *plan, oh_node node, const Site *site)
{
    oh_pass *pass = plan->pass;
    switch (site->reason) {
    case REASON_ASKED:
        oh_skipped(pass, node, "kept, as 'keep' asks");
        break;
    case REASON_UNKNOWN_OPERATOR:
        oh_skipped(pass, node, "kept: the types that this operator takes are unknown");
        break;
    case REASON_UNKNOWN_TYPE:
        oh_skipped(pass, node, "kept: one of its types is unknown, or differs from call to call");
        break;
    case REASON_OPSET:
        oh_skipped(pass, node, "kept: it cannot be %s at opset %d", plan->target_name, oh_node_opset(pass, node));
        break;
    case REASON_SENSITIVE:
        oh_skipped(pass, node, "kept: this operator needs more than 16 bits, or runtimes lack it for them");
        break;
    case REASON_SIZE:
        oh_skipped(pass, node, "kept: it computes or reads a size, an index or a count");
        break;
    case REASON_POSITION:
        oh_skipped(pass, node, "kept: it computes or reads a position or an angle");
        break;
    case REASON_NORM:
        oh_skipped(pass, node, "kept: it is part of a norm or another sum of squares");
        break;
    case REASON_CONSTANT:
        oh_skipped(pass, node, "kept: '%s' spans %g to %g, which does not fit %s", oh_name(pass, site->culprit->value),
                   site->culprit->extent.least + 0.0, site->culprit->extent.most, plan->target_name);
        break;
    case REASON_LARGE:
        oh_skipped(pass, node, "kept: a constant takes its values out of the range of %s", plan->target_name);
        break;
    case REASON_FLOOR:
        oh_skipped(pass, node, "kept: the floor under a logarithm or an inverse is too small for %s",
                   plan->target_name);
        break;
    case REASON_CRASH:
        oh_skipped(pass, node, "kept: onnxruntime crashes on loading this Transpose before a MatMul in float16");
        break;
    case REASON_CASTS:
        oh_skipped(pass, node, "kept: it only moves data for what else is kept");
        break;
    default:
        oh_skipped(pass, node, "kept: it shares a value that cannot be cast with something that is kept");
    }
}

void remark_on_nodes(const Plan *plan)
{
    oh_pass *pass = plan->pass;
    OH_FOR_EACH_NODE (pass, node, NULL) {
        const Site *site = site_of(plan, node);
        if (!site || !(has_subject(plan, node) || site->reason == REASON_UNKNOWN_TYPE))
            continue;
        if (site->choice == CHOICE_KEPT)
            say_why(plan, node, site);
        else
            oh_applied(pass, node, "became %s", plan->target_name);
    }
    size_t defaults = 0;
    for (const Flow *flow = plan->first; flow; flow = flow->next)
        defaults += flow->is_subject && !flow->constant && oh_initializer(pass, flow->value);
    if (defaults)
        oh_note(pass, "initializers that keep their type, since they are inputs that a caller may override: %zu",
                defaults);
}

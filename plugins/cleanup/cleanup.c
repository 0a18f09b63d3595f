// Removes what computes nothing: dead nodes, unused initializers, Identity, and needless Casts and Reshapes. Dead nodes
// go first, because as readers they would stand in the way of the rest.
#include "cleanup.h"

enum {
    MOST_ABSORBED_BYTES = 64
};

int32_t cleanup_bypass(Cleanup *cleanup, oh_node node, oh_value source)
{
    oh_pass *pass = cleanup->pass;
    oh_value result = oh_output(pass, node, 0);
    if (!bypass_saves_node(pass, node, source))
        return 0;
    oh_applied(pass, node, "removed, as its result exists already");
    cleanup_wake(cleanup, result);
    oh_replace_uses(pass, result, source);
    cleanup_erase(cleanup, node);
    return 1;
}

static void erase_dead(Cleanup *cleanup, oh_graph graph)
{
    oh_pass *pass = cleanup->pass;
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        if (!oh_is_unread(pass, node))
            continue;
        if (oh_is_understood(pass, node)) {
            oh_applied(pass, node, "removed with all that only it needed, as nothing reads it");
            cleanup_erase(cleanup, node);
        } else {
            oh_skipped(pass, node, "nothing reads it, but an unknown operator may have other effects");
        }
    }
    OH_FOR_EACH_INITIALIZER (pass, graph, value) {
        if (oh_is_needed(pass, value) || oh_is_graph_input(pass, value))
            continue;
        oh_applied(pass, NULL, "removed the unused initializer '%s'", oh_name(pass, value));
        oh_erase(pass, value);
    }
}

// A Cast to one of the newer types is not idle even from that type, because it may saturate infinities.
static int32_t is_idle_cast(oh_pass *pass, oh_node cast)
{
    int32_t element = oh_element_of(pass, oh_input(pass, cast, 0));
    return element && element <= OH_BFLOAT16 && element == oh_element_of(pass, oh_output(pass, cast, 0));
}

// An output needs a node to make it. If that copies a small constant, it can as well be a Constant, which
// runtimes do not run. Until opset 9 a Constant has only floats.
static void absorb_constant(Cleanup *cleanup, oh_node identity)
{
    oh_pass *pass = cleanup->pass;
    oh_value source = oh_input(pass, identity, 0);
    oh_tensor tensor = oh_constant(pass, source);
    if (!tensor || oh_tensor_size(pass, tensor) > MOST_ABSORBED_BYTES || oh_node_opset(pass, identity) < 9 ||
        oh_element_of(pass, tensor) >= OH_BFLOAT16 || oh_element_of(pass, tensor) == OH_STRING ||
        oh_sparse_parts(pass, tensor, NULL, NULL) || value_is_annotated(pass, source))
        return;
    oh_applied(pass, identity, "became the Constant that it copied");
    oh_set_operator(pass, identity, "", "Constant", NULL);
    oh_set_input(pass, identity, 0, NULL);
    oh_set_items(pass, identity, "value", OH_ATTRIBUTE_TENSOR, 1, (const void *)&tensor);
    oh_push(pass, &cleanup->released, source);
    cleanup_release(cleanup);
}

static void run(oh_pass *pass)
{
    Cleanup cleanup = {.pass = pass, .work.pass = pass};
    OH_FOR_EACH_GRAPH (pass, graph)
        erase_dead(&cleanup, graph);
    OH_FOR_EACH_NODE (pass, identity, "Identity")
        if (!cleanup_bypass(&cleanup, identity, oh_input(pass, identity, 0)))
            absorb_constant(&cleanup, identity);
    OH_FOR_EACH_NODE (pass, cast, "Cast")
        if (is_idle_cast(pass, cast))
            cleanup_bypass(&cleanup, cast, oh_input(pass, cast, 0));
    OH_FOR_EACH_NODE (pass, reshape, "Reshape")
        cleanup_reshape(&cleanup, reshape);
    for (oh_node reshape; (reshape = worklist_next(&cleanup.work));)
        cleanup_reshape(&cleanup, reshape);
}

OH_PLUGIN(.name = "cleanup", .summary = "Remove dead nodes, unused initializers, Identity and needless Reshapes",
          .version = "1.0", .effects = OH_REWRITES_NODES, .run = run)

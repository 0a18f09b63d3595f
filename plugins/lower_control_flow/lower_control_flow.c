// Turns If, Loop and Scan into straight code, for compilers that lack them or take only some of their forms.
#include "lowering.h"

enum {
    MOST_FULL_LOOPS = 100 // so that a small model cannot fill the memory
};

static void lower(oh_pass *pass, oh_node node, int64_t *made)
{
    int64_t most_nodes = oh_param_int(pass, "max_nodes");
    const char *obstacle = NULL;
    if (oh_is_op(pass, node, "If")) {
        bool flattens = oh_param_int(pass, "branches");
        obstacle = flattens ? flatten_if(pass, node) : NULL;
        if (!flattens || obstacle)
            flatten_condition(pass, node);
    } else if (most_nodes && *made / MOST_FULL_LOOPS >= most_nodes) {
        obstacle = "other loops have made 100 times 'max_nodes' nodes";
    } else if (most_nodes && oh_is_op(pass, node, "Loop")) {
        obstacle = unroll_loop(pass, node, most_nodes, made);
    } else if (most_nodes && oh_is_op(pass, node, "Scan")) {
        obstacle = unroll_scan(pass, node, most_nodes, made);
    }
    if (obstacle)
        oh_skipped(pass, node, "%s", obstacle);
}

// A graph is listed after the one around it, so from the end, inner nodes come first. A model with no subgraph costs no
// walk of its nodes.
static void run(oh_pass *pass)
{
    oh_buffer owners = {0};
    OH_FOR_EACH_GRAPH (pass, graph) {
        oh_node owner = oh_owner(pass, graph);
        if (owner && !oh_tag(pass, owner)) {
            oh_set_tag(pass, owner, owner);
            oh_push(pass, &owners, owner);
        }
    }
    int64_t made = 0;
    while (owners.size)
        lower(pass, oh_pop(&owners), &made);
}

static void check(oh_pass *pass)
{
    if (oh_param_int(pass, "max_nodes") < 0)
        oh_fail(pass, "'max_nodes' must not be negative");
}

static const oh_param_info params[] = {
    {"branches", OH_PARAM_BOOL, "true", .help = "replace an If by both branches and a Where"},
    {"max_nodes", OH_PARAM_INT, "10000", .help = "the most nodes that one Loop or Scan may become; 0 unrolls none"},
};

static const oh_order_info order[] = {
    {.kind = OH_AFTER, .pass = "set_shapes", .reason = "which fixes the shapes of branches and the lengths of loops"},
};

OH_PLUGIN(.name = "lower_control_flow", .summary = "Turn If, Loop and Scan into straight code", .version = "1.0",
          .effects = OH_REWRITES_NODES, .params = OH_LIST(params), .order = OH_LIST(order), .check = check, .run = run)

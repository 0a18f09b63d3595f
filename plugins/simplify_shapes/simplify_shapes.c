// Removes what the inferred shapes prove needless. A round first rewrites the nodes that work on data, so that they
// need fewer computed sizes, and then shortens the computations of the sizes that are left. Each half opens chances for
// the other, so rounds follow until one changes nothing.
//
// A new node goes right before the one that it replaces and reads only earlier values, so the nodes stay in order.
#include "simplify_shapes.h"

enum {
    MOST_ROUNDS = 8 // which keeps the time linear; real models need three or four
};

static void simplify_node(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    oh_value result = oh_output(pass, node, 0);
    if (oh_input_count(pass, node) > 5)
        states_simplify(simplifier, node);
    if (!oh_input(pass, node, 0) || !oh_is_needed(pass, result) || value_is_annotated(pass, result))
        return;
    static const char *const sized[] = {"Slice", "Expand", "Split", "Resize"};
    if (layout_is_kept(pass, node)) {
        views_simplify(simplifier, node);
    } else if (!node_is_among(pass, node, sized, sizeof sized / sizeof *sized)) {
        broadcasts_simplify(simplifier, node);
    } else if (oh_is_op(pass, node, "Slice")) {
        operands_of_slice(simplifier, node);
        slices_simplify(simplifier, node);
    } else if (oh_is_op(pass, node, "Expand")) {
        operands_of_expand(simplifier, node);
    } else if (oh_is_op(pass, node, "Split")) {
        operands_of_split(simplifier, node);
    } else if (!oh_has_references(pass, node)) {
        operands_of_resize(simplifier, node);
    }
}

static void run(oh_pass *pass)
{
    Simplifier simplifier = {.pass = pass, .has_changed = true};
    for (int32_t round = 0; round < MOST_ROUNDS && simplifier.has_changed; round++, simplifier.walk++) {
        simplifier.has_changed = false;
        simplifier.has_expand = model_has(pass, "Expand");
        OH_FOR_EACH_CHANGED_NODE (pass, node, MOST_LINKS)
            simplify_node(&simplifier, node);
        lists_simplify(&simplifier);
    }
}

static const oh_order_info order[] = {
    {.kind = OH_AFTER, .pass = "set_shapes", .reason = "which fixes the shapes that it relies on"},
};

OH_PLUGIN(.name = "simplify_shapes", .summary = "Shorten shape computations, and remove what the shapes prove needless",
          .version = "1.0", .effects = OH_REWRITES_NODES, .order = OH_LIST(order), .run = run)

// A function is impure if it holds a random or an unknown operator, and so is each function that calls it.
#include "purity.h"

#include "lib/nodes.h"

typedef struct Function {
    bool is_impure;
    oh_buffer callers; // of Function *
} Function;

static Function *function_at(oh_pass *pass, oh_graph body)
{
    Function *function = oh_tag(pass, body);
    if (!function) {
        function = oh_alloc(pass, sizeof *function);
        oh_set_tag(pass, body, function);
    }
    return function;
}

// Its graphs are judged with the rest of the function, unless they come from the caller.
static bool is_control_flow(oh_pass *pass, oh_node node)
{
    return (oh_is_op(pass, node, "If") || oh_is_op(pass, node, "Loop") || oh_is_op(pass, node, "Scan")) &&
           !oh_has_references(pass, node);
}

void purity_find(oh_pass *pass)
{
    oh_buffer impure = {0};
    OH_FOR_EACH_GRAPH (pass, graph) {
        oh_graph body = oh_function_of(pass, graph);
        if (!body)
            continue;
        Function *function = function_at(pass, body);
        OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
            oh_graph callee = oh_callee(pass, node);
            if (callee)
                oh_push(pass, &function_at(pass, callee)->callers, function);
            else if (!node_has_traits(pass, node, SCHEMA_PURE) && !is_control_flow(pass, node))
                oh_push(pass, &impure, function);
        }
    }
    while (impure.size) {
        Function *function = oh_pop(&impure);
        function->is_impure = true;
        while (function->callers.size)
            oh_push(pass, &impure, oh_pop(&function->callers));
    }
}

bool purity_holds(oh_pass *pass, oh_node node)
{
    oh_graph callee = oh_callee(pass, node);
    return callee ? !function_at(pass, callee)->is_impure : node_has_traits(pass, node, SCHEMA_PURE);
}

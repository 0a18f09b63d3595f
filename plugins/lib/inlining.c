// The host copies a body. What is left is to give the caller the body's imports.
#include "inlining.h"

#include "operators/operators.h"

enum {
    MOST_COPIED = 8000000 // nodes and operands, which take about 2 GiB
};

static const char aligned_key, size_key;

// The nodes and operands that stand for a graph's calls once all are inlined, and with `counts_own` the others too.
// The host limits how deep calls and graphs nest.
static double inlined_size(oh_pass *pass, oh_graph graph, bool counts_own)
{
    const void *key[] = {&size_key, graph};
    double *size = oh_recall(pass, (const void *)key, sizeof key);
    if (size)
        return *size;
    size = oh_alloc(pass, sizeof *size);
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        if (oh_callee(pass, node))
            *size += inlined_size(pass, oh_callee(pass, node), true);
        else if (counts_own)
            *size += 1.0 + oh_input_count(pass, node) + oh_output_count(pass, node);
        OH_FOR_EACH_SUBGRAPH (pass, node, subgraph)
            *size += inlined_size(pass, subgraph, counts_own);
    }
    oh_remember(pass, (const void *)key, sizeof key, size);
    return *size;
}

// Whether each operator of a domain is the same in another version of it. The nodes are added to the list.
static bool means_the_same(oh_pass *pass, oh_graph graph, const char *domain, int32_t version, oh_buffer *nodes)
{
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        if (strcmp(oh_domain(pass, node), domain) == 0) {
            const Schema *schema = schema_find(domain, oh_op_type(pass, node), oh_node_opset(pass, node));
            if (schema != schema_find(domain, oh_op_type(pass, node), version) || (!schema && !oh_callee(pass, node)))
                return false;
            oh_push(pass, nodes, node);
        }
        OH_FOR_EACH_SUBGRAPH (pass, node, subgraph)
            if (!means_the_same(pass, subgraph, domain, version, nodes))
                return false;
    }
    return true;
}

// ONNX lets a function import another opset than the model, as long as its operators are the same in both.
static void align_with_model(oh_pass *pass, oh_graph body)
{
    const void *key[] = {&aligned_key, body};
    if (oh_recall(pass, (const void *)key, sizeof key))
        return;
    oh_remember(pass, (const void *)key, sizeof key, body);
    const char *domain = NULL;
    for (int32_t index = 0; (domain = oh_opset_domain(pass, body, index)); index++) {
        int32_t version = oh_opset(pass, oh_main_graph(pass), domain);
        oh_buffer nodes = {0};
        if (!version || version == oh_opset(pass, body, domain) || !means_the_same(pass, body, domain, version, &nodes))
            continue;
        oh_set_opset(pass, body, domain, version);
        while (nodes.size)
            oh_set_node_opset(pass, oh_pop(&nodes), version);
    }
}

// A domain that only the body uses comes along.
static void share_imports(oh_pass *pass, oh_graph graph, oh_graph callee)
{
    bool differs = false;
    const char *domain = NULL;
    for (int32_t index = 0; (domain = oh_opset_domain(pass, callee, index)); index++) {
        int32_t of_model = oh_opset(pass, oh_main_graph(pass), domain), own = oh_opset(pass, callee, domain);
        if (own && !oh_opset(pass, graph, domain))
            oh_import(pass, graph, domain, of_model ? of_model : own);
        differs |= oh_opset(pass, graph, domain) != own;
    }
    if (differs)
        align_with_model(pass, callee);
    if (differs && oh_function_of(pass, graph))
        align_with_model(pass, oh_function_of(pass, graph));
}

// Where a function has the name of an operator, a runtime may run its own kernel and not the body.
static bool is_also_operator(oh_pass *pass, oh_node call)
{
    const char *domain = oh_domain(pass, call), *op_type = oh_op_type(pass, call);
    int32_t opset = oh_node_opset(pass, call);
    return oh_has_operator(pass, domain, op_type, opset) || schema_find(domain, op_type, opset);
}

const char *call_inline(oh_pass *pass, oh_node call)
{
    if (is_also_operator(pass, call))
        return "it is also an operator, which a runtime may run in place of the function";
    if (inlined_size(pass, oh_main_graph(pass), false) > MOST_COPIED)
        return "inlining the model's calls would add more than 8,000,000 nodes and operands";
    share_imports(pass, oh_graph_of(pass, call), oh_callee(pass, call));
    return oh_inline_graph(pass, call, oh_callee(pass, call));
}

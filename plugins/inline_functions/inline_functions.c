// Replaces calls of the model's functions by their bodies. It works from the callers down, so a body is copied only to
// where it ends up, and each sweep of a graph takes one level of calls. The host limits how deep calls nest and how
// many nodes they stand for.
//
// A tag marks a call that stays, and holds what is known of a function.
#include "lib/globs.h"
#include "lib/operators/operators.h"
#include "lib/unused.h"

typedef struct Function {
    bool is_kept;    // `keep` names it
    bool is_reached; // its body is waiting or done
    bool is_aligned; // it has the model's opsets, as far as it can
} Function;

typedef struct Inliner {
    oh_pass *pass;
    oh_buffer waiting; // the main graph, and the bodies of functions whose calls stay
} Inliner;

static const char *full_name(oh_pass *pass, oh_graph function)
{
    const char *domain = oh_domain(pass, function);
    return oh_format(pass, "%s%s%s", domain, *domain ? "." : "", oh_name(pass, function));
}

static bool matches(Globs *globs, const char *name, bool *is_used)
{
    size_t count = 0;
    const size_t *found = globs_match(globs, name, &count);
    for (size_t index = 0; index < count; index++)
        is_used[found[index]] = true;
    return count > 0;
}

// Gives each function its tag. False if the model has none.
static bool tag_functions(oh_pass *pass)
{
    const oh_setting *keep = oh_param(pass, "keep");
    size_t count = (size_t)oh_count(keep);
    const char **texts = (const char **)oh_alloc(pass, count * sizeof *texts);
    for (size_t index = 0; index < count; index++)
        texts[index] = keep->items[index]->text;
    Globs *globs = globs_new(pass, texts, count);
    bool *is_used = oh_alloc(pass, count * sizeof *is_used);
    oh_graph example = NULL;
    OH_FOR_EACH_GRAPH (pass, graph) {
        if (oh_function_of(pass, graph) != graph)
            continue;
        Function *function = oh_alloc(pass, sizeof *function);
        function->is_kept = matches(globs, full_name(pass, graph), is_used);
        function->is_kept |= matches(globs, oh_name(pass, graph), is_used);
        oh_set_tag(pass, graph, function);
        example = graph;
    }
    for (size_t index = 0; example && index < count; index++)
        if (!is_used[index])
            oh_warn(pass, NULL, "'%s' in 'keep' matches no function; the model's are named like '%s'", texts[index],
                    full_name(pass, example));
    return example != NULL;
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
    Function *function = oh_tag(pass, body);
    const char *domain = NULL;
    for (int32_t index = 0; !function->is_aligned && (domain = oh_opset_domain(pass, body, index)); index++) {
        int32_t version = oh_opset(pass, oh_main_graph(pass), domain);
        oh_buffer nodes = {0};
        if (!version || version == oh_opset(pass, body, domain) || !means_the_same(pass, body, domain, version, &nodes))
            continue;
        oh_set_opset(pass, body, domain, version);
        while (nodes.size)
            oh_set_node_opset(pass, oh_pop(&nodes), version);
    }
    function->is_aligned = true;
}

// A domain that only the body uses comes along.
static void share_imports(oh_pass *pass, oh_graph graph, oh_graph callee)
{
    bool differs = false;
    const char *domain = NULL;
    for (int32_t index = 0; (domain = oh_opset_domain(pass, callee, index)); index++) {
        int32_t of_model = oh_opset(pass, oh_main_graph(pass), domain), own = oh_opset(pass, callee, domain);
        if (!oh_opset(pass, graph, domain))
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

static bool inline_call(oh_pass *pass, oh_node call, oh_graph callee)
{
    const Function *function = oh_tag(pass, callee);
    if (function->is_kept) {
        oh_skipped(pass, call, "'keep' names its function");
        return false;
    }
    if (is_also_operator(pass, call)) {
        oh_skipped(pass, call, "it is also an operator, which a runtime may run in place of the function");
        return false;
    }
    share_imports(pass, oh_graph_of(pass, call), callee);
    const char *obstacle = oh_inline_graph(pass, call, callee);
    if (obstacle)
        oh_skipped(pass, call, "%s", obstacle);
    else
        oh_applied(pass, call, "replaced by its function's body");
    return !obstacle;
}

static void leave_call(Inliner *inliner, oh_node call, oh_graph callee)
{
    Function *function = oh_tag(inliner->pass, callee);
    oh_set_tag(inliner->pass, call, function);
    if (!function->is_reached)
        oh_push(inliner->pass, &inliner->waiting, callee);
    function->is_reached = true;
}

// Whether it inlined any. The recursion is as deep as graphs are nested, which the host limits.
static bool sweep(Inliner *inliner, oh_graph graph)
{
    oh_pass *pass = inliner->pass;
    bool has_inlined = false;
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        oh_graph callee = oh_tag(pass, node) ? NULL : oh_callee(pass, node);
        if (callee && inline_call(pass, node, callee)) {
            has_inlined = true;
            continue;
        }
        if (callee && !oh_failed(pass))
            leave_call(inliner, node, callee);
        OH_FOR_EACH_SUBGRAPH (pass, node, subgraph)
            has_inlined |= sweep(inliner, subgraph);
    }
    return has_inlined;
}

static void run(oh_pass *pass)
{
    if (!tag_functions(pass))
        return;
    Inliner inliner = {.pass = pass};
    oh_push(pass, &inliner.waiting, oh_main_graph(pass));
    while (inliner.waiting.size) {
        oh_graph graph = oh_pop(&inliner.waiting);
        while (sweep(&inliner, graph))
            continue;
    }
    unused_remove(pass);
    const char *why = NULL;
    if (oh_broken_node(pass, &why))
        oh_fail(pass,
                "a function's body cannot run where it is called: %s\n  to leave its calls as they are: --set "
                "inline_functions.keep=FUNCTION",
                why);
}

static const oh_param_info params[] = {
    {"keep", OH_PARAM_STRING | OH_PARAM_LIST, "[]",
     .help = "functions whose calls stay: NAME, DOMAIN.NAME, or globs of those"},
};

OH_PLUGIN(.name = "inline_functions", .summary = "Replace calls of the model's functions by their bodies",
          .version = "1.0", .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET, .params = OH_LIST(params), .run = run)

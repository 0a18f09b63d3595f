// Replaces calls of the model's functions by their bodies. It works from the callers down, so a body is copied only to
// where it ends up, and each sweep of a graph takes one level of calls. The host limits how deep calls nest, and
// call_inline() how much they add.
//
// A tag marks a call that stays, and holds what is known of a function.
#include "lib/globs.h"
#include "lib/inlining.h"
#include "lib/unused.h"

#include <stdbool.h>

typedef struct Function {
    bool is_kept;    // `keep` names it
    bool is_reached; // its body is waiting or done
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

static bool inline_call(oh_pass *pass, oh_node call, oh_graph callee)
{
    const Function *function = oh_tag(pass, callee);
    if (function->is_kept) {
        oh_skipped(pass, call, "'keep' names its function");
        return false;
    }
    const char *obstacle = call_inline(pass, call);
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

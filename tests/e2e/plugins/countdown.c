// Passes that take several rounds to settle. Each call of `peel` removes one node of an operator.
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>

#include <stdio.h>
#include <stdlib.h>

// It counts its calls, over all its runs, in what it keeps.
static void peel(oh_pass *pass)
{
    int32_t calls = oh_kept(pass).size ? *(const int32_t *)oh_kept(pass).data + 1 : 1;
    oh_keep(pass, &calls, sizeof calls);
    if (oh_kept(pass).size && *(const int32_t *)oh_kept(pass).data == calls)
        oh_fail(pass, "it sees what it has only just kept");
    if (calls == oh_param(pass, "fail_at")->integer)
        oh_fail(pass, "it gives up");
    if (calls == oh_param(pass, "crash_at")->integer)
        abort();
    char text[16];
    (void)snprintf(text, sizeof text, "%d", calls);
    oh_set_result(pass, "calls", text);
    oh_side_file(pass, NULL, ".calls.json", text, strlen(text));
    oh_note(pass, "the same note");
    oh_warn(pass, NULL, "the same warning");

    int32_t has_peeled = 0;
    OH_FOR_EACH_NODE (pass, node, oh_param(pass, "op")->text) {
        if (has_peeled++ || oh_is_graph_output(pass, oh_output(pass, node, 0))) {
            oh_skipped(pass, node, "not now");
            continue;
        }
        oh_applied(pass, node, "removed");
        oh_replace_uses(pass, oh_output(pass, node, 0), oh_input(pass, node, 0));
        oh_erase(pass, node);
    }
}

static void choose(oh_pass *pass)
{
    oh_applied(pass, NULL, "chose a node");
}

// It could rewrite, but only says how often it has been called.
static void count(oh_pass *pass)
{
    int32_t calls = oh_kept(pass).size ? *(const int32_t *)oh_kept(pass).data + 1 : 1;
    oh_keep(pass, &calls, sizeof calls);
    oh_skipped(pass, NULL, "call %d", calls);
}

static const oh_param_info params[] = {
    {.name = "op", .type = OH_PARAM_STRING, .fallback = "\"Relu\""},
    {.name = "fail_at", .type = OH_PARAM_INT, .fallback = "0"},
    {.name = "crash_at", .type = OH_PARAM_INT, .fallback = "0"},
};
static const oh_pass_info passes[] = {
    {.name = "peel", .effects = OH_REWRITES_NODES, .params = OH_LIST(params), .run = peel},
    {.name = "count", .effects = OH_REWRITES_NODES, .run = count},
    {.name = "choose", .run = choose},
};
OH_LIBRARY(.passes = OH_LIST(passes))

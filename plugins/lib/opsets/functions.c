// A function is converted once for all its calls, so little is known in it. If a node there is refused, the function is
// doomed: its calls are inlined as the body then is, and the copies go on from the opsets that they are written for.
#include "changes.h"

#include "lib/inlining.h"

typedef struct Fate {
    const char *obstacle; // to inlining one of its calls
} Fate;

static const char fate_key;

// Of the function that a graph is, or lies in; NULL unless that is doomed.
static Fate *fate_of(oh_pass *pass, oh_graph graph)
{
    const void *key[] = {&fate_key, graph ? oh_function_of(pass, graph) : NULL};
    return key[1] ? oh_recall(pass, (const void *)key, sizeof key) : NULL;
}

bool functions_is_doomed(oh_pass *pass, oh_graph graph)
{
    return fate_of(pass, graph) != NULL;
}

void functions_doom(oh_pass *pass, oh_graph graph)
{
    const void *key[] = {&fate_key, oh_function_of(pass, graph)};
    if (key[1])
        oh_remember(pass, (const void *)key, sizeof key, oh_alloc(pass, sizeof(Fate)));
}

// Takes one level of calls, outside the functions that are going. False if there was none.
static bool inline_calls(oh_pass *pass)
{
    bool has_inlined = false;
    OH_FOR_EACH_NODE (pass, node, NULL) {
        Fate *fate = fate_of(pass, oh_callee(pass, node));
        if (!fate || fate->obstacle || fate_of(pass, oh_graph_of(pass, node)))
            continue;
        fate->obstacle = call_inline(pass, node);
        has_inlined |= !fate->obstacle;
    }
    return has_inlined;
}

bool functions_inline(oh_pass *pass, oh_buffer *refusals)
{
    Site *sites = refusals->data;
    size_t count = refusals->size / sizeof *sites, kept = 0;
    while (count && inline_calls(pass))
        continue;
    bool is_stuck = false;
    for (size_t index = 0; index < count; index++) {
        Site site = sites[index];
        const Fate *fate = fate_of(pass, site.graph);
        if (fate && fate->obstacle) {
            site.why = oh_format(pass, "%s; a call cannot be inlined: %s", site.why, fate->obstacle);
            site.limit = site.from; // the rest of the function has not been tried
            is_stuck = true;
        }
        if (!fate || fate->obstacle)
            sites[kept++] = site;
    }
    refusals->size = kept * sizeof *sites;
    if (is_stuck || kept == count)
        return false;
    oh_note(pass, "inlined the functions whose conversion depends on their calls; --remarks names them");
    OH_FOR_EACH_GRAPH (pass, graph) {
        if (oh_function_of(pass, graph) == graph && fate_of(pass, graph)) {
            oh_applied(pass, NULL, "inlined the function '%s'", oh_name(pass, graph));
            oh_erase(pass, graph);
        }
    }
    return true;
}

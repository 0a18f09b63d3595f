#include "calls.h"

#include "names.h"

static const char left_out_key, functions_key;

static bool is_marked(oh_pass *pass, oh_value value)
{
    const void *key[] = {&left_out_key, value};
    return oh_recall(pass, (const void *)key, sizeof key) != NULL;
}

static void mark(oh_pass *pass, oh_value value)
{
    const void *key[] = {&left_out_key, value};
    oh_remember(pass, (const void *)key, sizeof key, pass);
}

// A function hands the gap on to those that it calls. The host limits how deep calls nest.
static void leave_out(oh_pass *pass, oh_node call, int32_t index)
{
    oh_graph callee = call ? oh_callee(pass, call) : NULL;
    oh_value input = callee && index < oh_graph_input_count(pass, callee) ? oh_graph_input(pass, callee, index) : NULL;
    if (!input || is_marked(pass, input))
        return;
    mark(pass, input);
    OH_FOR_EACH_USE (pass, input, use)
        leave_out(pass, use->node, use->index);
}

bool value_may_be_left_out(oh_pass *pass, oh_value value)
{
    if (!oh_is_graph_input(pass, value) || !oh_function_of(pass, oh_graph_of(pass, value)))
        return false;
    if (!is_marked(pass, NULL)) {
        mark(pass, NULL);
        OH_FOR_EACH_NODE (pass, node, NULL) {
            oh_graph callee = oh_callee(pass, node);
            for (int32_t index = 0; callee && index < oh_graph_input_count(pass, callee); index++)
                if (!oh_input(pass, node, index))
                    leave_out(pass, node, index);
        }
    }
    return is_marked(pass, value);
}

bool function_exists(oh_pass *pass, const char *domain, const char *name)
{
    const void *key[] = {&functions_key};
    Names *names = oh_recall(pass, (const void *)key, sizeof key);
    if (!names) {
        names = names_new(pass);
        oh_remember(pass, (const void *)key, sizeof key, names);
        for (oh_graph graph = NULL; (graph = oh_next_graph(pass, graph));)
            if (oh_function_of(pass, graph) == graph)
                names_set(names, oh_format(pass, "%s.%s", oh_domain(pass, graph), oh_name(pass, graph)), graph);
    }
    return names_get(names, oh_format(pass, "%s.%s", domain, name)) != NULL;
}

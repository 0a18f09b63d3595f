// What a function's callers leave out. An attribute that refers to the caller's is then absent, and so is an input that
// is one of the function's arguments. A way that depends on which it is can work only if all calls agree, which
// this file finds out. The host has refused functions that call themselves or nest deeply.
#include "site.h"

typedef struct Call {
    oh_node node;
    const struct Call *next;
} Call;

// The tag of a function's argument.
typedef struct Argument {
    int32_t index;
    Presence presence; // 0 until it is known
} Argument;

void references_add_call(oh_pass *pass, oh_graph function, oh_node call)
{
    Call *entry = oh_alloc(pass, sizeof *entry);
    *entry = (Call){call, oh_tag(pass, function)};
    oh_set_tag(pass, function, entry);
}

static Presence presence_of_value(oh_attribute attribute, int64_t least)
{
    bool is_given = attribute.name && attribute.count > 0;
    bool is_too_small = is_given && attribute.kind == OH_ATTRIBUTE_INT && *(const int64_t *)attribute.items < least;
    return is_given && !is_too_small ? ALWAYS_GIVEN : NEVER_GIVEN;
}

static Presence presence_in_call(oh_pass *pass, oh_node call, oh_attribute fallback, const char *name, int64_t least)
{
    oh_attribute given = oh_get_attribute(pass, call, name);
    if (!given.reference)
        return presence_of_value(given.name ? given : fallback, least);
    Presence outer = references_at_least(pass, oh_function_of(pass, oh_graph_of(pass, call)), given.reference, least);
    if (outer == ALWAYS_GIVEN || presence_of_value(fallback, least) == NEVER_GIVEN)
        return outer;
    // The default stands in for a value that is left out, but not for an empty list or a number that is too small.
    bool is_list = given.kind == OH_ATTRIBUTE_INTS || given.kind == OH_ATTRIBUTE_FLOATS;
    return is_list || least > INT64_MIN ? SOMETIMES_GIVEN : ALWAYS_GIVEN;
}

Presence references_at_least(oh_pass *pass, oh_graph function, const char *name, int64_t least)
{
    const char *key = oh_format(pass, "%p %lld %s", (void *)function, (long long)least, name);
    Presence *known = oh_recall(pass, key, strlen(key));
    if (known)
        return *known;
    oh_attribute fallback = oh_get_attribute(pass, function, name);
    unsigned seen = 0;
    for (const Call *call = oh_tag(pass, function); call; call = call->next)
        seen |= presence_in_call(pass, call->node, fallback, name, least);
    known = oh_alloc(pass, sizeof *known);
    *known = seen ? (Presence)seen : ALWAYS_GIVEN;
    oh_remember(pass, key, strlen(key), known);
    return *known;
}

Presence references_presence(oh_pass *pass, oh_graph function, const char *name)
{
    return references_at_least(pass, function, name, INT64_MIN);
}

// NULL for a value that is no argument of a function.
static Argument *argument_of(oh_pass *pass, oh_value value)
{
    oh_graph graph = oh_graph_of(pass, value);
    if (!oh_is_graph_input(pass, value) || graph != oh_function_of(pass, graph))
        return NULL;
    if (!oh_tag(pass, value)) {
        int32_t count = oh_graph_input_count(pass, graph);
        Argument *arguments = oh_alloc(pass, (uint64_t)count * sizeof *arguments);
        for (int32_t index = 0; index < count; index++) {
            arguments[index].index = index;
            oh_set_tag(pass, oh_graph_input(pass, graph, index), &arguments[index]);
        }
    }
    return oh_tag(pass, value);
}

Presence references_list_presence(oh_pass *pass, oh_value list)
{
    if (!list)
        return NEVER_GIVEN;
    Argument *argument = argument_of(pass, list);
    if (!argument)
        return oh_same_dim(oh_dim_of(pass, list, 0), oh_number(0)) ? NEVER_GIVEN : ALWAYS_GIVEN;
    if (!argument->presence) {
        unsigned seen = 0;
        for (const Call *call = oh_tag(pass, oh_graph_of(pass, list)); call; call = call->next)
            seen |= references_list_presence(pass, oh_input(pass, call->node, argument->index));
        argument->presence = seen ? (Presence)seen : ALWAYS_GIVEN;
    }
    return argument->presence;
}

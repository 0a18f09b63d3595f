// What a function's callers give. An attribute that refers to the caller's may be absent, and so may an input that is
// one of the function's arguments, whose type is open too. A way that depends on these can work only if it suits all
// calls, which this file finds out. The host has refused functions that call themselves or nest deeply.
#include "site.h"

#include "lib/operators/operators.h"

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

// An input that the operator gives the type of this result; NULL if there is none.
static oh_value input_of_same_type(oh_pass *pass, oh_value result)
{
    oh_node node = oh_producer(pass, result);
    const Schema *schema = node && !oh_callee(pass, node)
                               ? schema_find(oh_domain(pass, node), oh_op_type(pass, node), oh_node_opset(pass, node))
                               : NULL;
    int32_t slot = 0;
    while (schema && slot < schema->output_count - 1 && oh_output(pass, node, slot) != result)
        slot++;
    const SchemaOperand *output = schema ? schema_output(schema, slot) : NULL;
    if (!output || !output->variable || output->flags & OPERAND_MIXED)
        return NULL;
    for (int32_t index = 0; index < schema->input_count; index++)
        if (schema->inputs[index].variable == output->variable && oh_input(pass, node, index))
            return oh_input(pass, node, index);
    return NULL;
}

static uint64_t types_at_source(oh_pass *pass, oh_value value)
{
    int32_t kind = oh_type_kind(pass, oh_type_of(pass, value)), element = oh_element_of(pass, value);
    if (kind > OH_SPARSE_TENSOR_TYPE)
        return NO_TENSOR;
    if (element || !oh_function_of(pass, oh_graph_of(pass, value)))
        return element > 0 && element < 64 ? UINT64_C(1) << element : 0;
    const Argument *argument = argument_of(pass, value);
    if (!argument)
        return UINT64_MAX;
    uint64_t types = 0;
    for (const Call *call = oh_tag(pass, oh_graph_of(pass, value)); call; call = call->next)
        types |= references_possible_types(pass, oh_input(pass, call->node, argument->index));
    return types;
}

// Each value on the way back remembers the answer, so a long chain is walked once.
uint64_t references_possible_types(oh_pass *pass, oh_value value)
{
    static const char subject;
    if (!value)
        return 0;
    uint64_t *types = oh_alloc(pass, sizeof *types);
    for (oh_value earlier = value; earlier;) {
        value = earlier;
        const void *key[] = {&subject, value};
        const uint64_t *known = oh_recall(pass, (const void *)key, sizeof key);
        if (known)
            return *types = *known;
        oh_remember(pass, (const void *)key, sizeof key, types);
        earlier = oh_element_of(pass, value) ? NULL : input_of_same_type(pass, value);
    }
    return *types = types_at_source(pass, value);
}

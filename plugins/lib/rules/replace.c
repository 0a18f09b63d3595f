#include "replace.h"

#include "build.h"
#include "lib/annotations.h"
#include "lib/calls.h"

static int32_t count_reads(oh_pass *pass, oh_node node, oh_value value)
{
    int32_t reads = 0;
    for (int32_t index = 0, count = oh_input_count(pass, node); index < count; index++)
        reads += oh_input(pass, node, index) == value;
    return reads;
}

// Takes the node that makes a value off the list, and those behind it.
static void spare(oh_pass *pass, Doomed *doomed, oh_value value)
{
    oh_node node = oh_producer(pass, value);
    for (int32_t index = 1; node && index < doomed->count; index++) {
        if (doomed->nodes[index] != node)
            continue;
        doomed->nodes[index] = doomed->nodes[--doomed->count];
        for (int32_t input = 0; input < oh_input_count(pass, node); input++)
            spare(pass, doomed, oh_input(pass, node, input));
        return;
    }
}

void replace_find_doomed(const Match *match, Doomed *doomed)
{
    doomed->count = 0;
    for (int32_t index = 0; index < match->trail.node_count; index++) {
        int32_t at = 0;
        while (at < doomed->count && doomed->nodes[at] != match->nodes[index])
            at++;
        doomed->nodes[at] = match->nodes[index];
        doomed->count += at == doomed->count;
    }
    for (int32_t index = 0; index < match->rule->variable_count; index++)
        if (match->rule->kept >> index & 1)
            spare(match->pass, doomed, match->values[index]);
}

oh_value replace_shared_value(const Match *match, const Doomed *doomed)
{
    oh_pass *pass = match->pass;
    for (int32_t index = 1; index < doomed->count; index++) {
        oh_value value = oh_output(pass, doomed->nodes[index], 0);
        int32_t reads = 0;
        for (int32_t reader = 0; reader < doomed->count; reader++)
            reads += count_reads(pass, doomed->nodes[reader], value);
        if (reads != oh_use_count(pass, value) || oh_is_graph_output(pass, value))
            return value;
    }
    return NULL;
}

// A graph's output keeps its name, which only a value that a node of that graph makes can take over.
static bool needs_identity(oh_pass *pass, oh_node root, oh_value source)
{
    oh_value result = oh_output(pass, root, 0);
    return oh_is_graph_output(pass, result) &&
           (value_is_annotated(pass, result) || !oh_producer(pass, source) || oh_is_graph_output(pass, source) ||
            oh_graph_of(pass, source) != oh_graph_of(pass, root));
}

bool replace_is_possible(Match *match)
{
    oh_pass *pass = match->pass;
    const Term *result = match->rule->made->definition;
    while (result->kind == TERM_NAME && result->variable->kind == NAME_MADE)
        result = result->variable->definition;
    if (result->kind != TERM_CALL && oh_is_op(pass, match->root, "Identity")) {
        oh_value input = oh_input(pass, match->root, 0);
        bool is_same = result->sort == SORT_TENSOR ? match->values[result->variable->index] == input
                                                   : oh_constant(pass, input) != NULL;
        if (is_same && needs_identity(pass, match->root, input))
            return MISMATCH(match, "its output's name is part of a graph's interface");
    }
    for (int32_t index = 0; index < match->rule->variable_count; index++)
        if (match->rule->kept >> index & 1 && value_may_be_left_out(pass, match->values[index]))
            return MISMATCH(match, "a call of this function leaves out '%s'", oh_name(pass, match->values[index]));
    return build_is_possible(match);
}

static bool differ(int64_t a, int64_t b, int64_t unknown)
{
    return a != unknown && b != unknown && a != b;
}

static bool types_conflict(oh_pass *pass, oh_type a, oh_type b)
{
    if (differ(oh_type_kind(pass, a), oh_type_kind(pass, b), 0) ||
        differ(oh_type_element(pass, a), oh_type_element(pass, b), 0) ||
        differ(oh_type_rank(pass, a), oh_type_rank(pass, b), -1))
        return true;
    for (int32_t axis = 0; axis < oh_type_rank(pass, a); axis++) {
        oh_dim first = oh_type_dim(pass, a, axis), second = oh_type_dim(pass, b, axis);
        if (oh_is_number(first) && oh_is_number(second) && first.number != second.number)
            return true;
    }
    return false;
}

void replace(Match *match, const Doomed *doomed, oh_buffer *made, oh_buffer *released)
{
    oh_pass *pass = match->pass;
    oh_node root = match->root;
    oh_value old = oh_output(pass, root, 0);
    oh_type before = oh_type_of(pass, old);
    for (int32_t index = 0; index < doomed->count; index++)
        oh_push_operands(pass, released, doomed->nodes[index]);
    uint64_t old_elements = match_elements(match, old), new_elements = 0;
    oh_value result = build(match, made, &new_elements);
    oh_type after = oh_type_of(pass, result);
    if (types_conflict(pass, before, after)) {
        source_fail(match->rule->source, match->rule->at, "the rule '%s' is wrong: it would make '%.100s' %s, not %s",
                    match->rule->name, oh_name(pass, old), oh_type_text(pass, after), oh_type_text(pass, before));
    } else if (new_elements && !(new_elements & old_elements)) {
        source_fail(match->rule->source, match->rule->at,
                    "the rule '%s' is wrong: it would change the type of '%.100s'", match->rule->name,
                    oh_name(pass, old));
    } else if (result != old && needs_identity(pass, root, result)) {
        build_in_place(pass, root, "", "Identity", 1, &result);
        oh_push(pass, made, root);
    } else if (result != old) {
        oh_replace_uses(pass, old, result);
        oh_erase(pass, root);
    }
    for (int32_t index = 1; index < doomed->count; index++)
        oh_erase(pass, doomed->nodes[index]);
}

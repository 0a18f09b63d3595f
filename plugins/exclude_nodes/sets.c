// One walk finds the nodes of all operators and names. A condition on a node's surroundings is not searched for from
// each candidate, which would walk a long chain of Reshapes once for every node that hangs from it. It spreads from the
// nodes that it names, and passes each node once.
#include "sets.h"

#include "lib/globs.h"
#include "lib/names.h"
#include "lib/nodes.h"
#include "pattern.h"

struct Sets {
    oh_pass *pass;
    Names *operators, *names, *through;
    Names *others;     // by "FIELD=VALUE"
    oh_buffer pending; // of oh_node
};

// A node's tag is the first set that it joined. Few join more, and those are remembered by set and node.
bool sets_has(const Sets *sets, const NodeSet *set, oh_node node)
{
    if (set->op)
        return oh_is_operator(sets->pass, node, set->op);
    const void *first = oh_tag(sets->pass, node), *key[] = {set, node};
    return first == set || (first && oh_recall(sets->pass, (const void *)key, sizeof key));
}

// False if it is there already.
static bool join(const Sets *sets, NodeSet *set, oh_node node)
{
    const void *key[] = {set, node};
    if (sets_has(sets, set, node))
        return false;
    if (oh_tag(sets->pass, node))
        oh_remember(sets->pass, (const void *)key, sizeof key, set);
    else
        oh_set_tag(sets->pass, node, set);
    oh_push(sets->pass, &set->nodes, node);
    return true;
}

static NodeSet *set_named(const Sets *sets, Names *table, const char *name)
{
    if (!names_get(table, name))
        names_set(table, name, oh_alloc(sets->pass, sizeof(NodeSet)));
    NodeSet *set = names_get(table, name);
    return set ? set : oh_alloc(sets->pass, sizeof *set); // a pass that has failed remembers nothing
}

// "ai.onnx.Add" is "Add".
static const char *short_name(const char *op)
{
    const char *dot = strrchr(op, '.');
    return dot && dot - op == strlen("ai.onnx") && strncmp(op, "ai.onnx", strlen("ai.onnx")) == 0 ? dot + 1 : op;
}

// A node's entry in a table of operators by their short names, or NULL.
static NodeSet *entry_for(const Sets *sets, Names *table, oh_node node)
{
    oh_pass *pass = sets->pass;
    const char *domain = oh_domain(pass, node), *op_type = oh_op_type(pass, node);
    NodeSet *set = names_get(table, *domain ? oh_format(pass, "%s.%s", domain, op_type) : op_type);
    return set && oh_is_operator(pass, node, set->op) ? set : NULL;
}

// A name that no node has is a glob.
static void find_globs(Sets *sets, const oh_buffer *names)
{
    oh_pass *pass = sets->pass;
    oh_buffer texts = {0}, found = {0};
    for (size_t index = 0; index < names->size / sizeof(char *); index++) {
        const char *name = ((const char *const *)names->data)[index];
        NodeSet *set = set_named(sets, sets->names, name);
        if (!set->nodes.size) {
            oh_push(pass, &texts, name);
            oh_push(pass, &found, set);
        }
    }
    if (!found.data)
        return;
    Globs *globs = globs_new(pass, texts.data, texts.size / sizeof(char *));
    OH_FOR_EACH_NODE (pass, node, NULL) {
        size_t count = 0;
        const size_t *matches = globs_match(globs, oh_name(pass, node), &count);
        for (size_t index = 0; index < count; index++)
            join(sets, ((NodeSet **)found.data)[matches[index]], node);
    }
}

Sets *sets_new(oh_pass *pass, const oh_setting *rules, const oh_setting *through)
{
    Sets *sets = oh_alloc(pass, sizeof *sets);
    *sets = (Sets){pass, names_new(pass), names_new(pass), names_new(pass), names_new(pass), {0}};
    oh_buffer names = {0};
    for (int32_t index = 0; index < oh_count(through); index++)
        set_named(sets, sets->through, short_name(through->items[index]->text))->op = through->items[index]->text;
    for (int32_t index = 0; index < oh_count(rules); index++) {
        for (int32_t at = 0; at < rules->items[index]->count; at++) {
            const oh_setting *field = rules->items[index]->items[at];
            if (strcmp(field->key, "name") == 0 && !names_get(sets->names, field->text)) {
                set_named(sets, sets->names, field->text);
                oh_push(pass, &names, field->text);
            } else if (strcmp(field->key, "name") != 0 && strcmp(field->key, "pattern") != 0) {
                set_named(sets, sets->operators, short_name(field->text))->op = field->text;
            }
        }
    }
    OH_FOR_EACH_NODE (pass, node, NULL) {
        NodeSet *by_operator = entry_for(sets, sets->operators, node);
        NodeSet *by_name = names.size ? names_get(sets->names, oh_name(pass, node)) : NULL;
        if (by_operator)
            oh_push(pass, &by_operator->nodes, node);
        if (by_name)
            join(sets, by_name, node);
    }
    find_globs(sets, &names);
    return sets;
}

// Whether an input's numbers reach the node's output. The target of a Reshape, for one, does not.
static bool carries_data(oh_pass *pass, oh_node node, int64_t index)
{
    static const char *const first_only[] = {"Reshape", "Squeeze", "Unsqueeze", "Expand",
                                             "Tile",    "Slice",   "Split",     "CastLike"};
    return !index || !node_is_among(pass, node, first_only, sizeof first_only / sizeof *first_only);
}

typedef struct Spread {
    Sets *sets;
    NodeSet *reached, *crossed;
} Spread;

// The condition has reached a node, by its input `index` or with 0 by an output.
static void reach(const Spread *spread, oh_node node, int64_t index)
{
    Sets *sets = spread->sets;
    if (!node)
        return;
    join(sets, spread->reached, node);
    if (entry_for(sets, sets->through, node) && carries_data(sets->pass, node, index) &&
        join(sets, spread->crossed, node))
        oh_push(sets->pass, &sets->pending, node);
}

static void reach_producers(const Spread *spread, oh_node node, bool only_data)
{
    oh_pass *pass = spread->sets->pass;
    int32_t count = oh_input_count(pass, node);
    for (int32_t index = 0; index < count && (!only_data || carries_data(pass, node, index)); index++)
        reach(spread, oh_producer(pass, oh_input(pass, node, index)), 0);
}

static void reach_readers(const Spread *spread, oh_node node)
{
    oh_pass *pass = spread->sets->pass;
    for (int32_t index = 0; index < oh_output_count(pass, node); index++)
        if (oh_output(pass, node, index))
            OH_FOR_EACH_USE (pass, oh_output(pass, node, index), use)
                reach(spread, use->node, use->index);
}

static void spread_from(Sets *sets, const NodeSet *sources, NodeSet *reached, bool is_forwards)
{
    Spread spread = {sets, reached, oh_alloc(sets->pass, sizeof(NodeSet))};
    const oh_node *nodes = sources->nodes.data;
    for (size_t index = 0; index < sources->nodes.size / sizeof *nodes; index++) {
        for (oh_node node = nodes[index]; node; node = sets->pending.size ? oh_pop(&sets->pending) : NULL) {
            if (is_forwards)
                reach_readers(&spread, node);
            else
                reach_producers(&spread, node, node != nodes[index]);
        }
    }
}

const NodeSet *sets_find(Sets *sets, const oh_setting *field)
{
    if (strcmp(field->key, "name") == 0)
        return set_named(sets, sets->names, field->text);
    if (strcmp(field->key, "op") == 0)
        return set_named(sets, sets->operators, short_name(field->text));
    const char *key = oh_format(sets->pass, "%s=%s", field->key, field->text);
    if (names_get(sets->others, key))
        return names_get(sets->others, key);
    NodeSet *set = set_named(sets, sets->others, key);
    if (strcmp(field->key, "pattern") == 0) {
        oh_buffer found = pattern_find(sets->pass, field->text);
        for (size_t index = 0; index < found.size / sizeof(oh_node); index++)
            join(sets, set, ((const oh_node *)found.data)[index]);
    } else {
        spread_from(sets, set_named(sets, sets->operators, short_name(field->text)), set,
                    strcmp(field->key, "after") == 0);
    }
    return set;
}

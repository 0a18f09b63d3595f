// Loops over a model. Each visits what existed when it began and still does, so editing inside it is safe. `break` and
// `continue` work as usual.
#ifndef ONNXHOST_HELPERS_WALKS_H
#define ONNXHOST_HELPERS_WALKS_H

#include "../graph.h"
#include "../run.h"
#include "buffers.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names to declare

// Every node of one graph, or with NULL of all graphs, that is `op_type`, or with NULL any operator.
#define OH_FOR_EACH_NODE_IN(pass, graph, node, op_type)                                                                \
    for (oh_walk node##_walk = {graph, op_type, {0}}, *node##_once = &node##_walk; node##_once; node##_once = NULL)    \
        for (oh_node node = oh_next_node(pass, &node##_walk); node; node = oh_next_node(pass, &node##_walk))

// Every such node of the model, in subgraphs and functions too.
#define OH_FOR_EACH_NODE(pass, node, op_type) OH_FOR_EACH_NODE_IN (pass, NULL, node, op_type)

#if OH_ABI_LEVEL >= 2
// Every node that is at most `reach` nodes behind a change, as oh_next_changed_node() finds them.
// Level: 2.
#define OH_FOR_EACH_CHANGED_NODE(pass, node, reach)                                                                    \
    for (oh_walk node##_walk = {NULL, NULL, {0}}, *node##_once = &node##_walk; node##_once; node##_once = NULL)        \
        for (oh_node node = NULL; (node = oh_next_changed_node(pass, &node##_walk, reach)) != NULL;)
#endif

// Every graph: the main one, subgraphs and bodies of functions.
#define OH_FOR_EACH_GRAPH(pass, graph) OH_FOR_EACH_LISTED(pass, oh_graph, graph, oh_list_graphs(pass))

// Every graph in a node's attributes.
#define OH_FOR_EACH_SUBGRAPH(pass, node, graph) OH_FOR_EACH_LISTED(pass, oh_graph, graph, oh_list_subgraphs(pass, node))

// Every initializer of a graph.
#define OH_FOR_EACH_INITIALIZER(pass, graph, value)                                                                    \
    OH_FOR_EACH_LISTED(pass, oh_value, value, oh_list_initializers(pass, graph))

#define OH_FOR_EACH_LISTED(pass, type, item, list)                                                                     \
    for (void *const *item##_rest = list; item##_rest; item##_rest = NULL)                                             \
        for (type item = NULL; (item = (type)oh_next_alive(pass, &item##_rest)) != NULL;)

// Every use that a value had when the loop began, as a `const oh_use *`.
#define OH_FOR_EACH_USE(pass, value, use) for (const oh_use *use = oh_list_uses(pass, value); use->index >= 0; use++)

// NOLINTEND(bugprone-macro-parentheses)

// The model's graphs, ending in NULL. The copy lasts until the callback returns.
static inline void *const *oh_list_graphs(oh_pass *pass)
{
    oh_buffer list = {NULL, 0, 0};
    void *graph = NULL;
    do {
        graph = oh_next_graph(pass, (oh_graph)graph);
        oh_push(pass, &list, graph);
    } while (graph);
    return (void *const *)list.data;
}

// The graphs in a node's attributes, ending in NULL. The copy lasts until the callback returns.
static inline void *const *oh_list_subgraphs(oh_pass *pass, oh_node node)
{
    static void *const none[] = {NULL};
    oh_buffer list = {NULL, 0, 0};
    const char *name = NULL;
    for (int32_t index = 0; (name = oh_attribute_name(pass, node, index)) != NULL; index++) {
        oh_attribute attribute = oh_get_attribute(pass, node, name);
        int32_t is_new = attribute.kind == OH_ATTRIBUTE_GRAPH || attribute.kind == OH_ATTRIBUTE_GRAPHS;
        for (int32_t earlier = 0; is_new && earlier < index; earlier++) // a damaged node may have a name twice
            is_new = strcmp(oh_attribute_name(pass, node, earlier), name) != 0;
        if (is_new)
            oh_append(pass, &list, attribute.items, (size_t)attribute.count * sizeof(oh_graph));
    }
    if (!list.size)
        return none;
    oh_push(pass, &list, NULL);
    return (void *const *)list.data;
}

// A graph's initializers, ending in NULL. The copy lasts until the callback returns.
static inline void *const *oh_list_initializers(oh_pass *pass, oh_graph graph)
{
    oh_buffer list = {NULL, 0, 0};
    void *value = NULL;
    do {
        value = oh_next_initializer(pass, graph, (oh_value)value);
        oh_push(pass, &list, value);
    } while (value);
    return (void *const *)list.data;
}

// Steps past the next handle of such a list that is not stale, and returns it; NULL at the end.
static inline void *oh_next_alive(oh_pass *pass, void *const **rest)
{
    while (**rest && !oh_is_alive(pass, **rest))
        ++*rest;
    return **rest ? *(*rest)++ : NULL;
}

// A value's uses, ending in one whose index is -1. The copy lasts until the callback returns.
static inline const oh_use *oh_list_uses(oh_pass *pass, oh_value value)
{
    int32_t count = oh_use_count(pass, value);
    oh_use *uses = (oh_use *)oh_alloc(pass, ((uint64_t)count + 1) * sizeof(oh_use));
    uses[oh_get_uses(pass, value, uses, count)].index = -1;
    return uses;
}

// The node that reads a value, if that is its only use; else NULL.
static inline oh_node oh_only_reader(oh_pass *pass, oh_value value)
{
    oh_use use = {NULL, 0};
    if (oh_use_count(pass, value) == 1)
        oh_get_uses(pass, value, &use, 1);
    return use.node;
}

// The node that makes a value, if it is `op_type`; else NULL.
static inline oh_node oh_made_by(oh_pass *pass, oh_value value, const char *op_type)
{
    oh_node node = oh_producer(pass, value);
    return oh_is_op(pass, node, op_type) ? node : NULL;
}

#endif

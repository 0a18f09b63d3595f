// Grouping the nodes that a back end takes into parts, each of which can become one node with no cycle.
//
// A node's stage is the most times that any path to it steps from a taken node to another kind. The taken nodes of one
// stage are a part: a path that leaves it ends in a later stage. And such a path leads to each node of the next stage,
// so no two parts could be joined, and no grouping has fewer.
#ifndef ONNXHOST_HELPERS_PARTITIONS_H
#define ONNXHOST_HELPERS_PARTITIONS_H

#include "buffers.h"
#include "erasing.h"
#include "walks.h"

// Some nodes of one graph, in topological order. They need not be connected.
typedef struct oh_part {
    oh_node *nodes;
    int32_t count;
} oh_part;

// What oh_find_parts() notes of a node.
typedef struct oh_staged {
    oh_node node;
    int32_t is_taken, stage, visits;
} oh_staged;

// The note on a node in the search that has the list `all`; NULL for one that is not in its graph.
static inline oh_staged *oh_staged_of(oh_pass *pass, const oh_staged *all, oh_node node)
{
    const void *key[] = {node, all};
    return (oh_staged *)oh_recall(pass, (const void *)key, sizeof key);
}

// Raises a node's stage to what its producers ask for, and pushes those that the search has not reached.
static inline void oh_stage_node(oh_pass *pass, const oh_staged *all, oh_staged *own, oh_buffer *stack,
                                 oh_buffer *reads)
{
    for (oh_push_operands(pass, reads, own->node); reads->size;) {
        oh_staged *before = oh_staged_of(pass, all, oh_producer(pass, (oh_value)oh_pop(reads)));
        int32_t stage = before ? before->stage + (before->is_taken && !own->is_taken) : 0;
        own->stage = stage > own->stage ? stage : own->stage;
        if (before && !before->visits)
            oh_push(pass, stack, before);
    }
}

// Stages `count` nodes in any order, depth first, and returns a list of the notes on the taken ones in topological
// order.
static inline oh_buffer oh_stage_nodes(oh_pass *pass, oh_staged *all, size_t count)
{
    oh_buffer stack = {NULL, 0, 0}, reads = {NULL, 0, 0}, taken = {NULL, 0, 0};
    for (size_t index = 0; index < count; index++) {
        for (oh_push(pass, &stack, &all[index]); stack.size;) {
            oh_staged *own = (oh_staged *)oh_pop(&stack);
            if (own->visits == 2)
                continue;
            if (++own->visits == 1)
                oh_push(pass, &stack, own);
            else if (own->is_taken)
                oh_push(pass, &taken, own);
            oh_stage_node(pass, all, own, &stack, &reads);
        }
    }
    return taken;
}

// The fewest parts of a graph that hold the nodes for which `takes` is true, and that make no cycle when each becomes
// one node. It returns how many there are, with `*parts` the list, where none depends on a later one. A node counts as
// reading what its subgraphs read. `takes` is asked once about each node, and must not edit. A part that is too large
// may be cut anywhere into consecutive pieces. The lists last until the callback returns. O(size of the graph).
static inline int32_t oh_find_parts(oh_pass *pass, oh_graph graph,
                                    int32_t (*takes)(oh_pass *pass, oh_node node, void *context), void *context,
                                    oh_part **parts)
{
    oh_buffer notes = {NULL, 0, 0};
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        oh_staged note = {node, takes(pass, node, context) != 0, 0, 0};
        oh_append(pass, &notes, &note, sizeof note);
    }
    oh_staged *all = (oh_staged *)notes.data;
    for (size_t index = 0; index < notes.size / sizeof *all; index++) {
        const void *key[] = {all[index].node, all};
        oh_remember(pass, (const void *)key, sizeof key, &all[index]);
    }
    oh_buffer taken = oh_stage_nodes(pass, all, notes.size / sizeof *all);
    oh_staged **sorted = (oh_staged **)taken.data;
    size_t total = taken.size / sizeof(oh_staged *);
    int32_t count = 0;
    for (size_t index = 0; index < total; index++)
        count = sorted[index]->stage < count ? count : sorted[index]->stage + 1;
    *parts = (oh_part *)oh_alloc(pass, (uint64_t)count * sizeof(oh_part));
    for (size_t index = 0; index < total; index++)
        (*parts)[sorted[index]->stage].count++;
    for (int32_t stage = 0; stage < count; stage++) {
        (*parts)[stage].nodes = (oh_node *)oh_alloc(pass, (uint64_t)(*parts)[stage].count * sizeof(oh_node));
        (*parts)[stage].count = 0;
    }
    for (size_t index = 0; index < total; index++) {
        oh_part *part = &(*parts)[sorted[index]->stage];
        part->nodes[part->count++] = sorted[index]->node;
    }
    return count;
}

#endif

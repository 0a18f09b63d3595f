// The search behind oh_find_parts(). Nothing here is part of the interface, and any release may change it.
//
// A node's stage is the most times that any path to it steps from a taken node to another kind. The taken nodes of one
// stage are a part: a path that leaves it ends in a later stage. And such a path leads to each node of the next stage,
// so no two parts could be joined, and no grouping has fewer.
#ifndef ONNXHOST_HELPERS_STAGES_H
#define ONNXHOST_HELPERS_STAGES_H

#include "buffers.h"
#include "erasing.h"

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

#endif

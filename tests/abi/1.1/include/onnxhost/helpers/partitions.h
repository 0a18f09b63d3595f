// Grouping the nodes that a back end takes into parts, each of which can become one node with no cycle.
#ifndef ONNXHOST_HELPERS_PARTITIONS_H
#define ONNXHOST_HELPERS_PARTITIONS_H

#include "messages.h"
#include "stages.h"
#include "walks.h"

// Some nodes of one graph, in topological order. They need not be connected.
typedef struct oh_part {
    oh_node *nodes;
    int32_t count;
} oh_part;

// The fewest parts of a graph that hold the nodes for which `takes` is true, and that make no cycle when each becomes
// one node. It returns how many there are, with `*parts` the list, where none depends on a later one. A node counts as
// reading what its subgraphs read. `takes` is asked once about each node, and must not edit. A part that is too large
// may be cut anywhere into consecutive pieces. The lists last until the callback returns. O(size of the graph).
static inline int32_t oh_find_parts(oh_pass *pass, oh_graph graph,
                                    int32_t (*takes)(oh_pass *pass, oh_node node, void *context), void *context,
                                    oh_part **parts)
{
    if (!takes || !parts) {
        oh_misuse(pass, "oh_find_parts: `takes` or `parts` is NULL");
        return 0;
    }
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

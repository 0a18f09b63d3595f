// Where a walk stands among the nodes that existed when it began and still do. It lies in an oh_walk's `state`.
#ifndef HOST_PLUGIN_CURSOR_H
#define HOST_PLUGIN_CURSOR_H

#include "ir/model.h"

typedef struct __attribute__((may_alias)) NodeCursor {
    uint64_t end_serial; // 0 before the first step
    Graph *graph;        // NULL after the last
    Node *node;
} NodeCursor;

static inline NodeCursor cursor_at_start(const Model *model, Graph *graph)
{
    return (NodeCursor){(uint64_t)model->serial + 1, graph, NULL};
}

// NULL at the end of the graph, or with `whole_model` of the last graph.
static inline Node *cursor_next(NodeCursor *cursor, bool whole_model)
{
    while (cursor->graph) {
        for (Node *node = cursor->node ? node_next(cursor->node) : cursor->graph->first; node; node = node_next(node))
            if (!node->object.erased && node->object.serial < cursor->end_serial)
                return cursor->node = node;
        cursor->graph = whole_model ? graph_living(cursor->graph->next) : NULL;
        cursor->node = NULL;
    }
    return NULL;
}

#endif

// One graph of a model, with all that it needs to be a model of its own.
#ifndef HOST_IR_EXCERPT_H
#define HOST_IR_EXCERPT_H

#include "ir/model.h"

typedef struct Excerpt {
    const Graph *graph;
    VECTOR(Value *) inputs;       // its own, then the values of outer graphs that it reads, except constants
    VECTOR(Value *) constants;    // of outer graphs, that it reads
    VECTOR(Function *) functions; // that it calls, however indirectly
    VECTOR(Graph *) graphs;       // itself, the bodies of those functions, and all their subgraphs
    const char *obstacle;         // why it cannot stand alone, or NULL
} Excerpt;

Excerpt excerpt_of(Graph *graph);
void excerpt_free(Excerpt *excerpt);

#endif

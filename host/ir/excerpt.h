// One graph of a model, with all that it needs to be a model of its own.
#ifndef HOST_IR_EXCERPT_H
#define HOST_IR_EXCERPT_H

#include "ir/model.h"

typedef struct Excerpt {
    const Graph *graph;
    VECTOR(Value *) inputs;       // its own, then what it reads from outer graphs
    VECTOR(Value *) constants;    // but for these
    VECTOR(Function *) functions; // that it calls, however indirectly
    VECTOR(Graph *) graphs;       // itself, the bodies of those, and all within them
    const char *obstacle;         // why it cannot stand alone, or NULL
} Excerpt;

Excerpt excerpt_of(Graph *graph);
void excerpt_free(Excerpt *excerpt);

#endif

// Copying nodes from one graph into another, for inlining and outlining.
#ifndef HOST_IR_COPY_H
#define HOST_IR_COPY_H

#include "ir/model.h"

typedef struct Copier {
    Model *model;
    Node *node;         // in inlining, the node that is replaced; else NULL
    const Graph *graph; // in inlining, the graph that replaces it; else NULL
    const Name *prefix; // for a function's names; NULL where names are kept
    Map *copies;        // of values; one that has none lies outside, and stands for itself
    const Node *call;   // NULL unless the nodes at hand are a function's, with references to resolve
    Graph *target;      // the graph that gets the copies
    bool is_outlined;   // the nodes move into an outlined part or back out of one, and so keep their names
} Copier;

// Where the copy of a value is noted.
Value **copy_slot(const Copier *copier, const Value *value);

// The copy of a value, or itself if it lies outside. NULL for an argument that the call leaves out, which is noted by
// putting the call in its slot.
Value *copy_of(const Copier *copier, Value *value);

// Its outputs must have copies.
void copy_node(const Copier *copier, const Node *original);

// A graph's values and nodes, but not its outputs.
void copy_contents(Copier *copier, const Graph *graph);

#endif

// Copying nodes from one graph into another, for inlining and outlining.
#ifndef HOST_IR_COPY_H
#define HOST_IR_COPY_H

#include "ir/model.h"

typedef struct Copier {
    Model *model;
    Node *node;         // that gives way, in inlining
    const Graph *graph; // that takes its place
    const Name *prefix; // for a function's names; NULL where names are kept
    Map *copies;        // of values; one that has none lies outside, and stands for itself
    const Node *call;   // NULL unless the nodes at hand are a function's, with references to resolve
    Graph *target;      // where they go
    bool is_outlined;   // the nodes are a part of the graph that they come from or return to, and are to stay the same
} Copier;

Value **copy_slot(const Copier *copier, const Value *value);

// NULL for an argument that is left out, which has the call in its slot.
Value *copy_of(const Copier *copier, Value *value);

// Its outputs must have copies.
void copy_node(const Copier *copier, const Node *original);

// A graph's values and nodes, but not its outputs.
void copy_contents(Copier *copier, const Graph *graph);

#endif

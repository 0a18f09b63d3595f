// Inlining: a node gives way to a copy of one of its subgraphs, or of the function that it calls.
#ifndef HOST_IR_INLINE_H
#define HOST_IR_INLINE_H

#include "ir/model.h"

// Why a node cannot be replaced by that graph, as a clause about the node; NULL if it can.
const char *inline_obstacle(const Node *node, const Graph *graph);

// Does it, where there is no obstacle, and erases the node.
void inline_graph(Node *node, const Graph *graph);

// What an attribute in a function's body stands for at a call: itself, the call's attribute or the default. NULL if it
// is left out. `call` is NULL where references stay.
const Attribute *inline_attribute(const Node *call, const Attribute *attribute);

#endif

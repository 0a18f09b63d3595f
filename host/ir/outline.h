// Outlining: some nodes of a graph give way to one, which has them as a subgraph or calls them as a function.
#ifndef HOST_IR_OUTLINE_H
#define HOST_IR_OUTLINE_H

#include "ir/model.h"

// At least one node; all are different, and of one graph.
typedef struct Part {
    Node *const *nodes;
    size_t count;
} Part;

// How many graphs would enclose the innermost of the part's subgraphs, or else its nodes, once it is a subgraph.
uint32_t outline_depth(Part part);

// Erases the nodes and returns the new one. Its subgraph is in `attribute`. If that is NULL it calls a new function,
// which is named `op_type`, with a number if a function or an operator of the model has that name. `operators` lists
// the latter: it starts empty, and is kept for a pass's next call so that the model is searched only once.
Node *outline_part(Part part, Name *domain, Name *op_type, Name *attribute, Map *operators);

// Whether a function was made by outlining, in this job or an earlier one, and so has the names of its caller's graph.
bool outline_made(const Graph *body);

#endif

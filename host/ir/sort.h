#ifndef HOST_IR_SORT_H
#define HOST_IR_SORT_H

#include "ir/model.h"

// Sorts every graph topologically. A node moves only if an earlier one needs it, and then to just before that one.
// Fails with STATUS_MODEL on a cycle.
bool sort_model(Model *model, Error *error);

// The same for one graph, without its subgraphs.
bool sort_graph(Graph *graph, Error *error);

#endif

// Which nodes give the same results whenever they have the same inputs.
#ifndef MERGE_DUPLICATES_PURITY_H
#define MERGE_DUPLICATES_PURITY_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// Judges the model's functions. It takes the tags of their bodies.
void purity_find(oh_pass *pass);

// Whether a node is a pure operator, or calls a function that runs no other kind.
bool purity_holds(oh_pass *pass, oh_node node);

#endif

// Leading readers around a node.
#ifndef LIB_BYPASS_H
#define LIB_BYPASS_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// Whether `source` can take the place of a node's first output without an Identity to carry an output's name.
bool bypass_saves_node(oh_pass *pass, oh_node node, oh_value source);

// Whether a Reshape's target means the same for `source` as for its present input. A 0 in it copies a dimension of the
// input, and might then copy another.
bool bypass_keeps_target(oh_pass *pass, oh_node reshape, oh_value source);

// Whether two values provably differ in size. A Reshape of unknown target between them hides that they never fit.
bool bypass_changes_count(oh_pass *pass, oh_value a, oh_value b);

#endif

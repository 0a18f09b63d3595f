// Nodes as the operator table sees them.
#ifndef LIB_NODES_H
#define LIB_NODES_H

#include "operators/operators.h"

#include <onnxhost/plugin.h>

// The row for a node. NULL for NULL, for a call of a function, for an operator or an opset that the table lacks, and
// for a node that the host does not take for its operator.
const Schema *node_schema(oh_pass *pass, oh_node node);

// Whether a node has a row with all of these traits.
bool node_has_traits(oh_pass *pass, oh_node node, uint32_t traits);

#endif

// The nodes that meet one field of a rule, such as `op` or `after`.
#ifndef EXCLUDE_NODES_SETS_H
#define EXCLUDE_NODES_SETS_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

typedef struct NodeSet {
    oh_buffer nodes; // of oh_node, each once
    const char *op;  // if it is all nodes of this operator
} NodeSet;

typedef struct Sets Sets;

// Finds the operators and names that any of the rules mentions.
Sets *sets_new(oh_pass *pass, const oh_setting *rules, const oh_setting *through);

const NodeSet *sets_find(Sets *sets, const oh_setting *field);
bool sets_has(const Sets *sets, const NodeSet *set, oh_node node);

#endif

// Names for nodes and values. What a pass makes is named only when someone asks, since much of it is erased again.
#ifndef HOST_IR_NAMING_H
#define HOST_IR_NAMING_H

#include "ir/model.h"

// Marks a node as made by a pass, to be named after `anchor`, which may be NULL.
void naming_derive(Node *node, const Node *anchor);

// The name, generated now if it is due. A node that was read without a name has none.
Name *naming_node(Node *node);
Name *naming_value(Value *value);

void naming_set_node(Node *node, Name *name);
void naming_set_value(Value *value, Name *name);

// `wanted`, or else `wanted` with a number, such that no living node has it.
Name *naming_free_for_node(Model *model, Name *wanted);

// Likewise, such that `value` can take it without a clash.
Name *naming_free_for_value(const Value *value, Name *wanted);

// Names all that is still unnamed and renames a subgraph's values that would hide outer ones. Call it before a model
// is written or printed. It does nothing to a model that no pass changed.
void naming_finish(Model *model);

// Appends "node 'fc1' (MatMul)", or for one without a name "the MatMul that makes 'h'".
void node_describe(Text *text, Node *node);

#endif

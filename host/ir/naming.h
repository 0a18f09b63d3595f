// Names for nodes and values. What a pass makes is named at once, so names depend on the edits alone: reading one
// changes nothing, and what a pass reads is what is written unless an edit renames it.
#ifndef HOST_IR_NAMING_H
#define HOST_IR_NAMING_H

#include "ir/excerpt.h"

// Names a node that a pass made after `anchor`, which may be NULL.
void naming_derive(Node *node, const Node *anchor);

// Names a value that a pass has just defined, unless it has a name: after its `stem`, or else its producer.
void naming_derive_value(Value *value);

// The name. A node that was read without one has none.
static inline Name *naming_node(const Node *node)
{
    return node->name;
}

static inline Name *naming_value(const Value *value)
{
    return value->name;
}

void naming_set_node(Node *node, Name *name);
void naming_set_value(Value *value, Name *name);

// `wanted`, or else `wanted` with a number, such that no other living node has it. A node that has such a number keeps
// it, so that asking twice changes nothing.
Name *naming_free_for_node(const Node *node, Name *wanted);

// Likewise, such that `value` can take it without a clash.
Name *naming_free_for_value(const Value *value, Name *wanted);

// Renames the values of subgraphs and functions that would hide others. Call it after edits, before the model is
// written or printed. It does nothing to a model that no pass changed.
void naming_finish(Model *model);

// The same for an excerpt that is to be written during a pass, in time linear in the excerpt.
void naming_finish_excerpt(const Excerpt *excerpt);

// Appends "node 'fc1' (MatMul)", or for one without a name "the MatMul that makes 'h'".
void node_describe(Text *text, const Node *node);

#endif

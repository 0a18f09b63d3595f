// Building and changing a model. Each call costs O(1) or O(uses). Nothing is checked here: the SDK checks what a
// plugin asks for, and the verifier checks the result. While `model->epoch` is 0 nothing is marked dirty.
#ifndef HOST_IR_EDIT_H
#define HOST_IR_EDIT_H

#include "ir/model.h"

// An empty graph that nothing encloses.
Graph *graph_new_root(Model *model);

// An empty subgraph of `parent`, which becomes part of the model when a node takes it as an attribute.
Graph *graph_new(Graph *parent);

// A function with an empty body; NULL if the model has one with that domain, name and overload.
Function *function_new(Model *model, Name *domain, Name *name, Name *overload);

// Erases a function's body, or a subgraph that no node has, with all that is in it.
void graph_erase(Graph *graph);

// A value that nothing defines yet. `name` may be NULL.
Value *value_new(Graph *graph, Name *name);

// Defines `info->value` as the graph's next input. The graph keeps the pointer.
void graph_add_input(Graph *graph, ValueInfo *info);
void graph_remove_input(Graph *graph, size_t index);

// Defines the value as an initializer of its graph, or gives one another tensor. In a pass this raises the IR version
// to at least 4.
void graph_add_initializer(Value *value, const Tensor *tensor);

// Defines a new value as an initializer, or by a Constant node in a function and for a sparse tensor.
void graph_add_constant(Value *value, const Tensor *tensor);

// Erases an initializer that nothing uses.
void graph_erase_initializer(Value *value);

// Appends an output with no declared type; the caller may fill in its `info`.
Output *graph_add_output(Graph *graph, Value *value);
void graph_remove_output(Graph *graph, size_t index);

// Makes a value count as an output without listing it, because a part of the model that the IR does not interpret
// refers to it by name.
void value_pin(Value *value);

// Raises the IR version to at least `version`.
void model_require_ir_version(Model *model, int64_t version);

// Sets or adds an import in the graph's function or model, and raises the IR version to what the opset needs.
void graph_set_opset(Graph *graph, Name *domain, int32_t version);

// Drops an import from the graph's function or model. False if there was none.
bool graph_remove_opset(Graph *graph, const Name *domain);

// A node with empty input and output slots, before `anchor` or else at the end, written for the graph's opset.
Node *node_new(Graph *graph, Node *anchor, Name *domain, Name *op_type, size_t input_count, size_t output_count);

// Takes a node out of its graph's list, and puts it back before `anchor` or else at the end.
void node_unlink(Node *node);
void node_link(Node *node, Node *anchor);

// Erases a node with its subgraphs. Its outputs become orphans; its `next` still leads on through the graph.
void node_erase(Node *node);
void node_set_operator(Node *node, Name *domain, Name *op_type);

// The lists grow as needed. NULL leaves a slot out; in a pass, such slots at the end are dropped.
void node_set_input(Node *node, size_t index, Value *value);

// The slot's former value becomes an orphan. If another slot had `value`, that one gets a new value.
void node_set_output(Node *node, size_t index, Value *value);

// Adds or replaces an attribute, and takes over its graphs. Its items must last as long as the model.
void node_set_attribute(Node *node, const Attribute *attribute);

// The same for one float or integer, which is copied.
void node_set_number(Node *node, Name *name, AttributeKind kind, const void *number);

// Adds an attribute even if one has its name.
void node_append_attribute(Node *node, const Attribute *attribute);
void node_remove_attribute(Node *node, const Name *name);

// The same for a function's attributes and their defaults.
void function_set_attribute(Function *function, const Attribute *attribute);
void function_remove_attribute(Function *function, const Name *name);
void attributes_append(Model *model, Attributes *attributes, const Attribute *attribute);

// Records that a node changed, so that its outputs are inferred again and the verifier looks at it.
void node_touch(Node *node);

// Makes every reader of `old` read `replacement`, except the node that makes `replacement`. An output of a graph
// keeps its name: `replacement` takes the name over where it can, and else an Identity carries it.
void value_replace_uses(Value *old, Value *replacement);

// A value's `declared`, after adding an empty `value_info` entry if it has none.
ValueInfo *value_declaration(Value *value);

// Declares a value's type, in every entry that the model has for it.
void value_declare(Value *value, const Type *type);

#endif

// What the files that implement ir/edit.h share: the edges between values and their readers, and the dirty lists.
#ifndef HOST_IR_EDIT_INTERNAL_H
#define HOST_IR_EDIT_INTERNAL_H

#include "ir/edit.h"

// Points a use at a value, or at none.
void use_set(Use *use, Value *value);

// Moves a use to another address, where it stays in its value's list.
void use_move(Use *to, const Use *from);

// Restores the nodes' `order` after `reader`, a node at any depth, has come to depend on `value`.
void order_after(Node *reader, const Value *value);

// Records that a graph's inputs or outputs changed.
void graph_touch(Graph *graph);

// Records that an input or an initializer is new, or that a value is declared anew.
void value_touch(Value *value);

// The capacity to give a list that needs room for `needed` items.
uint32_t grown_capacity(uint32_t capacity, size_t needed);

void object_erase(const Model *model, Object *object);

// Erases what an attribute alone holds.
void attribute_erase_graphs(const Attribute *old, const Attribute *successor);

#endif

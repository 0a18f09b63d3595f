// Where sizes can be had: an index of what a walk has passed. A graph sees its own entries and those of the graphs
// around it, and since the walk is in order, whatever it finds can be read without making a cycle.
#ifndef PLUGINS_SIMPLIFY_SHAPES_KNOWN_H
#define PLUGINS_SIMPLIFY_SHAPES_KNOWN_H

#include "simplify_shapes.h"

enum {
    MOST_HOLDERS = 8
};

// A scalar or a list of integers, all of which inference knows.
typedef struct List {
    int32_t element, rank;
    Sizes sizes;
} List;

typedef struct Scope {
    Simplifier *simplifier;
    oh_graph graph;
    const struct Scope *outer;
} Scope;

// False unless the value is such a list, and at least one of its elements is no number.
bool known_read(oh_pass *pass, oh_value value, List *list);

// Enters a value under its elements, and the result of a Shape also under each of them.
void known_add_list(const Scope *scope, oh_value value, const List *list);

// Enters a tensor that a new Shape may read.
void known_add_tensor(const Scope *scope, oh_value value);

// The earliest value with those elements, the earliest tensor of that shape, and the earliest that has that dimension
// on some axis; or NULL.
oh_value known_list(const Scope *scope, const List *list);
oh_value known_tensor(const Scope *scope, const Sizes *shape);
oh_value known_tensor_with(const Scope *scope, oh_dim dim);

// The earliest results of Shape that hold a dimension. Returns how many.
int32_t known_holders(const Scope *scope, oh_dim dim, oh_value holders[MOST_HOLDERS]);

#endif

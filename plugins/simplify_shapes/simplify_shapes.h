// What the parts of the simplify_shapes pass share.
#ifndef PLUGINS_SIMPLIFY_SHAPES_SIMPLIFY_SHAPES_H
#define PLUGINS_SIMPLIFY_SHAPES_SIMPLIFY_SHAPES_H

#include "lib/annotations.h"
#include "lib/bypass.h"
#include "lib/nodes.h"

enum {
    MOST_SIZES = 16, // the highest rank, and the longest list of sizes, that the pass works on
    MOST_LINKS = 8,  // how many nodes back from its own a rewrite looks
};

// A tensor's dimensions, or the elements of a small one. Any of them may be unknown.
typedef struct Sizes {
    int32_t count;
    oh_dim at[MOST_SIZES];
} Sizes;

typedef struct Simplifier {
    oh_pass *pass;
    oh_buffer released; // values that lost a reader
    int64_t walk;       // counts the walks over the model, each of which remembers things afresh
    bool has_changed;
    bool has_expand; // whether the model had one when the round began
} Simplifier;

// sizes.c. Each reader is false if the count is unknown or too high, and for NULL.
bool sizes_of_shape(oh_pass *pass, oh_value value, Sizes *sizes);
bool sizes_of_list(oh_pass *pass, oh_value value, Sizes *sizes);

// An input that is a list of numbers, or before the opset that made it an input the attribute. An absent one is empty.
bool sizes_of_operand(oh_pass *pass, oh_node node, int32_t index, const char *attribute, Sizes *sizes);

bool sizes_are_numbers(const Sizes *sizes);
bool sizes_equal(const Sizes *a, const Sizes *b);
Sizes sizes_without_ones(const Sizes *sizes);

// The dimension that broadcasting pairs with an axis of a result of that rank.
oh_dim sizes_aligned(const Sizes *sizes, int32_t axis, int32_t rank);

// A constant list for a node to read. The sizes must be numbers.
oh_value sizes_constant(oh_pass *pass, oh_node reader, const Sizes *sizes);

static inline bool dim_is(oh_dim dim, int64_t number)
{
    return oh_same_dim(dim, oh_number(number));
}

// edits.c. Each also erases what nothing needs afterwards.
void edit_input(Simplifier *simplifier, oh_node node, int32_t index, oh_value value);
void edit_replace(Simplifier *simplifier, oh_node node, oh_value value);

// Gives a node a list as that input, or as the attribute if its opset has one of that name.
void edit_operand(Simplifier *simplifier, oh_node node, int32_t index, const char *attribute, const Sizes *sizes);

// Makes a node another operator of one input and no attributes.
void edit_operator(Simplifier *simplifier, oh_node node, const char *op_type, oh_value input);

// Whether a node's opset has an operator that takes `value` first.
bool edit_is_possible(oh_pass *pass, oh_node node, const char *op_type, oh_value value);

// The rewrites. Each takes a node whose first result is needed and not annotated.
void views_simplify(Simplifier *simplifier, oh_node node);
void operands_of_expand(Simplifier *simplifier, oh_node expand);
void operands_of_resize(Simplifier *simplifier, oh_node resize);
void operands_of_slice(Simplifier *simplifier, oh_node slice);
void operands_of_split(Simplifier *simplifier, oh_node split);
void broadcasts_simplify(Simplifier *simplifier, oh_node node);
void slices_simplify(Simplifier *simplifier, oh_node slice);

// states.c. It takes any node.
void states_simplify(Simplifier *simplifier, oh_node layer);

// layout.c. Whether a node's result has the elements of its first input, in the same order.
bool layout_is_kept(oh_pass *pass, oh_node node);

// targets.c. A constant target that gives `source` the shape of a node's result, on every run where the node works.
bool targets_find(oh_pass *pass, oh_node node, oh_value source, Sizes *target);

// lists.c. Walks the model, and makes each computation of sizes as short as it can.
void lists_simplify(Simplifier *simplifier);

#endif

// A chain of steps that together compute `source * scale + shift`. A step is a Neg, a BatchNormalization that does not
// train, or an Add, Sub, Mul or Div by a constant that varies along one axis at most and does not enlarge the result.
#ifndef FOLD_INTO_LAYERS_CHAIN_H
#define FOLD_INTO_LAYERS_CHAIN_H

#include "vector.h"

// What is known of the tensors along a chain.
typedef struct Layout {
    int32_t element;
    int32_t rank;     // -1 if unknown
    int32_t axis;     // of the channels, from the end; 0 while any will do
    int64_t channels; // 0 unless it is known without asking the tensors
} Layout;

typedef struct Chain {
    oh_pass *pass;
    Layout layout;
    oh_value source, result;
    int32_t length;
    bool has_normalization;
    uint64_t freed; // the bytes of constants that only its steps read
    Vector scale, shift;
    Vector step_scale, step_shift, mean, variance; // scratch
} Chain;

// The longest chain that starts at a value with no other reader, and the longest that ends at one. Both lie in one
// graph, and nothing else needs a value within them. The length may be 0.
void chain_after(Chain *chain, oh_value source, Layout layout);
void chain_before(Chain *chain, oh_value result, Layout layout);

// The same for the chain that begins with a node, whose input may have other readers.
void chain_from(Chain *chain, oh_node first);

// Whether an element type holds each scale with its full precision, and each shift with room to spare.
bool chain_fits(const Chain *chain);

// Adds a node beside `near` that applies a vector to a value, along the chain's axis.
oh_value chain_apply(const Chain *chain, oh_node near, const char *op_type, oh_value value, const Vector *vector);

// Erases the steps, and makes the node that produces `replacement` produce the chain's result instead.
void chain_replace(const Chain *chain, oh_value replacement);

// A large shift swallows the digits of what it is added to, so it must stay where it is. That may even be its purpose:
// x + 1.5 * 2^23 - 1.5 * 2^23 rounds.
bool shift_is_modest(int32_t element, const Vector *shift);

// Whether a magnitude is neither too large for an element type, nor so small that it loses digits. 0 is.
bool magnitude_fits(int32_t element, double magnitude);

// Whether a node's operator is one that a step may have.
bool chain_may_take(oh_pass *pass, oh_node node);

#endif

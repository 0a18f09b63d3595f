// Orders of axes, as Transpose has them: axis i of the result is axis from[i] of the input.
#ifndef MOVE_TRANSPOSES_PERMUTATION_H
#define MOVE_TRANSPOSES_PERMUTATION_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

enum {
    MOST_AXES = 16
};

typedef struct Permutation {
    int32_t rank;
    int64_t from[MOST_AXES];
} Permutation;

// Bit N stands for axis N.
typedef uint32_t AxisSet;

// False for NULL, for any other node than a Transpose, and if its order is not known.
bool permutation_of(oh_pass *pass, oh_node node, Permutation *order);

// Adds a Transpose beside `near`.
oh_node permutation_apply(oh_pass *pass, oh_node near, oh_value value, const Permutation *order);

Permutation permutation_inverse(const Permutation *order);
Permutation permutation_then(const Permutation *first, const Permutation *second);
bool permutation_is_identity(const Permutation *order);

// What remains of an order when some axes of its input are gone.
Permutation permutation_without(const Permutation *order, AxisSet gone);

// The axes of the input that these axes of the result come from.
AxisSet permutation_sources(const Permutation *order, AxisSet axes);

// Whether only axes of size 1 change places in an input of this type, so that no element moves.
bool permutation_keeps_elements(oh_pass *pass, const Permutation *order, oh_type input);

// Whether a node is a Reshape that does what a Transpose in this order would.
bool permutation_is_reshape(oh_pass *pass, const Permutation *order, oh_node node);

#endif

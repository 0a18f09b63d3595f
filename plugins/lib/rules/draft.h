// One node of a rule's right side, fitted to the model's opset: each operand in the slot that this version has for it,
// and each number in the element type that the others call for. What does not fit is a MISMATCH.
#ifndef LIB_RULES_DRAFT_H
#define LIB_RULES_DRAFT_H

#include "match.h"

enum {
    MOST_TYPE_VARIABLES = 16
};

typedef struct Made {
    oh_value value;    // NULL in a rehearsal, unless the left side matched it
    uint64_t elements; // empty for the result of an operator that is not ONNX's, which is taken on trust
} Made;

typedef struct Builder {
    oh_pass *pass;
    Match *match;
    oh_graph graph;
    oh_buffer *nodes; // NULL in a rehearsal
    uint64_t meanings;
    uint64_t done; // the statements in `made`
    Made made[MOST_NAMES];
} Builder;

// A node in the making.
typedef struct Draft {
    const Term *call;
    const Schema *schema;
    int32_t opset, input_count, attribute_count;
    int32_t expected; // the element type that its reader needs, or 0
    int64_t axis;
    oh_value inputs[2 * MOST_OPERANDS];
    uint32_t filled; // which of those
    oh_attribute attributes[2 * MOST_OPERANDS];
    uint64_t first, target, variables[MOST_TYPE_VARIABLES]; // the types of its first tensor, of `to`, and of T, T1...
} Draft;

// Add the tensors first, since the numbers take their types from them.
bool draft_add_input(Builder *builder, Draft *draft, int32_t index, Made made);
bool draft_add_datum(Builder *builder, Draft *draft, const Term *term, Slot slot);

// False if this version needs more than it was given.
bool draft_finish(Builder *builder, Draft *draft);

// The element type that an input must have, as far as the inputs before it and the node's reader tell; else 0.
int32_t draft_expected_of(const Draft *draft, int32_t index);

// The element types that the node's result may have.
uint64_t draft_elements(const Draft *draft);

// A number or a list that is no node's operand.
bool draft_constant(Builder *builder, const Term *term, int32_t element, oh_value *value);

#endif

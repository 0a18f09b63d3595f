// What 16 bits would compute wrongly, found with no data. Marks run forward from where a hazard starts, such as a size
// or a sum of squares, and keep the nodes that they reach. A trace runs backward from where exactness is needed, such
// as a Cast to an index, and keeps all that leads there.
#ifndef CONVERT_PRECISION_HAZARDS_H
#define CONVERT_PRECISION_HAZARDS_H

#include "plan.h"

// The marks of a flow.
enum {
    FIXED = 1,     // it comes from constants alone
    LEARNED = 2,   // it is a weight, or comes from a layer that has one
    COUNTED = 4,   // a size or a position, which may be past 2048
    POWER = 8,     // a square, say
    SUMMED = 16,   // a sum of those, or what a norm makes of it before it meets the data again
    MASKED = 32,   // it has numbers that stand for infinity, and are clamped
    LARGE = 64,    // it is out of range because of a constant
    TALLIED = 128, // it comes from integers or a running sum, and from nothing else but constants
    FLOORED = 256, // a tiny constant keeps it from 0
};

#define MASKING MOVERS "Add Sum Mul Where Pad Max Clip ScatterND ScatterElements "
#define LAYERS " Conv ConvTranspose DeformConv Gemm MatMul Einsum LSTM GRU RNN "

// constants.c

// Keeps a node whose constant does not fit, and gives the mark that the constant has there.
uint32_t constant_judge(const Plan *plan, oh_node node, int32_t index, Flow *flow, Site *site);

// Whether it is a Pad with an attribute `value`, as before opset 11, that the target type lacks.
bool node_pads_out_of_range(const Plan *plan, oh_node node);

// Whether a node keeps its result from 0 by a number that is too small for the target type.
bool node_has_tiny_floor(const Plan *plan, oh_node node);

// Whether a clamped mask that is multiplied by this value could overflow, or stop masking.
bool factor_spoils_mask(const Plan *plan, Flow *factor);

// marks.c

// Marks the whole model. Each call has a number of its own.
void marks_spread(const Plan *plan, int32_t round);

// Whether a node takes a negative power of a FLOORED value, which may give a huge number.
bool node_inverts_floor(const Plan *plan, oh_node node);

#endif

// How a node names axes, and how it names them once its data comes in another order.
#ifndef MOVE_TRANSPOSES_AXES_H
#define MOVE_TRANSPOSES_AXES_H

#include "permutation.h"

// Whether a node, given data of this rank in any order, can make its results in that order.
bool axes_pass_through(oh_pass *pass, oh_node node, int32_t rank);

// An input of such a node that is data, and so changes its order. NULL for any other.
oh_value axes_data_input(oh_pass *pass, oh_node node, int32_t index);

// The axes that a Squeeze, a reduction or the like removes from data of this rank. Empty for any other node.
AxisSet axes_dropped(oh_pass *pass, oh_node node, int32_t rank);

// The axes that an Unsqueeze adds to make this rank. Empty for any other node.
AxisSet axes_added(oh_pass *pass, oh_node node, int32_t rank);

// Makes any of those nodes say order->from[N] where it said N. It pushes the constant that the node no longer reads.
void axes_renumber(oh_pass *pass, oh_node node, const Permutation *order, oh_buffer *released);

#endif

// Which values are nothing but a part of what a Softmax reads.
#ifndef LIMIT_MASKS_LOGITS_H
#define LIMIT_MASKS_LOGITS_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// A mask is at least this far from 0. BERT's is exactly -10000.
#define LEAST_MASK 1e4

// How much an input of a node must rise for the Softmax behind it to see a rise of 1. It is negative if the input is
// subtracted, and 0 if anything else depends on it. The node's readers must have been through logits_mark().
double logits_unit(oh_pass *pass, oh_node node, int32_t index);

// The same for a node's outputs. It is kept in the node's tag.
double logits_mark(oh_pass *pass, oh_node node);

#endif

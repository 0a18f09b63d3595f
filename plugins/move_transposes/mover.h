// What the files of move_transposes share.
#ifndef MOVE_TRANSPOSES_MOVER_H
#define MOVE_TRANSPOSES_MOVER_H

#include "axes.h"

typedef struct Mover {
    oh_pass *pass;
    int32_t sweep;
    bool changed;
    oh_buffer released;                // values that may have lost their last reader
    oh_buffer members, entries, exits; // of the region at hand
} Mover;

// neighbours.c

// The node that makes a value, if it lies in the graph of `reader` and the reader may be led around it; else NULL.
oh_node neighbour_before(oh_pass *pass, oh_node reader, oh_value value);

// The only reader of a node's result, on the same terms.
oh_node neighbour_after(oh_pass *pass, oh_node node);

// The order that a Transpose would have behind `node`, which drops axes of the Transpose's result.
bool order_behind_drop(oh_pass *pass, oh_node node, const Permutation *order, Permutation *lowered);

// The order that a Transpose would have before `node`, an Unsqueeze whose result it alone reads.
bool order_before_unsqueeze(oh_pass *pass, oh_node node, Permutation *lowered);

// Merges a node with a Transpose beside it, if it can. The node may be NULL or stale.
void neighbours_merge(Mover *mover, oh_node node);

// region.c

// Gives the region of `seed` another order of axes if that saves nodes. Does nothing for NULL, for a node that is in
// no region of this rank, and for a region that this sweep has tried.
void region_try(Mover *mover, oh_node seed, int32_t rank);

#endif

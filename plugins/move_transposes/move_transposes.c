// Removes Transposes by letting the nodes between them work in the other order of axes. A converter from a framework
// that keeps its channels last puts a pair around every Conv:
//
//     y = Conv(Transpose(Relu(Add(Transpose(Conv(x)), bias))))     becomes     y = Conv(Relu(Add(Conv(x), bias')))
//
// neighbours.c merges Transposes that meet, and region.c brings them together where that saves nodes.
#include "mover.h"

// A move can open the way for another beside it. Models settle in a sweep or two, and the limit keeps the time linear.
enum {
    MOST_SWEEPS = 8
};

static void merge_around(Mover *mover, oh_node transpose)
{
    oh_pass *pass = mover->pass;
    neighbours_merge(mover, transpose);
    // A Transpose among the readers has a turn of its own, so a chain of them is passed once.
    if (oh_is_alive(pass, transpose))
        OH_FOR_EACH_USE (pass, oh_output(pass, transpose, 0), use)
            if (!oh_is_op(pass, use->node, "Transpose"))
                neighbours_merge(mover, use->node);
    oh_erase_unneeded(pass, &mover->released);
}

static void try_readers(Mover *mover, oh_node node, int32_t rank)
{
    if (oh_is_alive(mover->pass, node))
        OH_FOR_EACH_USE (mover->pass, oh_output(mover->pass, node, 0), use)
            region_try(mover, use->node, rank);
}

// The regions that border on a Transpose, directly or across a change of rank.
static void try_regions(Mover *mover, oh_node transpose)
{
    oh_pass *pass = mover->pass;
    Permutation order, lowered;
    if (!permutation_of(pass, transpose, &order))
        return;
    oh_node before = oh_producer(pass, oh_input(pass, transpose, 0));
    if (order_before_unsqueeze(pass, before, &lowered))
        region_try(mover, oh_producer(pass, oh_input(pass, before, 0)), lowered.rank);
    else
        region_try(mover, before, order.rank);
    oh_node after = oh_is_alive(pass, transpose) ? neighbour_after(pass, transpose) : NULL;
    if (order_behind_drop(pass, after, &order, &lowered))
        try_readers(mover, after, lowered.rank);
    else
        try_readers(mover, transpose, order.rank);
}

static void run(oh_pass *pass)
{
    Mover mover = {.pass = pass, .changed = true};
    for (; mover.changed && mover.sweep < MOST_SWEEPS; mover.sweep++) {
        mover.changed = false;
        OH_FOR_EACH_NODE (pass, transpose, "Transpose")
            merge_around(&mover, transpose);
        OH_FOR_EACH_NODE (pass, transpose, "Transpose")
            try_regions(&mover, transpose);
    }
}

OH_PLUGIN(.name = "move_transposes", .summary = "Take Transposes through other nodes until they cancel",
          .version = "1.0", .effects = OH_REWRITES_NODES, .run = run)

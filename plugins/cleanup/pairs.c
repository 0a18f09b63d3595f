// Reshapes around element-wise nodes, which can as well work in the outer shape:
//
//     y = Reshape(Relu(Add(Reshape(x, inner), bias)), outer)     where x has the outer shape
//     y = Relu(Add(x, bias))
//
// The nodes between form a region, which grows back from the closing Reshape. A node joins once all its readers have,
// so nothing outside sees a value change shape. What enters the region must come from an opening Reshape, or be one
// number or one row that both shapes broadcast alike. An operand that must be a scalar stays as it is.
#include "cleanup.h"

#include "lib/constants.h"
#include "lib/nodes.h"

// Nested pairs move the innermost nodes once for each pair, which without a limit would take quadratic time.
enum {
    MOST_VISITS = 16
};

// The tag of a node that makes a value of the inner shape.
typedef struct Member {
    uint64_t attempt; // the region that is counting its readers
    int32_t unseen;   // the readers that have not joined that region
    int32_t visits;   // how many regions it has joined
} Member;

typedef struct Pair {
    Cleanup *cleanup;
    oh_graph graph;
    oh_node closing;
    oh_type inner, outer;
    int32_t openings;
    int32_t waiting; // the nodes that some of the region reads, but that have not joined it
} Pair;

// PRelu's data must not be broadcast, which a row that joins the region might be.
static int32_t is_elementwise(oh_pass *pass, oh_node node)
{
    return node_has_traits(pass, node, SCHEMA_ELEMENTWISE) && oh_output_count(pass, node) == 1 &&
           !oh_is_op(pass, node, "PRelu");
}

// An input of an element-wise node that takes the shape of the region; NULL for one that is left out or must be a
// scalar.
static oh_value shaped_input(oh_pass *pass, oh_node node, int32_t index)
{
    const SchemaOperand *operand = index ? schema_input(node_schema(pass, node), index) : NULL;
    return operand && (operand->flags & OPERAND_SCALAR) ? NULL : oh_input(pass, node, index);
}

// What an opening Reshape made `value` from, or NULL.
static oh_value opened_from(oh_pass *pass, const Pair *pair, oh_value value)
{
    oh_node opening = oh_made_by(pass, value, "Reshape");
    if (!opening || !oh_same_shape(pass, oh_type_of(pass, value), pair->inner) || value_is_annotated(pass, value))
        return NULL;
    oh_value source = oh_input(pass, opening, 0);
    return cleanup_same_layout(pass, oh_type_of(pass, source), pair->outer) ? source : NULL;
}

// Whether a value is one number, or one row of both shapes. A constant can lose dimensions that the outer shape lacks.
static int32_t broadcasts_alike(oh_pass *pass, const Pair *pair, oh_value value)
{
    oh_type type = oh_type_of(pass, value);
    int32_t rank = oh_type_rank(pass, type);
    if (rank < 0 ||
        (rank > oh_type_rank(pass, pair->outer) && (!oh_constant(pass, value) || value_is_annotated(pass, value))))
        return 0;
    for (int32_t axis = 0; axis < rank - 1; axis++)
        if (!oh_same_dim(oh_type_dim(pass, type, axis), oh_number(1)))
            return 0;
    oh_dim last = rank ? oh_type_dim(pass, type, -1) : oh_number(1);
    return oh_same_dim(last, oh_number(1)) || (oh_same_dim(last, oh_type_dim(pass, pair->inner, -1)) &&
                                               oh_same_dim(last, oh_type_dim(pass, pair->outer, -1)));
}

// Counts one more of a node's readers, and adds the node to the region with the last.
static int32_t count_reader(oh_pass *pass, Pair *pair, oh_node node, oh_value value)
{
    Member *member = oh_tag(pass, node);
    if (!member) {
        member = oh_alloc(pass, sizeof *member);
        oh_set_tag(pass, node, member);
    }
    if (member->attempt != pair->cleanup->attempts) {
        if (member->visits == MOST_VISITS || oh_is_graph_output(pass, value))
            return 0;
        *member = (Member){pair->cleanup->attempts, oh_use_count(pass, value), member->visits};
        pair->waiting++;
        oh_push(pass, &pair->cleanup->met, node);
    }
    if (--member->unseen == 0) {
        pair->waiting--;
        member->visits++;
        oh_push(pass, &pair->cleanup->region, node);
    }
    return 1;
}

// The element-wise node of this graph that makes a value in the inner shape, or NULL.
static oh_node inner_producer(oh_pass *pass, const Pair *pair, oh_value value)
{
    oh_node node = oh_producer(pass, value);
    return node && is_elementwise(pass, node) && oh_graph_of(pass, node) == pair->graph &&
                   oh_same_shape(pass, oh_type_of(pass, value), pair->inner)
               ? node
               : NULL;
}

// Whether the region may read this value.
static int32_t admit(oh_pass *pass, Pair *pair, oh_value value)
{
    if (opened_from(pass, pair, value)) {
        pair->openings++;
        return 1;
    }
    oh_node node = inner_producer(pass, pair, value);
    if (node)
        return count_reader(pass, pair, node, value);
    if (broadcasts_alike(pass, pair, value))
        return 1;
    if (oh_made_by(pass, value, "Reshape"))
        cleanup_wait(pair->cleanup, pair->closing, value);
    return 0;
}

static void wait_for_other_readers(oh_pass *pass, const Pair *pair)
{
    for (oh_buffer *met = &pair->cleanup->met; met->size;) {
        oh_node node = (oh_node)oh_pop(met);
        if (((const Member *)oh_tag(pass, node))->unseen)
            cleanup_wait(pair->cleanup, pair->closing, oh_output(pass, node, 0));
    }
}

static int32_t grow_region(oh_pass *pass, Pair *pair)
{
    const oh_buffer *region = &pair->cleanup->region;
    for (size_t next = 0; next < region->size / sizeof(oh_node); next++) {
        oh_node node = ((const oh_node *)region->data)[next];
        for (int32_t index = 0, count = oh_input_count(pass, node); index < count; index++) {
            oh_value value = shaped_input(pass, node, index);
            if (value && !admit(pass, pair, value))
                return 0;
        }
    }
    if (pair->waiting)
        wait_for_other_readers(pass, pair);
    return pair->openings && !pair->waiting;
}

// A constant row or number with no more dimensions than the outer shape, so that it does not raise the rank.
static oh_value with_outer_rank(oh_pass *pass, const Pair *pair, oh_value value)
{
    int32_t rank = oh_type_rank(pass, pair->outer);
    if (oh_rank_of(pass, value) <= rank)
        return value;
    int64_t length = oh_dim_of(pass, value, -1).number;
    return constant_reshaped(pass, value, rank > 0, &length);
}

// Gives a node whose inputs have changed shape a new value, so that no name comes to mean another tensor. The old
// value's tag leads its readers to the new one.
static void renew_output(oh_pass *pass, oh_node node)
{
    oh_value old = oh_output(pass, node, 0);
    oh_set_tag(pass, old, oh_new_output(pass, node, 0));
}

// The region lists each node before those that it reads, so going backwards meets every value once it is renewed.
static void move_region(oh_pass *pass, const Pair *pair)
{
    Cleanup *cleanup = pair->cleanup;
    while (cleanup->region.size) {
        oh_node node = (oh_node)oh_pop(&cleanup->region);
        for (int32_t index = 0, count = oh_input_count(pass, node); index < count; index++) {
            oh_value value = shaped_input(pass, node, index);
            oh_value moved = value ? oh_tag(pass, value) : NULL;
            if (value && !moved) {
                moved = opened_from(pass, pair, value);
                moved = moved ? moved : with_outer_rank(pass, pair, value);
                oh_push(pass, &cleanup->released, value);
            }
            if (moved != value)
                oh_set_input(pass, node, index, moved);
        }
        if (cleanup->region.size)
            renew_output(pass, node);
        else
            oh_set_output(pass, node, 0, oh_output(pass, pair->closing, 0));
    }
}

int32_t cleanup_drop_pair(Cleanup *cleanup, oh_node closing)
{
    oh_pass *pass = cleanup->pass;
    oh_value last = oh_input(pass, closing, 0);
    oh_node node = oh_producer(pass, last);
    // Until opset 8, some of these operators do not broadcast as the others do.
    if (!node || !is_elementwise(pass, node) || oh_node_opset(pass, closing) < 8)
        return 0;
    Pair pair = {.cleanup = cleanup,
                 .graph = oh_graph_of(pass, closing),
                 .closing = closing,
                 .inner = oh_type_of(pass, last),
                 .outer = oh_type_of(pass, oh_output(pass, closing, 0))};
    cleanup->region.size = cleanup->met.size = 0;
    cleanup->attempts++;
    if (oh_graph_of(pass, node) != pair.graph || !count_reader(pass, &pair, node, last) || !grow_region(pass, &pair))
        return 0;
    cleanup_wake(cleanup, oh_output(pass, closing, 0));
    move_region(pass, &pair);
    oh_applied(pass, closing, "removed, as the element-wise nodes before it now work in its shape");
    oh_push(pass, &cleanup->released, oh_input(pass, closing, 1));
    oh_erase(pass, closing);
    cleanup_release(cleanup);
    return 1;
}

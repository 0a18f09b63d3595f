// Making nodes and constants, and removing what a rewrite leaves unused.
#ifndef ONNXHOST_HELPERS_BUILDING_H
#define ONNXHOST_HELPERS_BUILDING_H

#include "../edit.h"
#include "../graph.h"
#include "../run.h"
#include "../tensors.h"

#include <string.h>

// Adds a node of the default domain with up to three inputs, of which the last may be NULL, and returns it.
static inline oh_node oh_add_op(oh_pass *pass, oh_object near, const char *op_type, oh_value a, oh_value b, oh_value c)
{
    oh_value inputs[] = {a, b, c};
    return oh_add_node(pass, near, "", op_type, 3, inputs, 1);
}

// The same, returning the node's output.
static inline oh_value oh_compute(oh_pass *pass, oh_object near, const char *op_type, oh_value a, oh_value b,
                                  oh_value c)
{
    return oh_output(pass, oh_add_op(pass, near, op_type, a, b, c), 0);
}

// Adds a node behind one output of `node`. It reads what `node` makes, then `b` and `c`, which may be NULL, and takes
// over that output's name and uses.
static inline oh_node oh_insert_after(oh_pass *pass, oh_node node, int32_t index, const char *op_type, oh_value b,
                                      oh_value c)
{
    oh_value result = oh_output(pass, node, index);
    oh_value inputs[] = {oh_new_output(pass, node, index), b, c};
    oh_node added = oh_add_node(pass, node, "", op_type, 3, inputs, 0);
    oh_set_output(pass, added, 0, result);
    return added;
}

// The constant that oh_remember() stored under a key, or NULL if there is none or it has been erased since. A value
// outlives its Constant node until the run ends, so oh_is_alive() alone would not tell.
static inline oh_value oh_recall_constant(oh_pass *pass, const void *key, uint64_t key_size)
{
    oh_value value = (oh_value)oh_recall(pass, key, key_size);
    return oh_is_alive(pass, value) && oh_constant(pass, value) ? value : NULL;
}

// The most bytes of a constant that oh_shared_constant() shares.
#define OH_LARGEST_SHARED_CONSTANT 2048

// A constant of that shape, whose elements take `size` bytes. Within a run, equal ones in the same graph are one value,
// unless they are larger than OH_LARGEST_SHARED_CONSTANT or have over 8 dimensions. It cannot hold strings.
static inline oh_value oh_shared_constant(oh_pass *pass, oh_graph graph, int32_t element, int32_t rank,
                                          const int64_t *sizes, const void *data, size_t size)
{
    int64_t key[3 + 8 + OH_LARGEST_SHARED_CONSTANT / sizeof(int64_t)];
    if (rank < 0 || rank > 8 || size > OH_LARGEST_SHARED_CONSTANT)
        return oh_add_constant(pass, graph, oh_make_tensor(pass, element, rank, sizes, data), NULL);
    key[0] = (intptr_t)graph;
    key[1] = element;
    key[2] = rank;
    for (int32_t axis = 0; axis < rank; axis++)
        key[3 + axis] = sizes[axis];
    if (size)
        memcpy(key + 3 + rank, data, size);
    size_t key_size = (size_t)(3 + rank) * sizeof *key + size;
    oh_value value = oh_recall_constant(pass, key, key_size);
    if (!value) {
        value = oh_add_constant(pass, graph, oh_make_tensor(pass, element, rank, sizes, data), NULL);
        oh_remember(pass, key, key_size, value);
    }
    return value;
}

// The same for a list of `count` elements, or with a count of -1 a scalar.
static inline oh_value oh_small_constant(oh_pass *pass, oh_graph graph, int32_t element, int64_t count,
                                         const void *data, size_t size)
{
    return oh_shared_constant(pass, graph, element, count >= 0, &count, data, size);
}

// A constant list of int64, such as a Reshape's target.
static inline oh_value oh_constant_ints(oh_pass *pass, oh_graph graph, int32_t count, const int64_t *numbers)
{
    return oh_small_constant(pass, graph, OH_INT64, count, numbers, (size_t)count * sizeof *numbers);
}

// The short form of oh_produce_tensor(), for a tensor that is made from one other.
static inline oh_tensor oh_derive_tensor(oh_pass *pass, int32_t element, int32_t rank, const int64_t *sizes,
                                         oh_tensor source, int32_t (*produce)(const oh_request *request),
                                         const void *context, size_t context_size)
{
    oh_producer_info producer;
    memset(&producer, 0, sizeof producer);
    producer.size = sizeof producer;
    producer.produce = produce;
    producer.context = context;
    producer.context_size = context_size;
    producer.sources = &source;
    producer.source_count = 1;
    return oh_produce_tensor(pass, element, rank, sizes, &producer);
}

// Makes sure that a node of that version of a domain can go into a graph, by importing it into the model and into the
// function that the graph lies in. False, with nothing changed, if either imports another version.
// Needs: OH_CHANGES_OPSET.
static inline int32_t oh_import(oh_pass *pass, oh_graph graph, const char *domain, int32_t version)
{
    int32_t in_model = oh_opset(pass, oh_main_graph(pass), domain);
    int32_t in_graph = oh_opset(pass, graph, domain);
    if ((in_model && in_model != version) || (in_graph && in_graph != version))
        return 0;
    oh_set_opset(pass, oh_main_graph(pass), domain, version);
    oh_set_opset(pass, graph, domain, version);
    return 1;
}

// Erases a constant, whether an initializer or a Constant node, if nothing uses it. It may be NULL or stale.
static inline void oh_erase_unused_constant(oh_pass *pass, oh_value value)
{
    if (!oh_is_alive(pass, value) || oh_use_count(pass, value) || oh_is_graph_output(pass, value) ||
        !oh_constant(pass, value))
        return;
    oh_node node = oh_producer(pass, value);
    oh_erase(pass, node ? (oh_object)node : (oh_object)value);
}

#endif

// Handing parts of a model to a back end. A pass finds the parts that its chip takes with oh_find_parts(), makes each a
// node with oh_outline(), gives that node's subgraph to a compiler with oh_encode_graph(), and stores the result with
// oh_append_side_file(). oh_inline_graph() gives a part back.
#ifndef ONNXHOST_PARTS_H
#define ONNXHOST_PARTS_H

#include "abi.h"

#if OH_ABI_LEVEL >= 2

// Replaces some nodes of one graph by one new node, and returns it. Its inputs are the values that they read from
// outside, in the order of reading. Its outputs are those of theirs that something else needs, with their names and
// uses. The nodes go stale; their copies have the same names, doc strings, metadata and declared types.
//
// With an `attribute`, the copies are a subgraph in it, whose inputs and outputs match the node's one to one. It reads
// constants from the outer graph, so those are no inputs. ONNX lets no name hide an outer one, so the subgraph's inputs
// and outputs get a number when the pass ends. Give the operator a shape rule that calls oh_infer_subgraph().
//
// With NULL the node calls a new function, which is named `op_type`, with a number if a function or an operator in
// the model has that name. A runtime that has an operator of that name runs it in place of the function, so choose a
// domain that has no operators and no shape rules.
//
// O(size of the part and its uses), and a run's first call walks the model. Outline the parts of a graph from the last
// to the first: otherwise the host may have to reorder all that follows a part each time.
// Level: 2.
// Needs: OH_REWRITES_NODES.
// Memory: the host copies the list. The handle lasts as long as the model.
// Fails: on a bad handle, a missing name, no nodes, one listed twice, or nodes of two graphs; if the domain is the
// default one or is not imported; if a node with a subgraph would have a function's name; past the host's limit on
// nesting (exit 1). If a path leaves the part and returns to it, the host refuses the cycle when the pass ends.
static inline oh_node oh_outline(oh_pass *pass, int32_t count, const oh_node *nodes, const char *domain,
                                 const char *op_type, const char *attribute)
{
    return pass->api->outline(pass, count, nodes, domain, op_type, attribute);
}

// In a shape rule, states that the node computes what one of its subgraphs does: all that is known of the node's inputs
// holds for the graph's, and what follows for the graph's outputs holds for the node's. If the two differ in the number
// of either, that is a contradiction.
// Level: 2.
// Fails: on a bad handle, for a graph that is no subgraph of the rule's node, or outside a shape rule.
static inline void oh_infer_subgraph(oh_pass *pass, oh_graph graph)
{
    pass->api->infer_subgraph(pass, graph);
}

// A graph as an ONNX model of its own: a vector of uint8 that holds the encoded ModelProto, with the weights inside.
// `bytes`, unless it is NULL, gets their address. The model has the graph's imports, the functions that it calls, and
// inferred types. Of the values that it reads from outer graphs, constants become initializers, and the others inputs
// after its own. It sorts the graph, so do not call it during a walk over that.
// Level: 2.
// Memory: the host owns the bytes, which last as long as the model, so a producer may read them. Over 64 KiB they are
// a mapped file in $TMPDIR, and not on the heap.
// Fails: on a bad handle; for a function; if the graph has a cycle, reads a value that nothing defines, or has an
// attribute that refers to a function's caller; or in a shape rule. A model past protobuf's 2 GiB fails with exit 1.
static inline oh_tensor oh_encode_graph(oh_pass *pass, oh_graph graph, oh_bytes *bytes)
{
    return pass->api->encode_graph(pass, graph, bytes);
}

// Appends a tensor's bytes to a file that the model needs, and returns the file's name for a node to refer to: the
// output's, without its folder, followed by `suffix`. `offset`, unless it is NULL, gets where they start. All passes
// and runs of a job append to the same file. The host writes it together with the model, and only then runs a producer.
// The job fails (exit 1) if the model is written to anything but a regular file. With no output, the name starts with
// "OUTPUT". A file of that name is replaced, so if the model has nodes from an earlier job, choose another suffix than
// theirs: it may be rewritten in place.
// Level: 2.
// Needs: OH_REWRITES_NODES.
// Memory: the host owns the string, which lasts until the callback returns.
// Fails: on a bad handle, a suffix that is missing or has a '/', or a tensor of strings or of malformed data.
static inline const char *oh_append_side_file(oh_pass *pass, const char *suffix, oh_tensor tensor, uint64_t *offset)
{
    return pass->api->append_side_file(pass, suffix, tensor, offset);
}

#endif

#endif

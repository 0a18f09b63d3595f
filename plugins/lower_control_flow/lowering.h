// What the parts of lower_control_flow share.
#ifndef LOWER_CONTROL_FLOW_LOWERING_H
#define LOWER_CONTROL_FLOW_LOWERING_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// Copies of subgraphs, on their way to replace the node that has them.
typedef struct Lowering {
    oh_pass *pass;
    oh_node node;
    oh_buffer copies; // each node and value that was made, and its original
} Lowering;

// Why a graph cannot be copied, as a clause for oh_skipped(); NULL if it can.
const char *copy_obstacle(oh_pass *pass, oh_graph graph);

// Copies a subgraph's nodes beside the node. `arguments` stand for the graph's inputs, and `results` gets its outputs.
void copy_graph(Lowering *lowering, oh_graph graph, const oh_value *arguments, oh_value *results);

// Erases the copies again.
void copy_abandon(Lowering *lowering);

// Gives the uses of the node's outputs to `results`, erases the node, and names the copies after their originals.
void copy_commit(Lowering *lowering, const oh_value *results);

// The one graph in an attribute; NULL if it holds anything else.
oh_graph graph_attribute(oh_pass *pass, oh_node node, const char *name);

// Each of these replaces a node and returns NULL, or returns why it stays.
const char *flatten_if(oh_pass *pass, oh_node node);
// The last two add the nodes that they make, kept or not, to `made`.
const char *unroll_loop(oh_pass *pass, oh_node node, int64_t most_nodes, int64_t *made);
const char *unroll_scan(oh_pass *pass, oh_node node, int64_t most_nodes, int64_t *made);

// Reshapes an If's condition of more than one axis to [1].
void flatten_condition(oh_pass *pass, oh_node node);

#endif

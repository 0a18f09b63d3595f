// Erasing a node together with all that only it needed.
#ifndef ONNXHOST_HELPERS_ERASING_H
#define ONNXHOST_HELPERS_ERASING_H

#include "../edit.h"
#include "../graph.h"
#include "../run.h"
#include "../tensors.h"
#include "buffers.h"
#include "walks.h"

// Whether a value is read or must keep its name. False for NULL.
static inline int32_t oh_is_needed(oh_pass *pass, oh_value value)
{
    return value && (oh_use_count(pass, value) || oh_is_graph_output(pass, value));
}

// Whether none of a node's outputs is needed.
static inline int32_t oh_is_unread(oh_pass *pass, oh_node node)
{
    int32_t count = oh_output_count(pass, node), start = 0;
    // A node with many outputs is asked once for each that falls out of use, so the search resumes where it stopped.
    int32_t *resume = count > 8 ? (int32_t *)oh_recall(pass, &node, sizeof(oh_node)) : &start;
    if (!resume) {
        resume = (int32_t *)oh_alloc(pass, sizeof *resume);
        oh_remember(pass, &node, sizeof(oh_node), resume);
    }
    for (int32_t step = 0; step < count; step++, ++*resume) {
        if (*resume >= count)
            *resume = 0;
        if (oh_is_needed(pass, oh_output(pass, node, *resume)))
            return 0;
    }
    return 1;
}

// Whether a node is known to do nothing but compute its outputs. An unknown operator may print or check something.
// So an understood node may be erased if nothing reads it. It need not be pure: RandomUniformLike is understood, and
// so is any If or call of a function, whatever is inside. This is no leave to fold a node or to merge two equal ones.
static inline int32_t oh_is_understood(oh_pass *pass, oh_node node)
{
    const char *domain = oh_domain(pass, node), *op_type = oh_op_type(pass, node);
    return (oh_has_operator(pass, domain, op_type, oh_node_opset(pass, node)) &&
            (*domain || oh_is_op(pass, node, op_type))) ||
           oh_callee(pass, node);
}

// Pushes every value that a node or one of its subgraphs reads.
static inline void oh_push_operands(oh_pass *pass, oh_buffer *stack, oh_node node)
{
    for (int32_t index = 0, count = oh_input_count(pass, node); index < count; index++)
        oh_push(pass, stack, oh_input(pass, node, index));
    OH_FOR_EACH_SUBGRAPH (pass, node, graph) {
        for (int32_t output = 0; output < oh_graph_output_count(pass, graph); output++)
            oh_push(pass, stack, oh_graph_output(pass, graph, output));
        OH_FOR_EACH_NODE_IN (pass, graph, inner, NULL)
            oh_push_operands(pass, stack, inner);
    }
}

// Empties a stack of values, which may be NULL or stale, and erases the initializers and understood nodes that made
// them if nothing needs those now; then what these read, and so on.
static inline void oh_erase_unneeded(oh_pass *pass, oh_buffer *values)
{
    while (values->size) {
        oh_value value = (oh_value)oh_pop(values);
        if (!oh_is_alive(pass, value) || oh_is_needed(pass, value))
            continue;
        oh_node node = oh_producer(pass, value);
        if (node && oh_is_unread(pass, node) && oh_is_understood(pass, node)) {
            oh_push_operands(pass, values, node);
            oh_erase(pass, node);
        } else if (!node && oh_initializer(pass, value) && !oh_is_graph_input(pass, value)) {
            oh_erase(pass, value);
        }
    }
}

// Erases a node and all that only it needed. `scratch` is an empty stack, which serves again for the next call.
static inline void oh_erase_with_operands(oh_pass *pass, oh_node node, oh_buffer *scratch)
{
    oh_push_operands(pass, scratch, node);
    oh_erase(pass, node);
    oh_erase_unneeded(pass, scratch);
}

#endif

// Nodes as the operator table sees them.
#ifndef LIB_NODES_H
#define LIB_NODES_H

#include "operators/operators.h"

#include <onnxhost/plugin.h>

#include <string.h>

// The row for a node. NULL for NULL, for a call of a function, for an operator or an opset that the table lacks, and
// for a node that the host does not take for its operator.
const Schema *node_schema(oh_pass *pass, oh_node node);

// Whether a node has a row with all of these traits.
bool node_has_traits(oh_pass *pass, oh_node node, uint32_t traits);

// Whether an attribute refers to one of the function's, and so has no value to read.
static inline bool node_takes_from_caller(oh_pass *pass, oh_node node, const char *attribute)
{
    return oh_get_attribute(pass, node, attribute).reference;
}

// Sets a Split's `split` or an Unsqueeze's `axes`: an attribute before opset 13, and the second input since.
void node_set_list(oh_pass *pass, oh_node node, const char *name, int32_t count, const int64_t *numbers);

// The first letters settle most comparisons, with no call.
static inline bool op_type_is(const char *op_type, const char *wanted)
{
    return op_type[0] == wanted[0] && op_type[1] == wanted[1] && strcmp(op_type, wanted) == 0;
}

// oh_is_op() for several operators.
static inline bool node_is_among(oh_pass *pass, oh_node node, const char *const *op_types, size_t count)
{
    const char *own = node ? oh_op_type(pass, node) : "";
    for (size_t index = 0; index < count; index++)
        if (op_type_is(own, op_types[index]))
            return oh_is_op(pass, node, own);
    return false;
}

// Whether any graph has a node that oh_is_op() takes for this operator. It costs nothing if none has.
bool model_has(oh_pass *pass, const char *op_type);

#endif

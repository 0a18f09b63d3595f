// Which constants stay inside the model. A runtime infers shapes before it opens a data file, and onnx's inference
// fails on an external operand that it wants to read. It reads scalars and a number or two for each axis, which are
// mostly too small to move anyway; a Split's sizes; and, when it propagates values, any other vector of int32 or int64.
#include "io/write/writer.h"

enum {
    LONGEST_LIST_OF_SIZES = 1 << 20 // in bytes; a longer vector is taken for a weight
};

static bool may_be_sizes(const Tensor *tensor)
{
    const Type *type = tensor->type;
    return (type->element == ELEMENT_INT32 || type->element == ELEMENT_INT64) && type->rank == 1 &&
           tensor->size <= LONGEST_LIST_OF_SIZES;
}

// The operands that are read however large they are. An early OneHot's are searched for a negative index.
static bool is_read_in_full(const Use *use)
{
    const Node *node = use->node;
    if (!node || !node->in_default_domain)
        return false;
    if (use == node->inputs)
        return node->opset < 11 && name_is(node->op_type, "OneHot");
    return name_is(node->op_type, "Split") || name_is(node->op_type, "SplitToSequence");
}

Site site_of_constant(const Writer *writer, const Value *value, const Tensor *tensor, Site usual)
{
    if (writer->spill == SPILL_NONE || tensor->size < SMALLEST_EXTERNAL)
        return usual;
    bool is_read = may_be_sizes(tensor);
    for (const Use *use = value ? value->first_use : NULL; use && !is_read; use = use->next)
        is_read = is_read_in_full(use);
    return is_read ? SITE_READ_AT_LOAD : usual;
}

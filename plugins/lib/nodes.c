#include "nodes.h"

const Schema *node_schema(oh_pass *pass, oh_node node)
{
    if (!node)
        return NULL;
    const char *domain = oh_domain(pass, node), *op_type = oh_op_type(pass, node);
    if (*domain ? oh_callee(pass, node) != NULL : !oh_is_op(pass, node, op_type))
        return NULL;
    return schema_find(domain, op_type, oh_node_opset(pass, node));
}

bool node_has_traits(oh_pass *pass, oh_node node, uint32_t traits)
{
    const Schema *schema = node_schema(pass, node);
    return schema && (schema->traits & traits) == traits;
}

void node_set_list(oh_pass *pass, oh_node node, const char *name, int32_t count, const int64_t *numbers)
{
    if (oh_node_opset(pass, node) < 13)
        oh_set_ints(pass, node, name, count, numbers);
    else
        oh_set_input(pass, node, 1, oh_constant_ints(pass, oh_graph_of(pass, node), count, numbers));
}

bool model_has(oh_pass *pass, const char *op_type)
{
    return oh_next_node(pass, &(oh_walk){.op_type = op_type});
}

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

bool model_has(oh_pass *pass, const char *op_type)
{
    return oh_next_node(pass, &(oh_walk){.op_type = op_type});
}

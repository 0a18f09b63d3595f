// The edits that the rewrites are made of. None leaves a dead node behind, so counts of readers are always true.
#include "simplify_shapes.h"

void edit_input(Simplifier *simplifier, oh_node node, int32_t index, oh_value value)
{
    oh_pass *pass = simplifier->pass;
    oh_push(pass, &simplifier->released, oh_input(pass, node, index));
    oh_set_input(pass, node, index, value);
    oh_erase_unneeded(pass, &simplifier->released);
    simplifier->has_changed = true;
}

void edit_replace(Simplifier *simplifier, oh_node node, oh_value value)
{
    oh_pass *pass = simplifier->pass;
    oh_replace_uses(pass, oh_output(pass, node, 0), value);
    oh_erase_with_operands(pass, node, &simplifier->released);
    simplifier->has_changed = true;
}

void edit_operand(Simplifier *simplifier, oh_node node, int32_t index, const char *attribute, const Sizes *sizes)
{
    oh_pass *pass = simplifier->pass;
    if (!schema_attribute(schema_find("", oh_op_type(pass, node), oh_node_opset(pass, node)), attribute)) {
        edit_input(simplifier, node, index, sizes_constant(pass, node, sizes));
        return;
    }
    int64_t numbers[MOST_SIZES] = {0};
    for (int32_t at = 0; at < sizes->count; at++)
        numbers[at] = sizes->at[at].number;
    oh_set_ints(pass, node, attribute, sizes->count, numbers);
    simplifier->has_changed = true;
}

void edit_operator(Simplifier *simplifier, oh_node node, const char *op_type, oh_value input)
{
    oh_pass *pass = simplifier->pass;
    for (const char *name; (name = oh_attribute_name(pass, node, 0));)
        oh_remove_attribute(pass, node, name);
    oh_set_operator(pass, node, "", op_type, NULL);
    edit_input(simplifier, node, 0, input);
    for (int32_t index = oh_input_count(pass, node) - 1; index > 0; index--)
        edit_input(simplifier, node, index, NULL);
}

bool edit_is_possible(oh_pass *pass, oh_node node, const char *op_type, oh_value value)
{
    const Schema *schema = schema_find("", op_type, oh_node_opset(pass, node));
    return schema && operand_takes(schema_input(schema, 0), oh_element_of(pass, value));
}

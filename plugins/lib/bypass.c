#include "bypass.h"

bool bypass_saves_node(oh_pass *pass, oh_node node, oh_value source)
{
    oh_value result = oh_output(pass, node, 0);
    if (!source || !result)
        return false;
    return !oh_is_graph_output(pass, result) || (oh_producer(pass, source) && !oh_is_graph_output(pass, source) &&
                                                 oh_graph_of(pass, source) == oh_graph_of(pass, node));
}

bool bypass_keeps_target(oh_pass *pass, oh_node reshape, oh_value source)
{
    oh_attribute allowzero = oh_get_attribute(pass, reshape, "allowzero");
    if (allowzero.kind == OH_ATTRIBUTE_INT && !allowzero.reference && *(const int64_t *)allowzero.items)
        return true;
    oh_value input = oh_input(pass, reshape, 0), target = oh_input(pass, reshape, 1);
    oh_dim length = oh_dim_of(pass, target, 0);
    for (int32_t axis = 0; oh_is_number(length) && axis < length.number; axis++) {
        oh_dim size = oh_known_element(pass, target, axis);
        bool never_zero = oh_is_number(size) ? size.number != 0 : oh_dim_at_most(pass, oh_number(1), size);
        if (!never_zero && !oh_same_dim(oh_dim_of(pass, input, axis), oh_dim_of(pass, source, axis)))
            return false;
    }
    return oh_is_number(length);
}

bool bypass_changes_count(oh_pass *pass, oh_value a, oh_value b)
{
    oh_type of_a = oh_type_of(pass, a), of_b = oh_type_of(pass, b);
    return oh_is_static(pass, of_a) && oh_is_static(pass, of_b) &&
           !oh_same_dim(oh_dim_product(pass, of_a, 0, oh_type_rank(pass, of_a)),
                        oh_dim_product(pass, of_b, 0, oh_type_rank(pass, of_b)));
}

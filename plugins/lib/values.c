#include "values.h"

oh_node value_private_reader(oh_pass *pass, oh_value value)
{
    oh_node reader = value && !oh_is_graph_output(pass, value) ? oh_only_reader(pass, value) : NULL;
    return reader && oh_graph_of(pass, reader) == oh_graph_of(pass, value) ? reader : NULL;
}

bool value_has_one_element(oh_pass *pass, oh_value value)
{
    oh_type type = oh_type_of(pass, value);
    for (int32_t axis = 0; axis < oh_type_rank(pass, type); axis++)
        if (!oh_same_dim(oh_type_dim(pass, type, axis), oh_number(1)))
            return false;
    return oh_type_rank(pass, type) >= 0;
}

int32_t value_read_integers(oh_pass *pass, oh_value value, int64_t *items, int32_t capacity)
{
    oh_dim length = oh_dim_of(pass, value, 0);
    if (oh_rank_of(pass, value) != 1 || !oh_is_number(length) || length.number > capacity)
        return -1;
    for (int32_t index = 0; index < length.number; index++) {
        oh_dim item = oh_known_element(pass, value, index);
        if (!oh_is_number(item))
            return -1;
        items[index] = item.number;
    }
    return (int32_t)length.number;
}

#include "constants.h"

// Its address begins the keys for oh_remember().
static char reshaping;

oh_value constant_reshaped(oh_pass *pass, oh_value constant, int32_t rank, const int64_t *sizes)
{
    const intptr_t start[] = {(intptr_t)&reshaping, (intptr_t)constant};
    oh_buffer key = {0};
    oh_append(pass, &key, start, sizeof start);
    oh_append(pass, &key, sizes, (size_t)rank * sizeof *sizes);
    oh_value result = oh_recall_constant(pass, key.data, key.size);
    if (!result) {
        oh_tensor tensor = oh_reshape_tensor(pass, oh_constant(pass, constant), rank, sizes);
        const char *name = oh_format(pass, "%s_reshaped", oh_name(pass, constant));
        result = oh_add_constant(pass, oh_graph_of(pass, constant), tensor, name);
        oh_remember(pass, key.data, key.size, result);
    }
    return result;
}

#include "growth.h"

#include "lib/kernels/kernels.h"

enum {
    NODE_BYTES = 64, // about what a node and its names take in a file
    LARGEST_SMALL = 4096,
    LEAST_ALLOWANCE = 1 << 20,
};

int32_t growth_class(uint64_t growth)
{
    return growth > LARGEST_SMALL;
}

// Whether a weight is only cut into parts that are together no larger, as a fused one is. It goes with the last of
// them.
static bool is_shared_out(oh_pass *pass, oh_value weight)
{
    static char yes, no;
    const void *key[] = {&yes, weight};
    const char *known = oh_recall(pass, (const void *)key, sizeof key);
    if (known)
        return known == &yes;
    uint64_t left = oh_tensor_size(pass, oh_constant(pass, weight));
    bool fits = !oh_is_graph_output(pass, weight);
    OH_FOR_EACH_USE (pass, weight, use) {
        fits = fits && use->index == 0 && oh_is_op(pass, use->node, "Slice") && kernels_can_evaluate(pass, use->node) &&
               kernels_result_size(pass, use->node) <= left;
        left -= fits ? kernels_result_size(pass, use->node) : 0;
    }
    oh_remember(pass, (const void *)key, sizeof key, fits ? &yes : &no);
    return fits;
}

// The bytes that erasing a node frees. A constant that it reads several times counts at its first use.
static uint64_t freed_by(oh_pass *pass, oh_node node)
{
    uint64_t freed = NODE_BYTES;
    for (int32_t index = 0, count = oh_input_count(pass, node); index < count; index++) {
        oh_value value = oh_input(pass, node, index);
        oh_tensor tensor = oh_constant(pass, value);
        oh_use uses[4];
        if (!tensor || oh_use_count(pass, value) > 4 || oh_is_graph_output(pass, value))
            continue;
        bool goes = true;
        for (int32_t at = oh_get_uses(pass, value, uses, 4) - 1; at >= 0; at--)
            goes &= uses[at].node == node && uses[at].index >= index;
        freed += goes ? oh_tensor_size(pass, tensor) : 0;
    }
    return freed;
}

uint64_t growth_of(oh_pass *pass, oh_node node, uint64_t size)
{
    uint64_t freed = freed_by(pass, node);
    if (size <= freed || (oh_is_op(pass, node, "Slice") && is_shared_out(pass, oh_input(pass, node, 0))))
        return 0;
    return size - freed;
}

static uint64_t weight_bytes(oh_pass *pass)
{
    oh_buffer weights = {0};
    uint64_t bytes = 0;
    OH_FOR_EACH_GRAPH (pass, graph)
        OH_FOR_EACH_INITIALIZER (pass, graph, value)
            oh_push(pass, &weights, oh_initializer(pass, value));
    OH_FOR_EACH_NODE (pass, node, "Constant")
        oh_push(pass, &weights, oh_constant(pass, oh_output(pass, node, 0)));
    while (weights.size) {
        oh_tensor tensor = oh_pop(&weights);
        bytes += tensor && !oh_sparse_parts(pass, tensor, NULL, NULL) ? oh_tensor_size(pass, tensor) : 0;
    }
    return bytes;
}

bool growth_allow(oh_pass *pass, uint64_t spent[GROWTH_CLASSES], int32_t class, uint64_t growth)
{
    uint64_t eighths = class ? 7 : 1, wanted = spent[class] + growth;
    if (wanted > LEAST_ALLOWANCE / 8 * eighths) {
        uint64_t now = weight_bytes(pass), added = spent[0] + spent[1];
        if (now < added || wanted > (now - added) / 50 / 8 * eighths)
            return false;
    }
    spent[class] = wanted;
    return true;
}

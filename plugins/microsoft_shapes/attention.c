// The attention operators. Each gives (batch, length, width), and caches of keys and values for the next call.
#include "rules.h"

// Queries, keys and values are projected by one matrix, in three equal parts unless `qkv_hidden_sizes` gives them.
static oh_dim projected_width(oh_pass *pass, oh_node node, int32_t part)
{
    oh_attribute sizes = oh_get_attribute(pass, node, "qkv_hidden_sizes");
    if (sizes.kind == OH_ATTRIBUTE_INTS && sizes.count == 3)
        return oh_number(((const int64_t *)sizes.items)[part]);
    return oh_dim_compute(pass, OH_DIVIDE, input_dim(pass, node, 1, 1), oh_number(3));
}

// The length of a cache once `length` more has been added to the one in input `past`, if there is one.
static oh_dim appended(oh_pass *pass, oh_node node, int32_t past, oh_dim length)
{
    return oh_input(pass, node, past) ? oh_dim_compute(pass, OH_ADD, input_dim(pass, node, past, -2), length) : length;
}

static void project_and_attend(oh_pass *pass, oh_node node, int32_t element, int32_t past)
{
    oh_dim batch = input_dim(pass, node, 0, 0), length = input_dim(pass, node, 0, 1);
    oh_dim heads = size_setting(pass, node, "num_heads");
    // One tensor holds the keys and the values, so it has no one size unless they are equally wide.
    oh_dim width = agreed(projected_width(pass, node, 1), projected_width(pass, node, 2));
    oh_dim head_size = oh_dim_compute(pass, OH_DIVIDE, width, heads);
    // Whether a shared buffer keeps its length depends on the execution provider.
    oh_dim total =
        setting(pass, node, "past_present_share_buffer", 0) ? oh_unknown() : appended(pass, node, past, length);
    state(pass, 0, element, SHAPE(batch, length, projected_width(pass, node, 2)));
    state(pass, 1, element, SHAPE(oh_number(2), batch, heads, total, head_size));
}

void attention(oh_pass *pass, oh_node node)
{
    project_and_attend(pass, node, input_element(pass, node, 0), 4);
}

void quantized_attention(oh_pass *pass, oh_node node)
{
    project_and_attend(pass, node, input_element(pass, node, 2), 8);
}

// The width of all heads of the values, in whichever input they come.
static oh_dim value_width(oh_pass *pass, oh_node node)
{
    Shape query = input_shape(pass, node, 0), key = input_shape(pass, node, 1), value = input_shape(pass, node, 2);
    if (value.rank == 3) // (batch, length, width)
        return value.dims[2];
    if (value.rank == 4) // (batch, heads, length, size)
        return oh_dim_compute(pass, OH_MULTIPLY, value.dims[1], value.dims[3]);
    Shape packed = key.rank == 5 ? key : query; // (batch, length, heads, 2 or 3, size)
    return packed.rank == 5 ? oh_dim_compute(pass, OH_MULTIPLY, packed.dims[2], packed.dims[4]) : oh_unknown();
}

void multi_head_attention(oh_pass *pass, oh_node node)
{
    int32_t element = input_element(pass, node, 0);
    oh_dim batch = input_dim(pass, node, 0, 0), length = input_dim(pass, node, 0, 1);
    oh_dim heads = size_setting(pass, node, "num_heads"), width = value_width(pass, node);
    oh_dim key_size = oh_unknown(), total = oh_unknown();
    if (input_shape(pass, node, 1).rank == 3) {
        key_size = oh_dim_compute(pass, OH_DIVIDE, input_dim(pass, node, 1, 2), heads);
        // With input 8 the caches are buffers of a fixed length, which are filled only so far.
        if (!oh_input(pass, node, 8))
            total = appended(pass, node, 6, input_dim(pass, node, 1, 1));
    }
    state(pass, 0, element, SHAPE(batch, length, width));
    state(pass, 1, element, SHAPE(batch, heads, total, key_size));
    state(pass, 2, element, SHAPE(batch, heads, total, oh_dim_compute(pass, OH_DIVIDE, width, heads)));
    state(pass, 3, element, SHAPE(batch, heads, length, total));
}

static bool is_cache_quantized(oh_pass *pass, oh_node node)
{
    return setting(pass, node, "kv_cache_bit_width", 0) || oh_input(pass, node, 12) || oh_input(pass, node, 13);
}

// With no key, input 0 holds the heads of the queries, the keys and the values. Input 6 is the length so far, and a
// cache that is already longer is a buffer that keeps its length. So does one that holds only a sliding window.
void group_query_attention(oh_pass *pass, oh_node node)
{
    int32_t element = input_element(pass, node, 0);
    oh_dim batch = input_dim(pass, node, 0, 0), length = input_dim(pass, node, 0, 1);
    oh_dim heads = size_setting(pass, node, "num_heads"), cached_heads = size_setting(pass, node, "kv_num_heads");
    oh_dim all_heads = heads;
    if (!oh_input(pass, node, 1))
        all_heads = oh_dim_compute(pass, OH_ADD, heads, oh_dim_compute(pass, OH_MULTIPLY, cached_heads, oh_number(2)));
    oh_dim head_size = oh_dim_compute(pass, OH_DIVIDE, input_dim(pass, node, 0, 2), all_heads);
    state(pass, 0, element, SHAPE(batch, length, oh_dim_compute(pass, OH_MULTIPLY, heads, head_size)));

    oh_dim total = oh_known_element(pass, oh_input(pass, node, 6), 0);
    bool slides = setting(pass, node, "sliding_window_cache", 0);
    for (int32_t index = 1; index <= 2; index++) {
        int32_t past = index + 2;
        oh_dim capacity = input_dim(pass, node, past, 2);
        if (oh_input(pass, node, past))
            state(pass, index, input_element(pass, node, past),
                  SHAPE(batch, cached_heads, slides ? capacity : oh_dim_compute(pass, OH_MAX, capacity, total),
                        input_dim(pass, node, past, 3)));
        else if (!slides && !is_cache_quantized(pass, node))
            state(pass, index, element, SHAPE(batch, cached_heads, total, head_size));
    }
    state(pass, 3, element, SHAPE(batch, heads, length, oh_unknown()));
}

// Attention, its linear form, and rotary embeddings.
#include "shape/rules/operands.h"

typedef struct Heads {
    Dim count, length, size;
} Heads;

// An operand is (batch, heads, length, size), or (batch, length, heads * size) with the heads in an attribute.
static Heads read_heads(Infer *infer, int32_t index, const char *attribute)
{
    input_rank_within(infer, index, 3, 4);
    if (input_rank(infer, index) != 3)
        return (Heads){input_dim(infer, index, 1), input_dim(infer, index, 2), input_dim(infer, index, 3)};
    Dim count = attribute_size(infer, attribute);
    return (Heads){count, input_dim(infer, index, 1),
                   dim_floor_divide(infer->algebra, input_dim(infer, index, 2), count)};
}

static void attention(Infer *infer)
{
    int32_t element = input_element(infer, 0);
    Heads query = read_heads(infer, 0, "q_num_heads");
    Heads key = read_heads(infer, 1, "kv_num_heads"), value = read_heads(infer, 2, "kv_num_heads");
    Dim batch = input_dim(infer, 0, 0), total = infer_equal(infer, key.length, value.length);
    if (input_is_given(infer, 4))
        total = dim_add(infer->algebra, input_dim(infer, 4, 2), total);

    if (input_rank(infer, 0) == 3)
        OUTPUT_DIMS(infer, 0, element, batch, query.length, dim_multiply(infer->algebra, query.count, value.size));
    else if (input_rank(infer, 0) == 4)
        OUTPUT_DIMS(infer, 0, element, batch, query.count, query.length, value.size);
    else
        output_tensor(infer, 0, element, RANK_UNKNOWN, NULL);
    OUTPUT_DIMS(infer, 1, element, batch, key.count, total, key.size);
    OUTPUT_DIMS(infer, 2, input_element(infer, 2), batch, value.count, total, value.size);
    // onnx's inference leaves the past out of the scores unless the node gives both caches.
    bool is_unclear = input_is_given(infer, 4) && !(node_output(infer->node, 1) && node_output(infer->node, 2));
    OUTPUT_DIMS(infer, 3, element, batch, query.count, query.length, is_unclear ? dim_unknown() : total);
}

// Its subgraphs change the scores, but not their shape.
static void flex_attention(Infer *infer)
{
    input_rank_is(infer, 0, 4);
    input_rank_is(infer, 2, 4);
    output_resized(infer, 0, input_element(infer, 0), -1, input_dim(infer, 2, 3));
}

// The state maps a key to a value, for each head of the values.
static void linear_attention(Infer *infer)
{
    Algebra *algebra = infer->algebra;
    for (int32_t index = 0; index < 3; index++)
        input_rank_is(infer, index, 3);
    Dim query_heads = attribute_size(infer, "q_num_heads"), key_heads = attribute_size(infer, "kv_num_heads");
    int64_t own_heads = infer_opset(infer) < 29 ? 0 : attribute_int(infer, "v_num_heads", 0);
    Dim value_heads = own_heads ? dim_number(own_heads) : key_heads;
    Dim key_size = dim_floor_divide(algebra, input_dim(infer, 0, 2), query_heads);
    Dim value_size = dim_floor_divide(algebra, input_dim(infer, 2, 2), value_heads);
    Dim width = dim_multiply(algebra, own_heads ? value_heads : query_heads, value_size);
    Dim batch = input_dim(infer, 0, 0), length = input_dim(infer, 0, 1);
    int32_t state_element = input_element(infer, input_is_given(infer, 3) ? 3 : 0);
    OUTPUT_DIMS(infer, 0, input_element(infer, 0), batch, length, width);
    OUTPUT_DIMS(infer, 1, state_element, batch, value_heads, key_size, value_size);
    OUTPUT_DIMS(infer, 2, state_element, batch, length, value_heads, key_size, value_size);
}

static const ShapeRule rules[] = {
    {"Attention", 23, {3, 6}, {1, 4}, attention},
    {"Attention", 24, {3, 7}, {1, 4}, attention},
    {"LinearAttention", 27, {3, 6}, {2, 2}, linear_attention},
    {"LinearAttention", 29, {3, 6}, {2, 3}, linear_attention},
    {"RotaryEmbedding", 23, {3, 4}, {1, 1}, rule_like_input},
};

RULE_FAMILY(attention_rules, "", rules);

// A later version of a preview may change in any way.
static const ShapeRule previews[] = {
    {"FlexAttention", 1, {3, 3}, {1, 1}, flex_attention},
    {"FlexAttention", 2, {3, 3}, {1, 1}, NULL},
};

RULE_FAMILY(attention_preview_rules, "ai.onnx.preview", previews);

// Attention: Softmax(Q * K' * scale + bias) * V, where the bias is -inf for each key that a query may not see. All work
// is on [batch, heads, sequence, size]. Where a size is fixed, no node computes it.
#include "writer.h"

#include <math.h>

enum {
    QUERY,
    KEY,
    VALUE,
    MASK,
    PAST_KEY,
    PAST_VALUE,
    LENGTHS, // of the keys that are no padding, for each sample
    SCORES_OUTPUT = 3,
    MOST_LISTED_HEADS = 1024,
};

// What the fourth output shows.
enum {
    STAGE_PRODUCT,
    STAGE_CAPPED,
    STAGE_BIASED,
    STAGE_SHARES
};

typedef struct Attention {
    Writer *writer;
    oh_pass *pass;
    int32_t element;
    oh_value query, key; // the latter with the past
} Attention;

static oh_value real(const Attention *attention, double number)
{
    return write_scalar(attention->writer, attention->element, number);
}

// Heads are in the hidden size only where the attributes count them, though an older node may also count them in vain.
static int32_t rank_of_inputs(Writer *writer)
{
    for (int32_t input = QUERY; input <= VALUE; input++)
        if (oh_rank_of(writer->pass, given(writer, input)) >= 0)
            return oh_rank_of(writer->pass, given(writer, input));
    return given_int(writer, "q_num_heads", 0) ? -1 : 4;
}

static oh_value by_head(Writer *writer, int32_t input, int32_t rank)
{
    oh_value value = given(writer, input);
    int64_t heads = given_int(writer, input == QUERY ? "q_num_heads" : "kv_num_heads", 0);
    return rank == 4 ? value : TRANSPOSE(writer, split_heads(writer, value, heads), 0, 2, 1, 3);
}

static oh_value with_past(Writer *writer, int32_t input, int32_t rank)
{
    oh_value past = given(writer, input - KEY + PAST_KEY), now = by_head(writer, input, rank);
    oh_value present = past ? CONCAT(writer, 2, past, now) : now;
    if (is_wanted(writer, input))
        deliver(writer, input, present == given(writer, input) ? OP(writer, "Identity", present) : present);
    return present;
}

// For each head of the query, the head of the keys that it shares with its neighbours. NULL if broadcasting will do.
static oh_value shared_heads(const Attention *attention)
{
    Writer *writer = attention->writer;
    oh_dim many = oh_dim_of(attention->pass, attention->query, 1), few = oh_dim_of(attention->pass, attention->key, 1);
    if (oh_same_dim(many, few) || oh_same_dim(few, oh_number(1)))
        return NULL;
    if (oh_is_number(many) && oh_is_number(few) && many.number <= MOST_LISTED_HEADS && few.number <= many.number) {
        int64_t heads[MOST_LISTED_HEADS];
        for (int64_t head = 0; head < many.number; head++)
            heads[head] = head * few.number / many.number;
        return write_ints(writer, (int32_t)many.number, heads);
    }
    oh_value count = size_of(writer, attention->query, 1);
    oh_value group = OP(writer, "Div", count, size_of(writer, attention->key, 1));
    return OP(writer, "Div", count_to(writer, count), group);
}

// Each factor takes the scale's root, so that their product does not overflow before it is scaled.
static oh_value scaled_product(const Attention *attention, oh_value key)
{
    Writer *writer = attention->writer;
    oh_dim size = oh_dim_of(attention->pass, attention->query, 3);
    size = oh_is_number(size) ? size : oh_dim_of(attention->pass, key, 3);
    bool is_given = oh_has_attribute(attention->pass, writer->node, "scale");
    double scale = oh_attribute_float(attention->pass, writer->node, "scale", 1);
    oh_value root = NULL;
    if (is_given || oh_is_number(size)) {
        root = real(attention, sqrt(is_given ? fabs(scale) : 1 / sqrt((double)size.number)));
    } else {
        int32_t wide = widened(attention->element);
        root = cast(writer, size_of(writer, attention->query, 3), OH_INT64, wide);
        root = OP(writer, "Reciprocal", OP(writer, "Sqrt", OP(writer, "Sqrt", root)));
        root = cast(writer, root, wide, attention->element);
    }
    oh_value query = OP(writer, "Mul", attention->query, scale < 0 ? OP(writer, "Neg", root) : root);
    return OP(writer, "MatMul", query, OP(writer, "Mul", TRANSPOSE(writer, key, 0, 1, 3, 2), root));
}

static oh_value capped(const Attention *attention, oh_value scores)
{
    Writer *writer = attention->writer;
    float limit = oh_attribute_float(attention->pass, writer->node, "softcap", 0);
    if (!(limit > 0))
        return scores;
    oh_value cap = real(attention, limit);
    return OP(writer, "Mul", OP(writer, "Tanh", OP(writer, "Div", scores, cap)), cap);
}

// From opset 24, a mask that ends before the keys do hides the rest.
static oh_value mask_bias(const Attention *attention)
{
    Writer *writer = attention->writer;
    oh_pass *pass = attention->pass;
    oh_value mask = given(writer, MASK);
    if (!mask)
        return NULL;
    oh_value bias = oh_element_of(pass, mask) == OH_BOOL
                        ? OP(writer, "Where", mask, real(attention, 0), real(attention, -INFINITY))
                        : cast(writer, mask, oh_element_of(pass, mask), attention->element);
    if (oh_node_opset(pass, writer->node) < 24 || oh_rank_of(pass, mask) == 0 ||
        oh_same_dim(oh_dim_of(pass, mask, -1), oh_dim_of(pass, attention->key, 2)))
        return bias;
    oh_value missing = OP(writer, "Sub", size_list(writer, attention->key, 2), size_list(writer, mask, -1));
    oh_value outer = OP(writer, "Slice", OP(writer, "Shape", mask), INTS(writer, 0), INTS(writer, -1));
    return CONCAT(writer, -1, bias,
                  OP(writer, "Expand", real(attention, -INFINITY), CONCAT(writer, 0, outer, missing)));
}

static oh_value either(Writer *writer, oh_value a, oh_value b)
{
    return a ? OP(writer, "Or", a, b) : b;
}

// Which keys a query may not see because of where they are; NULL if there are none.
static oh_value hidden_by_position(const Attention *attention)
{
    Writer *writer = attention->writer;
    int64_t left = given_int(writer, "left_window_size", -1);
    int64_t right = given_int(writer, "is_causal", 0) ? 0 : given_int(writer, "right_window_size", -1);
    oh_value lengths = given(writer, LENGTHS), past = given(writer, PAST_KEY), hidden = NULL;
    if (left < 0 && right < 0 && !lengths)
        return NULL;
    oh_value keys = count_to(writer, size_of(writer, attention->key, 2));
    if (lengths) {
        lengths = OP(writer, "Unsqueeze", lengths, INTS(writer, 1, 2, 3));
        hidden = OP(writer, "Not", OP(writer, "Less", keys, lengths));
    }
    if (left < 0 && right < 0)
        return hidden;
    oh_value count = size_of(writer, attention->query, 2);
    oh_value queries = OP(writer, "Unsqueeze", count_to(writer, count), INTS(writer, 1));
    if (past || lengths)
        queries = OP(writer, "Add", queries, past ? size_of(writer, past, 2) : OP(writer, "Sub", lengths, count));
    oh_value ahead = OP(writer, "Sub", keys, queries);
    if (right >= 0)
        hidden = either(writer, hidden, OP(writer, "Greater", ahead, whole(writer, right)));
    if (left >= 0)
        hidden = either(writer, hidden, OP(writer, "Less", ahead, whole(writer, -left)));
    return hidden;
}

static oh_value bias_of(const Attention *attention)
{
    oh_value bias = mask_bias(attention), hidden = hidden_by_position(attention);
    if (!hidden)
        return bias;
    return OP(attention->writer, "Where", hidden, real(attention, -INFINITY), bias ? bias : real(attention, 0));
}

// A query that may see no key gives zeros, where Softmax gives NaN. Causality alone always leaves it the first key.
static oh_value shares_of(const Attention *attention, oh_value scores, oh_value bias)
{
    Writer *writer = attention->writer;
    int32_t precision = (int32_t)given_int(writer, "softmax_precision", 0);
    precision = precision ? precision : attention->element;
    oh_value shares = OP(writer, "Softmax", cast(writer, scores, attention->element, precision));
    shares = cast(writer, with_int(writer, "axis", -1, shares), precision, attention->element);
    if (!given(writer, MASK) && !given(writer, LENGTHS) && given_int(writer, "left_window_size", -1) < 0)
        return shares;
    oh_value most = oh_rank_of(attention->pass, bias) == 0 ? bias : OP(writer, "ReduceMax", bias, INTS(writer, -1));
    return OP(writer, "Where", OP(writer, "Equal", most, real(attention, -INFINITY)), real(attention, 0), shares);
}

// Other than by the numbers in its mask.
static bool hides_keys(Writer *writer)
{
    return oh_element_of(writer->pass, given(writer, MASK)) == OH_BOOL || given(writer, LENGTHS) ||
           given_int(writer, "is_causal", 0) || given_int(writer, "left_window_size", -1) >= 0 ||
           given_int(writer, "right_window_size", -1) >= 0;
}

bool spell_attention(Writer *writer)
{
    oh_pass *pass = writer->pass;
    int32_t rank = rank_of_inputs(writer), value_element = oh_element_of(pass, given(writer, VALUE));
    int64_t shown = given_int(writer, "qk_matmul_output_mode", STAGE_PRODUCT);
    if (rank != 4 && (rank != 3 || given_int(writer, "q_num_heads", 0) < 1 || given_int(writer, "kv_num_heads", 0) < 1))
        return cannot_spell(writer, "its inputs are not known to have four axes, or three with the numbers of heads");
    if (given(writer, MASK) && !oh_element_of(pass, given(writer, MASK)))
        return cannot_spell(writer, "the element type of its mask is not known");
    if (shown < STAGE_PRODUCT || shown > STAGE_SHARES)
        return cannot_spell(writer, "its qk_matmul_output_mode is not from 0 to 3");
    if (shown == STAGE_BIASED && is_wanted(writer, SCORES_OUTPUT) && hides_keys(writer))
        return cannot_spell(writer, "its fourth output shows hidden keys, which are -inf in the specification and "
                                    "finite in onnxruntime");

    Attention attention = {writer, pass, oh_element_of(pass, given(writer, QUERY)), NULL, NULL};
    attention.query = by_head(writer, QUERY, rank);
    oh_value key = attention.key = with_past(writer, KEY, rank);
    oh_value value = cast(writer, with_past(writer, VALUE, rank), value_element, attention.element);
    oh_value heads = shared_heads(&attention);
    if (heads) {
        key = with_int(writer, "axis", 1, OP(writer, "Gather", key, heads));
        value = with_int(writer, "axis", 1, OP(writer, "Gather", value, heads));
    }
    oh_value stages[STAGE_SHARES + 1], bias = bias_of(&attention);
    stages[STAGE_PRODUCT] = scaled_product(&attention, key);
    stages[STAGE_CAPPED] = capped(&attention, stages[STAGE_PRODUCT]);
    stages[STAGE_BIASED] = bias ? OP(writer, "Add", stages[STAGE_CAPPED], bias) : stages[STAGE_CAPPED];
    stages[STAGE_SHARES] = shares_of(&attention, stages[STAGE_BIASED], bias);
    deliver(writer, SCORES_OUTPUT, stages[shown]);
    oh_value result = OP(writer, "MatMul", stages[STAGE_SHARES], value);
    return finish(writer, rank == 4 ? result : join_last_axes(writer, TRANSPOSE(writer, result, 0, 2, 1, 3), 2, 4));
}

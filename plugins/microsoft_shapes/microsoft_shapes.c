// Shape rules for the operators that onnxruntime's optimisers and quantizers put into a model. It has no pass.
//
// onnxruntime gives its operators more attributes, inputs and outputs from release to release, without a new version,
// and any of them may change a shape. So each row lists all that its rule knows of, as of onnxruntime 1.32, and nothing
// is stated of a node that has more.
#include "rules.h"

#include <string.h>

#define MICROSOFT "com.microsoft"
#define NO_LIMIT INT32_MAX

// The domain, the operator, the least and the most inputs, the same for outputs, the rule, and the attributes.
// onnxruntime registers the last two in the default domain; ONNX's own LayerNormalization takes over at opset 17.
#define OPERATORS(X)                                                                                                   \
    X(MICROSOFT, Attention, 2, 7, 1, 2, attention,                                                                     \
      "do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes rotary_embedding_dim "         \
      "scale unidirectional")                                                                                          \
    X(MICROSOFT, BiasAdd, 3, 3, 1, 1, like_input, "")                                                                  \
    X(MICROSOFT, BiasGelu, 2, 2, 1, 1, like_input, "")                                                                 \
    X(MICROSOFT, BiasSoftmax, 2, 2, 1, 1, like_input, "axis is_inner_broadcast")                                       \
    X(MICROSOFT, BiasSplitGelu, 2, 2, 1, 1, split_gelu, "")                                                            \
    X(MICROSOFT, DequantizeLinear, 2, 3, 1, 1, dequantize, "axis")                                                     \
    X(MICROSOFT, DynamicQuantizeLSTM, 12, 12, 0, 3, quantized_lstm,                                                    \
      "activation_alpha activation_beta activations clip direction hidden_size input_forget")                          \
    X(MICROSOFT, DynamicQuantizeMatMul, 3, 5, 1, 1, matmul_to_float, "")                                               \
    X(MICROSOFT, EmbedLayerNormalization, 7, 9, 1, 3, embed, "epsilon mask_index_type")                                \
    X(MICROSOFT, FastGelu, 1, 2, 1, 1, like_input, "")                                                                 \
    X(MICROSOFT, FusedConv, 2, 4, 1, 1, fused_conv,                                                                    \
      "activation activation_params auto_pad dilations group kernel_shape pads strides")                               \
    X(MICROSOFT, FusedGemm, 2, 3, 1, 1, fused_gemm,                                                                    \
      "activation activation_alpha activation_beta activation_gamma alpha beta transA transB")                         \
    X(MICROSOFT, FusedMatMul, 2, 2, 1, 1, fused_matmul, "alpha transA transB transBatchA transBatchB")                 \
    X(MICROSOFT, FusedMatMulActivation, 2, 2, 1, 1, fused_matmul,                                                      \
      "activation activation_alpha activation_axis activation_beta activation_gamma alpha transA transB "              \
      "transBatchA transBatchB")                                                                                       \
    X(MICROSOFT, GatherBlockQuantized, 3, 4, 1, 1, gather_quantized, "bits block_size gather_axis quantize_axis")      \
    X(MICROSOFT, Gelu, 1, 1, 1, 1, like_input, "")                                                                     \
    X(MICROSOFT, GemmFastGelu, 2, 3, 1, 1, fused_matmul, "")                                                           \
    X(MICROSOFT, GroupNorm, 3, 3, 1, 1, like_input, "activation channels_last epsilon groups")                         \
    X(MICROSOFT, GroupQueryAttention, 7, 17, 1, 4, group_query_attention,                                              \
      "causal do_rotary k_norm_epsilon k_quant_type kv_cache_bit_width kv_num_heads local_window_size num_heads "      \
      "q_norm_epsilon qk_norm_epsilon qk_output rotary_interleaved scale sliding_window_cache smooth_softmax "         \
      "softcap v_quant_type")                                                                                          \
    X(MICROSOFT, MatMulBnb4, 3, 3, 1, 1, matmul_packed, "K N block_size quant_type training_mode transB")              \
    X(MICROSOFT, MatMulIntegerToFloat, 4, 7, 1, 1, matmul_to_float, "")                                                \
    X(MICROSOFT, MatMulNBits, 3, 6, 1, 1, matmul_packed, "K N accuracy_level bits block_size weight_prepacked")        \
    X(MICROSOFT, MoE, 5, 8, 1, 1, like_input,                                                                          \
      "activation_alpha activation_beta activation_type k normalize_routing_weights swiglu_fusion swiglu_limit "       \
      "swiglu_limit_after_activation use_sparse_mixer")                                                                \
    X(MICROSOFT, MultiHeadAttention, 1, 10, 1, 4, multi_head_attention,                                                \
      "mask_filter_value num_heads scale unidirectional")                                                              \
    X(MICROSOFT, NhwcConv, 2, 3, 1, 1, conv_channels_last, "auto_pad dilations group kernel_shape pads strides")       \
    X(MICROSOFT, NhwcFusedConv, 2, 4, 1, 1, fused_conv_channels_last,                                                  \
      "activation activation_params auto_pad dilations group kernel_shape pads strides")                               \
    X(MICROSOFT, NhwcMaxPool, 1, 1, 1, 1, pool_channels_last,                                                          \
      "auto_pad ceil_mode dilations kernel_shape pads strides")                                                        \
    X(MICROSOFT, QAttention, 5, 9, 1, 2, quantized_attention,                                                          \
      "do_rotary mask_filter_value num_heads past_present_share_buffer scale unidirectional")                          \
    X(MICROSOFT, QEmbedLayerNormalization, 18, 18, 2, 2, embed_quantized, "epsilon")                                   \
    X(MICROSOFT, QGemm, 6, 9, 1, 1, quantized_gemm, "alpha transA transB")                                             \
    X(MICROSOFT, QLinearAdd, 7, 8, 1, 1, quantized_arithmetic, "")                                                     \
    X(MICROSOFT, QLinearAveragePool, 4, 5, 1, 1, quantized_pool,                                                       \
      "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides")                                  \
    X(MICROSOFT, QLinearConcat, 3, NO_LIMIT, 1, 1, quantized_concat, "axis")                                           \
    X(MICROSOFT, QLinearConv, 8, 9, 1, 1, quantized_conv,                                                              \
      "auto_pad channels_last dilations group kernel_shape pads strides")                                              \
    X(MICROSOFT, QLinearGlobalAveragePool, 5, 5, 1, 1, quantized_global_pool, "channels_last")                         \
    X(MICROSOFT, QLinearLeakyRelu, 4, 5, 1, 1, like_input, "alpha")                                                    \
    X(MICROSOFT, QLinearMul, 7, 8, 1, 1, quantized_arithmetic, "")                                                     \
    X(MICROSOFT, QLinearSigmoid, 4, 5, 1, 1, like_input, "")                                                           \
    X(MICROSOFT, QLinearSoftmax, 5, 5, 1, 1, like_input, "axis opset")                                                 \
    X(MICROSOFT, QLinearWhere, 9, 9, 1, 1, quantized_where, "")                                                        \
    X(MICROSOFT, QMoE, 6, 21, 1, 1, like_input,                                                                        \
      "accuracy_level activation_alpha activation_beta activation_type block_size expert_weight_bits "                 \
      "fc1_expert_weight_bits fc2_expert_weight_bits fc3_expert_weight_bits k normalize_routing_weights "              \
      "quant_type swiglu_fusion swiglu_limit swiglu_limit_after_activation use_sparse_mixer weights_prepacked")        \
    X(MICROSOFT, QuantizeLinear, 2, 3, 1, 1, quantize, "axis")                                                         \
    X(MICROSOFT, QuickGelu, 1, 1, 1, 1, like_input, "alpha")                                                           \
    X(MICROSOFT, RotaryEmbedding, 4, 4, 1, 1, like_input,                                                              \
      "interleaved is_packed_batching num_heads rotary_embedding_dim scale")                                           \
    X(MICROSOFT, SkipGroupNorm, 4, 5, 1, 2, skip_group_normalization, "activation channels_last epsilon groups")       \
    X(MICROSOFT, SkipLayerNormalization, 3, 5, 1, 4, skip_normalization, "epsilon")                                    \
    X(MICROSOFT, SkipSimplifiedLayerNormalization, 3, 4, 1, 4, skip_normalization, "epsilon")                          \
    X(MICROSOFT, TransposeMatMul, 2, 2, 1, 1, fused_matmul, "alpha transA transB")                                     \
    X("", LayerNormalization, 2, 3, 1, 3, layer_normalization, "axis epsilon stash_type")                              \
    X("", SimplifiedLayerNormalization, 2, 2, 1, 2, layer_normalization, "axis epsilon stash_type")

static bool is_among(const char *name, const char *words)
{
    size_t length = strlen(name);
    while (*words) {
        size_t word = strcspn(words, " ");
        if (word == length && memcmp(words, name, length) == 0)
            return true;
        words += word + (words[word] == ' ');
    }
    return false;
}

static bool is_known(oh_pass *pass, oh_node node, const char *domain, int32_t inputs, int32_t outputs,
                     const char *attributes)
{
    const char *name;
    for (int32_t index = 0; (name = oh_attribute_name(pass, node, index)); index++)
        if (!is_among(name, attributes) && strncmp(name, "__", 2) != 0) // runtimes ignore those, as tools' notes
            return false;
    for (int32_t index = inputs; index < oh_input_count(pass, node); index++)
        if (oh_input(pass, node, index))
            return false;
    for (int32_t index = outputs; index < oh_output_count(pass, node); index++)
        if (oh_output(pass, node, index))
            return false;
    return !*domain || oh_opset(pass, oh_graph_of(pass, node), domain) <= 1;
}

#define GUARDED_RULE(domain, name, least_inputs, inputs, least_outputs, outputs, rule, attributes)                     \
    static void infer_##name(oh_pass *pass, oh_node node)                                                              \
    {                                                                                                                  \
        if (is_known(pass, node, domain, inputs, outputs, attributes))                                                 \
            rule(pass, node);                                                                                          \
    }

// The host is told of no limit, since a node with more is newer than the rule, not malformed.
#define ROW(domain, name, least_inputs, inputs, least_outputs, outputs, rule, attributes)                              \
    {domain, #name, 1, least_inputs, NO_LIMIT, least_outputs, NO_LIMIT, infer_##name},

OPERATORS(GUARDED_RULE)

static const oh_operator_info operators[] = {OPERATORS(ROW)};

OH_LIBRARY(.operators = OH_LIST(operators))

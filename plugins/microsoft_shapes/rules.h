// What the rules share. A node may be malformed in any way, and then gets an unknown type instead of failing the run.
#ifndef MICROSOFT_SHAPES_RULES_H
#define MICROSOFT_SHAPES_RULES_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// The highest rank that these rules work with.
enum {
    MOST_AXES = 32
};

typedef struct Shape {
    int32_t rank; // -1 if unknown
    oh_dim dims[MOST_AXES];
} Shape;

#define SHAPE(...) ((Shape){sizeof((oh_dim[]){__VA_ARGS__}) / sizeof(oh_dim), {__VA_ARGS__}})
#define UNKNOWN_SHAPE ((Shape){.rank = -1})

Shape input_shape(oh_pass *pass, oh_node node, int32_t index);
oh_dim input_dim(oh_pass *pass, oh_node node, int32_t index, int32_t axis);
int32_t input_element(oh_pass *pass, oh_node node, int32_t index);

// An integer attribute; `fallback` if it is absent or of another kind.
int64_t setting(oh_pass *pass, oh_node node, const char *name, int64_t fallback);

// An integer attribute as a size; unknown if it is absent.
oh_dim size_setting(oh_pass *pass, oh_node node, const char *name);

// A size that is known to be both; else unknown.
oh_dim agreed(oh_dim a, oh_dim b);

Shape broadcast(oh_pass *pass, Shape a, Shape b);

// States an output's type. A negative size is left unknown.
void state(oh_pass *pass, int32_t index, int32_t element, Shape shape);

// attention.c
void attention(oh_pass *pass, oh_node node);
void quantized_attention(oh_pass *pass, oh_node node);
void multi_head_attention(oh_pass *pass, oh_node node);
void group_query_attention(oh_pass *pass, oh_node node);

// layers.c
void like_input(oh_pass *pass, oh_node node);
void split_gelu(oh_pass *pass, oh_node node);
void skip_normalization(oh_pass *pass, oh_node node);
void skip_group_normalization(oh_pass *pass, oh_node node);
void layer_normalization(oh_pass *pass, oh_node node);
void embed(oh_pass *pass, oh_node node);
void embed_quantized(oh_pass *pass, oh_node node);
void gather_quantized(oh_pass *pass, oh_node node);
void quantize(oh_pass *pass, oh_node node);
void dequantize(oh_pass *pass, oh_node node);
void quantized_arithmetic(oh_pass *pass, oh_node node);
void quantized_where(oh_pass *pass, oh_node node);
void quantized_concat(oh_pass *pass, oh_node node);
void quantized_lstm(oh_pass *pass, oh_node node);

// products.c
void fused_matmul(oh_pass *pass, oh_node node);
void matmul_to_float(oh_pass *pass, oh_node node);
void matmul_packed(oh_pass *pass, oh_node node);
void fused_gemm(oh_pass *pass, oh_node node);
void quantized_gemm(oh_pass *pass, oh_node node);

// windows.c
void fused_conv(oh_pass *pass, oh_node node);
void fused_conv_channels_last(oh_pass *pass, oh_node node);
void conv_channels_last(oh_pass *pass, oh_node node);
void quantized_conv(oh_pass *pass, oh_node node);
void pool_channels_last(oh_pass *pass, oh_node node);
void quantized_pool(oh_pass *pass, oh_node node);
void quantized_global_pool(oh_pass *pass, oh_node node);

#endif

// Stores the weights of MatMul and Gemm in blocks of 2, 4 or 8 bits, in one of two forms:
//
//     y = com.microsoft.MatMulNBits<K, N, bits, block_size>(a, w_Q4, w_scales, w_zero_points)
//     y = MatMul(a, DequantizeLinear<axis = 0, block_size>(w_DQ_Q4, w_DQ_scales, w_DQ_zero_points))
//
// The weights are quantized while the model is written.
#include "packed.h"

#include "lib/calls.h"
#include "lib/numbers.h"

#include <inttypes.h>

static void put_behind(oh_pass *pass, oh_node *last, const char *op_type, oh_value operand)
{
    *last = oh_insert_after(pass, *last, 0, op_type, operand, NULL);
}

static oh_value scalar(oh_pass *pass, oh_node near, int32_t element, float number)
{
    uint32_t bits = 0;
    number_store(element, &bits, 0, number);
    return oh_small_constant(pass, oh_graph_of(pass, near), element, -1, &bits, element_size(element));
}

// Leaves the node a bare product, and puts what else a Gemm does around it.
static void spell_out_gemm(oh_pass *pass, oh_node node, int32_t element)
{
    static const char *const names[] = {"alpha", "beta", "transA", "transB"};
    float alpha = oh_attribute_float(pass, node, "alpha", 1), beta = oh_attribute_float(pass, node, "beta", 1);
    oh_value bias = beta != 0 ? oh_input(pass, node, 2) : NULL; // runtimes do not read it then, NaN or not
    oh_node last = node;
    if (oh_attribute_int(pass, node, "transA", 0))
        oh_set_input(pass, node, 0, oh_compute(pass, node, "Transpose", oh_input(pass, node, 0), NULL, NULL));
    if (alpha != 1)
        put_behind(pass, &last, "Mul", scalar(pass, node, element, alpha));
    if (bias && beta != 1)
        bias = oh_compute(pass, node, "Mul", bias, scalar(pass, node, element, beta), NULL);
    if (bias)
        put_behind(pass, &last, "Add", bias);
    for (size_t index = 0; index < sizeof names / sizeof *names; index++)
        oh_remove_attribute(pass, node, names[index]);
}

// A weight's leading dimensions of 1 show in the product where the other operand has fewer.
static void restore_rank(oh_pass *pass, oh_node node, int32_t missing)
{
    int64_t *axes = oh_alloc(pass, (uint64_t)missing * sizeof *axes);
    for (int32_t axis = 0; axis < missing; axis++)
        axes[axis] = axis;
    bool is_input = oh_node_opset(pass, node) >= 13;
    put_behind(pass, &node, "Unsqueeze",
               is_input ? oh_constant_ints(pass, oh_graph_of(pass, node), missing, axes) : NULL);
    if (!is_input)
        oh_set_ints(pass, node, "axes", missing, axes);
}

static void make_matmul_nbits(const Quantizer *quantizer, oh_node node, Weight weight, const oh_value *parts)
{
    oh_pass *pass = quantizer->pass;
    if (oh_is_op(pass, node, "Gemm"))
        spell_out_gemm(pass, node, weight.element);
    oh_set_operator(pass, node, "com.microsoft", "MatMulNBits", NULL);
    for (int32_t index = 0; index < 3; index++)
        oh_set_input(pass, node, 1 + index, parts[index]);
    oh_set_int(pass, node, "K", weight.rows);
    oh_set_int(pass, node, "N", weight.columns);
    oh_set_int(pass, node, "bits", quantizer->how.bits);
    oh_set_int(pass, node, "block_size", quantizer->how.block_size);
    if (*oh_name(pass, node))
        oh_set_name(pass, node, oh_format(pass, "%s_Q%d", oh_name(pass, node), quantizer->how.bits));
}

// Each product has a DequantizeLinear of its own, which a runtime can then fuse with it.
static void make_standard(const Quantizer *quantizer, oh_node node, const oh_value *parts)
{
    oh_pass *pass = quantizer->pass;
    oh_node restored = oh_add_op(pass, node, "DequantizeLinear", parts[0], parts[1], parts[2]);
    oh_set_int(pass, restored, "axis", 0);
    oh_set_int(pass, restored, "block_size", quantizer->how.block_size);
    oh_set_input(pass, node, 1, oh_output(pass, restored, 0));
    oh_remove_attribute(pass, node, "transB");
}

// Whether a product with a weight can be quantized. If so, all that it needs is imported.
static bool prepare(const Quantizer *quantizer, oh_node node, Weight weight)
{
    oh_pass *pass = quantizer->pass;
    oh_graph graph = oh_graph_of(pass, node);
    if (weight.obstacle)
        oh_skipped(pass, node, weight.obstacle, oh_name(pass, oh_input(pass, node, 1)));
    else if (weight.rank > 2 && oh_rank_of(pass, oh_input(pass, node, 0)) < 1)
        oh_skipped(pass, node, "its weight has leading dimensions, and the rank of its first input is unknown");
    else if (oh_is_op(pass, node, "Gemm") &&
             (oh_node_opset(pass, node) < 7 ||
              (oh_input(pass, node, 2) && value_may_be_left_out(pass, oh_input(pass, node, 2)))))
        oh_skipped(pass, node, "its bias cannot be added by an Add");
    else if (!quantizer->how.is_standard && !oh_import(pass, graph, "com.microsoft", 1))
        oh_skipped(pass, node, "the model imports another version of com.microsoft than 1");
    else
        return true;
    return false;
}

static void quantize(Quantizer *quantizer, oh_node node)
{
    oh_pass *pass = quantizer->pass;
    if (names_get(quantizer->excluded, oh_name(pass, node))) {
        oh_skipped(pass, node, "exclude_nodes selected it");
        return;
    }
    if (oh_has_references(pass, node)) {
        oh_skipped(pass, node, "its attributes are the caller's; run inline_functions first");
        return;
    }
    bool is_transposed = oh_attribute_int(pass, node, "transB", 0);
    Weight weight = weight_behind(quantizer, node, 1, is_transposed);
    if (!weight.rank || !prepare(quantizer, node, weight))
        return;
    oh_applied(pass, node, "got a weight of %d bits", quantizer->how.bits);
    int32_t rank = weight.rank > 2 ? oh_rank_of(pass, oh_input(pass, node, 0)) : 2;
    if (weight.rank > 2 && weight.rank > rank)
        restore_rank(pass, node, weight.rank - (rank > 2 ? rank : 2));
    const oh_value *parts = weight_parts(quantizer, node, 1, is_transposed);
    if (quantizer->how.is_standard)
        make_standard(quantizer, node, parts);
    else
        make_matmul_nbits(quantizer, node, weight, parts);
}

static void run(oh_pass *pass)
{
    Quantizer quantizer = {.pass = pass,
                           .how = {(int32_t)oh_param_int(pass, "bits"), (int32_t)oh_param_int(pass, "block_size"),
                                   oh_param_int(pass, "symmetric"),
                                   strcmp(oh_param_string(pass, "format"), "qdq") == 0},
                           .excluded = names_new(pass)};
    int32_t opset = oh_opset(pass, oh_main_graph(pass), ""), needed = quantizer.how.bits == 2 ? 25 : 21;
    if (quantizer.how.is_standard && opset < needed) {
        oh_fail(pass, "the format qdq needs opset %d for %d bits, and the model has %d; run convert_opset first",
                needed, quantizer.how.bits, opset);
        return;
    }
    const oh_setting *excluded = oh_result_of(pass, "exclude_nodes", "nodes_to_exclude");
    for (int32_t index = 0; index < oh_count(excluded); index++)
        if (excluded->items[index]->text)
            names_set(quantizer.excluded, excluded->items[index]->text, excluded);
    OH_FOR_EACH_NODE (pass, node, NULL)
        if (oh_is_op(pass, node, "MatMul") || oh_is_op(pass, node, "Gemm"))
            quantize(&quantizer, node);
    weights_sweep(&quantizer);
    oh_set_result(pass, "quantized", oh_format(pass, "[%s]", oh_buffer_text(&quantizer.quantized)));
}

static void check(oh_pass *pass)
{
    int64_t bits = oh_param_int(pass, "bits"), block_size = oh_param_int(pass, "block_size");
    const char *format = oh_param_string(pass, "format");
    if (bits != 2 && bits != 4 && bits != 8)
        oh_fail(pass, "bits must be 2, 4 or 8, not %" PRId64, bits);
    else if (block_size < 16 || block_size > 256 || block_size & (block_size - 1))
        oh_fail(pass, "block_size must be 16, 32, 64, 128 or 256, not %" PRId64, block_size);
    else if (strcmp(format, "matmul_nbits") != 0 && strcmp(format, "qdq") != 0)
        oh_fail(pass, "format must be matmul_nbits or qdq, not '%s'", format);
}

static const oh_param_info params[] = {
    {"bits", OH_PARAM_INT, "4", .help = "The bits of a weight: 2, 4 or 8"},
    {"block_size", OH_PARAM_INT, "32", .help = "How many weights share a scale: 16, 32, 64, 128 or 256"},
    {"symmetric", OH_PARAM_BOOL, "true", .help = "Whether the zero point is fixed, rather than stored for each block"},
    {"format", OH_PARAM_STRING, "\"matmul_nbits\"",
     .help = "matmul_nbits for onnxruntime's MatMulNBits, or qdq for a DequantizeLinear before the product"},
};

static const oh_order_info order[] = {
    {OH_AFTER, "exclude_nodes", .reason = "which selects the nodes that it leaves alone"},
};

OH_PLUGIN(.name = "quantize_weights", .summary = "Store the weights of MatMul and Gemm in 2, 4 or 8 bits",
          .version = "1.0", .effects = OH_REWRITES_NODES | OH_RENAMES_NODES | OH_CHANGES_OPSET,
          .params = OH_LIST(params), .order = OH_LIST(order), .check = check, .run = run)

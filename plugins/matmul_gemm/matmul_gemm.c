// Turns a MatMul of a few rows with a constant matrix into a Gemm that reads the matrix transposed, for back ends whose
// fast kernel wants it that way:
//
//     y = MatMul(a[rows,K], w[K,N])
//     y = Gemm<transB = 1>(a, w_transposed[N,K], zero[1])
//
// The weight is transposed while the model is written.
#include "lib/annotations.h"

#include <onnxhost/transpose.h>

#include <inttypes.h>

// A name for the transposed weight, in `buffer` where it fits.
static const char *transposed_name(oh_pass *pass, oh_value weight, char *buffer, size_t size)
{
    static const char suffix[] = "_transposed";
    const char *name = oh_name(pass, weight);
    size_t length = strlen(name);
    char *text = length + sizeof suffix <= size ? buffer : oh_alloc(pass, length + sizeof suffix);
    memcpy(text, name, length + 1);
    memcpy(text + length, suffix, sizeof suffix);
    return text;
}

// It goes into the weight's own graph, where every reader of the weight can see it.
static oh_value transposed(oh_pass *pass, oh_value weight, oh_tensor tensor)
{
    oh_value result = oh_tag(pass, weight);
    if (!result) {
        char buffer[128];
        result = oh_add_constant(pass, oh_graph_of(pass, weight), oh_transpose_tensor(pass, tensor),
                                 transposed_name(pass, weight, buffer, sizeof buffer));
        if (oh_use_count(pass, weight) > 1)
            oh_set_tag(pass, weight, result);
    }
    return result;
}

static int32_t has_few_rows(oh_pass *pass, oh_node node, int64_t max_rows)
{
    oh_type type = oh_type_of(pass, oh_input(pass, node, 0));
    int32_t rank = oh_type_rank(pass, type);
    oh_dim rows = oh_type_dim(pass, type, 0);
    const char *symbol = oh_is_number(rows) ? NULL : oh_dim_text(pass, rows);
    if (rank < 0)
        oh_skipped(pass, node, "the rank of its first input is unknown");
    else if (rank < 2)
        oh_skipped(pass, node, "its first input is not a matrix");
    else if (rank > 2)
        oh_skipped(pass, node, "its first input has rank %d; matmul_reshape makes it 2-D", rank);
    else if (symbol)
        oh_skipped(pass, node, "row count '%s' is not static; fix it with --set set_shapes.dims=NAME=SIZE", symbol);
    else if (!oh_is_number(rows))
        oh_skipped(pass, node, "the row count is not static; fix the inputs' shapes with set_shapes.inputs");
    else if (rows.number > max_rows)
        oh_skipped(pass, node, "it has %" PRId64 " rows, and max_rows is %" PRId64, rows.number, max_rows);
    else
        return 1;
    return 0;
}

static void convert(oh_pass *pass, oh_graph graph, oh_node node, int64_t max_rows)
{
    oh_value weight = oh_input(pass, node, 1);
    oh_tensor tensor = oh_constant(pass, weight);
    oh_type type = oh_type_of(pass, tensor);
    if (oh_type_rank(pass, type) != 2)
        return;
    int32_t element = oh_type_element(pass, type);
    size_t width = element == OH_FLOAT16 ? 2 : element == OH_FLOAT ? 4 : element == OH_DOUBLE ? 8 : 0;
    if (!width) { // runtimes that multiply integers in MatMul lack a Gemm for them
        oh_skipped(pass, node, "its weight is not float16, float or double");
        return;
    }
    if (!has_few_rows(pass, node, max_rows))
        return;
    if (value_is_annotated(pass, weight)) {
        oh_skipped(pass, node, "its weight has a quantization annotation, which the transposed one would lack");
        return;
    }

    static const unsigned char zero[8];
    oh_applied(pass, node, "made a Gemm with a transposed weight");
    oh_set_operator(pass, node, "", "Gemm", NULL);
    oh_set_input(pass, node, 1, transposed(pass, weight, tensor));
    oh_set_input(pass, node, 2, oh_small_constant(pass, graph, element, 1, zero, width));
    oh_set_float(pass, node, "alpha", 1);
    oh_set_float(pass, node, "beta", 1);
    oh_set_int(pass, node, "transB", 1);
    if (oh_node_opset(pass, node) < 7) // until then C is broadcast only on request
        oh_set_int(pass, node, "broadcast", 1);
    oh_erase_unused_constant(pass, weight);
}

static void run(oh_pass *pass)
{
    int64_t max_rows = oh_param_int(pass, "max_rows");
    OH_FOR_EACH_GRAPH (pass, graph)
        OH_FOR_EACH_NODE_IN (pass, graph, node, "MatMul")
            convert(pass, graph, node, max_rows);
}

static void check(oh_pass *pass)
{
    if (oh_param_int(pass, "max_rows") < 0)
        oh_fail(pass, "max_rows must be 0 or more, not %" PRId64, oh_param_int(pass, "max_rows"));
}

static const oh_param_info params[] = {
    {.name = "max_rows", .type = OH_PARAM_INT, .fallback = "31", .help = "The most rows that the first input may have"},
};

static const oh_order_info order[] = {
    {.kind = OH_AFTER, .pass = "matmul_reshape", .reason = "which makes the 2-D MatMuls that it converts"},
    {.kind = OH_AFTER, .pass = "set_shapes", .reason = "which makes the row counts static"},
};

OH_PLUGIN(.name = "matmul_gemm", .summary = "Turn each MatMul of a few rows into a Gemm with a transposed weight",
          .version = "1.0", .effects = OH_REWRITES_NODES, .params = OH_LIST(params), .order = OH_LIST(order),
          .check = check, .run = run)

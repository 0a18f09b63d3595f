// What a hardware vendor would ship. Acme's imaginary chip has one kernel for Relu(MatMul(X, W)), which wants W cut
// into panels of a few columns:
//
//     Y[..., N] = com.acme.PanelMatMulRelu<columns = N>(X[..., K], P[ceil(N / width), K, width])
//     P[p, k, j] = W[k, p * width + j], or 0 past the last column
//
// The plugin holds the rule that makes this operator, the producer that repacks W while the model is written, and the
// shape rule that lets later passes see through the operator.
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>
#include <onnxhost/rules.h>

#include <inttypes.h>
#include <string.h>

#define ACME_DOMAIN "com.acme"
#define ACME_OPERATOR "PanelMatMulRelu"

enum {
    ACME_VERSION = 1,
    WIDEST_PANEL = 256,
};

// It leaves W a matrix, since a rule cannot compute with a weight.
#define RULES                                                                                                          \
    "rule fuse(any x, const w) {\n"                                                                                    \
    "  y = Relu(MatMul(x, w))\n"                                                                                       \
    "} where type(w) == float; rank(w) == 2; shape(w)[1] >= %" PRId64 "\n"                                             \
    "=> { y = com.acme.PanelMatMulRelu<columns = shape(w)[1]>(x, w) }\n"

typedef struct Packing {
    uint64_t depth, columns, width;
} Packing;

// A row of P is one panel.
static int32_t pack_panels(const oh_request *request)
{
    const Packing *packing = request->context;
    const char *weight = request->sources[0];
    char *out = request->out;
    memset(out, 0, request->out_size);
    for (uint64_t panel = request->first_row; panel < request->first_row + request->row_count; panel++) {
        uint64_t first = panel * packing->width;
        uint64_t count = packing->columns - first < packing->width ? packing->columns - first : packing->width;
        for (uint64_t k = 0; k < packing->depth; k++, out += packing->width * sizeof(float))
            memcpy(out, weight + (k * packing->columns + first) * sizeof(float), count * sizeof(float));
    }
    return 0;
}

static int64_t panel_width(oh_pass *pass)
{
    int64_t width = oh_param_int(pass, "width");
    if (width >= 1 && width <= WIDEST_PANEL)
        return width;
    oh_fail(pass, "width must be from 1 to %d, not %" PRId64, WIDEST_PANEL, width);
    return 1;
}

// A rule's `const` is also a small tensor that inference has worked out.
static oh_tensor contents_of(oh_pass *pass, oh_value value)
{
    return oh_constant(pass, value) ? oh_constant(pass, value) : oh_evaluated(pass, value);
}

// A weight is packed once, however many MatMuls read it: its tag remembers the result.
static oh_value packed_weight(oh_pass *pass, oh_value weight)
{
    oh_value packed = oh_tag(pass, weight);
    if (packed)
        return packed;
    oh_tensor source = contents_of(pass, weight);
    int64_t depth = oh_dim_of(pass, source, 0).number;
    int64_t columns = oh_dim_of(pass, source, 1).number;
    int64_t width = panel_width(pass);
    int64_t sizes[] = {(columns + width - 1) / width, depth, width};
    Packing packing = {(uint64_t)depth, (uint64_t)columns, (uint64_t)width};
    oh_tensor panels = oh_derive_tensor(pass, OH_FLOAT, 3, sizes, source, pack_panels, &packing, sizeof packing);
    packed = oh_add_constant(pass, oh_graph_of(pass, weight), panels, "panels");
    oh_set_tag(pass, weight, packed);
    return packed;
}

static void run(oh_pass *pass)
{
    OH_FOR_EACH_GRAPH (pass, graph) {
        int32_t version = oh_opset(pass, graph, ACME_DOMAIN);
        if (version && version != ACME_VERSION) {
            oh_skipped(pass, NULL, "the model imports another version of " ACME_DOMAIN);
            return;
        }
    }
    oh_apply_rules(pass, "acme_fuse", oh_format(pass, RULES, oh_param_int(pass, "min_columns")));
    OH_FOR_EACH_NODE (pass, node, NULL) {
        oh_value weight = oh_is_operator(pass, node, ACME_DOMAIN "." ACME_OPERATOR) ? oh_input(pass, node, 1) : NULL;
        if (oh_rank_of(pass, contents_of(pass, weight)) == 2) {
            oh_set_input(pass, node, 1, packed_weight(pass, weight));
            oh_erase_unused_constant(pass, weight);
        }
    }
}

static void check(oh_pass *pass)
{
    panel_width(pass);
}

// Y has X's shape with `columns` in place of the last dimension.
static void infer(oh_pass *pass, oh_node node)
{
    oh_value x = oh_input(pass, node, 0);
    int32_t rank = oh_rank_of(pass, x);
    int64_t columns = oh_attribute_int(pass, node, "columns", -1);
    if (rank == 0 || columns < 0) {
        oh_contradiction(pass, "it needs an X that is no scalar, and a number of columns");
        return;
    }
    oh_dim *dims = rank > 0 ? oh_alloc(pass, (uint64_t)rank * sizeof *dims) : NULL;
    for (int32_t axis = 0; axis < rank; axis++)
        dims[axis] = axis == rank - 1 ? oh_number(columns) : oh_dim_of(pass, x, axis);
    oh_infer_output(pass, 0, oh_tensor_type(pass, OH_FLOAT, rank, dims));
}

static const oh_param_info params[] = {
    {.name = "width", .type = OH_PARAM_INT, .fallback = "8", .help = "The columns in one panel"},
    {.name = "min_columns", .type = OH_PARAM_INT, .fallback = "4", .help = "Leave a narrower weight to MatMul"},
};

static const oh_order_info order[] = {
    {.kind = OH_BEFORE, .pass = "matmul_reshape", .reason = "that pass parts a MatMul from its Relu"},
    {.kind = OH_BEFORE, .pass = "matmul_gemm", .reason = "that pass turns the MatMuls into Gemms"},
};

static const oh_pass_info passes[] = {{
    .name = "acme_fuse",
    .summary = "Fuse MatMul and Relu into Acme's kernel",
    .version = "1.0",
    .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET,
    .params = OH_LIST(params),
    .order = OH_LIST(order),
    .check = check,
    .run = run,
}};

static const oh_operator_info operators[] = {{
    .domain = ACME_DOMAIN,
    .op_type = ACME_OPERATOR,
    .since = ACME_VERSION,
    .least_inputs = 2,
    .most_inputs = 2,
    .least_outputs = 1,
    .most_outputs = 1,
    .infer = infer,
}};

OH_LIBRARY(.passes = OH_LIST(passes), .operators = OH_LIST(operators))

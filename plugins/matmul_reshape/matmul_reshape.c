// Makes every MatMul with a constant matrix two-dimensional, for back ends that multiply only matrices:
//
//     y[batch,sequence,N] = MatMul(a[batch,sequence,K], w[K,N])
//     y = Reshape(MatMul(Reshape(a, [-1,K]), w), [batch,sequence,N])
//
// The way back takes a constant where at most one leading dimension is dynamic, and else reads them from a Shape.
#include <onnxhost/plugin.h>

enum {
    FIRST_OPSET = 5,      // where Reshape's target became an input
    ALLOWZERO_OPSET = 14, // where a 0 in that target can mean 0
    SEARCH_DEPTH = 32,    // how many nodes back to look for what is known or computed already
};

// What has been made for a value, as its tag. It serves the MatMuls of one graph.
typedef struct Made {
    oh_graph graph;
    oh_value matrix;  // the value as [rows,K]
    oh_value leading; // all its dimensions but the last, as a list
} Made;

typedef struct Product {
    oh_graph graph;
    oh_node node;
    oh_value a;
    oh_type a_type;
    int32_t rank, opset;
    int64_t inner, columns; // K and N
} Product;

static Made *made_for(oh_pass *pass, oh_graph graph, oh_value value)
{
    Made *made = oh_tag(pass, value);
    if (!made || made->graph != graph) {
        made = oh_alloc(pass, sizeof *made);
        made->graph = graph;
        oh_set_tag(pass, value, made);
    }
    return made;
}

// How many rows A has as a matrix, or -1. A Reshape keeps the count of elements, which may be static only before it.
static int64_t row_count(oh_pass *pass, const Product *product)
{
    oh_dim rows = oh_dim_product(pass, product->a_type, 0, product->rank - 1);
    oh_value value = product->a;
    for (int32_t depth = 0; !oh_is_number(rows) && depth < SEARCH_DEPTH; depth++) {
        oh_node reshape = oh_made_by(pass, value, "Reshape");
        if (!reshape)
            break;
        value = oh_input(pass, reshape, 0);
        oh_type type = oh_type_of(pass, value);
        if (oh_is_static(pass, type))
            rows = oh_dim_compute(pass, OH_DIVIDE, oh_dim_product(pass, type, 0, oh_type_rank(pass, type)),
                                  oh_number(product->inner));
    }
    return oh_is_number(rows) && rows.number ? rows.number : -1;
}

static oh_value as_matrix(oh_pass *pass, const Product *product)
{
    Made *made = made_for(pass, product->graph, product->a);
    if (!made->matrix) {
        int64_t sizes[] = {row_count(pass, product), product->inner};
        oh_value target = oh_constant_ints(pass, product->graph, 2, sizes);
        made->matrix = oh_compute(pass, product->node, "Reshape", product->a, target, NULL);
    }
    return made->matrix;
}

static int32_t has_leading_dims(oh_pass *pass, const Product *product, oh_value value)
{
    oh_type type = oh_type_of(pass, value);
    if (oh_type_rank(pass, type) != product->rank)
        return 0;
    for (int32_t axis = 0; axis < product->rank - 1; axis++)
        if (!oh_same_dim(oh_type_dim(pass, type, axis), oh_type_dim(pass, product->a_type, axis)))
            return 0;
    return 1;
}

// The leading dimensions of a value that A is computed from, if they are A's and an earlier MatMul has read them. That
// saves nodes, and leaves no Shape between two MatMuls to keep the tensor there from staying 2-D. Unrelated values do
// not count, because exports often give one name to dimensions that differ at run time.
static oh_value inherited_leading(oh_pass *pass, const Product *product)
{
    oh_value value = product->a;
    for (int32_t depth = 0; value && depth < SEARCH_DEPTH; depth++) {
        const Made *made = oh_tag(pass, value);
        if (made && made->graph == product->graph && made->leading)
            return made->leading;
        oh_node source = oh_producer(pass, value);
        value = NULL;
        for (int32_t index = 0; source && !value && index < 3; index++)
            if (has_leading_dims(pass, product, oh_input(pass, source, index)))
                value = oh_input(pass, source, index);
    }
    return NULL;
}

static oh_value compute_leading(oh_pass *pass, const Product *product)
{
    oh_node shape = oh_add_op(pass, product->node, "Shape", product->a, NULL, NULL);
    oh_value all = oh_output(pass, shape, 0);
    const int64_t start = 0, end = product->rank - 1;
    if (product->opset >= 15) {
        oh_set_int(pass, shape, "end", end);
        return all;
    }
    if (product->opset >= 10) {
        oh_value starts = oh_constant_ints(pass, product->graph, 1, &start);
        return oh_compute(pass, product->node, "Slice", all, starts, oh_constant_ints(pass, product->graph, 1, &end));
    }
    oh_node slice = oh_add_op(pass, product->node, "Slice", all, NULL, NULL);
    oh_set_ints(pass, slice, "starts", 1, &start);
    oh_set_ints(pass, slice, "ends", 1, &end);
    return oh_output(pass, slice, 0);
}

static oh_value computed_target(oh_pass *pass, const Product *product)
{
    oh_value leading = inherited_leading(pass, product);
    if (!leading)
        leading = compute_leading(pass, product);
    made_for(pass, product->graph, product->a)->leading = leading;
    made_for(pass, product->graph, oh_output(pass, product->node, 0))->leading = leading;

    oh_value parts[] = {leading, oh_constant_ints(pass, product->graph, 1, &product->columns)};
    static const char targets;
    const intptr_t key[] = {(intptr_t)&targets, (intptr_t)parts[0], (intptr_t)parts[1]};
    oh_value target = oh_recall(pass, key, sizeof key);
    if (!target) {
        oh_node concat = oh_add_node(pass, product->node, "", "Concat", 2, parts, 1);
        oh_set_int(pass, concat, "axis", 0);
        target = oh_output(pass, concat, 0);
        oh_remember(pass, key, sizeof key, target);
    }
    return target;
}

// Whether a leading dimension other than the first is always 0.
static int32_t is_empty_inside(oh_pass *pass, const Product *product)
{
    for (int32_t axis = 1; axis < product->rank - 1; axis++)
        if (oh_same_dim(oh_type_dim(pass, product->a_type, axis), oh_number(0)))
            return 1;
    return 0;
}

static int32_t has_static_rows(oh_pass *pass, const Product *product)
{
    for (int32_t axis = 0; axis < product->rank - 1; axis++)
        if (!oh_is_number(oh_type_dim(pass, product->a_type, axis)))
            return 0;
    return 1;
}

// Whether the node is a MatMul of more than a matrix with a constant matrix, and can be rewritten.
static int32_t match(oh_pass *pass, Product *product, int32_t dynamic)
{
    oh_node node = product->node;
    oh_type weight = oh_type_of(pass, oh_constant(pass, oh_input(pass, node, 1)));
    if (oh_type_rank(pass, weight) != 2 || !oh_output(pass, node, 0))
        return 0;
    product->a = oh_input(pass, node, 0);
    product->a_type = oh_type_of(pass, product->a);
    product->rank = oh_type_rank(pass, product->a_type);
    product->inner = oh_type_dim(pass, weight, 0).number;
    product->columns = oh_type_dim(pass, weight, 1).number;
    if (product->rank < 0)
        oh_skipped(pass, node, "the rank of its first input is unknown");
    if (product->rank <= 2)
        return 0;

    oh_dim inner = oh_type_dim(pass, product->a_type, -1);
    if (product->opset < FIRST_OPSET)
        oh_skipped(pass, node, "the opset is older than %d", FIRST_OPSET);
    else if (!product->inner || !product->columns)
        oh_skipped(pass, node, "its weight is empty");
    else if (oh_is_number(inner) && inner.number != product->inner)
        oh_skipped(pass, node, "the shapes of its inputs do not fit each other");
    else if (!dynamic && !has_static_rows(pass, product))
        oh_skipped(pass, node, "its shape is not static, and 'dynamic' is false");
    else
        return 1;
    return 0;
}

// Returns whether the result now fails on an empty tensor that it took before.
static int32_t rewrite(oh_pass *pass, const Product *product)
{
    oh_node node = product->node;
    oh_value target = oh_constant_target(pass, product->graph, oh_type_of(pass, oh_output(pass, node, 0)));
    int32_t computed = !target, has_allowzero = product->opset >= ALLOWZERO_OPSET;
    if (computed && !has_allowzero && is_empty_inside(pass, product)) {
        oh_skipped(pass, node, "reshaping its empty result needs opset %d", ALLOWZERO_OPSET);
        return 0;
    }
    if (computed)
        target = computed_target(pass, product);
    oh_set_input(pass, node, 0, as_matrix(pass, product));
    oh_node back = oh_insert_after(pass, node, 0, "Reshape", target, NULL);
    if (computed && has_allowzero)
        oh_set_int(pass, back, "allowzero", 1);
    oh_applied(pass, node, "made 2-D");
    return computed && !has_allowzero;
}

static void run(oh_pass *pass)
{
    int32_t dynamic = oh_param_int(pass, "dynamic") != 0, limited = 0;
    OH_FOR_EACH_GRAPH (pass, graph) {
        int32_t opset = oh_opset(pass, graph, "");
        OH_FOR_EACH_NODE_IN (pass, graph, node, "MatMul") {
            Product product = {.graph = graph, .node = node, .opset = opset};
            if (match(pass, &product, dynamic))
                limited |= rewrite(pass, &product);
        }
    }
    if (limited)
        oh_note(pass, "before opset 14 only the first dimension may be 0 at run time; softmax_adapter.opset=14 lifts "
                      "that limit");
}

static const oh_param_info params[] = {
    {.name = "dynamic",
     .type = OH_PARAM_BOOL,
     .fallback = "true",
     .help = "Also rewrite MatMuls whose leading dimensions are known only at run time"},
};

OH_PLUGIN(.name = "matmul_reshape", .summary = "Make each MatMul with a constant matrix 2-D, between two Reshapes",
          .version = "1.0", .effects = OH_REWRITES_NODES, .params = OH_LIST(params), .run = run)

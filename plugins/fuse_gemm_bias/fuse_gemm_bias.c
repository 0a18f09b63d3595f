// Moves the Add of a constant behind a Gemm into that Gemm's C, where C is absent or zero:
//
//     y = Add(Reshape(Gemm(a, b, zero), target), bias)
//     y = Reshape(Gemm(a, b, bias), target)
//
// Reshapes keep the order of elements, so the bias may cross any number of them if it repeats with the Gemm's rows.
// A row runs along the last axis: from opset 29 the result may have any rank.
#include "lib/annotations.h"
#include "lib/constants.h"

typedef struct Chain {
    oh_node gemm;
    oh_node last; // the Gemm, or the last Reshape or Identity behind it
    oh_node add;
    oh_value bias;
} Chain;

// Many Gemms may share one C, so the answer is kept as the tensor's tag.
static int32_t is_zero(oh_pass *pass, oh_tensor tensor)
{
    static char yes, no;
    const char *known = oh_tag(pass, tensor);
    if (known)
        return known == &yes;
    static const unsigned char zeros[4096];
    unsigned char block[sizeof zeros];
    int32_t zero = !oh_sparse_parts(pass, tensor, NULL, NULL); // a few bytes may stand for any number of zeros
    for (uint64_t offset = 0, size = oh_tensor_size(pass, tensor); zero && offset < size; offset += sizeof block) {
        size_t length = size - offset < sizeof block ? size - offset : sizeof block;
        oh_read_tensor(pass, tensor, offset, length, block);
        zero = !oh_failed(pass) && memcmp(block, zeros, length) == 0;
    }
    oh_set_tag(pass, tensor, zero ? &yes : &no);
    return zero;
}

static int32_t has_room_for_bias(oh_pass *pass, oh_node gemm)
{
    oh_value c = oh_input(pass, gemm, 2);
    oh_tensor tensor = oh_constant(pass, c);
    return !c || (tensor && is_zero(pass, tensor));
}

// Follows `last` through values that nothing else reads to an Add of a constant.
static int32_t find_add(oh_pass *pass, Chain *chain)
{
    for (;;) {
        oh_value value = oh_output(pass, chain->last, 0);
        oh_node next = value ? oh_only_reader(pass, value) : NULL;
        if (!next || oh_is_graph_output(pass, value) || oh_graph_of(pass, next) != oh_graph_of(pass, chain->gemm))
            return 0;
        int32_t is_first = oh_input(pass, next, 0) == value;
        if (oh_is_op(pass, next, "Add")) {
            chain->add = next;
            chain->bias = oh_input(pass, next, is_first);
            return oh_constant(pass, chain->bias) && oh_output(pass, next, 0);
        }
        if (!is_first || !(oh_is_op(pass, next, "Reshape") || oh_is_op(pass, next, "Identity")))
            return 0;
        chain->last = next;
    }
}

// Whether a bias broadcasts to `sum` and leaves that shape as it is.
static int32_t broadcasts_to(oh_pass *pass, oh_type bias, oh_type sum)
{
    int32_t rank = oh_type_rank(pass, bias);
    for (int32_t axis = -rank; axis < 0; axis++) {
        oh_dim dim = oh_type_dim(pass, bias, axis);
        if (dim.number != 1 && !oh_same_dim(dim, oh_type_dim(pass, sum, axis)))
            return 0;
    }
    return rank <= oh_type_rank(pass, sum);
}

// After how many elements of `sum` a bias that broadcasts to it starts again; 0 if it does not simply repeat.
static int64_t period_of(oh_pass *pass, oh_type bias, oh_type sum)
{
    int32_t axis = -oh_type_rank(pass, bias);
    while (axis < 0 && oh_type_dim(pass, bias, axis).number == 1)
        axis++;
    oh_dim period = oh_number(1);
    for (; axis < 0; axis++) {
        if (!oh_same_dim(oh_type_dim(pass, bias, axis), oh_type_dim(pass, sum, axis)))
            return 0;
        period = oh_dim_compute(pass, OH_MULTIPLY, period, oh_type_dim(pass, bias, axis));
    }
    return oh_is_number(period) ? period.number : 0;
}

// The bias as a C for the Gemm, or NULL if no C adds the same.
static oh_value as_c(oh_pass *pass, const Chain *chain)
{
    oh_type bias = oh_type_of(pass, oh_constant(pass, chain->bias));
    oh_type product = oh_type_of(pass, oh_output(pass, chain->gemm, 0));
    oh_type sum = oh_type_of(pass, oh_output(pass, chain->last, 0));
    if (!broadcasts_to(pass, bias, sum))
        return NULL;
    if (chain->last == chain->gemm)
        return chain->bias;

    int64_t period = period_of(pass, bias, sum);
    int32_t rank = oh_type_rank(pass, product);
    if (!period)
        return NULL;
    if (period == 1 || oh_same_dim(oh_type_dim(pass, product, -1), oh_number(period)))
        return oh_type_rank(pass, bias) <= 1 ? chain->bias : constant_reshaped(pass, chain->bias, 1, &period);
    if (!oh_is_static(pass, product) || !oh_same_dim(oh_dim_product(pass, product, 0, rank), oh_number(period)))
        return NULL;
    int64_t *sizes = oh_alloc(pass, (uint64_t)rank * sizeof *sizes);
    for (int32_t axis = 0; axis < rank; axis++)
        sizes[axis] = oh_type_dim(pass, product, axis).number;
    return constant_reshaped(pass, chain->bias, rank, sizes);
}

static int32_t fuse(oh_pass *pass, const Chain *chain, oh_buffer *released)
{
    oh_value c = NULL;
    if (oh_node_opset(pass, chain->gemm) < 7)
        oh_skipped(pass, chain->gemm, "before opset 7, Add and Gemm broadcast by other rules");
    else if (!has_room_for_bias(pass, chain->gemm))
        oh_skipped(pass, chain->gemm, "it has a C already");
    else if (value_is_annotated(pass, chain->bias) && chain->last != chain->gemm && oh_rank_of(pass, chain->bias) > 1)
        oh_skipped(pass, chain->gemm, "its bias has a quantization annotation, which the reshaped one would lack");
    else if (!(c = as_c(pass, chain))) // NOLINT(bugprone-assignment-in-if-condition): it may add a constant
        oh_skipped(pass, chain->gemm, "the constant that is added does not broadcast to its result");
    if (!c)
        return 0;

    oh_push(pass, released, oh_input(pass, chain->gemm, 2));
    oh_push(pass, released, chain->bias);
    oh_set_input(pass, chain->gemm, 2, c);
    if (oh_has_attribute(pass, chain->gemm, "beta"))
        oh_set_float(pass, chain->gemm, "beta", 1);
    oh_set_output(pass, chain->last, 0, oh_output(pass, chain->add, 0));
    oh_erase(pass, chain->add);
    oh_erase_unneeded(pass, released);
    oh_applied(pass, chain->gemm, "took the Add behind it as its C");
    return 1;
}

static void run(oh_pass *pass)
{
    oh_buffer released = {0};
    OH_FOR_EACH_NODE (pass, gemm, "Gemm") {
        Chain chain = {.gemm = gemm, .last = gemm};
        // A bias of zeros leaves room for the next.
        while (find_add(pass, &chain) && fuse(pass, &chain, &released))
            continue;
    }
}

static const oh_order_info order[] = {
    {.kind = OH_AFTER, .pass = "matmul_gemm", .reason = "which makes the Gemms that take the bias"},
};

OH_PLUGIN(.name = "fuse_gemm_bias", .summary = "Make the Add of a constant after a Gemm that Gemm's C",
          .version = "1.0", .effects = OH_REWRITES_NODES, .order = OH_LIST(order), .run = run)

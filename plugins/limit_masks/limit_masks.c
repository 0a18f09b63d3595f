// Attention hides a position by adding a huge negative number to its score, or by putting one in its place. A quantizer
// then spends all steps of the sum on that number. This pass replaces each such number that only a Softmax depends on
// by one that is just large enough. It is not exact: a row that is masked throughout comes out differently.
#include "lib/numbers.h"
#include "logits.h"

#include <math.h>

typedef struct Range {
    double least, most; // of the elements that are no mask, and 0
    bool has_low_mask, has_high_mask;
    oh_value limited; // the last constant that was made of it
    double bound;     // that of `limited`
} Range;

// A constant that a Softmax's input is made from: a node's input, or with -1 the value of a ConstantOfShape.
typedef struct Term {
    oh_node node;
    int32_t index;
    oh_tensor tensor;
    double unit;
} Term;

typedef struct Limit {
    int32_t element;
    double bound;
} Limit;

// It is the tensor's tag.
static Range *range_of(oh_pass *pass, oh_tensor tensor)
{
    Range *range = oh_tag(pass, tensor);
    if (range)
        return range;
    oh_set_tag(pass, tensor, range = oh_alloc(pass, sizeof *range));
    int32_t element = oh_element_of(pass, tensor);
    uint8_t block[1 << 16];
    for (uint64_t offset = 0, size = oh_tensor_size(pass, tensor); offset < size; offset += sizeof block) {
        size_t length = size - offset < sizeof block ? size - offset : sizeof block;
        oh_read_tensor(pass, tensor, offset, length, block);
        for (size_t index = 0; index < length / element_size(element) && !oh_failed(pass); index++) {
            double number = number_load(element, block, index);
            range->has_low_mask |= number <= -LEAST_MASK;
            range->has_high_mask |= number >= LEAST_MASK;
            range->least = number < range->least && number > -LEAST_MASK ? number : range->least;
            range->most = number > range->most && number < LEAST_MASK ? number : range->most;
        }
    }
    return range;
}

static int32_t produce_limited(const oh_request *request)
{
    const Limit *limit = request->context;
    const void *in = oh_pull(request, 0, request->region);
    for (uint64_t index = 0; in && index < oh_region_count(request->region); index++) {
        double number = number_load(limit->element, in, index);
        bool is_mask = limit->bound < 0 ? number < limit->bound : number > limit->bound;
        number_store(limit->element, request->out, index, is_mask ? limit->bound : number);
    }
    return 0;
}

static void add_term(oh_pass *pass, oh_buffer *terms, Term term)
{
    if (term.unit != 0 && element_is_floating(oh_element_of(pass, term.tensor)))
        oh_append(pass, terms, &term, sizeof term);
}

static void add_terms(oh_pass *pass, oh_buffer *terms, oh_node node)
{
    double unit = logits_mark(pass, node), number = 0;
    oh_attribute value = oh_get_attribute(pass, node, "value");
    if (oh_is_op(pass, node, "ConstantOfShape") && value.kind == OH_ATTRIBUTE_TENSOR && value.count == 1)
        add_term(pass, terms, (Term){node, -1, *(const oh_tensor *)value.items, unit});
    for (int32_t index = 0; index < oh_input_count(pass, node); index++) {
        Term term = {node, index, oh_constant(pass, oh_input(pass, node, index)), 0};
        term.unit = term.tensor ? logits_unit(pass, node, index) : 0;
        add_term(pass, terms, term);
        if (term.unit == 0 && element_is_floating(oh_element_of(pass, term.tensor)) &&
            oh_read_scalar(pass, term.tensor, &number) && number <= -LEAST_MASK)
            oh_skipped(pass, node, "its constant is as large as a mask, but not only a Softmax depends on it");
    }
}

// Flags may be 1 or -1, so their factor may have either sign.
static bool limit_term(oh_pass *pass, const Term *term, double gap)
{
    Range *range = range_of(pass, term->tensor);
    Limit limit = {oh_element_of(pass, term->tensor), -gap * term->unit};
    if (oh_is_op(pass, term->node, "Mul"))
        limit.bound = copysign(limit.bound, range->has_low_mask ? -1 : 1);
    if (!(limit.bound < 0 ? range->has_low_mask : range->has_high_mask))
        return false;
    if (!(fabs(number_round(limit.element, limit.bound)) < LEAST_MASK)) {
        oh_skipped(pass, term->node, "the constants and factors before the Softmax need a mask as large as this");
        return false;
    }
    oh_applied(pass, term->node, "its mask limited to %g", limit.bound);
    oh_tensor tensor = oh_map_tensor(pass, limit.element, term->tensor, produce_limited, &limit, sizeof limit);
    if (term->index < 0) {
        oh_set_items(pass, term->node, "value", OH_ATTRIBUTE_TENSOR, 1, (const void *)&tensor);
        return true;
    }
    oh_value mask = oh_input(pass, term->node, term->index);
    oh_graph graph = oh_graph_of(pass, mask);
    if (!range->limited || range->bound != limit.bound || oh_graph_of(pass, range->limited) != graph) {
        range->limited = oh_add_constant(pass, graph, tensor, oh_format(pass, "%s_limited", oh_name(pass, mask)));
        range->bound = limit.bound;
    }
    oh_set_input(pass, term->node, term->index, range->limited);
    oh_erase_unused_constant(pass, mask);
    return true;
}

// A constant bias, such as ALiBi's, may favour a masked position over all others. The mask must outweigh the widest.
static double widest_bias(oh_pass *pass, const Term *terms, size_t count)
{
    double widest = 0, number = 0;
    for (size_t index = 0; index < count; index++) {
        const Term *term = &terms[index];
        if (oh_read_scalar(pass, term->tensor, &number))
            continue;
        const Range *range = range_of(pass, term->tensor);
        widest = fmax(widest, (range->most - range->least) / fabs(term->unit));
    }
    return widest;
}

static void run(oh_pass *pass)
{
    oh_buffer nodes = {0}, found = {0};
    OH_FOR_EACH_NODE (pass, node, NULL)
        oh_push(pass, &nodes, node);
    while (nodes.size)
        add_terms(pass, &found, oh_pop(&nodes));

    const Term *terms = found.data;
    size_t count = found.size / sizeof *terms;
    double gap = oh_param_float(pass, "gap") + floor(widest_bias(pass, terms, count));
    bool changed = false;
    for (size_t index = 0; index < count; index++)
        changed |= limit_term(pass, &terms[index], gap);
    if (changed)
        oh_note(pass,
                "a row that is masked throughout now gets other weights, and a score more than %g above the "
                "visible ones shows through its mask",
                gap);
}

static void check(oh_pass *pass)
{
    if (!(oh_param_float(pass, "gap") > 0 && oh_param_float(pass, "gap") < LEAST_MASK))
        oh_fail(pass, "'gap' must lie between 0 and %g", LEAST_MASK);
}

static const oh_param_info params[] = {
    {"gap", OH_PARAM_FLOAT, "100", .help = "by how much a mask lowers a score"},
};

OH_PLUGIN(.name = "limit_masks", .summary = "Make attention masks small enough to quantize", .version = "1.0",
          .effects = OH_REWRITES_NODES, .params = OH_LIST(params), .check = check, .run = run)

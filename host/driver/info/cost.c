// Only products of tensors count: matrix products, convolutions, recurrent layers and attention. An If costs what its
// dearer branch does. A loop's trips are not known, nor are the shapes within one call, so those are left uncounted.
#include "driver/info/cost.h"

#include <ctype.h>
#include <string.h>

typedef struct Counter {
    const Model *model;
    Algebra *algebra;
    Map functions; // to the cost of each body
} Counter;

static const Type *type_of(const Value *value)
{
    return value ? value->type : NULL;
}

// A negative axis counts from the end.
static Dim size_of(const Value *value, int32_t axis)
{
    int32_t rank = type_rank(type_of(value));
    return axis < rank && axis >= -rank && rank > 0 ? value->type->dims[axis < 0 ? axis + rank : axis] : dim_unknown();
}

// `factor` times a value's dimensions from an axis on.
static Dim times_sizes(Algebra *algebra, Dim factor, const Value *value, int32_t first)
{
    int32_t rank = type_rank(type_of(value));
    for (int32_t axis = first; axis < rank; axis++)
        factor = dim_multiply(algebra, factor, value->type->dims[axis]);
    return rank < 0 ? dim_unknown() : factor;
}

static Dim per_result(Algebra *algebra, const Node *node, Dim each)
{
    return times_sizes(algebra, each, node_output(node, 0), 0);
}

static Dim matmul(Algebra *algebra, const Node *node, size_t weight)
{
    // A weight's size is a number where the data's may be only a name. A packed weight, given as 0, does not show it.
    const Value *right = weight ? node_input(node, weight) : NULL;
    Dim depth = size_of(right, type_rank(type_of(right)) > 1 ? -2 : 0);
    return per_result(algebra, node, dim_is_number(depth) ? depth : size_of(node_input(node, 0), -1));
}

static Dim gemm(Algebra *algebra, const Node *node, size_t weight)
{
    return times_sizes(algebra, size_of(node_output(node, 0), 0), node_input(node, weight), 0);
}

static Dim convolution(Algebra *algebra, const Node *node, size_t weight)
{
    return per_result(algebra, node, times_sizes(algebra, dim_number(1), node_input(node, weight), 1));
}

static Dim transposed_convolution(Algebra *algebra, const Node *node, size_t weight)
{
    return times_sizes(algebra, times_sizes(algebra, dim_number(1), node_input(node, weight), 1), node_input(node, 0),
                       0);
}

// Each step of each sequence meets all of W and R.
static Dim recurrent(Algebra *algebra, const Node *node, size_t weight)
{
    Dim steps = dim_multiply(algebra, size_of(node_input(node, 0), 0), size_of(node_input(node, 0), 1));
    return dim_add(algebra, times_sizes(algebra, steps, node_input(node, weight), 0),
                   times_sizes(algebra, steps, node_input(node, weight + 1), 0));
}

// Each element of the queries and of the result meets each position, those of the cache too.
static Dim attention(Algebra *algebra, const Node *node, size_t cache)
{
    Dim positions = size_of(node_input(node, 1), -2);
    if (node_input(node, cache))
        positions = dim_add(algebra, positions, size_of(node_input(node, cache), -2));
    return dim_add(algebra, times_sizes(algebra, positions, node_input(node, 0), 0),
                   per_result(algebra, node, positions));
}

// Each element of the result is a sum over the labels that both operands have and it lacks.
static Dim einsum(Algebra *algebra, const Node *node, size_t second)
{
    const Attribute *attribute = attributes_find(&node->attributes, "equation");
    if (!node_input(node, second))
        return dim_number(0);
    if (node->input_count > 2 || !attribute || attribute->kind != ATTRIBUTE_STRING || attribute->count != 1)
        return dim_unknown();
    Bytes equation = attribute->strings[0];
    uint8_t terms_with[UINT8_MAX + 1] = {0};
    int32_t axis_of[UINT8_MAX + 1] = {0}, axis = 0, term = 0;
    for (size_t at = 0; at < equation.size && term < 3; at++) {
        uint8_t label = equation.data[at];
        term += label == ',' || label == '>';
        if (!isalpha(label))
            continue;
        terms_with[label] |= 1 << term;
        if (!term)
            axis_of[label] = axis++;
    }
    // The labels behind an ellipsis count from the end.
    int32_t before_dots = 0;
    for (size_t at = 0; at < equation.size && !strchr(".,", equation.data[at]); at++)
        before_dots += isalpha(equation.data[at]) != 0;
    Dim each = dim_number(1);
    for (size_t label = 0; label < COUNT_OF(terms_with); label++)
        if (terms_with[label] == 3)
            each =
                dim_multiply(algebra, each,
                             size_of(node_input(node, 0), axis_of[label] - (axis_of[label] < before_dots ? 0 : axis)));
    return per_result(algebra, node, each);
}

static const struct Product {
    const char *domain, *op_type;
    Dim (*count)(Algebra *algebra, const Node *node, size_t operand);
    size_t operand;
} products[] = {
    {"", "MatMul", matmul, 1},
    {"", "MatMulInteger", matmul, 1},
    {"", "QLinearMatMul", matmul, 3},
    {"", "Gemm", gemm, 1},
    {"", "Einsum", einsum, 1},
    {"", "Conv", convolution, 1},
    {"", "ConvInteger", convolution, 1},
    {"", "DeformConv", convolution, 1},
    {"", "QLinearConv", convolution, 3},
    {"", "ConvTranspose", transposed_convolution, 1},
    {"", "RNN", recurrent, 1},
    {"", "GRU", recurrent, 1},
    {"", "LSTM", recurrent, 1},
    {"", "Attention", attention, 4},
    {"com.microsoft", "MatMulNBits", matmul, 0},
};

static void add_cost(Counter *counter, Cost *cost, Cost more)
{
    cost->total = dim_add(counter->algebra, cost->total, more.total);
    cost->fixed += more.fixed;
    cost->dynamic += more.dynamic;
    cost->uncounted += more.uncounted;
}

static bool is_free(Cost cost)
{
    return !cost.fixed && !cost.dynamic && !cost.uncounted;
}

static Cost cost_of_graph(Counter *counter, const Graph *graph);

static Cost cost_of_body(Counter *counter, const Function *function)
{
    uintptr_t key = (uintptr_t)function;
    void **slot = map_slot(&counter->functions, &key, sizeof key);
    if (!*slot) {
        Cost cost = cost_of_graph(counter, function->body);
        *slot = arena_copy(&counter->functions.arena, &cost, sizeof cost);
    }
    return *(const Cost *)*slot;
}

static Cost dearer(Counter *counter, Cost a, Cost b)
{
    Cost cost = a.fixed > b.fixed ? a : b;
    cost.dynamic = a.dynamic + b.dynamic;
    cost.uncounted = a.uncounted + b.uncounted;
    cost.total = dim_at_most(counter->algebra, a.total, b.total)   ? b.total
                 : dim_at_most(counter->algebra, b.total, a.total) ? a.total
                                                                   : dim_unknown();
    return cost;
}

// The recursion is as deep as graphs and calls are nested, which the host limits.
static Cost cost_of_node(Counter *counter, const Node *node)
{
    const Function *callee = model_callee(counter->model, node);
    if (callee)
        return (Cost){.uncounted = !is_free(cost_of_body(counter, callee))};
    const char *domain = node->in_default_domain ? "" : name_text(node->domain);
    for (const struct Product *product = products; product < products + COUNT_OF(products); product++) {
        if (!name_is(node->op_type, product->op_type) || strcmp(domain, product->domain) != 0)
            continue;
        Dim count = product->count(counter->algebra, node, product->operand);
        return (Cost){.total = count, .fixed = (double)count.number, .dynamic = !dim_is_number(count)};
    }
    if (*domain)
        return (Cost){.uncounted = 1};
    Cost cost = {0};
    FOR_EACH_SUBGRAPH (subgraph, node)
        cost = dearer(counter, cost, cost_of_graph(counter, subgraph));
    return name_is(node->op_type, "If") ? cost : (Cost){.uncounted = !is_free(cost)};
}

static Cost cost_of_graph(Counter *counter, const Graph *graph)
{
    Cost cost = {0};
    FOR_EACH_NODE (node, graph) {
        Cost own = cost_of_node(counter, node);
        if (!is_free(own))
            add_cost(counter, &cost, own);
    }
    return cost;
}

Cost cost_of_model(const Model *model, Shapes *shapes)
{
    Counter counter = {.model = model, .algebra = shape_facts(shapes)->algebra};
    Cost cost = cost_of_graph(&counter, model->graph);
    map_free(&counter.functions);
    return cost;
}

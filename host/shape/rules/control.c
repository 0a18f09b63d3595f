// Operators with subgraphs. A value that a loop carries is known only as far as it is the same on every iteration: the
// body is inferred again from what its inputs and outputs have in common, until nothing more is lost.
#include "shape/rules/operands.h"

enum {
    // A body that is still losing facts after this many rounds gets one more with no shapes at all.
    MOST_ROUNDS = 4,
    // The rounds of nested loops multiply, so a deeper loop gets only that last one.
    DEEPEST_ITERATED_LOOP = 3,
};

// The subgraph in an attribute, or NULL, with a contradiction, unless it has so many inputs and outputs.
static Graph *subgraph_of(Infer *infer, const char *name, int64_t input_count, int64_t output_count)
{
    const Attribute *attribute = attribute_of(infer, name, ATTRIBUTE_GRAPH);
    Graph *graph = attribute && attribute->count ? attribute->graphs[0] : NULL;
    if (!graph) {
        infer_contradiction(infer, "it has no '%s'", name);
        return NULL;
    }
    // One that a function's caller passed in belongs to another scope.
    if (graph->owner != infer->node)
        return NULL;
    if ((int64_t)graph->inputs.count == input_count && (int64_t)graph->outputs.count == output_count)
        return graph;
    infer_contradiction(infer, "its '%s' has %d inputs and %d outputs, but must have %d and %d", name,
                        (int)graph->inputs.count, (int)graph->outputs.count, (int)input_count, (int)output_count);
    return NULL;
}

static bool is_kind(const Type *type, TypeKind kind)
{
    return type && type->kind == kind;
}

static bool is_empty_sequence(Fact fact)
{
    return is_kind(fact.type, TYPE_SEQUENCE) && fact.contents && fact.contents->count == 0;
}

// As fact_join(), but whatever holds for the items of one sequence holds for those of an empty one too.
static Fact either(const Infer *infer, Fact a, Fact b)
{
    if (is_empty_sequence(a) && is_kind(b.type, TYPE_SEQUENCE) && !is_empty_sequence(b))
        return (Fact){b.type, NULL};
    if (is_empty_sequence(b) && is_kind(a.type, TYPE_SEQUENCE) && !is_empty_sequence(a))
        return (Fact){a.type, NULL};
    return fact_join(infer->facts, a, b);
}

static void branch(Infer *infer)
{
    Graph *then_branch = subgraph_of(infer, "then_branch", 0, infer->output_count);
    Graph *else_branch = subgraph_of(infer, "else_branch", 0, infer->output_count);
    if (!then_branch || !else_branch)
        return;
    const Fact *if_true = infer_subgraph(infer, then_branch, NULL),
               *if_false = infer_subgraph(infer, else_branch, NULL);
    Dim condition = input_scalar(infer, 0);
    for (int32_t index = 0; index < infer->output_count; index++) {
        if (dim_is_number(condition))
            infer->outputs[index] = condition.number ? if_true[index] : if_false[index];
        else
            infer->outputs[index] = either(infer, if_true[index], if_false[index]);
    }
}

// What holds both of a carried value and of the next. A body may hand on a plain value in place of an optional one.
static Fact carry(const Infer *infer, Fact current, Fact next)
{
    if (is_kind(current.type, TYPE_OPTIONAL) && next.type && next.type->kind != TYPE_OPTIONAL)
        next = (Fact){type_holding(infer->model, TYPE_OPTIONAL, next.type), NULL};
    Fact both = either(infer, current, next);
    // An operator with no rule hides the next value, but a carried value keeps its element type.
    return next.type ? both : (Fact){type_without_shapes(infer->model, current.type), NULL};
}

// Infers a body whose first `count` outputs become the inputs from `first` on, and returns its outputs. Those inputs
// are left as what holds before, between and after all iterations.
static const Fact *iterate(Infer *infer, Graph *body, Fact *inputs, int32_t first, int32_t count)
{
    Fact *carried = inputs + first;
    int32_t rounds = infer_loop_depth(infer) > DEEPEST_ITERATED_LOOP ? 0 : MOST_ROUNDS;
    for (int32_t round = 0; round < rounds; round++) {
        const Fact *outputs = infer_subgraph(infer, body, inputs);
        bool is_stable = true;
        for (int32_t index = 0; index < count; index++) {
            Fact wider = carry(infer, carried[index], outputs[index]);
            is_stable &= fact_same(wider, carried[index]);
            carried[index] = wider;
        }
        if (is_stable)
            return outputs;
    }
    for (int32_t index = 0; index < count; index++)
        carried[index] = (Fact){type_without_shapes(infer->model, carried[index].type), NULL};
    return infer_subgraph(infer, body, inputs);
}

// The counter and the condition are scalars, but runtimes give them one axis if the body declares one.
static const Type *control_type(const Infer *infer, const Graph *body, size_t index, int32_t element)
{
    const Dim one = dim_number(1);
    return type_tensor(infer->model, element, type_rank(body->inputs.items[index]->type) > 0 ? 1 : 0, &one);
}

static bool is_true(Fact fact)
{
    const Contents *contents = fact.contents;
    return contents && contents->values && contents->count == 1 && dim_is(contents->values[0], 1);
}

// With no iteration to measure, a runtime can fill in only those sizes of a stacked output that are numbers.
static const Type *numbers_only(const Infer *infer, const Type *type)
{
    int32_t rank = type_rank(type);
    Dim *dims = infer_dims(infer, rank);
    for (int32_t axis = 0; axis < rank; axis++)
        if (dim_is_number(type->dims[axis]))
            dims[axis] = type->dims[axis];
    return type_tensor(infer->model, type_element(type), rank, dims);
}

// The node reads (limit, condition, carried...) and gives (carried..., stacked...). Its body reads (counter, condition,
// carried...) and gives (condition, carried..., stacked...).
static void loop(Infer *infer)
{
    int32_t carried = infer->input_count - 2;
    Graph *body = subgraph_of(infer, "body", infer->input_count, (int64_t)infer->output_count + 1);
    if (body && carried > infer->output_count)
        infer_contradiction(infer, "it carries %d values, but has %d outputs", carried, infer->output_count);
    if (!body || carried > infer->output_count)
        return;
    const Dim zero = dim_number(0), one = dim_number(1);
    Fact *inputs = arena_copy(infer->scratch, infer->inputs, (size_t)infer->input_count * sizeof(Fact));
    inputs[0] = (Fact){control_type(infer, body, 0, ELEMENT_INT64), NULL};
    inputs[1] = (Fact){control_type(infer, body, 1, ELEMENT_BOOL), contents_of_values(infer->facts, 1, &one)};
    const Fact *results = iterate(infer, body, inputs, 1, carried + 1);

    Dim limit = input_scalar(infer, 0);
    bool starts = !input_is_given(infer, 1) || is_true(infer->inputs[1]);
    bool runs = starts && (!input_is_given(infer, 0) || dim_at_most(infer->algebra, one, limit));
    Dim trips = starts && is_true(results[0]) ? dim_max(infer->algebra, limit, zero) : dim_unknown();
    for (int32_t index = 0; index < carried; index++) {
        Fact last = results[1 + index], any = inputs[2 + index];
        if (is_kind(any.type, TYPE_OPTIONAL) && last.type && last.type->kind != TYPE_OPTIONAL)
            any = (Fact){any.type->inner, NULL};
        infer->outputs[index] = runs && last.type ? last : any;
    }
    for (int32_t index = carried; index < infer->output_count; index++) {
        const Type *slice = results[1 + index].type;
        output_type(infer, index, type_with_axis(infer, runs ? slice : numbers_only(infer, slice), 0, trips));
    }
}

static int64_t listed_axis(Infer *infer, const char *name, int32_t index)
{
    int32_t count = 0;
    const int64_t *axes = attribute_ints(infer, name, &count);
    return index < count ? axes[index] : 0;
}

// Takes an axis off a tensor, and merges its size into `size`.
static Fact slice_along(Infer *infer, const Type *type, int64_t axis, Dim *size)
{
    if (type_rank(type) == RANK_UNKNOWN || !infer_axis(infer, &axis, type->rank))
        return (Fact){type_tensor(infer->model, type_element(type), RANK_UNKNOWN, NULL), NULL};
    *size = infer_equal(infer, *size, type->dims[axis]);
    return (Fact){type_without_axis(infer, type, axis), NULL};
}

static Fact stack_along(Infer *infer, const Type *type, int64_t axis, Dim size)
{
    if (type_rank(type) != RANK_UNKNOWN && !infer_axis(infer, &axis, type->rank + 1))
        type = type_without_shapes(infer->model, type);
    return (Fact){type_with_axis(infer, type, axis, size), NULL};
}

// Scans `count` inputs, the states and then the scanned ones, which become what the body sees.
static void scan_inputs(Infer *infer, Fact *inputs, int32_t count)
{
    int64_t scanned = attribute_int(infer, "num_scan_inputs", 0);
    if (scanned < 1 || scanned > count || count - scanned > infer->output_count) {
        infer_contradiction(infer, "'num_scan_inputs' does not fit its inputs and outputs");
        return;
    }
    Graph *body = subgraph_of(infer, "body", count, infer->output_count);
    if (!body)
        return;
    int32_t states = count - (int32_t)scanned;
    Dim length = dim_unknown();
    for (int32_t index = states; index < count; index++) {
        int64_t axis = listed_axis(infer, "scan_input_axes", index - states);
        inputs[index] = slice_along(infer, inputs[index].type, axis, &length);
    }
    const Fact *results = iterate(infer, body, inputs, 0, states);
    for (int32_t index = 0; index < states; index++)
        infer->outputs[index] = inputs[index];
    for (int32_t index = states; index < infer->output_count; index++) {
        int64_t axis = listed_axis(infer, "scan_output_axes", index - states);
        infer->outputs[index] = stack_along(infer, results[index].type, axis, length);
    }
}

static void scan(Infer *infer)
{
    scan_inputs(infer, arena_copy(infer->scratch, infer->inputs, (size_t)infer->input_count * sizeof(Fact)),
                infer->input_count);
}

// At opset 8 the first input holds the sequences' lengths, and all other inputs and outputs have a batch axis.
static void scan_batches(Infer *infer)
{
    int32_t count = infer->input_count - 1;
    Fact *inputs = ARENA_ARRAY(infer->scratch, Fact, (size_t)count);
    Dim batch = dim_unknown();
    for (int32_t index = 0; index < count; index++)
        inputs[index] = slice_along(infer, input_type(infer, index + 1), 0, &batch);
    scan_inputs(infer, inputs, count);
    for (int32_t index = 0; index < infer->output_count; index++)
        infer->outputs[index] = stack_along(infer, infer->outputs[index].type, 0, batch);
}

// The body sees one item of each sequence, and the whole of each tensor.
static void sequence_map(Infer *infer)
{
    Graph *body = subgraph_of(infer, "body", infer->input_count, infer->output_count);
    if (!body)
        return;
    Fact *inputs = ARENA_ARRAY(infer->scratch, Fact, (size_t)infer->input_count);
    for (int32_t index = 0; index < infer->input_count; index++) {
        Fact whole = infer->inputs[index];
        inputs[index] = is_kind(whole.type, TYPE_SEQUENCE) ? (Fact){whole.type->inner, NULL} : whole;
    }
    const Fact *results = infer_subgraph(infer, body, inputs);
    const Contents *known = is_kind(input_type(infer, 0), TYPE_SEQUENCE) ? infer->inputs[0].contents : NULL;
    const Type **items = ARENA_ARRAY(infer->scratch, const Type *, known ? known->count : 0);
    for (int32_t index = 0; index < infer->output_count; index++) {
        const Type *item = results[index].type;
        for (uint32_t at = 0; known && at < known->count; at++)
            items[at] = item;
        infer->outputs[index] = (Fact){type_holding(infer->model, TYPE_SEQUENCE, item),
                                       known ? contents_of_items(infer->facts, known->count, items) : NULL};
    }
}

static const ShapeRule rules[] = {
    {"If", 1, {1, 1}, {1, ARITY_ANY}, branch},
    {"Loop", 1, {3, ARITY_ANY}, {1, ARITY_ANY}, loop},
    {"Loop", 11, {2, ARITY_ANY}, {1, ARITY_ANY}, loop},
    {"Scan", 8, {2, ARITY_ANY}, {1, ARITY_ANY}, scan_batches},
    {"Scan", 9, {1, ARITY_ANY}, {1, ARITY_ANY}, scan},
    {"SequenceMap", 17, {1, ARITY_ANY}, {1, ARITY_ANY}, sequence_map},
};

RULE_FAMILY(control_rules, "", rules);

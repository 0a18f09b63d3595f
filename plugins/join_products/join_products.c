// Joins products of one input with several constant matrices, such as attention's queries, keys and values:
//
//     q = Add(MatMul(x, Wq), bq)
//     k = Add(MatMul(x, Wk), bk)    ->    q, k, v = Split(Add(MatMul(x, W), b))
//     v = Add(MatMul(x, Wv), bv)
//
// Each column of a product depends on that column of the weight alone, and stays apart through the Casts and the
// arithmetic with rows that follow. So all the lanes advance in step for as long as they do the same. The weights are
// joined by Concat nodes, which fold_constants folds.
#include "lib/annotations.h"
#include "lib/nodes.h"
#include "lib/numbers.h"
#include "lib/values.h"

enum {
    MOST_LANES = 16,
    MOST_STEPS = 8,
    LEAST_SAVED = 2, // fewer nodes are not worth moving the weights for
};

// One value or node for each product.
typedef struct Values {
    oh_value at[MOST_LANES];
} Values;

typedef struct Step {
    oh_node at[MOST_LANES];
} Step;

typedef struct Lanes {
    oh_pass *pass;
    int32_t count, step_count;
    int64_t widths[MOST_LANES];
    Step steps[MOST_STEPS]; // the products, then what follows them
} Lanes;

static bool is_private(oh_pass *pass, oh_value value)
{
    return value && oh_use_count(pass, value) == 1 && !oh_is_graph_output(pass, value);
}

static bool is_one_number(oh_pass *pass, oh_value value)
{
    int32_t rank = oh_rank_of(pass, value);
    return rank == 0 || (rank == 1 && oh_same_dim(oh_dim_of(pass, value, 0), oh_number(1)));
}

static bool is_plain_constant(oh_pass *pass, oh_value value)
{
    oh_tensor tensor = oh_constant(pass, value);
    return tensor && !oh_sparse_parts(pass, tensor, NULL, NULL) && !value_is_annotated(pass, value) &&
           element_size(oh_element_of(pass, tensor));
}

// A weight that something else reads would be stored twice.
static bool is_product(oh_pass *pass, oh_node node)
{
    if (!oh_is_op(pass, node, "MatMul") && !oh_is_op(pass, node, "MatMulInteger"))
        return false;
    oh_value weight = oh_input(pass, node, 1);
    return is_plain_constant(pass, weight) && is_private(pass, weight) && oh_rank_of(pass, weight) == 2 &&
           oh_dim_of(pass, weight, 1).number > 0 && oh_rank_of(pass, oh_output(pass, node, 0)) > 0;
}

static Values operands_of(const Lanes *lanes, const Step *step, int32_t index)
{
    Values values = {0};
    for (int32_t lane = 0; lane < lanes->count; lane++)
        values.at[lane] = oh_input(lanes->pass, step->at[lane], index);
    return values;
}

// Whether all lanes have the same single number, or all lack the operand.
static bool are_shared(const Lanes *lanes, const Values *values)
{
    for (int32_t lane = 1; lane < lanes->count; lane++)
        if (values->at[lane] != values->at[0])
            return false;
    return !values->at[0] || is_one_number(lanes->pass, values->at[0]);
}

// Whether each lane has a constant of one type, with a number for each of its columns or one for all.
static bool are_rows(const Lanes *lanes, const Values *values)
{
    oh_pass *pass = lanes->pass;
    for (int32_t lane = 0; lane < lanes->count; lane++) {
        oh_value value = values->at[lane];
        if (!is_plain_constant(pass, value) || oh_element_of(pass, value) != oh_element_of(pass, values->at[0]) ||
            !(is_one_number(pass, value) ||
              (oh_rank_of(pass, value) == 1 && oh_dim_of(pass, value, 0).number == lanes->widths[lane])))
            return false;
    }
    return true;
}

// Dynamic quantization scales each product by the input's scale times the weight's. Finds the Muls that make those.
static bool find_scalings(const Lanes *lanes, const Values *values, Step *scalings)
{
    for (int32_t lane = 0; lane < lanes->count; lane++) {
        scalings->at[lane] = oh_made_by(lanes->pass, values->at[lane], "Mul");
        if (!scalings->at[lane] || !is_private(lanes->pass, values->at[lane]))
            return false;
    }
    Values left = operands_of(lanes, scalings, 0), right = operands_of(lanes, scalings, 1);
    return (are_shared(lanes, &left) && are_rows(lanes, &right)) ||
           (are_rows(lanes, &left) && are_shared(lanes, &right));
}

static bool can_join(const Lanes *lanes, const Values *values)
{
    Step scalings;
    return are_shared(lanes, values) || are_rows(lanes, values) || find_scalings(lanes, values, &scalings);
}

// The operands of an Add or a Mul that do not come from the step before.
static Values other_operands(const Lanes *lanes, const Step *step, const Step *before)
{
    oh_pass *pass = lanes->pass;
    Values values = {0};
    for (int32_t lane = 0; lane < lanes->count; lane++) {
        bool comes_first = oh_input(pass, step->at[lane], 0) == oh_output(pass, before->at[lane], 0);
        values.at[lane] = oh_input(pass, step->at[lane], comes_first);
    }
    return values;
}

// Adds the next step if all lanes take it.
static bool advance(Lanes *lanes)
{
    oh_pass *pass = lanes->pass;
    const Step *before = &lanes->steps[lanes->step_count - 1];
    Step *step = &lanes->steps[lanes->step_count];
    for (int32_t lane = 0; lane < lanes->count; lane++) {
        oh_node node = step->at[lane] = value_private_reader(pass, oh_output(pass, before->at[lane], 0));
        if (!node || !oh_is_op(pass, node, oh_op_type(pass, step->at[0])))
            return false;
        if (oh_is_op(pass, node, "Cast") &&
            (oh_has_references(pass, node) || oh_attribute_int(pass, node, "to", 0) != OH_FLOAT))
            return false;
    }
    if (oh_is_op(pass, step->at[0], "Add") || oh_is_op(pass, step->at[0], "Mul")) {
        Values others = other_operands(lanes, step, before);
        if (!can_join(lanes, &others))
            return false;
    } else if (!oh_is_op(pass, step->at[0], "Cast")) {
        return false;
    }
    lanes->step_count++;
    return true;
}

static oh_value concatenated(const Lanes *lanes, const Values *values, int64_t axis)
{
    oh_node concat = oh_add_node(lanes->pass, lanes->steps[0].at[0], "", "Concat", lanes->count, values->at, 1);
    oh_set_int(lanes->pass, concat, "axis", axis);
    return oh_output(lanes->pass, concat, 0);
}

// The operand for all columns, from operands that can_join() accepts.
static oh_value joined(const Lanes *lanes, Values values)
{
    oh_pass *pass = lanes->pass;
    oh_node near = lanes->steps[0].at[0];
    Step scalings;
    if (are_shared(lanes, &values))
        return values.at[0];
    if (!are_rows(lanes, &values) && find_scalings(lanes, &values, &scalings)) {
        oh_value left = joined(lanes, operands_of(lanes, &scalings, 0));
        return oh_compute(pass, near, "Mul", left, joined(lanes, operands_of(lanes, &scalings, 1)), NULL);
    }
    for (int32_t lane = 0; lane < lanes->count; lane++)
        if (is_one_number(pass, values.at[lane]))
            values.at[lane] =
                oh_compute(pass, near, "Expand", values.at[lane],
                           oh_constant_ints(pass, oh_graph_of(pass, near), 1, &lanes->widths[lane]), NULL);
    return concatenated(lanes, &values, 0);
}

static oh_value build_steps(const Lanes *lanes)
{
    oh_pass *pass = lanes->pass;
    oh_node first = lanes->steps[0].at[0];
    Values weights = operands_of(lanes, &lanes->steps[0], 1);
    oh_value inputs[] = {oh_input(pass, first, 0), concatenated(lanes, &weights, 1), oh_input(pass, first, 2), NULL};
    inputs[3] = joined(lanes, operands_of(lanes, &lanes->steps[0], 3));
    oh_value value = oh_output(pass, oh_add_node(pass, first, "", oh_op_type(pass, first), 4, inputs, 1), 0);
    for (const Step *step = &lanes->steps[1]; step < lanes->steps + lanes->step_count; step++) {
        bool is_cast = oh_is_op(pass, step->at[0], "Cast");
        oh_value other = is_cast ? NULL : joined(lanes, other_operands(lanes, step, step - 1));
        oh_node node = oh_add_op(pass, step->at[0], oh_op_type(pass, step->at[0]), value, other, NULL);
        if (is_cast)
            oh_set_int(pass, node, "to", OH_FLOAT);
        value = oh_output(pass, node, 0);
    }
    return value;
}

static void join(const Lanes *lanes, oh_buffer *scratch)
{
    oh_pass *pass = lanes->pass;
    oh_node first = lanes->steps[0].at[0];
    oh_value all = build_steps(lanes);
    oh_node split = oh_add_node(pass, first, "", "Split", 1, &all, 0);
    oh_set_int(pass, split, "axis", oh_rank_of(pass, oh_output(pass, first, 0)) - 1);
    node_set_list(pass, split, "split", lanes->count, lanes->widths);
    for (int32_t lane = 0; lane < lanes->count; lane++) {
        oh_node last = lanes->steps[lanes->step_count - 1].at[lane];
        oh_applied(pass, lanes->steps[0].at[lane], "joined with the other products of its input");
        oh_set_output(pass, split, lane, oh_output(pass, last, 0));
        oh_erase_with_operands(pass, last, scratch);
    }
}

// The products that differ from `first` only in their weights.
static void find_lanes(Lanes *lanes, oh_node first)
{
    oh_pass *pass = lanes->pass;
    oh_value weight = oh_input(pass, first, 1);
    OH_FOR_EACH_USE (pass, oh_input(pass, first, 0), use) {
        oh_node node = use->node;
        if (lanes->count == MOST_LANES || use->index != 0 || !is_product(pass, node) ||
            !oh_is_op(pass, node, oh_op_type(pass, first)) || oh_graph_of(pass, node) != oh_graph_of(pass, first) ||
            oh_input(pass, node, 2) != oh_input(pass, first, 2))
            continue;
        oh_value other = oh_input(pass, node, 1);
        if (oh_element_of(pass, other) != oh_element_of(pass, weight) ||
            !oh_same_dim(oh_dim_of(pass, other, 0), oh_dim_of(pass, weight, 0)))
            continue;
        lanes->widths[lanes->count] = oh_dim_of(pass, other, 1).number;
        lanes->steps[0].at[lanes->count++] = node;
    }
}

static void visit(oh_pass *pass, oh_node product, oh_buffer *scratch)
{
    oh_value input = oh_input(pass, product, 0);
    // The tag keeps the readers of an input from being searched once for each of them.
    if (!input || oh_use_count(pass, input) < 2 || oh_tag(pass, input) == oh_graph_of(pass, product) ||
        oh_node_opset(pass, product) < 8 || oh_constant(pass, input) || !is_product(pass, product))
        return;
    oh_set_tag(pass, input, oh_graph_of(pass, product));
    Lanes lanes = {.pass = pass, .step_count = 1};
    find_lanes(&lanes, product);
    Values zero_points = operands_of(&lanes, &lanes.steps[0], 3);
    if (lanes.count < 2 || !(are_shared(&lanes, &zero_points) || are_rows(&lanes, &zero_points)))
        return;
    while (lanes.step_count < MOST_STEPS && advance(&lanes))
        continue;
    if ((lanes.count - 1) * lanes.step_count - 1 >= LEAST_SAVED)
        join(&lanes, scratch);
    else
        oh_skipped(pass, product, "joining it with the other products of its input would save too little");
}

static void run(oh_pass *pass)
{
    oh_buffer scratch = {0};
    OH_FOR_EACH_NODE (pass, product, "MatMul")
        visit(pass, product, &scratch);
    OH_FOR_EACH_NODE (pass, product, "MatMulInteger")
        visit(pass, product, &scratch);
}

OH_PLUGIN(.name = "join_products",
          .summary = "Join the products of one input with several weights, and split the result", .version = "1.0",
          .effects = OH_REWRITES_NODES, .run = run)

// Replaces an If by both of its branches, and a Where for each output. The branch that would not have been taken then
// runs too, so nothing in it may fail on any values.
#include "lib/nodes.h"
#include "lib/numbers.h"
#include "lowering.h"

enum {
    WHERE_OPSET = 9
};

static bool has_indices_in_range(oh_pass *pass, oh_node gather)
{
    oh_value indices = oh_input(pass, gather, 1);
    oh_dim count = oh_dim_product(pass, oh_type_of(pass, indices), 0, oh_rank_of(pass, indices));
    oh_dim size = oh_dim_of(pass, oh_input(pass, gather, 0), (int32_t)oh_attribute_int(pass, gather, "axis", 0));
    if (!oh_is_number(count) || !oh_is_number(size))
        return false;
    for (int64_t at = 0; at < count.number; at++) {
        oh_dim index = oh_known_element(pass, indices, at);
        if (!oh_is_number(index) || index.number < -size.number || index.number >= size.number)
            return false;
    }
    return true;
}

static bool is_absent_or_static(oh_pass *pass, oh_value value)
{
    return !value || oh_is_static(pass, oh_type_of(pass, value));
}

// A static result is not enough: a MatMul has one whatever its inner size.
static bool has_static_shapes(oh_pass *pass, oh_node node)
{
    for (int32_t index = 0; index < oh_input_count(pass, node); index++)
        if (!is_absent_or_static(pass, oh_input(pass, node, index)))
            return false;
    for (int32_t index = 0; index < oh_output_count(pass, node); index++)
        if (!is_absent_or_static(pass, oh_output(pass, node, index)))
            return false;
    return true;
}

// These find a place by the values of an input, which for some is floating.
static bool reads_places(const char *op_type)
{
    static const char *const words[] = {"Gather", "Scatter", "Roi", "MelWeightMatrix"};
    for (size_t index = 0; index < sizeof words / sizeof *words; index++)
        if (strstr(op_type, words[index]))
            return true;
    return false;
}

// With static shapes, what is left to fail on is an index, a length, an integer divisor, or a string to parse. An
// operator of another domain may refuse any value, as OneHotEncoder does an unknown category.
static bool cannot_fail(oh_pass *pass, oh_node node)
{
    const char *op_type = oh_op_type(pass, node);
    if (*oh_domain(pass, node) || !has_static_shapes(pass, node) || oh_has_references(pass, node) ||
        oh_element_of(pass, oh_input(pass, node, 0)) == OH_STRING)
        return false;
    if (strcmp(op_type, "Gather") == 0)
        return has_indices_in_range(pass, node);
    if (reads_places(op_type))
        return false;
    if (strcmp(op_type, "Div") == 0 || strcmp(op_type, "Mod") == 0) {
        double divisor = 0;
        return element_is_floating(oh_element_of(pass, oh_input(pass, node, 1))) ||
               (oh_read_scalar(pass, oh_constant(pass, oh_input(pass, node, 1)), &divisor) && divisor > 0);
    }
    if (node_has_traits(pass, node, SCHEMA_ELEMENTWISE) || strcmp(op_type, "Concat") == 0)
        return true;
    for (int32_t index = 1; index < oh_input_count(pass, node); index++) {
        oh_value input = oh_input(pass, node, index);
        int32_t element = oh_element_of(pass, input);
        if ((element == OH_INT32 || element == OH_INT64) && !oh_constant(pass, input) && !oh_evaluated(pass, input))
            return false;
    }
    return true;
}

static const char *branch_obstacle(oh_pass *pass, oh_node node, oh_graph branch)
{
    if (!branch || oh_graph_input_count(pass, branch) ||
        oh_graph_output_count(pass, branch) != oh_output_count(pass, node))
        return "its branches do not fit it";
    const char *obstacle = copy_obstacle(pass, branch);
    if (obstacle)
        return obstacle;
    OH_FOR_EACH_NODE_IN (pass, branch, inner, NULL)
        if (!cannot_fail(pass, inner))
            return oh_format(pass, "its %s might fail where that branch is not taken", oh_op_type(pass, inner));
    return NULL;
}

// The types for which onnxruntime has a Where, and bool.
static bool can_choose(oh_pass *pass, oh_value a, oh_value b)
{
    int32_t element = oh_element_of(pass, a);
    return oh_is_static(pass, oh_type_of(pass, a)) && oh_same_shape(pass, oh_type_of(pass, a), oh_type_of(pass, b)) &&
           element == oh_element_of(pass, b) &&
           (element == OH_FLOAT || element == OH_FLOAT16 || element == OH_DOUBLE || element == OH_INT32 ||
            element == OH_INT64 || element == OH_UINT8 || element == OH_BOOL);
}

// An If's condition as a list of one, or as a scalar.
static oh_value condition_of(oh_pass *pass, oh_node node, bool is_list)
{
    oh_value shape = oh_constant_ints(pass, oh_graph_of(pass, node), is_list, &(int64_t){1});
    return oh_compute(pass, node, "Reshape", oh_input(pass, node, 0), shape, NULL);
}

static oh_value choose(oh_pass *pass, oh_node node, oh_value a, oh_value b)
{
    oh_value condition = oh_input(pass, node, 0);
    int32_t rank = oh_rank_of(pass, condition);
    if (rank < 0 || rank > oh_rank_of(pass, a) || !oh_is_static(pass, oh_type_of(pass, condition)))
        condition = condition_of(pass, node, oh_rank_of(pass, a) > 0);
    if (oh_element_of(pass, a) != OH_BOOL)
        return oh_compute(pass, node, "Where", condition, a, b);
    oh_value first = oh_compute(pass, node, "And", condition, a, NULL);
    oh_value second = oh_compute(pass, node, "And", oh_compute(pass, node, "Not", condition, NULL, NULL), b, NULL);
    return oh_compute(pass, node, "Or", first, second, NULL);
}

const char *flatten_if(oh_pass *pass, oh_node node)
{
    oh_graph yes = graph_attribute(pass, node, "then_branch"), no = graph_attribute(pass, node, "else_branch");
    const char *obstacle = branch_obstacle(pass, node, yes);
    if (obstacle || (obstacle = branch_obstacle(pass, node, no)))
        return obstacle;
    if (oh_node_opset(pass, node) < WHERE_OPSET)
        return "the opset has no Where";
    int32_t count = oh_output_count(pass, node);
    for (int32_t index = 0; index < count; index++)
        if (oh_is_needed(pass, oh_output(pass, node, index)) &&
            !can_choose(pass, oh_graph_output(pass, yes, index), oh_graph_output(pass, no, index)))
            return "its branches do not give one static shape, of a type that Where takes";

    Lowering lowering = {.pass = pass, .node = node};
    oh_value *results = (oh_value *)oh_alloc(pass, 2 * (size_t)count * sizeof(oh_value));
    copy_graph(&lowering, yes, NULL, results);
    copy_graph(&lowering, no, NULL, results + count);
    for (int32_t index = 0; index < count; index++)
        if (oh_is_needed(pass, oh_output(pass, node, index)))
            results[index] = choose(pass, node, results[index], results[count + index]);
    oh_applied(pass, node, "replaced by both branches and a choice between their results");
    copy_commit(&lowering, results);
    return NULL;
}

void flatten_condition(oh_pass *pass, oh_node node)
{
    if (oh_rank_of(pass, oh_input(pass, node, 0)) <= 1)
        return;
    oh_applied(pass, node, "given a condition of one axis");
    oh_set_input(pass, node, 0, condition_of(pass, node, true));
}

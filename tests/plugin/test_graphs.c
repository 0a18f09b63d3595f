// A pass reads and writes the structure of a model: subgraphs, functions, inputs, outputs, imports and metadata.
#include "running.h"

static const char *const model =
    "g (float[n,2] x, bool c) => (y) <float[2] w = {0, 1}> { [add] t = Add (x, w)  y = Relu (t) }";

static void wrap_in_if(oh_pass *pass)
{
    oh_node relu = maker_of(pass, "y");
    oh_node choice = oh_add_op(pass, relu, "If", oh_find_value(pass, "c"), NULL, NULL);
    for (int side = 0; side < 2; side++) {
        oh_graph branch = oh_add_subgraph(pass, oh_main_graph(pass), "branch");
        oh_value result = oh_compute(pass, branch, side ? "Neg" : "Abs", oh_input(pass, relu, 0), NULL, NULL);
        oh_add_graph_output(pass, branch, result);
        oh_set_items(pass, choice, side ? "else_branch" : "then_branch", OH_ATTRIBUTE_GRAPH, 1, &branch);
        assert_ptr_equal(oh_graph_of(pass, result), branch);
    }
    oh_add_op(pass, oh_add_subgraph(pass, oh_main_graph(pass), "never attached"), "Sin", oh_input(pass, relu, 0), 0, 0);
    oh_replace_uses(pass, oh_output(pass, relu, 0), oh_output(pass, choice, 0));
    oh_erase(pass, relu);
}

static void subgraphs_are_made_and_inferred(void **state)
{
    (void)state;
    Fixture *f = run_as_pass(fixture_new(model), wrap_in_if);
    assert_ops(f, "Add If Abs Neg");
    assert_type(f, "y", "float[n,2]");
}

static void call_a_function(oh_pass *pass)
{
    oh_graph function = oh_add_function(pass, "local", "Row", "first");
    oh_value target = oh_constant_ints(pass, function, 2, (int64_t[]){1, -1});
    oh_value argument = oh_add_graph_input(pass, function, "a", NULL);
    oh_add_graph_output(pass, function, oh_compute(pass, function, "Reshape", argument, target, NULL));
    assert_true(oh_import(pass, oh_main_graph(pass), "local", 1));
    assert_false(oh_import(pass, function, "local", 2));
    oh_node call = maker_of(pass, "y");
    oh_set_operator(pass, call, "local", "Row", "first");
    assert_ptr_equal(oh_callee(pass, call), function);
    assert_string_equal(oh_overload(pass, function), "first");
}

static void remove_the_function(oh_pass *pass)
{
    oh_node call = maker_of(pass, "y");
    oh_erase(pass, oh_callee(pass, call));
    oh_set_operator(pass, call, "", "Relu", NULL);
    oh_set_opset(pass, oh_main_graph(pass), "local", 0);
    assert_string_equal(oh_opset_domain(pass, oh_main_graph(pass), 0), "");
    assert_null(oh_opset_domain(pass, oh_main_graph(pass), 1));
}

static void functions_are_made_called_and_erased(void **state)
{
    (void)state;
    Fixture *f = run_as_pass(fixture_new(model), call_a_function);
    assert_ops(f, "Add Row Constant Reshape");
    assert_type(f, "y", "float[1,2*n]");
    assert_int_equal(f->model->ir_version, 10);
    assert_ops(run_as_pass(f, remove_the_function), "Add Relu");
    assert_type(f, "y", "float[n,2]");
}

static void make_the_weight_an_input(oh_pass *pass)
{
    oh_graph graph = oh_main_graph(pass);
    oh_value weight = oh_find_value(pass, "w");
    oh_value input = oh_add_graph_input(pass, graph, "x", oh_type_of(pass, weight));
    assert_string_equal(oh_name(pass, input), "x_1");
    oh_set_default(pass, input, oh_make_tensor(pass, OH_FLOAT, 1, (int64_t[]){2}, NULL));
    oh_set_default(pass, input, oh_constant(pass, weight));
    assert_ptr_equal(oh_initializer(pass, input), oh_constant(pass, weight));
    assert_null(oh_constant(pass, input));
    oh_replace_uses(pass, weight, input);
    oh_erase(pass, weight);
    assert_string_equal(oh_set_name(pass, input, "w"), "w");
    assert_null(oh_next_initializer(pass, graph, input));

    oh_remove_graph_input(pass, graph, 1);
    oh_add_graph_output(pass, graph, oh_find_value(pass, "t"));
    oh_remove_graph_output(pass, graph, 0);
}

static void freeze_the_input(oh_pass *pass)
{
    oh_graph graph = oh_main_graph(pass);
    assert_int_equal(oh_graph_input_count(pass, graph), 2);
    assert_int_equal(oh_graph_output_count(pass, graph), 1);
    assert_string_equal(oh_name(pass, oh_graph_output(pass, graph, 0)), "t");
    oh_value input = oh_graph_input(pass, graph, 1);
    oh_remove_graph_input(pass, graph, 1);
    assert_non_null(oh_constant(pass, input));
    assert_null(oh_graph_input(pass, graph, 1));
}

static void inputs_and_outputs_come_and_go(void **state)
{
    (void)state;
    run_as_pass(run_as_pass(fixture_new(model), make_the_weight_an_input), freeze_the_input);
}

static void annotate(oh_pass *pass)
{
    oh_object objects[] = {OH_MODEL,
                           oh_main_graph(pass),
                           oh_add_function(pass, "local", "F", NULL),
                           maker_of(pass, "t"),
                           oh_find_value(pass, "x"),
                           oh_find_value(pass, "w"),
                           oh_find_value(pass, "t"),
                           oh_find_value(pass, "y")};
    for (size_t index = 0; index < COUNT_OF(objects); index++) {
        oh_object object = objects[index];
        assert_null(oh_metadata_key(pass, object, 0));
        assert_null(oh_metadata(pass, object, OH_DOC_STRING));
        oh_set_metadata(pass, object, OH_DOC_STRING, "doc");
        oh_set_metadata(pass, object, "gone", "1");
        oh_set_metadata(pass, object, "key", "2");
        oh_set_metadata(pass, object, "key", "3");
        oh_set_metadata(pass, object, "gone", NULL);
        assert_string_equal(oh_metadata(pass, object, OH_DOC_STRING), "doc");
        assert_string_equal(oh_metadata(pass, object, oh_metadata_key(pass, object, 0)), "3");
        assert_null(oh_metadata_key(pass, object, 1));
        assert_int_equal(ir_version_in(pass), object == OH_MODEL ? 8 : 10);
    }
}

static void every_part_has_metadata_of_its_own(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model), annotate);
}

static void add_one_for_each(oh_pass *pass)
{
    int visits = 0;
    OH_FOR_EACH_GRAPH (pass, graph) {
        oh_add_function(pass, "local", oh_format(pass, "F%d", visits++), NULL);
        OH_FOR_EACH_INITIALIZER (pass, graph, value) {
            oh_add_constant(pass, graph, oh_initializer(pass, value), NULL);
            oh_erase_unused_constant(pass, oh_find_value(pass, "later"));
            assert_in_range(++visits, 2, 3);
        }
        OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
            oh_insert_after(pass, node, 0, "Neg", NULL, NULL);
            assert_int_equal(++visits, 4);
        }
    }
    assert_int_equal(visits, 4);
}

static void loops_skip_what_they_add_and_erase(void **state)
{
    (void)state;
    const char *text = "g (float[2] x) => (y) <float a = {0}, float later = {1}, float b = {2}> { y = Sum (x, a, b) }";
    assert_ops(run_as_pass(fixture_new(text), add_one_for_each), "Sum Neg");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(subgraphs_are_made_and_inferred),    cmocka_unit_test(functions_are_made_called_and_erased),
        cmocka_unit_test(inputs_and_outputs_come_and_go),     cmocka_unit_test(every_part_has_metadata_of_its_own),
        cmocka_unit_test(loops_skip_what_they_add_and_erase),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

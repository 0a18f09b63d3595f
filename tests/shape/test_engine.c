#include "shape/engine.h"
#include "support/fixture.h"

#include <onnxhost/plugin.h>

static Status try_edit(Fixture *f, uint32_t effects, void (*edit)(oh_pass *pass))
{
    static oh_pass_info info = {.name = "edit"};
    info.effects = effects;
    info.run = edit;
    return fixture_try_pass(f, &info, NULL);
}

static void value_info_counts_only_where_there_is_no_rule_and_proves_no_shape(void **state)
{
    (void)state;
    Fixture *f = fixture_new(
        "g (float[N,4] x) => (y) <float[1,4] a, float[N,other,8] b> { a = Relu(x) b = acme.Op(a) y = Neg(b) }");
    assert_type(f, "a", "float[N,4]");
    assert_type(f, "y", "float[N,?,8]");
    assert_string_equal(text_string(&f->warnings), "");
    shape_believe(f->shapes, BELIEF_PROVED);
    assert_type(f, "y", "float[]");
}

static void an_unknown_size_equals_itself_and_no_other(void **state)
{
    (void)state;
    Fixture *f = fixture_new("g (float[?,4] x, float[?,4] z, float[-1] m) => (y) { y = Relu(x) }");
    assert_true(dim_same(fixture_value(f, "x")->type->dims[0], fixture_value(f, "y")->type->dims[0]));
    assert_false(dim_same(fixture_value(f, "x")->type->dims[0], fixture_value(f, "z")->type->dims[0]));
    assert_type(f, "m", "float[?]");
}

static void each_call_has_its_own_arguments_and_attributes(void **state)
{
    (void)state;
    Fixture *f = fixture_new("g (float[2,3,4] x, float[N,5] z) => (a, b, c) {"
                             "  a = local.F <at = 2> (x) b = local.F(z) c = local.Outer <where = 0> (x) }" LOCAL
                             "F <at: int = 1> (v) => (r) { r = Flatten <axis: int = @at> (v) }" LOCAL
                             "Outer <where> (v) => (s) { s = local.F <at: int = @where> (v) }");
    assert_type(f, "a", "float[6,4]");
    assert_type(f, "b", "float[N,5]");
    assert_type(f, "c", "float[1,24]");
    assert_type(f, "r", "?");
}

static void a_size_made_inside_a_call_is_not_shared_between_calls(void **state)
{
    (void)state;
    Fixture *f = fixture_new("g (float[9] x, float[9] z) => (a, b) { a = local.F(x) b = local.F(z) }" LOCAL
                             "F (v) => (r) { r = NonZero(v) }");
    assert_type(f, "a", "int64[1,?]");
    assert_false(dim_same(fixture_value(f, "a")->type->dims[1], fixture_value(f, "b")->type->dims[1]));
}

static void an_argument_that_a_call_leaves_out_is_absent(void **state)
{
    (void)state;
    assert_type(
        fixture_new("g (float[1,3,1] x) => (y) { y = local.F(x) }" LOCAL "F (v, axes) => (r) { r = Squeeze(v, axes) }"),
        "y", "float[3]");
}

static void flatten_at_zero(oh_pass *pass)
{
    OH_FOR_EACH_NODE (pass, node, "Flatten")
        oh_set_int(pass, node, "axis", 0);
    assert_string_equal(oh_type_text(pass, oh_type_of(pass, oh_find_value(pass, "y"))), "float[1,6]");
}

static void an_edit_reaches_callers_and_owners(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "g (float[2,3] x) => (y) { y = local.Outer(x) }" LOCAL "Outer (v) => (s) { s = local.F(v) }" LOCAL
        "F (v) => (r) { r = Flatten(v) }",
        "g (float[2,3] x, bool c) => (y) { h = If(c) <then_branch = t () => (a) { a = Flatten(x) },"
        "                                             else_branch = e () => (b) { b = Flatten(x) }> y = Neg(h) }",
        "g (float[2,3] x, bool c) => (y) { h = Flatten(x) y = If(c) <then_branch = t () => (a) { a = Neg(h) },"
        "                                                            else_branch = e () => (b) { b = Abs(h) }> }",
    };
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        assert_int_equal(try_edit(fixture_new(texts[index]), OH_REWRITES_NODES | OH_CHANGES_INTERFACE, flatten_at_zero),
                         STATUS_OK);
        Fixture *f = fixture_new(texts[index]);
        assert_int_equal(try_edit(f, OH_REWRITES_NODES, flatten_at_zero), STATUS_PLUGIN);
        assert_error(f, "changed the type of the output 'y' from float[2,3] to float[1,6]");
    }
}

static void transpose_first(oh_pass *pass)
{
    oh_set_operator(pass, oh_producer(pass, oh_find_value(pass, "h")), "", "Transpose", NULL);
}

static void a_contradiction_is_a_warning_if_old_and_a_fault_if_new(void **state)
{
    (void)state;
    Fixture *f = fixture_new("g (float[2,3] x, float[4,5] w) => (y) { h = Relu(x) [fc] y = MatMul(h, w) }");
    assert_warning(f, "contradicts itself at node 'fc' (MatMul)");
    assert_int_equal(try_edit(f, OH_REWRITES_NODES, transpose_first), STATUS_OK);
    f = fixture_new("g (float[2,3] x, float[3,5] w) => (y) { h = Relu(x) [fc] y = MatMul(h, w) }");
    assert_int_equal(try_edit(f, OH_REWRITES_NODES, transpose_first), STATUS_PLUGIN);
    assert_error(f, "node 'fc' (MatMul)");
}

static void renew_matmuls(oh_pass *pass)
{
    OH_FOR_EACH_NODE (pass, node, "MatMul")
        oh_set_operator(pass, node, "", "Gemm", NULL);
}

static void a_branch_that_could_not_run_may_be_rewritten(void **state)
{
    (void)state;
    Fixture *f = fixture_new("g (float[2,3] x, bool c, float[4,5] w) => (y) {"
                             "  y = If(c) <then_branch = t () => (a) { a = MatMul(x, w) },"
                             "             else_branch = e () => (b) { b = Neg(x) }> }");
    assert_string_equal(text_string(&f->warnings), "");
    assert_int_equal(try_edit(f, OH_REWRITES_NODES, renew_matmuls), STATUS_OK);
}

static void make_gelu(oh_pass *pass)
{
    oh_set_operator(pass, oh_producer(pass, oh_find_value(pass, "h")), "", "Gelu", NULL);
}

static void an_operator_that_the_opset_lacks_is_caught(void **state)
{
    (void)state;
    Fixture *f = fixture_at(19, "g (float[2] x) => (h) { h = Relu(x) }");
    assert_int_equal(try_edit(f, OH_REWRITES_NODES, make_gelu), STATUS_PLUGIN);
    assert_error(f, "opset 19 has no such operator");
    assert_int_equal(try_edit(fixture_at(20, "g (float[2] x) => (h) { h = Relu(x) }"), OH_REWRITES_NODES, make_gelu),
                     STATUS_OK);
}

static void an_opset_newer_than_the_rules_is_warned_of(void **state)
{
    (void)state;
    Fixture *f = fixture_at(NEWEST_OPSET + 1, "g (float[2] x) => (h) { h = Relu(x) }");
    assert_warning(f, "newer than this version knows");
    assert_type(f, "h", "?");
    assert_false(shape_is_standard(f->shapes, fixture_first(f, "Relu")));
}

static void close_cycle(oh_pass *pass)
{
    oh_value y = oh_find_value(pass, "y");
    oh_set_input(pass, oh_producer(pass, oh_find_value(pass, "h")), 0, y);
    oh_type_of(pass, y);
}

static void asking_within_a_growing_cycle_ends(void **state)
{
    (void)state;
    Fixture *f = fixture_new("g (float[2] x) => (y) { h = Relu(x) y = Concat <axis = 0> (h, x) }");
    assert_int_equal(try_edit(f, OH_REWRITES_NODES, close_cycle), STATUS_PLUGIN);
    assert_error(f, "cycle");
}

enum {
    LENGTH = 3000
};

// Breaks each node's type, asks, mends it, and then asks at the far end.
static void edit_and_ask(oh_pass *pass)
{
    OH_FOR_EACH_NODE (pass, node, "Relu") {
        oh_set_input(pass, node, 0, oh_compute(pass, node, "Transpose", oh_input(pass, node, 0), NULL, NULL));
        assert_int_equal(oh_dim_of(pass, oh_output(pass, node, 0), 0).number, 3);
        oh_insert_after(pass, node, 0, "Transpose", NULL, NULL);
        assert_int_equal(oh_dim_of(pass, oh_graph_output(pass, oh_main_graph(pass), 0), 0).number, 2);
    }
}

static void assert_linear(const char *opening, const char *closing)
{
    Text text = {0};
    text_format(&text, "g (float[2,3] v0, bool c) => (y) { %s", opening);
    for (int index = 0; index < LENGTH; index++)
        text_format(&text, " v%d = Relu(v%d)", index + 1, index);
    text_format(&text, " last = Neg(v%d) %s }", LENGTH, closing);
    Fixture *f = fixture_new(text_string(&text));
    text_free(&text);
    assert_int_equal(try_edit(f, OH_REWRITES_NODES, edit_and_ask), STATUS_OK);
    assert_in_range(f->shapes->evaluation_count, 3 * LENGTH, 8 * LENGTH);
}

static void editing_and_asking_in_turn_stays_linear(void **state)
{
    (void)state;
    assert_linear("", "y = Abs(last)");
    assert_linear("y = If(c) <else_branch = e () => (b) { b = Neg(v0) }, then_branch = t () => (last) {", "}>");
}

static void append_each(Text *text, const char *before, const char *after)
{
    for (int index = 0; index < LENGTH; index++)
        text_format(text, "%s%d%s", before, index, after);
}

// Replaces each Neg, which makes an output of a graph, and asks at once.
static void replace_and_ask(oh_pass *pass)
{
    OH_FOR_EACH_NODE (pass, node, "Neg") {
        oh_value result = oh_compute(pass, node, "Abs", oh_input(pass, node, 0), NULL, NULL);
        oh_replace_uses(pass, oh_output(pass, node, 0), result);
        oh_erase(pass, node);
        assert_int_equal(oh_dim_of(pass, result, 0).number, 2);
    }
}

// A Loop that carries many values, and makes each anew by a Neg.
static Fixture *wide_loop(void)
{
    Text text = {0};
    text_append_string(&text, "g (float[2] x, int64 n) => (y0) { ");
    append_each(&text, "y", ", ");
    text_append_string(&text, "last = Loop(n, \"\"");
    for (int index = 0; index < LENGTH; index++)
        text_append_string(&text, ", x");
    text_append_string(&text, ") <body = b (int64 i, bool c");
    append_each(&text, ", float[2] p", "");
    text_append_string(&text, ") => (c");
    append_each(&text, ", o", "");
    text_append_string(&text, ", i) {");
    for (int index = 0; index < LENGTH; index++)
        text_format(&text, " o%d = Neg(p%d)", index, index);
    text_append_string(&text, " }> }");
    Fixture *f = fixture_new(text_string(&text));
    text_free(&text);
    return f;
}

static void a_loop_is_not_inferred_again_for_each_value_that_it_carries(void **state)
{
    (void)state;
    Fixture *f = wide_loop();
    uint32_t before = f->shapes->evaluation_count;
    assert_int_equal(try_edit(f, OH_REWRITES_NODES, replace_and_ask), STATUS_OK);
    assert_int_equal(f->shapes->evaluation_count - before, LENGTH);
}

// Each edit makes one carried value a matrix, which no later answer may deny.
static void flatten_and_ask(oh_pass *pass)
{
    OH_FOR_EACH_NODE (pass, node, "Neg") {
        oh_set_operator(pass, node, "", "Flatten", NULL);
        assert_int_equal(oh_type_rank(pass, oh_type_of(pass, oh_input(pass, node, 0))), -1);
    }
}

static void reveal_and_ask(oh_pass *pass)
{
    OH_FOR_EACH_NODE (pass, node, "Flatten") {
        oh_set_operator(pass, node, "", "Neg", NULL);
        oh_set_input(pass, node, 0, oh_find_value(pass, "x"));
        assert_int_equal(oh_dim_of(pass, oh_output(pass, node, 0), 0).number, 2);
    }
}

static void nor_when_the_facts_about_each_change(void **state)
{
    (void)state;
    Fixture *f = wide_loop();
    assert_int_equal(try_edit(f, OH_REWRITES_NODES, flatten_and_ask), STATUS_OK);
    assert_type(f, "y0", "float[]");
    assert_int_equal(try_edit(f, OH_REWRITES_NODES, reveal_and_ask), STATUS_OK);
    assert_type(f, "y2999", "float[2]");
    assert_in_range(f->shapes->evaluation_count, LENGTH, 100 * LENGTH);
}

// So many calls in a row of a function that sums its argument so many times, and then does `last`.
static Fixture *wide_calls(const char *last)
{
    Text text = {0};
    text_append_string(&text, "g (float[2] v0) => (y) {");
    for (int index = 0; index < LENGTH; index++)
        text_format(&text, " v%d = local.F(v%d, v0)", index + 1, index);
    text_format(&text, " y = Neg(v%d) }" LOCAL "F (a, b) => (r) { s = Sum(a", LENGTH);
    for (int index = 1; index < LENGTH; index++)
        text_append_string(&text, ", a");
    text_format(&text, ") r = %s }", last);
    Fixture *f = fixture_new(text_string(&text));
    text_free(&text);
    return f;
}

static void equal_calls_are_inferred_once(void **state)
{
    (void)state;
    Fixture *f = wide_calls("Add(s, b)");
    assert_type(f, "y", "float[2]");
    assert_in_range(f->shapes->evaluation_count, LENGTH, LENGTH + 10);
}

static void wide_calls_that_all_differ_are_given_up(void **state)
{
    (void)state;
    Fixture *f = wide_calls("Concat <axis = 0> (s, b)");
    assert_type(f, "v100", "float[202]");
    assert_int_equal(type_rank(fixture_value(f, "y")->type), RANK_UNKNOWN);
    assert_warning(f, "the results of further calls are unknown");
}

static void deeply_nested_loops_are_not_exponential(void **state)
{
    (void)state;
    Text text = {0};
    text_append_string(&text, "g (float[1] v0, int64 n) => (r0) {");
    for (int depth = 0; depth < 30; depth++)
        text_format(&text, " r%d = Loop(n, \"\", v%d) <body = b (int64 i%d, bool c%d, float[] v%d) => (c%d, w%d) {",
                    depth, depth, depth, depth, depth + 1, depth, depth);
    text_append_string(&text, " r30 = Neg(v30)");
    for (int depth = 30; depth--;)
        text_format(&text, " w%d = Concat <axis = 0> (r%d, v0) }>", depth, depth + 1);
    text_append_string(&text, " }");
    Fixture *f = fixture_new(text_string(&text));
    text_free(&text);
    assert_int_equal(type_element(fixture_value(f, "r0")->type), ELEMENT_FLOAT);
    assert_in_range(f->shapes->evaluation_count, 60, 5000);
}

static void outputs_keep_their_names_and_lose_stale_numbers(void **state)
{
    (void)state;
    Fixture *f = fixture_new("g (float[N,4] x) => (float[rows,?] a, float[1,4] b, float[N,5] c, d) { a = Relu(x) b = "
                             "Abs(x) c = Neg(x) d = Exp(x) }");
    shape_update_outputs(f->shapes, false);
    static const char *const expected[] = {"float[rows,4]", "float[N,4]", "float[N,4]", "float[N,4]"};
    for (size_t index = 0; index < COUNT_OF(expected); index++) {
        Text text = {0};
        type_format(&text, f->model->graph->outputs.items[index]->info.type);
        assert_string_equal(text_string(&text), expected[index]);
        text_free(&text);
    }
    assert_warning(f, "output 'c' was declared as float[N,5] but is float[N,4]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(value_info_counts_only_where_there_is_no_rule_and_proves_no_shape),
        cmocka_unit_test(an_unknown_size_equals_itself_and_no_other),
        cmocka_unit_test(each_call_has_its_own_arguments_and_attributes),
        cmocka_unit_test(a_size_made_inside_a_call_is_not_shared_between_calls),
        cmocka_unit_test(an_argument_that_a_call_leaves_out_is_absent),
        cmocka_unit_test(an_edit_reaches_callers_and_owners),
        cmocka_unit_test(a_contradiction_is_a_warning_if_old_and_a_fault_if_new),
        cmocka_unit_test(a_branch_that_could_not_run_may_be_rewritten),
        cmocka_unit_test(an_operator_that_the_opset_lacks_is_caught),
        cmocka_unit_test(an_opset_newer_than_the_rules_is_warned_of),
        cmocka_unit_test(asking_within_a_growing_cycle_ends),
        cmocka_unit_test(editing_and_asking_in_turn_stays_linear),
        cmocka_unit_test(a_loop_is_not_inferred_again_for_each_value_that_it_carries),
        cmocka_unit_test(nor_when_the_facts_about_each_change),
        cmocka_unit_test(equal_calls_are_inferred_once),
        cmocka_unit_test(wide_calls_that_all_differ_are_given_up),
        cmocka_unit_test(deeply_nested_loops_are_not_exponential),
        cmocka_unit_test(outputs_keep_their_names_and_lose_stale_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

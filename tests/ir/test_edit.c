#include "ir/naming.h"
#include "support/fixture.h"

#include <onnxhost/plugin.h>

static const char *old_name;
static const char *new_name;

static void replace(oh_pass *pass)
{
    oh_value old = oh_find_value(pass, old_name);
    oh_node node = oh_producer(pass, old);
    oh_replace_uses(pass, old, oh_find_value(pass, new_name));
    if (node)
        oh_erase(pass, node);
}

static Fixture *run(const char *text, void (*edit)(oh_pass *pass))
{
    static oh_pass_info info = {.name = "edit", .effects = OH_REWRITES_NODES | OH_RENAMES_NODES};
    info.run = edit;
    Fixture *f = fixture_new(text);
    fixture_run_pass(f, &info, NULL);
    return f;
}

static Fixture *replaced(const char *text, const char *old, const char *replacement)
{
    old_name = old;
    new_name = replacement;
    return run(text, replace);
}

static void replacing_reaches_readers_in_subgraphs(void **state)
{
    (void)state;
    Fixture *f = replaced("g (float[2] x, bool c) => (y) { h = Identity(x)"
                          "  y = If(c) <then_branch = t () => (a) { a = Add(h, h) },"
                          "             else_branch = e () => (b) { b = Neg(h) }> }",
                          "h", "x");
    assert_printed(f, "a = Add (x, x)");
    assert_printed(f, "b = Neg (x)");
    assert_int_equal(fixture_value(f, "x")->use_count, 3);
}

static void a_computed_replacement_takes_over_an_outputs_name(void **state)
{
    (void)state;
    Fixture *f = replaced("g (float[2] x) => (y, z) { h = Relu(x) y = Identity(h) z = Neg(h) }", "y", "h");
    assert_ops(f, "Relu Neg");
    assert_printed(f, "y = Relu (x)");
    assert_printed(f, "z = Neg (y)");
}

static void an_input_or_another_output_reaches_an_output_through_an_identity(void **state)
{
    (void)state;
    const char *text = "g (float[2] x) => (y, z) { z = Relu(x) y = Abs(z) }";
    assert_printed(replaced(text, "y", "x"), "y = Identity (x)");
    Fixture *f = replaced(text, "y", "z");
    assert_ops(f, "Relu Identity");
    assert_printed(f, "y = Identity (z)");
}

static void append_neg(oh_pass *pass)
{
    oh_value old = oh_find_value(pass, "h");
    oh_replace_uses(pass, old, oh_compute(pass, oh_producer(pass, old), "Neg", old, NULL, NULL));
}

static void a_node_put_behind_a_value_does_not_read_itself(void **state)
{
    (void)state;
    static const char *const texts[] = {"g (float[2] x) => (y) { [r] h = Relu(x) y = Abs(h) }",
                                        "g (float[2] x) => (y, h) { [r] h = Relu(x) y = Abs(h) }"};
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        Fixture *f = run(texts[index], append_neg);
        assert_ops(f, "Relu Neg Abs");
        assert_printed(f, "y = Abs (h)");
        assert_ptr_equal(fixture_value(f, "h")->producer, fixture_node(f, "r/Neg"));
    }
}

static void a_new_name_avoids_one_that_only_a_branch_has(void **state)
{
    (void)state;
    Fixture *f = run("g (float[2] x, bool c) => (y) { [r] h = Relu(x)"
                     "  y = If(c) <then_branch = t () => (\"r/Neg_1\") { [\"r/Neg\"] \"r/Neg_1\" = Abs(h) },"
                     "             else_branch = e () => (b) { b = Abs(h) }> }",
                     append_neg);
    fixture_print(f);
    assert_string_equal(fixture_first(f, "Relu")->outputs[0]->name->text, "r/Neg_1_1");
    assert_string_equal(fixture_first(f, "Neg")->name->text, "r/Neg_1");
}

static void a_subgraphs_value_gives_way_to_an_outer_one_of_its_name(void **state)
{
    (void)state;
    Fixture *f = replaced("g (float[2] x, bool c) => (y) { h = Abs(x)"
                          "  y = If(c) <then_branch = t () => (a) { late = Neg(x) a = Add(late, h) },"
                          "             else_branch = e () => (b) { b = Neg(x) }>"
                          "  late = Relu(x) }",
                          "h", "late");
    assert_printed(f, "a = Add (late_1, late)");
    assert_ops(f, "Relu If Neg Add Neg");
}

static void grow_sum(oh_pass *pass)
{
    oh_node sum = oh_producer(pass, oh_find_value(pass, "y"));
    for (int32_t index = 1; index < 100; index++)
        oh_set_input(pass, sum, index, oh_find_value(pass, "x"));
    for (int32_t index = 99; index >= 40; index--)
        oh_set_input(pass, sum, index, NULL);
}

static void use_lists_survive_a_growing_node(void **state)
{
    (void)state;
    Fixture *f = run("g (float[2] x) => (y) { y = Sum(x) }", grow_sum);
    const Node *sum = fixture_first(f, "Sum");
    size_t count = 0;
    FOR_EACH_USE (use, fixture_value(f, "x"))
        count += use >= sum->inputs && use < sum->inputs + sum->input_count;
    assert_int_equal(sum->input_count, 40);
    assert_int_equal(count, 40);
}

static void add_bias(oh_pass *pass)
{
    oh_value bias = oh_small_constant(pass, oh_main_graph(pass), OH_FLOAT, -1, &(float){1}, sizeof(float));
    oh_insert_after(pass, oh_producer(pass, oh_find_value(pass, "h")), 0, "Add", bias, NULL);
}

static void only_a_new_initializer_raises_ir_version_3(void **state)
{
    (void)state;
    const char *text = "<ir_version: 3, opset_import: [\"\": 8]> g (float[2] x) => (h) { h = Relu(x) }";
    assert_int_equal(run(text, append_neg)->model->ir_version, 3);
    assert_int_equal(run(text, add_bias)->model->ir_version, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replacing_reaches_readers_in_subgraphs),
        cmocka_unit_test(a_computed_replacement_takes_over_an_outputs_name),
        cmocka_unit_test(an_input_or_another_output_reaches_an_output_through_an_identity),
        cmocka_unit_test(a_node_put_behind_a_value_does_not_read_itself),
        cmocka_unit_test(a_new_name_avoids_one_that_only_a_branch_has),
        cmocka_unit_test(a_subgraphs_value_gives_way_to_an_outer_one_of_its_name),
        cmocka_unit_test(use_lists_survive_a_growing_node),
        cmocka_unit_test(only_a_new_initializer_raises_ir_version_3),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

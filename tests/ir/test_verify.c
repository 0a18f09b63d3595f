#include "ir/edit.h"
#include "ir/verify.h"
#include "support/fixture.h"
#include "support/limits.h"

static void assert_refused(const char *text, const char *cause)
{
    Fixture *f = fixture_parse(text);
    assert_false(verify_model(f->model, &f->error));
    assert_int_equal(f->error.status, STATUS_MODEL);
    assert_error(f, cause);
}

static void sorting_moves_only_what_is_needed_earlier(void **state)
{
    (void)state;
    assert_ops(
        fixture_new("g (float[2] x) => (a, y, b) { a = Abs(x) y = Add(p, q) b = Neg(x) q = Exp(p) p = Relu(x) }"),
        "Abs Relu Exp Add Neg");
}

static void a_node_follows_what_only_its_branch_reads(void **state)
{
    (void)state;
    assert_ops(fixture_new("g (float[2] x, bool c) => (y) {"
                           "  y = If(c) <then_branch = t () => (a) { a = Neg(late) }, else_branch = e () => (later) {}>"
                           "  later = Exp(x) late = Relu(x) }"),
               "Relu Exp If Neg");
}

static void a_long_chain_in_reverse_needs_no_deep_stack(void **state)
{
    (void)state;
    Fixture *f = fixture_parse("g (float[2] x) => (x) {}");
    Graph *graph = f->model->graph;
    Value *value = fixture_value(f, "x");
    for (int count = 0; count < 300000; count++) {
        Node *node = node_new(graph, graph->first, NULL, name_of(f->model, "Neg"), 1, 1);
        node_set_input(node, 0, value);
        node_set_output(node, 0, value = value_new(graph, NULL));
    }
    assert_true(verify_model(f->model, &f->error));
    FOR_EACH_NODE (node, graph)
        assert_ptr_equal(node->inputs[0].value->producer, node->previous);
}

static void a_cycle_is_named_also_through_a_branch(void **state)
{
    (void)state;
    assert_refused("g (float[2] x) => (y) { [n] y = Add(x, y) }", "cycle: node 'n' (Add)");
    assert_refused("g (float[2] x) => (y) { y = Neg(a) a = Add(x, b) b = Abs(a) }", "cycle: the Add that makes 'a'");
    assert_refused("g (bool c) => (y) { [n] y = If(c) <then_branch = t () => (a) { a = Neg(y) },"
                   "                                   else_branch = e () => (b) { b = Not(c) }> }",
                   "cycle: node 'n' (If)");
}

static void recursion_is_refused(void **state)
{
    (void)state;
    assert_refused("g (float[2] x) => (y) { y = local.F(x) }" LOCAL "F (a) => (b) { b = local.G(a) }" LOCAL
                   "G (a) => (b) { b = local.F(a) }",
                   "function 'F' calls itself");
}

static void assert_chain_refused(int length, const char *body, const char *cause)
{
    Text text = {0};
    text_append_string(&text, "g (float[2] x) => (y) { y = local.F0(x) }");
    for (int index = 0; index < length; index++) {
        text_format(&text, LOCAL "F%d (a) => (b) { t = local.F%d(a) ", index, index + 1);
        text_format(&text, "b = %s%d(t) }", body, index + 1);
    }
    assert_refused(text_string(&text), cause);
    text_free(&text);
}

static void calls_past_the_limits_are_refused(void **state)
{
    (void)state;
    assert_chain_refused(60, "local.F", "expand to more than");
    assert_chain_refused(LIMIT_CALL_DEPTH + 1, "local.Unknown", "nest more than");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_moves_only_what_is_needed_earlier),
        cmocka_unit_test(a_node_follows_what_only_its_branch_reads),
        cmocka_unit_test(a_long_chain_in_reverse_needs_no_deep_stack),
        cmocka_unit_test(a_cycle_is_named_also_through_a_branch),
        cmocka_unit_test(recursion_is_refused),
        cmocka_unit_test(calls_past_the_limits_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

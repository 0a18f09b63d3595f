// Which nodes a walk over changes visits, in one call and over the rounds of a run.
#include "running.h"

static const char model_text[] = "<ir_version: 10, opset_import: [\"\": 18]>"
                                 "g (float[n] x, float[2] u, bool k) => (float[n] e, float[2] q, float[n] s)"
                                 "<float[1] w = {2}> {"
                                 "  a = Mul(x, w)  b = Sin(a)  c = Cos(b)  d = Tan(c)  e = Exp(d)"
                                 "  p = Add(u, w)  q = Abs(p)"
                                 "  s = If(k) <then_branch = t () => (float[n] i) { i = Neg(d) },"
                                 "             else_branch = f () => (float[n] j) { j = Neg(x) }>"
                                 "}";

static const char *expected;
static int32_t reach;

// The first outputs of the nodes that a walk visits.
static const char *visited(oh_pass *pass)
{
    oh_buffer names = {0};
    OH_FOR_EACH_CHANGED_NODE (pass, node, reach)
        oh_append_text(pass, &names, "", oh_name(pass, oh_output(pass, node, 0)));
    return oh_buffer_text(&names);
}

static void walk(oh_pass *pass)
{
    assert_string_equal(visited(pass), expected);
}

static void expect_round(Fixture *fixture, PassRun *run, const char *nodes)
{
    expected = nodes;
    assert_true(pass_run(run, fixture->model, fixture->shapes, &fixture->error));
}

// What the second round of a run visits, after another pass has made an edit.
static void expect_after(void (*edit)(oh_pass *pass), int32_t distance, const char *nodes)
{
    reach = distance;
    expected = "abcdepqsij";
    Fixture *fixture = run_as_pass(fixture_new(model_text), walk);
    PassRun *run = fixture->run;
    run_as_pass(fixture, edit);
    expect_round(fixture, run, nodes);
    expect_round(fixture, run, "");
}

static void do_nothing(oh_pass *pass)
{
    (void)pass;
}

static void change_b(oh_pass *pass)
{
    oh_set_operator(pass, maker_of(pass, "b"), "", "Sinh", NULL);
}

static void change_p(oh_pass *pass)
{
    oh_set_input(pass, maker_of(pass, "p"), 1, oh_find_value(pass, "u"));
}

static void expose_b(oh_pass *pass)
{
    oh_add_graph_output(pass, oh_main_graph(pass), oh_find_value(pass, "b"));
}

static void resize_u(oh_pass *pass)
{
    oh_declare_type(pass, oh_find_value(pass, "u"), oh_tensor_type(pass, OH_FLOAT, 1, &(oh_dim){3, OH_DIM_NUMBER}));
}

static void import_domain(oh_pass *pass)
{
    oh_set_opset(pass, oh_main_graph(pass), "acme", 1);
}

static void a_later_round_visits_what_lies_within_reach_of_a_change(void **state)
{
    (void)state;
    expect_after(do_nothing, 9, "");
    expect_after(change_b, 0, "ab");
    expect_after(change_b, 1, "abc");
    expect_after(change_b, 3, "abcdei");
}

static void readers_shapes_and_opsets_are_changes_too(void **state)
{
    (void)state;
    expect_after(expose_b, 0, "bc");
    expect_after(resize_u, 0, "pq");
    expect_after(import_domain, 0, "abcdepqsij");
}

static void an_initializer_that_loses_a_reader_wakes_no_other(void **state)
{
    (void)state;
    expect_after(change_p, 0, "p");
}

static void walk_edit_and_walk(oh_pass *pass)
{
    oh_next_changed_node(pass, &(oh_walk){0}, 0); // a walk that is given up counts for nothing
    assert_string_equal(visited(pass), "abcdepqsij");
    change_p(pass);
    assert_string_equal(visited(pass), "p");
}

static void a_second_walk_in_one_call_sees_the_edits_since_the_first(void **state)
{
    (void)state;
    reach = 0;
    run_as_pass(fixture_new(model_text), walk_edit_and_walk);
}

static void refuse_q(oh_pass *pass)
{
    walk(pass);
    oh_skipped(pass, maker_of(pass, "q"), "no");
    visited(pass);
    visited(pass);
}

static void a_skipped_node_is_visited_in_every_round(void **state)
{
    (void)state;
    reach = 0;
    expected = "abcdepqsij";
    Fixture *fixture = run_as_pass(fixture_new(model_text), refuse_q);
    expect_round(fixture, fixture->run, "q");
    expect_round(fixture, fixture->run, "q");
}

static void once_the_clock_has_stopped_no_change_is_missed(void **state)
{
    (void)state;
    reach = 0;
    expected = "abcdepqsij";
    Fixture *fixture = fixture_new(model_text);
    fixture->model->moment = UINT16_MAX;
    PassRun *run = run_as_pass(fixture, walk)->run;
    run_as_pass(fixture, change_p);
    expect_round(fixture, run, "p");
    expect_round(fixture, run, "p");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_later_round_visits_what_lies_within_reach_of_a_change),
        cmocka_unit_test(readers_shapes_and_opsets_are_changes_too),
        cmocka_unit_test(an_initializer_that_loses_a_reader_wakes_no_other),
        cmocka_unit_test(a_second_walk_in_one_call_sees_the_edits_since_the_first),
        cmocka_unit_test(a_skipped_node_is_visited_in_every_round),
        cmocka_unit_test(once_the_clock_has_stopped_no_change_is_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

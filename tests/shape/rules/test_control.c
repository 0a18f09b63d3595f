// Rules for If, Loop, Scan and SequenceMap.
#include "rule_cases.h"

RULE_CASES(if_states_what_both_branches_share,
           {13,
            "(bool c, float[n,2] a, float[n,3] b) => (y) "
            "{ y = If <then_branch = t () => (p) { p = Relu(a) }, else_branch = e () => (q) { q = Relu(b) }> (c) }",
            "float[n,?]"},
           {13,
            "(bool c, float[n,2] a, float[n] b) => (y) "
            "{ y = If <then_branch = t () => (p) { p = Relu(a) }, else_branch = e () => (q) { q = Relu(b) }> (c) }",
            "float[]"})

RULE_CASES(if_takes_the_branch_that_a_known_condition_picks,
           {13,
            "(float[n,2] a, float[n] b) => (y) <bool c = {0}> "
            "{ y = If <then_branch = t () => (p) { p = Relu(a) }, else_branch = e () => (q) { q = Relu(b) }> (c) }",
            "float[n]"})

RULE_CASES(loop_keeps_only_what_holds_on_every_iteration,
           {13,
            "(int64 m, float[n,2] x) => (y) "
            "{ y = Loop <body = b (i, c, v) => (c, w) { w = Relu(v) }> (m, \"\", x) }",
            "float[n,2]"},
           {13,
            "(int64 m, float[1,2] x) => (y) "
            "{ y = Loop <body = b (i, c, v) => (c, w) { w = Concat <axis = 0> (v, x) }> (m, \"\", x) }",
            "float[?,2]"},
           {13,
            "(int64 m, float[2,3] x) => (y) "
            "{ y = Loop <body = b (i, c, v) => (c, w) { w = Transpose(v) }> (m, \"\", x) }",
            "float[?,?]"},
           {13,
            "(int64 m, float[2] x, float[3] z) => (p, q, r) "
            "{ p, q, r = Loop <body = b (i, c, u, v, w) => (c, v, w, next) { next = Relu(z) }> (m, \"\", x, x, x) }",
            "float[?] float[?] float[?]"},
           {13,
            "(int64 m) => (y) <int64[1] one = {1}> "
            "{ n = Loop <body = b (i, c, v) => (c, w) { w = Add(v, one) }> (m, \"\", one)  y = ConstantOfShape(n) }",
            "float[?]"})

RULE_CASES(loop_that_settles_slowly_gives_up_its_shapes,
           {13,
            "(int64 m, float[2] x, float[3] z) => (y) "
            "{ y, y2, y3, y4, y5 = Loop <body = b (i, c, p, q, r, s, t) => (c, q, r, s, t, u) { u = Relu(z) }> (m, "
            "\"\", x, x, x, x, x) }",
            "float[]"})

RULE_CASES(loop_may_not_run_at_all,
           {13,
            "(int64 m, float[2] x, float[3] z) => (y) "
            "{ y = Loop <body = b (i, c, v) => (c, w) { w = Relu(z) }> (m, \"\", x) }",
            "float[?]"},
           {13,
            "(float[2] x, float[3] z) => (y) <int64 m = {1}> "
            "{ y = Loop <body = b (i, c, v) => (c, w) { w = Relu(z) }> (m, \"\", x) }",
            "float[3]"},
           {13, "(int64 m, float[n,2] x) => (y) { y = Loop <body = b (i, c) => (c, w) { w = Relu(x) }> (m, \"\") }",
            "float[?,?,2]"})

RULE_CASES(loop_counts_its_trips_if_nothing_can_stop_it,
           {13,
            "(float[n] x) => (y) <int64 m = {5}> "
            "{ y = Loop <body = b (i, c) => (d, w) { d = Identity(c)  w = Relu(x) }> (m, \"\") }",
            "float[5,n]"},
           {13,
            "(float[n] x, bool go) => (y) <int64 m = {5}> "
            "{ y = Loop <body = b (i, c) => (d, w) { d = Identity(go)  w = Relu(x) }> (m, \"\") }",
            "float[?,n]"},
           {13,
            "(float[2] x, bool go) => (y) <int64 m = {5}> "
            "{ y = Loop <body = b (i, c) => (c, w) { w = Relu(x) }> (m, go) }",
            "float[?,2]"})

RULE_CASES(loop_fills_an_empty_sequence,
           {13,
            "(int64 m, float[n] x) => (y) "
            "{ e = SequenceEmpty()  "
            "y = Loop <body = b (i, c, s) => (c, t) { t = SequenceInsert(s, x) }> (m, \"\", e) }",
            "seq(float[n])"})

RULE_CASES(scan_slices_and_stacks_along_its_axes,
           {13,
            "(float[b] s, float[b,t] x) => (last, all) "
            "{ last, all = Scan <num_scan_inputs = 1, scan_input_axes = [1], scan_output_axes = [-1], "
            "body = f (u, v) => (w, o) { w = Add(u, v)  o = Relu(w) }> (s, x) }",
            "float[b] float[b,t]"},
           {8,
            "(float[b,2] s, float[b,t,2] x) => (last, all) "
            "{ last, all = Scan <num_scan_inputs = 1, body = f (u, v) => (w, o) { w = Add(u, v)  "
            "o = Relu(w) }> (\"\", s, x) }",
            "float[b,2] float[b,t,2]"})

RULE_CASES(sequence_map_sees_what_all_items_share,
           {17,
            "(float[p,2] a, float[q,2] b) => (y) "
            "{ s = SequenceConstruct(a, b)  y = SequenceMap <body = f (v) => (w) { w = Transpose(v) }> (s) }",
            "seq(float[2,?])"})

RULE_CASES(bodies_that_do_not_fit_are_contradictions,
           {13, "(int64 m, float[2] x) => (y) { y = Loop <body = b (i) => (w) { w = Relu(x) }> (m, \"\", x) }",
            "!has 1 inputs and 1 outputs, but must have 3 and 2"},
           {13, "(bool c) => (y) { y = If(c) }", "!it has no 'then_branch'"},
           {13, "(float[2] x) => (y) { y = Scan <num_scan_inputs = 2, body = f (v) => (w) { w = Relu(v) }> (x) }",
            "!'num_scan_inputs' does not fit"})

// Each of these loops takes two rounds to settle, so iterating all of them would take 2^40 rounds.
static void deeply_nested_loops_are_not_iterated(void **state)
{
    (void)state;
    enum {
        DEPTH = 40
    };
    Text text = {0};
    text_format(&text, "g (int64 m, float[2] x, float[3] z) => (y0) {");
    for (int level = 0; level < DEPTH; level++)
        text_format(&text, " y%d = Loop <body = b (i%d, c%d, v%d) => (c%d, w%d) { w%d = Relu(z) ", level, level, level,
                    level, level, level, level);
    for (int level = 0; level < DEPTH; level++)
        text_format(&text, " }> (m, \"\", x)");
    text_format(&text, " }");
    Fixture *fixture = fixture_new(text_string(&text));
    text_free(&text);
    assert_type(fixture, "v3", "float[?]");
    assert_type(fixture, "v4", "float[]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(if_states_what_both_branches_share),
        cmocka_unit_test(if_takes_the_branch_that_a_known_condition_picks),
        cmocka_unit_test(loop_keeps_only_what_holds_on_every_iteration),
        cmocka_unit_test(loop_that_settles_slowly_gives_up_its_shapes),
        cmocka_unit_test(loop_may_not_run_at_all),
        cmocka_unit_test(loop_counts_its_trips_if_nothing_can_stop_it),
        cmocka_unit_test(loop_fills_an_empty_sequence),
        cmocka_unit_test(scan_slices_and_stacks_along_its_axes),
        cmocka_unit_test(sequence_map_sees_what_all_items_share),
        cmocka_unit_test(bodies_that_do_not_fit_are_contradictions),
        cmocka_unit_test(deeply_nested_loops_are_not_iterated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// The names of what passes make depend on the edits alone.
#include "running.h"

// The names that the host would choose are taken, and a branch has one that the main graph is about to get.
static const char model_text[] = "g (float[2] x, bool c) => (float[2] y, float[2] w) {"
                                 "  [n] h = Relu(x)"
                                 "  [\"n/Neg\"] \"n/Neg_1\" = Neg(h)"
                                 "  [last] y = Abs(\"n/Neg_1\")"
                                 "  w = If(c) <then_branch = t () => (float[2] p) { inner = Neg(y) p = Neg(inner) },"
                                 "             else_branch = e () => (float[2] q) { q = Abs(x) }>"
                                 "}";

static bool is_reading;

static void read_names(oh_pass *pass)
{
    OH_FOR_EACH_NODE (pass, node, NULL) {
        if (!is_reading)
            continue;
        oh_name(pass, node);
        for (int32_t index = oh_input_count(pass, node); index--;)
            oh_name(pass, oh_input(pass, node, index));
        oh_name(pass, oh_output(pass, node, 0));
    }
}

static oh_value add_scaling(oh_pass *pass, oh_node near, oh_value input)
{
    oh_tensor two = oh_make_tensor(pass, OH_FLOAT, 0, NULL, &(float){2});
    oh_value factor = oh_add_constant(pass, oh_main_graph(pass), two, "factor");
    oh_value result = oh_compute(pass, near, "Mul", oh_compute(pass, near, "Neg", input, NULL, NULL), factor, NULL);
    read_names(pass);
    return result;
}

static void rewrite(oh_pass *pass)
{
    oh_node relu = maker_of(pass, "h");
    oh_value spare = add_scaling(pass, relu, oh_input(pass, relu, 0));
    oh_value factor = oh_input(pass, oh_producer(pass, spare), 1);
    oh_value scaled = add_scaling(pass, relu, oh_input(pass, relu, 0));
    oh_erase(pass, oh_producer(pass, spare));
    oh_erase(pass, factor);
    oh_set_operator(pass, oh_producer(pass, scaled), "", "Div", NULL);
    oh_replace_uses(pass, oh_output(pass, relu, 0), scaled);
    oh_erase(pass, relu);
    oh_node after = oh_insert_after(pass, maker_of(pass, "y"), 0, "Neg", NULL, NULL);
    read_names(pass);
    oh_set_name(pass, oh_input(pass, after, 0), "inner");
}

static const char *rewritten(bool reads)
{
    is_reading = reads;
    Fixture *f = fixture_new(model_text);
    return fixture_print(run_as_pass(run_as_pass(run_as_pass(f, rewrite), read_names), rewrite));
}

static void reading_names_changes_none(void **state)
{
    (void)state;
    const char *plain = rewritten(false);
    assert_contains(plain, " h = Div (");
    assert_string_equal(rewritten(true), plain);
}

static const char *names_read[3];

static void add_and_read(oh_pass *pass)
{
    oh_value result = add_scaling(pass, maker_of(pass, "h"), oh_find_value(pass, "x"));
    oh_node negation = oh_producer(pass, oh_input(pass, oh_producer(pass, result), 0));
    names_read[0] = oh_name(pass, negation);
    names_read[1] = oh_name(pass, oh_output(pass, negation, 0));
    names_read[2] = oh_name(pass, result);
    assert_ptr_equal(oh_find_value(pass, "factor"), oh_input(pass, oh_producer(pass, result), 1));
}

static void a_name_that_was_read_is_the_one_that_stays(void **state)
{
    (void)state;
    is_reading = false;
    Fixture *f = run_as_pass(fixture_new(model_text), add_and_read);
    fixture_print(f);
    assert_string_not_equal(names_read[0], "n/Neg");
    assert_string_not_equal(names_read[1], "n/Neg_1");
    assert_ptr_equal(fixture_value(f, names_read[1])->producer, fixture_node(f, names_read[0]));
    assert_ptr_equal(node_input(fixture_value(f, names_read[2])->producer, 0), fixture_value(f, names_read[1]));
}

static void name_a_new_node(oh_pass *pass)
{
    oh_node node = oh_add_op(pass, oh_main_graph(pass), "Neg", oh_find_value(pass, "x"), NULL, NULL);
    oh_set_name(pass, node, "mine");
    assert_string_equal(oh_name(pass, oh_output(pass, node, 0)), "mine");
}

static void a_new_nodes_output_follows_its_name(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model_text), name_a_new_node);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_names_changes_none),
        cmocka_unit_test(a_name_that_was_read_is_the_one_that_stays),
        cmocka_unit_test(a_new_nodes_output_follows_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

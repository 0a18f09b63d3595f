// A plugin's shape rule: what it sees, what it may not do, and how it gets on with other rules.
#include "running.h"

static void (*body)(oh_pass *pass, oh_node node);

static void infer(oh_pass *pass, oh_node node)
{
    body(pass, node);
}

static const oh_operator_info operators[] = {
    {"acme", "Op", 1, 1, 2, 1, 1, infer},
    {"", "Relu", 1, 1, 1, 1, 1, infer},
    {"acme", "Op", 1, 1, 2, 1, 1, infer},
};
static const Plugin plugin = {"acme.so", {.operators = {operators, 2, sizeof *operators}}};

static Fixture *inferred_by(void (*rule)(oh_pass *pass, oh_node node), const char *text)
{
    body = rule;
    Fixture *f = fixture_parse(text);
    fixture_add_rules(f, &plugin);
    fixture_infer(f);
    return f;
}

static const char *const model = "g (float[n,3] x) => (y) { y = acme.Op <extra = -4> (x) }";

// The output is a vector: the input's first dimension plus the attribute `extra`, or with a second input its element.
static void add_extra(oh_pass *pass, oh_node node)
{
    oh_value second = oh_input(pass, node, 1);
    oh_dim extra = second ? oh_known_element(pass, second, 0) : oh_number(oh_attribute_int(pass, node, "extra", 0));
    oh_dim size = oh_dim_compute(pass, OH_ADD, oh_dim_of(pass, oh_input(pass, node, 0), 0), extra);
    oh_infer_output(pass, 0, oh_tensor_type(pass, OH_INT8, 1, &size));
    oh_infer_output(pass, 5, oh_tensor_type(pass, OH_INT8, 0, NULL));
}

static void rule_sees_each_call_of_a_function(void **state)
{
    (void)state;
    Fixture *f = inferred_by(add_extra, "g (float[n,3] x) => (y, z) <int64[1] five = {5}> {"
                                        "    y = local.F <more = 2> (x)  z = local.F <more = 2> (y, five) }"
                                        "<domain: \"local\", opset_import: [\"acme\": 1]>"
                                        "F <more> (a, b) => (c) { c = acme.Op <extra: int = @more> (a, b) }");
    assert_type(f, "y", "int8[n+2]");
    assert_type(f, "z", "int8[n+7]");
}

static void invalid_node_is_a_warning_about_the_model(void **state)
{
    (void)state;
    Fixture *f = inferred_by(add_extra, "g (float[2] x) => (y) { y = acme.Op <extra = -4> (x) }");
    assert_warning(f, "negative size");
    f = inferred_by(add_extra, "g (float[2] x) => (y) { y = acme.Op <extra = \"text\"> (x) }");
    assert_warning(f, "is of the wrong kind");
    assert_int_equal(f->fault.status, STATUS_OK);
}

static void never(oh_pass *pass, oh_node node)
{
    fail_msg("the rule was called for %s", oh_op_type(pass, node));
}

static void rule_is_not_called_with_the_wrong_arity(void **state)
{
    (void)state;
    assert_warning(inferred_by(never, "g (float[2] x) => (y) { y = acme.Op (x, x, x) }"), "inputs");
}

static void rule_of_the_host_stays(void **state)
{
    (void)state;
    Fixture *f = fixture_parse("<ir_version: 8, opset_import: [\"\": 6]> g (float[2] x) => (y) { y = Relu (x) }");
    body = never;
    fixture_add_rules(f, &plugin);
    fixture_add_rules(f, &plugin);
    fixture_infer(f);
    assert_type(f, "y", "float[2]");
}

static void two_rules_in_one_plugin_are_refused(void **state)
{
    (void)state;
    static const Plugin repeating = {"acme.so", {.operators = OH_LIST(operators)}};
    Fixture *f = fixture_new(model);
    assert_false(pass_add_shape_rules(&repeating, f->shapes, &f->fault, &f->error));
    assert_error(f, "acme.so: it has two shape rules for version 1 of 'Op'");
}

static int mistake;

static int32_t zeros(const oh_request *request)
{
    memset(request->out, 0, request->out_size);
    return 0;
}

static void overstep(oh_pass *pass, oh_node node)
{
    if (mistake == 0)
        oh_erase(pass, node);
    else if (mistake == 1)
        oh_param(pass, "name");
    else if (mistake == 2)
        oh_applied(pass, node, "text");
    else if (mistake == 3)
        oh_set_result(pass, "key", "1");
    else
        oh_produce_tensor(pass, OH_FLOAT, 0, NULL, &(oh_producer_info){sizeof(oh_producer_info), .produce = zeros});
}

static void rule_cannot_act_as_a_pass(void **state)
{
    (void)state;
    static const char *const messages[] = {"oh_erase: a shape rule cannot edit", "oh_param: a shape rule belongs to no",
                                           "oh_say: a shape rule belongs to no", "oh_set_result: a shape rule belongs",
                                           "a shape rule cannot make a producer"};
    for (mistake = 0; mistake < (int)COUNT_OF(messages); mistake++) {
        Fixture *f = inferred_by(overstep, model);
        assert_int_equal(f->fault.status, STATUS_PLUGIN);
        assert_contains(text_string(&f->fault.message), messages[mistake]);
        assert_contains(text_string(&f->fault.message), "acme.so");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rule_sees_each_call_of_a_function),
        cmocka_unit_test(invalid_node_is_a_warning_about_the_model),
        cmocka_unit_test(rule_is_not_called_with_the_wrong_arity),
        cmocka_unit_test(rule_of_the_host_stays),
        cmocka_unit_test(two_rules_in_one_plugin_are_refused),
        cmocka_unit_test(rule_cannot_act_as_a_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// tests/e2e/test_print.py checks that onnx.parser reads the same text.
#include "fixture.h"

#include "io/text/print.h"

// Prints without inference, so that these tests depend on no shape rule.
static const char *printed(const char *text)
{
    static char buffer[4096];
    Fixture *fixture = fixture_parse(text);
    FILE *stream = fmemopen(buffer, sizeof buffer, "w");
    print_model(stream, fixture->model);
    assert_int_equal(fclose(stream), 0);
    return buffer;
}

static void a_whole_model_reads_back_as_it_was_printed(void **state)
{
    (void)state;
    const char *text = "<ir_version: 10, opset_import: [\"\": 18, \"my.ops\": 1]>\n"
                       "g (float[batch,?,4] x, bool c, seq(int64[]) list, map(string, float) m) => (y, float[2] z) <\n"
                       "  int64[2] sizes = {-1, 4},\n"
                       "  float[4,3] w = {}\n"
                       "> {\n"
                       "  [call] y, \"\" = my.ops.F:fast <axis = -1, pads = [0, 1], mode = \"edge\"> (x, \"\", w)"
                       "  # ?, none\n"
                       "  z = If <then_branch = yes () => (a) {\n"
                       "    a = Constant <value = float[2] {0.5, 1e-05}> ()  # ?\n"
                       "  }, else_branch = no () => (x) {\n"
                       "  }> (c)  # ?\n"
                       "}\n"
                       "\n"
                       "<domain: \"my.ops\", overload: \"fast\", opset_import: [\"\": 18]>\n"
                       "F <axis, pads: ints = [], scale = 2.0> (a, b, c) => (r) {\n"
                       "  r = Softmax <axis: int = @axis> (a)  # ?\n"
                       "}\n";
    assert_string_equal(printed(text), text);
}

static void hostile_names_stay_one_plain_token(void **state)
{
    (void)state;
    const char *text = printed("g (float['n + \"1\"'] 'float') => ('a\\x1b[2J\\x0a') {"
                               "  ['\\xff\\x00\\\\'] 'a\\x1b[2J\\x0a' = 'Re lu' <'a b' = '\\x07'> ('float') }");
    assert_contains(text, "g (float[\"n + \\\"1\\\"\"] \"float\") => (\"a\\x1b[2J\\x0a\")");
    assert_contains(text, "[\"\\xff\\x00\\\\\"] \"a\\x1b[2J\\x0a\" = \"Re lu\" <\"a b\" = \"\\x07\"> (\"float\")");
}

static void numbers_keep_their_value_and_their_kind(void **state)
{
    (void)state;
    const char *text =
        printed("g () => () <int8[2] a = {-128, 127}, uint64 b = {18446744073709551615},"
                "  double c = {0.1234567890123}, float[3] d = {3, -inf, 16777217}, float16 e = {1.5}> {}");
    assert_contains(text, "int8[2] a = {-128, 127}");
    assert_contains(text, "uint64 b = {18446744073709551615}");
    assert_contains(text, "double c = {0.1234567890123}");
    assert_contains(text, "float[3] d = {3.0, -inf, 16777216.0}");
    assert_contains(text, "float16 e = {15872}");
}

static void weights_are_left_out(void **state)
{
    (void)state;
    const char *text = printed("g () => () <int64[16] most, int64[17] long, float[1,1] matrix> {}");
    assert_contains(text, "14, 15}");
    assert_contains(text, "int64[17] long = {}");
    assert_contains(text, "float[1,1] matrix = {}");
}

static void a_long_list_is_left_out_and_counted(void **state)
{
    (void)state;
    Text model = {0};
    text_append_string(&model, "g () => () { y = Trees <nodes = [7");
    for (int index = 1; index < 300; index++)
        text_append_string(&model, ", 7");
    text_append_string(&model, "]> () }");
    assert_contains(printed(text_string(&model)), "<nodes: ints = [  # 300 items left out\n  ]>");
    text_free(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_model_reads_back_as_it_was_printed),
        cmocka_unit_test(hostile_names_stay_one_plain_token),
        cmocka_unit_test(numbers_keep_their_value_and_their_kind),
        cmocka_unit_test(weights_are_left_out),
        cmocka_unit_test(a_long_list_is_left_out_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

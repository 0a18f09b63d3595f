// tests/e2e/test_print.py checks that onnx.parser reads the same text.
#include "fixture.h"

#include "io/io.h"

#include <string.h>

// Prints without inference, so that these tests depend on no shape rule.
static const char *printed(const char *text)
{
    return fixture_print(fixture_parse(text));
}

static void a_whole_model_reads_back_as_it_was_printed(void **state)
{
    (void)state;
    const char *text = "<ir_version: 10, opset_import: [\"\": 18, \"my.ops\": 1]>\n"
                       "g (float[batch,?,4] x, bool c, seq(int64[]) list, map(string, float) m) => (y, float[2] z) <\n"
                       "  int64[2] sizes = {-1, 4},\n"
                       "  float[1,2] w = {0.5, 2.0}\n"
                       "> {\n"
                       "  [call] y, \"\" = my.ops.F:fast <axis = -1, pads = [0, 1], mode = \"edge\"> (x, \"\", w)"
                       "  # ?, none\n"
                       "  z = If <then_branch = yes () => (a) {\n"
                       "    a = Constant <value = float[2] {0.5, 1e-05}> ()  # ?\n"
                       "  }, else_branch = no () => (x) {\n"
                       "  }> (c)  # ? (declared float[2])\n"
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
    const char *text = printed("g (float[\"n + \\\"1\\\"\"] \"float\") => (\"a\x1b[2J\n\") {"
                               "  [\"\xff\\x00\\\\\"] \"a\x1b[2J\n\" = \"Re lu\" <\"a b\" = \"\x07\"> (\"float\") }");
    assert_contains(text, "g (float[\"n + \\\"1\\\"\"] \"float\") => (\"a\\x1b[2J\\x0a\")");
    assert_contains(text, "[\"\\xff\\x00\\\\\"] \"a\\x1b[2J\\x0a\" = \"Re lu\" <\"a b\" = \"\\x07\"> (\"float\")");
}

static void numbers_keep_their_value_and_their_kind(void **state)
{
    (void)state;
    const char *text =
        printed("g () => () <int8[2] a = {-128, 127}, uint64 b = {18446744073709551615},"
                "  double c = {0.1234567890123}, float[3] d = {3, -inf, 16777217}, float16 e = {15872}> {}");
    assert_contains(text, "int8[2] a = {-128, 127}");
    assert_contains(text, "uint64 b = {18446744073709551615}");
    assert_contains(text, "double c = {0.1234567890123}");
    assert_contains(text, "float[3] d = {3.0, -inf, 16777216.0}");
    assert_contains(text, "float16 e = {15872}");
}

// `count` sevens between two texts.
static const char *printed_around(const char *before, size_t count, const char *separator, const char *after)
{
    Text model = {0};
    text_append_string(&model, before);
    for (size_t index = 0; index < count; index++)
        text_format(&model, "%s7", index ? separator : "");
    text_append_string(&model, after);
    const char *text = printed(text_string(&model));
    text_free(&model);
    return text;
}

static void assert_not_read_back(const char *text)
{
    Error error = {0};
    assert_null(io_read_memory((Bytes){(const uint8_t *)text, strlen(text)}, "print", &error));
    assert_contains(text_string(&error.message), "cannot be read back");
    error_free(&error);
}

static void weights_are_left_out_of_a_large_model_only(void **state)
{
    (void)state;
    const char *text = printed_around("g () => () <float[4095] w = {", 4095, ",", "}> {}");
    assert_contains(text, "7.0, 7.0}");
    assert_string_equal(printed(text), text);
    text = printed_around("g () => () <float[64,64] w = {", 4096, ",", "}, int64[1,2] small = {1, 2}> {}");
    assert_contains(text, "float[64,64] w = {}");
    assert_contains(text, "int64[1,2] small = {1, 2}");
    assert_not_read_back(text);
}

static void a_long_list_or_string_is_left_out_and_counted(void **state)
{
    (void)state;
    const char *text = printed_around("g () => () { y = Trees <nodes = [", 5000, ",", "]> () }");
    assert_contains(text, "<nodes: ints = [  # 5000 items left out\n  ]>");
    assert_not_read_back(text);
    text = printed_around("g () => () { y = Context <blob = \"", 5000, "", "\"> () }");
    assert_contains(text, "<blob = \"\"  # 5000 bytes left out\n  >");
    assert_not_read_back(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_model_reads_back_as_it_was_printed),
        cmocka_unit_test(hostile_names_stay_one_plain_token),
        cmocka_unit_test(numbers_keep_their_value_and_their_kind),
        cmocka_unit_test(weights_are_left_out_of_a_large_model_only),
        cmocka_unit_test(a_long_list_or_string_is_left_out_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

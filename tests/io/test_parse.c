// Mistakes in a model's text. tests/e2e/test_text_models.py compares what is read with onnx's parser.
#include "round_trip.h"
#include "support/limits.h"

#include <string.h>

#define HEADER "<ir_version: 8, opset_import: [\"\": 13]>\n"

// Empty if the text is read.
static const char *refusal(const char *text)
{
    Error error = {0};
    Model *model = io_read_memory((Bytes){(const uint8_t *)text, strlen(text)}, "m", &error);
    assert_int_equal(error.status, model ? STATUS_OK : STATUS_MODEL);
    model_free(model);
    const char *message = arena_copy(&kept, error.message.data, error.message.size);
    error_free(&error);
    return message;
}

// The text has a $ in front of its mistake, which is on the second line.
static void assert_refused(const char *marked, const char *cause)
{
    const char *mark = strchr(marked, '$');
    Text text = {0};
    text_append_string(&text, HEADER);
    text_append(&text, marked, (size_t)(mark - marked));
    text_append_string(&text, mark + 1);
    const char *message = refusal(text.data);
    text_clear(&text);
    text_format(&text, "m: line 2, column %d: ", (int)(mark - marked) + 1);
    assert_contains(message, text.data);
    assert_contains(message, cause);
    text_free(&text);
}

static void a_mistake_of_form_says_what_was_expected(void **state)
{
    (void)state;
    assert_refused("g (x $=> (x) {}", "expected ',' or ')', found '='");
    assert_refused("g (x) $= > (x) {}", "expected '=>'");
    assert_refused("g (x) => (y) { y = Relu (x)$; }", "expected a node or '}', found ';'");
    assert_refused("g (x) => (y) { y = Relu (x)$", "found the end of the file");
    assert_refused("g (x) => (y) { y = Relu ($'x') }", "single quote");
    assert_refused("g (x) => (y) { y = Relu ($\xE2\x80\x9Cx) }", "found '\xE2\x80\x9C', which is not ASCII");
    assert_refused("g (x) => (y) { y = Relu ($\"x) }", "no closing quote");
    assert_refused("g (x) => (x) {} $}", "expected a function or the end of the file");
    assert_refused("g (float[2,$] x) => (x) {}", "expected a size");
    assert_refused("g ($flaot[2] x) => (x) {}", "'flaot' is not an element type; did you mean 'float'?");
    assert_refused("g ($float64 x) => (x) {}", "did you mean 'double'?");
    assert_refused("g (x) => (x) {} <$domian: \"a\"> F () => () {}", "did you mean 'domain'?");
    assert_contains(refusal("<ir_version = 8>"), "line 1, column 13: expected ':'");
    assert_contains(refusal("<ir_version: 8> g (x) => (x) {}"), "imports no opset");
}

static void an_attribute_has_one_kind(void **state)
{
    (void)state;
    assert_refused("g () => () { y = Op <a = [1, $2.5]> () }", "a list of floats starts with one");
    assert_refused("g () => () { y = Op <a: ints = $1> () }", "kind 'ints', found one of kind 'int'");
    assert_refused("g () => () { y = Op <a = [$]> () }", "an empty list needs the kind");
    assert_refused("g () => () { y = Op <a: $long = 1> () }", "expected a kind of attribute");
    assert_refused("g () => () { y = Op <a = [$@b]> () }", "expected a number, a string");
    assert_refused("g () => () { y = Op <mode = edge$> () }", "double quotes around a string");
    assert_refused("g () => () { y = Op <a: sparse_tensor = $float {1}> () }", "cannot hold a sparse tensor");
}

static void a_number_must_fit(void **state)
{
    (void)state;
    assert_refused("g () => () <int64 w = {$9223372036854775808}> {}", "does not fit in 64 bits");
    assert_refused("g () => () <uint64 w = {$-1}> {}", "without a sign");
    assert_refused("g () => () <int32 w = {$2147483648}> {}", "does not fit in an element of int32");
    assert_refused("g () => () <int64 w = {$1.5}> {}", "expected an integer, found '1.5'");
    assert_refused("g () => () <float w = {$1e39}> {}", "too large for a float");
    assert_refused("g () => () <float w = {$1e}> {}", "exponent");
    assert_refused("g () => () <float16 w = {$1.0}> {}", "such as 15360 for 1.0");
}

static void data_must_fill_its_shape(void **state)
{
    (void)state;
    assert_refused("g () => () <float[2,2] w = ${1, 2, 3}> {}", "has 3 values, but its shape needs 4");
    assert_refused("g () => () <int4[2] w = ${1, 2}> {}", "needs 1, one for each byte");
    assert_refused("g () => () <complex64 w = ${1}> {}", "needs 2, two for each");
    assert_refused("g () => () <float[4294967296,4294967296] w = ${1}> {}", "has 1 value, but");
    assert_refused("g () => () <int4[2] w = $...> {}", "onnx's printer left out");
    assert_refused("g () => () <$float[n] w = {1}> {}", "a number for each size");
    assert_refused("g () => () <$float[] w = {1}> {}", "a number for each size");
    assert_refused("g () => () <$seq(float) w = {1}> {}", "needs a tensor type");
    assert_refused("g () => () <$w = {1}> {}", "needs a tensor type");
}

static void a_mistake_of_meaning_has_its_place_too(void **state)
{
    (void)state;
    assert_refused("g (x) => (y) { y = Add (x, $z) }", "tensor 'z' is undefined");
    assert_refused("g (x) => (x, $float y) {}", "output 'y' is undefined");
    assert_refused("g (x) => (y) { y = Neg (x) z, $y = Split (x) }", "'y' is defined twice");
    assert_refused("g (x, $float x) => (x) {}", "'x' is defined twice");
    assert_refused("g () => () <float w = {1}, $float w = {2}> {}", "'w' is defined twice");
    assert_refused("g (c) => (y) { y = If (c) <then_branch = t () => (a) { a = Neg ($b) }> }", "'b' is undefined");
    assert_refused("g (x) => (x) {} F (a) => ($x) {}", "function 'F': output 'x' is undefined");
    assert_refused("g () => () {} F () => () {} $F () => () {}", "defined twice");
    assert_refused("g () => () { $[n] y = \"\" () }", "a node has no operator");
}

static void a_column_counts_characters(void **state)
{
    (void)state;
    assert_contains(refusal("\xEF\xBB\xBF<doc_string: \"\xC3\xA4\" !"), "line 1, column 18: ");
    assert_contains(refusal("<doc_string:\r\n\t\"\x1b\" !\r\n"), "line 2, column 6: expected ',' or '>', found '!'\n"
                                                                 "   \"\\x1b\" !\n"
                                                                 "          ^");
}

static const char *refusal_of_nest(const char *start, const char *open, const char *core, const char *close,
                                   const char *end, int depth)
{
    Text text = {0};
    text_append_string(&text, start);
    for (int level = 0; level < 2 * depth + 1; level++)
        text_append_string(&text, level < depth ? open : level == depth ? core : close);
    text_append_string(&text, end);
    const char *message = refusal(text.data);
    text_free(&text);
    return message;
}

static void assert_limit(const char *start, const char *open, const char *core, const char *close, const char *end,
                         int most)
{
    assert_string_equal(refusal_of_nest(start, open, core, close, end, most), "");
    assert_contains(refusal_of_nest(start, open, core, close, end, most + 1), "the limit of");
    assert_contains(refusal_of_nest(start, open, core, close, end, 100000), "the limit of");
}

static void nesting_and_rank_are_read_up_to_their_limits(void **state)
{
    (void)state;
    assert_limit(HEADER, "g () => () { = Op () <a = ", "g () => () {}", "> }", "", LIMIT_GRAPH_DEPTH);
    assert_limit(HEADER "g (", "seq(", "float", ")", " x) => () {}", LIMIT_TYPE_DEPTH);
    assert_limit(HEADER "g (float[", "1,", "1", "", "] x) => () {}", LIMIT_RANK - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mistake_of_form_says_what_was_expected),
        cmocka_unit_test(an_attribute_has_one_kind),
        cmocka_unit_test(a_number_must_fit),
        cmocka_unit_test(data_must_fill_its_shape),
        cmocka_unit_test(a_mistake_of_meaning_has_its_place_too),
        cmocka_unit_test(a_column_counts_characters),
        cmocka_unit_test(nesting_and_rank_are_read_up_to_their_limits),
    };
    return cmocka_run_group_tests(tests, NULL, free_results);
}

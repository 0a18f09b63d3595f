// An edit that leaves the model as it was is no change. Each case is an edit of the model, and the same edit again.
#include "running.h"

#include <math.h>

static const char model_text[] =
    "<ir_version: 10, opset_import: [\"\": 18, \"local\": 1, \"acme\": 1], metadata_props: [\"k\": \"v\"]>"
    "g (float[2] x, bool c, float[2] d) => (float[2] y, float[2] z, float[2] w) <float[2] d = {1, 2}, float[2] h> {"
    "  [relu] h = LeakyRelu <alpha = 0.5> (x)"
    "  [custom] a, b = acme.Op <n = 3, ints = [1, 2], s = \"s\", t = float[2] {1, 2}> (h, d)"
    "  [clip] y = Clip(h, \"\", \"\")"
    "  [call] z = local.F <slope = 2.0> (x)"
    "  [if] w = If(c) <then_branch = t () => (float[2] p) { p = Neg(x) },"
    "                  else_branch = e () => (float[2] q) { q = Abs(x) }>"
    "}"
    "<domain: \"local\", opset_import: [\"\": 18]>"
    "F <slope: float = 1.0> (in) => (out) { out = LeakyRelu <alpha: float = @slope> (in) }";

static oh_value value(oh_pass *pass, const char *name)
{
    return oh_find_value(pass, name);
}

static oh_node custom(oh_pass *pass)
{
    return maker_of(pass, "a");
}

static oh_graph function(oh_pass *pass)
{
    oh_graph graph = NULL;
    while ((graph = oh_next_graph(pass, graph)) && strcmp(oh_name(pass, graph), "F") != 0)
        continue;
    return graph;
}

static oh_tensor pair(oh_pass *pass, float second)
{
    return oh_make_tensor(pass, OH_FLOAT, 1, (const int64_t[]){2}, (const float[]){1, second});
}

static oh_tensor sparse(oh_pass *pass, int64_t second)
{
    oh_tensor indices = oh_make_tensor(pass, OH_INT64, 1, (const int64_t[]){2}, (const int64_t[]){0, second});
    return oh_make_sparse_tensor(pass, 1, (const int64_t[]){5}, pair(pass, 2), indices);
}

static oh_tensor word(oh_pass *pass, const char *text)
{
    return oh_make_tensor(pass, OH_STRING, 0, NULL, &(oh_bytes){text, strlen(text)});
}

static void set_tensor(oh_pass *pass, int32_t kind, oh_tensor tensor)
{
    oh_set_items(pass, custom(pass), "t", kind, 1, (const void *)&tensor);
}

static void set_type(oh_pass *pass, const char *name)
{
    oh_type type = oh_type_of(pass, value(pass, name));
    oh_set_items(pass, custom(pass), "type", OH_ATTRIBUTE_TYPE, 1, (const void *)&type);
}

static void restate(oh_pass *pass, oh_object object, const char *name)
{
    oh_attribute attribute = oh_get_attribute(pass, object, name);
    oh_set_attribute(pass, object, &attribute);
}

static void set_slope(oh_pass *pass, float slope)
{
    oh_set_attribute(pass, function(pass), &(oh_attribute){"slope", OH_ATTRIBUTE_FLOAT, 1, &slope, NULL});
}

static oh_node in_function(oh_pass *pass)
{
    return oh_producer(pass, oh_graph_output(pass, function(pass), 0));
}

static size_t wanted, passed;
static bool is_change;
static const char *label;

// Makes the edit that is wanted, in the order of the lines.
#define EDIT(changes, edit) (void)(passed++ == wanted ? (is_change = (changes), label = #edit, (void)(edit), 0) : 0)

static void edit_attributes(oh_pass *pass)
{
    EDIT(false, oh_set_float(pass, maker_of(pass, "h"), "alpha", 0.5F));
    EDIT(true, oh_set_float(pass, maker_of(pass, "h"), "alpha", NAN));
    EDIT(true, oh_set_float(pass, maker_of(pass, "h"), "alpha", -0.0F));
    EDIT(false, oh_set_int(pass, custom(pass), "n", 3));
    EDIT(true, oh_set_int(pass, custom(pass), "n", 4));
    EDIT(true, oh_set_int(pass, custom(pass), "new", 3));
    EDIT(true, oh_set_ints(pass, custom(pass), "n", 1, (const int64_t[]){3}));
    EDIT(false, oh_set_ints(pass, custom(pass), "ints", 2, (const int64_t[]){1, 2}));
    EDIT(true, oh_set_ints(pass, custom(pass), "ints", 2, (const int64_t[]){1, 3}));
    EDIT(true, oh_set_ints(pass, custom(pass), "ints", 0, NULL));
    EDIT(false, oh_set_string(pass, custom(pass), "s", "s"));
    EDIT(true, oh_set_string(pass, custom(pass), "s", "t"));
    EDIT(false, restate(pass, custom(pass), "t"));
    EDIT(false, set_tensor(pass, OH_ATTRIBUTE_TENSOR, pair(pass, 2)));
    EDIT(true, set_tensor(pass, OH_ATTRIBUTE_TENSOR, pair(pass, 3)));
    EDIT(true, set_tensor(pass, OH_ATTRIBUTE_TENSOR, word(pass, "a")));
    EDIT(true, set_tensor(pass, OH_ATTRIBUTE_SPARSE_TENSOR, sparse(pass, 3)));
    EDIT(true, set_type(pass, "x"));
    EDIT(false, restate(pass, maker_of(pass, "w"), "then_branch"));
    EDIT(false, restate(pass, in_function(pass), "alpha"));
    EDIT(true, oh_set_float(pass, in_function(pass), "alpha", 1));
    EDIT(false, set_slope(pass, 1));
    EDIT(true, set_slope(pass, 2));
    EDIT(false, oh_remove_attribute(pass, custom(pass), "absent"));
    EDIT(false, oh_remove_attribute(pass, function(pass), "absent"));
    EDIT(true, oh_remove_attribute(pass, custom(pass), "n"));
}

static void edit_nodes(oh_pass *pass)
{
    EDIT(false, oh_set_operator(pass, maker_of(pass, "h"), "", "LeakyRelu", NULL));
    EDIT(false, oh_set_operator(pass, maker_of(pass, "h"), "ai.onnx", "LeakyRelu", ""));
    EDIT(false, oh_set_operator(pass, custom(pass), "acme", "Op", NULL));
    EDIT(true, oh_set_operator(pass, maker_of(pass, "h"), "", "Elu", NULL));
    EDIT(true, oh_set_operator(pass, maker_of(pass, "h"), "acme", "LeakyRelu", NULL));
    EDIT(true, oh_set_operator(pass, custom(pass), "acme", "Op", "other"));
    EDIT(false, oh_set_input(pass, custom(pass), 0, value(pass, "h")));
    EDIT(false, oh_set_input(pass, custom(pass), 7, NULL));
    EDIT(true, oh_set_input(pass, custom(pass), 0, value(pass, "x")));
    EDIT(true, oh_set_input(pass, maker_of(pass, "y"), 2, NULL));
    EDIT(false, oh_set_output(pass, custom(pass), 0, value(pass, "a")));
    EDIT(false, oh_set_output(pass, custom(pass), 7, NULL));
    EDIT(true, oh_set_output(pass, custom(pass), 1, NULL));
    EDIT(false, oh_replace_uses(pass, value(pass, "h"), value(pass, "h")));
    EDIT(false, oh_replace_uses(pass, value(pass, "y"), value(pass, "y")));
    EDIT(false, oh_replace_uses(pass, value(pass, "b"), value(pass, "x")));
    EDIT(true, oh_replace_uses(pass, value(pass, "h"), value(pass, "x")));
}

static void edit_names(oh_pass *pass)
{
    EDIT(false, oh_set_name(pass, custom(pass), "custom"));
    EDIT(false, oh_set_name(pass, custom(pass), NULL));
    EDIT(true, oh_set_name(pass, custom(pass), "other"));
    EDIT(true, oh_set_name(pass, custom(pass), "relu"));
    EDIT(true, oh_set_name(pass, in_function(pass), NULL));
    EDIT(false, oh_set_name(pass, value(pass, "a"), "a"));
    EDIT(true, oh_set_name(pass, oh_output(pass, custom(pass), 1), "other"));
    EDIT(true, oh_set_name(pass, oh_output(pass, custom(pass), 1), "x"));
    EDIT(true, oh_set_name(pass, oh_output(pass, in_function(pass), 0), "x"));
    EDIT(false, oh_set_name(pass, oh_main_graph(pass), "g"));
    EDIT(true, oh_set_name(pass, oh_main_graph(pass), "other"));
}

static void edit_declarations(oh_pass *pass)
{
    EDIT(false, oh_declare_type(pass, value(pass, "x"), oh_type_of(pass, value(pass, "x"))));
    EDIT(false, oh_declare_type(pass, value(pass, "y"), oh_type_of(pass, value(pass, "y"))));
    EDIT(false, oh_declare_type(pass, value(pass, "h"), oh_type_of(pass, value(pass, "x"))));
    EDIT(false, oh_declare_type(pass, value(pass, "a"), NULL));
    EDIT(true, oh_declare_type(pass, value(pass, "a"), oh_type_of(pass, value(pass, "x"))));
    EDIT(false, oh_set_default(pass, value(pass, "d"), oh_initializer(pass, value(pass, "d"))));
    EDIT(false, oh_set_default(pass, value(pass, "d"), pair(pass, 2)));
    EDIT(true, oh_set_default(pass, value(pass, "d"), pair(pass, 3)));
    EDIT(true, oh_set_default(pass, value(pass, "x"), pair(pass, 2)));
    EDIT(false, oh_set_opset(pass, oh_main_graph(pass), "", 18));
    EDIT(false, oh_set_opset(pass, function(pass), "ai.onnx", 18));
    EDIT(false, oh_set_opset(pass, oh_main_graph(pass), "absent", 0));
    EDIT(true, oh_set_opset(pass, oh_main_graph(pass), "other", 1));
    EDIT(false, oh_set_node_opset(pass, maker_of(pass, "h"), 18));
}

static void edit_metadata(oh_pass *pass)
{
    EDIT(false, oh_set_metadata(pass, NULL, "k", "v"));
    EDIT(false, oh_set_metadata(pass, NULL, "absent", NULL));
    EDIT(false, oh_set_metadata(pass, NULL, NULL, NULL));
    EDIT(false, oh_set_metadata(pass, value(pass, "a"), "absent", NULL));
    EDIT(true, oh_set_metadata(pass, NULL, "k", "w"));
    EDIT(true, oh_set_metadata(pass, NULL, "k", NULL));
    EDIT(true, oh_set_metadata(pass, NULL, NULL, "a doc string"));
    EDIT(true, oh_set_metadata(pass, custom(pass), "k", ""));
    EDIT(true, oh_set_metadata(pass, value(pass, "a"), "k", "v"));
    EDIT(true, oh_set_metadata(pass, value(pass, "y"), NULL, ""));
    EDIT(true, oh_set_metadata(pass, function(pass), "k", "v"));
}

static void edit(oh_pass *pass)
{
    passed = 0;
    label = NULL;
    edit_attributes(pass);
    edit_nodes(pass);
    edit_names(pass);
    edit_declarations(pass);
    edit_metadata(pass);
}

static void an_edit_is_a_change_only_if_the_model_differs(void **state)
{
    (void)state;
    wanted = 0;
    do {
        Fixture *f = fixture_new(model_text);
        const char *before = fixture_print(f);
        const PassRun *first = run_as_pass(f, edit)->run;
        if (first->changed != is_change ||
            (!is_change && (first->effects_used || strcmp(before, fixture_print(f)) != 0)))
            fail_msg("%s should be %s change", label, is_change ? "a" : "no");
        if (run_as_pass(f, edit)->run->changed)
            fail_msg("%s is a change the second time", label);
    } while (++wanted < passed);
}

static void set_tensors_that_differ(oh_pass *pass)
{
    const struct {
        int32_t kind;
        oh_tensor first, second;
    } cases[] = {
        {OH_ATTRIBUTE_TENSOR, word(pass, "a"), word(pass, "b")},
        {OH_ATTRIBUTE_TENSOR, pair(pass, 0), pair(pass, -0.0F)},
        {OH_ATTRIBUTE_TENSOR, pair(pass, 2), oh_reshape_tensor(pass, pair(pass, 2), 2, (const int64_t[]){1, 2})},
        {OH_ATTRIBUTE_SPARSE_TENSOR, sparse(pass, 3), sparse(pass, 4)},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        set_tensor(pass, cases[index].kind, cases[index].first);
        set_tensor(pass, cases[index].kind, cases[index].second);
        assert_ptr_equal(*(const oh_tensor *)oh_get_attribute(pass, custom(pass), "t").items, cases[index].second);
    }
}

static void tensors_that_differ_a_little_are_told_apart(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model_text), set_tensors_that_differ);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edit_is_a_change_only_if_the_model_differs),
        cmocka_unit_test(tensors_that_differ_a_little_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

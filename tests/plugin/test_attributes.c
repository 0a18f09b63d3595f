// A pass writes an attribute of each kind, and a later pass reads it.
#include "running.h"

static const char *const model = "g (float[2] x) => (y) { y = acme.Op (x) }";

static const void *items_of(oh_pass *pass, const char *name, int32_t kind, int32_t count)
{
    oh_attribute attribute = oh_get_attribute(pass, maker_of(pass, "y"), name);
    assert_string_equal(attribute.name, name);
    assert_int_equal(attribute.kind, kind);
    assert_int_equal(attribute.count, count);
    assert_null(attribute.reference);
    return attribute.items;
}

// Sets the first item under the name "one", and both under "two". The host must not keep the array.
static void set_both(oh_pass *pass, int32_t one, int32_t two, void *items, size_t size)
{
    oh_set_items(pass, maker_of(pass, "y"), "one", one, 1, items);
    oh_set_items(pass, maker_of(pass, "y"), "two", two, 2, items);
    memset(items, 0xFF, size);
}

static void floats(oh_pass *pass)
{
    float items[] = {0.5F, -2};
    set_both(pass, OH_ATTRIBUTE_FLOAT, OH_ATTRIBUTE_FLOATS, items, sizeof items);
    assert_true(oh_attribute_float(pass, maker_of(pass, "y"), "one", 0) == 0.5F);
    assert_true(((const float *)items_of(pass, "two", OH_ATTRIBUTE_FLOATS, 2))[1] == -2);
}

static void ints(oh_pass *pass)
{
    int64_t items[] = {INT64_MIN, 7};
    set_both(pass, OH_ATTRIBUTE_INT, OH_ATTRIBUTE_INTS, items, sizeof items);
    assert_int_equal(oh_attribute_int(pass, maker_of(pass, "y"), "one", 0), INT64_MIN);
    assert_int_equal(((const int64_t *)items_of(pass, "two", OH_ATTRIBUTE_INTS, 2))[1], 7);
}

static void strings(oh_pass *pass)
{
    char text[] = "ab\0cd";
    oh_bytes items[] = {{text, 1}, {text, 4}};
    set_both(pass, OH_ATTRIBUTE_STRING, OH_ATTRIBUTE_STRINGS, items, sizeof items);
    memset(text, '!', sizeof text);
    assert_string_equal(oh_attribute_string(pass, maker_of(pass, "y"), "one", NULL), "a");
    const oh_bytes *read = items_of(pass, "two", OH_ATTRIBUTE_STRINGS, 2);
    assert_int_equal(read[1].size, 4);
    assert_memory_equal(read[1].data, "ab\0c", 5);
}

static oh_tensor int64s(oh_pass *pass, int64_t number)
{
    return oh_make_tensor(pass, OH_INT64, 1, (int64_t[]){1}, &number);
}

static void assert_second_tensor(oh_pass *pass, int32_t kind, uint64_t offset, int64_t expected)
{
    int64_t number = 0;
    oh_read_tensor(pass, ((const oh_tensor *)items_of(pass, "two", kind, 2))[1], offset, sizeof number, &number);
    assert_int_equal(number, expected);
}

static void tensors(oh_pass *pass)
{
    oh_tensor items[] = {int64s(pass, 3), int64s(pass, 4)};
    set_both(pass, OH_ATTRIBUTE_TENSOR, OH_ATTRIBUTE_TENSORS, items, sizeof items);
    assert_non_null(items_of(pass, "one", OH_ATTRIBUTE_TENSOR, 1));
    assert_second_tensor(pass, OH_ATTRIBUTE_TENSORS, 0, 4);
}

static void sparse_tensors(oh_pass *pass)
{
    oh_tensor sparse = oh_make_sparse_tensor(pass, 1, (int64_t[]){3}, int64s(pass, 9), int64s(pass, 2));
    oh_tensor items[] = {sparse, sparse};
    set_both(pass, OH_ATTRIBUTE_SPARSE_TENSOR, OH_ATTRIBUTE_SPARSE_TENSORS, items, sizeof items);
    assert_true(oh_sparse_parts(pass, *(const oh_tensor *)items_of(pass, "one", OH_ATTRIBUTE_SPARSE_TENSOR, 1), 0, 0));
    assert_second_tensor(pass, OH_ATTRIBUTE_SPARSE_TENSORS, 0, 0);
    assert_second_tensor(pass, OH_ATTRIBUTE_SPARSE_TENSORS, 2 * sizeof(int64_t), 9);
}

static void types(oh_pass *pass)
{
    oh_type tensor = oh_tensor_type(pass, OH_FLOAT, 3, (oh_dim[]){oh_number(2), oh_unknown(), oh_dim_named(pass, "n")});
    oh_type map = oh_make_type(pass, OH_MAP_TYPE, OH_INT64, 0, NULL, tensor);
    oh_type sequence = oh_make_type(pass, OH_SEQUENCE_TYPE, 0, 0, NULL, map);
    oh_type items[] = {tensor, oh_make_type(pass, OH_OPTIONAL_TYPE, 0, 0, NULL, sequence)};
    set_both(pass, OH_ATTRIBUTE_TYPE, OH_ATTRIBUTE_TYPES, items, sizeof items);
    assert_ptr_equal(*(const oh_type *)items_of(pass, "one", OH_ATTRIBUTE_TYPE, 1), tensor);
    assert_string_equal(oh_type_text(pass, ((const oh_type *)items_of(pass, "two", OH_ATTRIBUTE_TYPES, 2))[1]),
                        "optional(seq(map(int64, float[2,?,n])))");
}

static void graphs(oh_pass *pass)
{
    oh_node node = maker_of(pass, "y");
    oh_graph made[3];
    for (size_t index = 0; index < COUNT_OF(made); index++)
        made[index] = oh_add_subgraph(pass, oh_main_graph(pass), NULL);
    oh_set_items(pass, node, "one", OH_ATTRIBUTE_GRAPH, 1, made);
    oh_set_items(pass, node, "two", OH_ATTRIBUTE_GRAPHS, 2, made + 1);
    assert_ptr_equal(oh_owner(pass, *(const oh_graph *)items_of(pass, "one", OH_ATTRIBUTE_GRAPH, 1)), node);
    assert_ptr_equal(((const oh_graph *)items_of(pass, "two", OH_ATTRIBUTE_GRAPHS, 2))[1], made[2]);

    oh_set_items(pass, node, "two", OH_ATTRIBUTE_GRAPHS, 1, made + 2);
    oh_remove_attribute(pass, node, "one");
    assert_false(oh_is_alive(pass, made[0]) || oh_is_alive(pass, made[1]));
    assert_true(oh_is_alive(pass, made[2]));
}

static void each_kind_is_written_and_read(void **state)
{
    (void)state;
    static void (*const passes[])(oh_pass *) = {floats, ints, strings, tensors, sparse_tensors, types, graphs};
    for (size_t index = 0; index < COUNT_OF(passes); index++)
        assert_true(run_as_pass(fixture_new(model), passes[index])->run->changed);
}

static void replace_and_remove(oh_pass *pass)
{
    oh_node node = maker_of(pass, "y");
    oh_set_int(pass, node, "a", 1);
    oh_set_ints(pass, node, "empty", 0, NULL);
    const int64_t *before = items_of(pass, "a", OH_ATTRIBUTE_INT, 1);
    oh_set_string(pass, node, "a", "text");
    assert_int_equal(*before, 1);
    assert_string_equal(oh_attribute_name(pass, node, 1), "empty");
    assert_null(oh_attribute_name(pass, node, 2));
    assert_null(oh_attribute_name(pass, node, -1));
    oh_remove_attribute(pass, node, "a");
    oh_remove_attribute(pass, node, "never there");
    assert_int_equal(oh_attribute_int(pass, node, "a", -5), -5);
    assert_true(oh_has_attribute(pass, node, "empty"));
}

static void items_outlast_their_attribute(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model), replace_and_remove);
}

static void make_axis_an_argument(oh_pass *pass)
{
    oh_graph function = oh_callee(pass, maker_of(pass, "y"));
    oh_node inner = oh_producer(pass, oh_graph_output(pass, function, 0));
    oh_set_attribute(pass, function, &(oh_attribute){"at", OH_ATTRIBUTE_INT, 1, (int64_t[]){2}, NULL});
    oh_set_attribute(pass, function, &(oh_attribute){.name = "required"});
    oh_set_attribute(pass, inner, &(oh_attribute){.name = "axis", .kind = OH_ATTRIBUTE_INT, .reference = "at"});
    assert_true(oh_has_references(pass, inner));
    assert_string_equal(oh_get_attribute(pass, inner, "axis").reference, "at");
    assert_string_equal(oh_get_attribute(pass, function, "required").name, "required");
    assert_int_equal(oh_get_attribute(pass, function, "required").kind, 0);
}

static void function_gets_a_default_and_a_reference(void **state)
{
    (void)state;
    Fixture *f = fixture_new("g (float[2,3,4] x) => (y) { y = local.F (x) }" LOCAL "F (a) => (b) { b = Flatten (a) }");
    run_as_pass(f, make_axis_an_argument);
    assert_type(f, "y", "float[6,4]");
    assert_int_equal(f->model->ir_version, 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_is_written_and_read),
        cmocka_unit_test(items_outlast_their_attribute),
        cmocka_unit_test(function_gets_a_default_and_a_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

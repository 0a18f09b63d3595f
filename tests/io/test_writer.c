#include "io/text/print.h"
#include "ir/edit.h"
#include "ir/naming.h"
#include "ir/tensor_read.h"
#include "round_trip.h"

#include <string.h>

static const char *printed(Model *model)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    print_model(stream, model);
    assert_int_equal(fclose(stream), 0);
    const char *copy = arena_copy(&kept, text, size);
    free(text);
    return copy;
}

// The main graph's `value_info` after a round trip, as "name:type" for each entry.
static const char *entries(Model *model, ValueInfoMode mode)
{
    const Graph *graph = read_back(written_bytes(model, mode))->graph;
    Text text = {0};
    for (size_t at = 0; at < graph->value_infos.count; at++) {
        text_format(&text, "%s%s:", at ? " " : "", graph->value_infos.items[at]->name->text);
        type_format(&text, graph->value_infos.items[at]->type);
    }
    const char *copy = arena_copy(&kept, text.data, text.size);
    text_free(&text);
    return copy;
}

static void attributes_that_a_pass_made_read_back_the_same(void **state)
{
    (void)state;
    Model *model =
        fixture_parse("g (float[batch,?,4] x, float[] any, seq(int64[2]) list, bool c) => (float[2] y)"
                      "    <int64[2] sizes = {-1, 4}, string[2] words = {\"a\", \"\"}> {"
                      "  [call] a, \"\" = local.F <axis = -1, pads = [0, 1], mode = \"edge\", scale = 0.5,"
                      "      rates = [1.5, 2.5], names = [\"p\", \"q\"], value = float[1] {0.5}> (x, \"\", sizes)"
                      "  y = If (c) <then_branch = yes () => (b) { b = Relu(a) },"
                      "              else_branch = no () => (x) {}> }" LOCAL
                      "F <axis, pads: ints = [2]> (p, q, r) => (s, t) {"
                      "  s = Softmax <axis: int = @axis> (p)  t = Relu(r) }")
            ->model;
    FOR_EACH_GRAPH (graph, model)
        FOR_EACH_NODE (node, graph)
            for (uint32_t index = 0; index < node->attributes.count; index++)
                node->attributes.items[index].encoded = (Bytes){0};
    assert_string_equal(printed(read_back(written_bytes(model, VALUE_INFO_KEEP))), printed(model));
}

static void value_info_is_inferred_kept_or_dropped(void **state)
{
    (void)state;
    Model *model = fixture_new("g (float[n,?] x) => (y) <float[7] a> {"
                               "  a = Relu(x)  b = acme.Op(a)  c = Relu(a)  y = Relu(c) }")
                       ->model;
    assert_string_equal(entries(model, VALUE_INFO_INFER), "a:float[n,?] c:float[n,?]");
    assert_string_equal(entries(model, VALUE_INFO_KEEP), "a:float[7]");
    assert_string_equal(entries(model, VALUE_INFO_DROP), "");
}

static void an_erased_value_loses_its_entry(void **state)
{
    (void)state;
    Fixture *f = fixture_parse("g (float[2] x) => (y) <float[2] dead> { dead = Relu(x)  y = Relu(x) }");
    node_erase(fixture_value(f, "dead")->producer);
    assert_string_equal(entries(f->model, VALUE_INFO_KEEP), "");
}

static void ir_version_3_lists_initializers_as_inputs_until_it_is_raised(void **state)
{
    (void)state;
    Model *built = fixture_parse("<ir_version: 3, opset_import: [\"\": 8]>"
                                 "g (float[2] w, float[2] x) => (y) <float[2] w = {1, 2}> { y = Add(x, w) }")
                       ->model;
    Model *model = read_back(written_bytes(built, VALUE_INFO_KEEP));
    assert_int_equal(model->graph->listed_inputs.count, 2);
    assert_int_equal(model->graph->inputs.count, 1);
    model->ir_version = 4;
    assert_non_null(value_constant(value_named(read_back(written_bytes(model, VALUE_INFO_KEEP)), "w")));
}

static void a_tensor_takes_the_name_of_its_value(void **state)
{
    (void)state;
    Model *built = fixture_parse("g () => (w) <float[2] w = {0, 1}> {}")->model;
    Model *model = read_back(written_bytes(built, VALUE_INFO_KEEP));
    naming_set_value(value_named(model, "w"), name_of(model, "renamed"));
    assert_non_null(value_constant(value_named(read_back(written_bytes(model, VALUE_INFO_KEEP)), "renamed")));
}

typedef struct Counter {
    Producer producer;
    uint64_t columns, failing_row;
} Counter;

static bool count_up(const Producer *producer, Pull *pull, Region region, void *out)
{
    const Counter *counter = (const Counter *)producer;
    uint64_t first = region.offset / sizeof(uint32_t);
    uint64_t count = region.size / sizeof(uint32_t);
    for (size_t at = 0; at < count; at++)
        ((uint32_t *)out)[at] = (uint32_t)(first + at);
    return counter->failing_row - first / counter->columns >= count / counter->columns ||
           FAIL(pull->error, STATUS_PLUGIN, "a bad row");
}

static void add_counter(Model *model, const char *name, const int64_t sizes[2], uint64_t failing_row)
{
    Counter *counter = ARENA_NEW(&model->arena, Counter);
    *counter = (Counter){{.produce = count_up, .grain = (uint64_t)sizes[1]}, (uint64_t)sizes[1], failing_row};
    const Type *type = type_static(model, ELEMENT_UINT32, 2, sizes);
    graph_add_initializer(value_new(model->graph, name_of(model, name)),
                          tensor_from_producer(model, type, &counter->producer));
}

static void produced_tensors_of_every_size_arrive_whole_and_in_order(void **state)
{
    (void)state;
    const int64_t shapes[][2] = {{3, 5}, {2999, 1001}, {0, 4}, {2, 2200001}, {700001, 1}, {1, 1}, {70, 40000}};
    const char *names[] = {"a", "b", "c", "d", "e", "f", "g"};
    Model *built = fixture_parse("g () => () {}")->model;
    for (size_t at = 0; at < COUNT_OF(shapes); at++)
        add_counter(built, names[at], shapes[at], UINT64_MAX);
    Model *model = read_back(written_bytes(built, VALUE_INFO_KEEP));
    for (size_t at = 0; at < COUNT_OF(shapes); at++) {
        const Tensor *tensor = value_constant(value_named(model, names[at]));
        assert_int_equal(tensor->size, shapes[at][0] * shapes[at][1] * 4);
        size_t wrong = 0;
        for (uint32_t index = 0; index < tensor->size / 4; index++)
            wrong += memcmp(tensor->bytes + 4 * (size_t)index, &index, 4) != 0;
        assert_int_equal(wrong, 0);
    }
}

static void a_producer_that_fails_late_fails_the_write_and_leaves_nothing(void **state)
{
    (void)state;
    Model *model = fixture_parse("g () => () {}")->model;
    add_counter(model, "a", (int64_t[]){3000, 1000}, 2900);
    add_counter(model, "b", (int64_t[]){3000, 1000}, UINT64_MAX);
    Error error = {0};
    assert_null(try_write(model, VALUE_INFO_KEEP, &error).data);
    assert_int_equal(error.status, STATUS_PLUGIN);
    error_free(&error);
}

static void a_model_past_2_gib_is_refused_on_a_descriptor_before_anything_is_made(void **state)
{
    (void)state;
    Model *model = fixture_parse("g () => () {}")->model;
    add_counter(model, "a", (int64_t[]){1 << 20, 1 << 10}, 0);
    Error error = {0};
    assert_null(try_write(model, VALUE_INFO_KEEP, &error).data);
    assert_contains(text_string(&error.message), "needs external data");
    error_free(&error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_that_a_pass_made_read_back_the_same),
        cmocka_unit_test(value_info_is_inferred_kept_or_dropped),
        cmocka_unit_test(an_erased_value_loses_its_entry),
        cmocka_unit_test(ir_version_3_lists_initializers_as_inputs_until_it_is_raised),
        cmocka_unit_test(a_tensor_takes_the_name_of_its_value),
        cmocka_unit_test(produced_tensors_of_every_size_arrive_whole_and_in_order),
        cmocka_unit_test(a_producer_that_fails_late_fails_the_write_and_leaves_nothing),
        cmocka_unit_test(a_model_past_2_gib_is_refused_on_a_descriptor_before_anything_is_made),
    };
    return cmocka_run_group_tests(tests, NULL, free_results);
}

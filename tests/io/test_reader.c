#include "io/wire/fields.h"
#include "io/write/encoder.h"
#include "round_trip.h"
#include "support/limits.h"

#include <stdio.h>

#define TEXT(literal) ((Bytes){(const uint8_t *)(literal), sizeof(literal) - 1})
#define JOIN(...) join((Bytes[]){__VA_ARGS__}, COUNT_OF(((Bytes[]){__VA_ARGS__})))
#define NESTED(number, ...) delimited(number, JOIN(__VA_ARGS__))

static Bytes join(const Bytes *parts, size_t count)
{
    Text text = {0};
    for (size_t at = 0; at < count; at++)
        text_append(&text, parts[at].data, parts[at].size);
    Bytes joined = {arena_copy(&kept, text.data, text.size), text.size};
    text_free(&text);
    return joined;
}

static Bytes varint(uint64_t value)
{
    uint8_t *bytes = arena_alloc(&kept, LONGEST_VARINT);
    return (Bytes){bytes, (size_t)(varint_put(bytes, value) - bytes)};
}

static Bytes number(uint32_t field, int64_t value)
{
    return JOIN(varint(field << 3), varint((uint64_t)value));
}

static Bytes delimited(uint32_t field, Bytes payload)
{
    return JOIN(varint(field << 3 | WIRE_BYTES), varint(payload.size), payload);
}

static Bytes string(uint32_t field, const char *text)
{
    return delimited(field, (Bytes){(const uint8_t *)text, strlen(text)});
}

static Bytes model_of(Bytes graph)
{
    return JOIN(number(FIELD_MODEL_IR_VERSION, 8), delimited(FIELD_MODEL_GRAPH, graph),
                NESTED(FIELD_MODEL_OPSET_IMPORT, number(2, 13)));
}

static Bytes input(const char *name)
{
    return NESTED(FIELD_GRAPH_INPUT, string(FIELD_VALUE_INFO_NAME, name));
}

static Bytes node(const char *from, const char *to, Bytes more)
{
    return NESTED(FIELD_GRAPH_NODE, string(FIELD_NODE_INPUT, from), string(FIELD_NODE_OUTPUT, to),
                  string(FIELD_NODE_OP_TYPE, "Op"), more);
}

static Bytes body(Bytes graph)
{
    return NESTED(FIELD_NODE_ATTRIBUTE, string(1, "body"), delimited(FIELD_ATTRIBUTE_G, graph));
}

static Bytes weight(int32_t element, int64_t count, Bytes data)
{
    return NESTED(FIELD_GRAPH_INITIALIZER, number(FIELD_TENSOR_DIMS, count), number(FIELD_TENSOR_DATA_TYPE, element),
                  data, string(FIELD_TENSOR_NAME, "w"));
}

static const Bytes nothing;

static Model *read_losslessly(Bytes bytes)
{
    Model *model = read_back(bytes);
    Bytes again = written_bytes(model, VALUE_INFO_KEEP);
    assert_int_equal(again.size, bytes.size);
    assert_memory_equal(again.data, bytes.data, bytes.size);
    return model;
}

static const char *refusal(Bytes bytes)
{
    Error error = {0};
    assert_null(io_read_memory(bytes, "model", &error));
    assert_int_equal(error.status, STATUS_MODEL);
    const char *message = arena_copy(&kept, error.message.data, error.message.size);
    error_free(&error);
    return message;
}

static void a_name_resolves_to_the_innermost_value_wherever_its_node_stands(void **state)
{
    (void)state;
    Bytes inner = JOIN(node("late", "a", nothing), node("x", "b", nothing), input("x"));
    Model *model = read_losslessly(model_of(JOIN(node("x", "y", body(inner)), node("x", "late", nothing), input("x"))));
    const Graph *subgraph = node_next_subgraph(model->graph->first, NULL);
    assert_ptr_equal(node_input(subgraph->first, 0), value_named(model, "late"));
    assert_ptr_equal(node_input(subgraph->last, 0)->graph, subgraph);
    assert_ptr_equal(value_named(model, "x")->graph, model->graph);
    assert_null(name_of(model, "a")->value);
}

static void undefined_and_repeated_names_are_refused(void **state)
{
    (void)state;
    assert_contains(refusal(model_of(node("ghost", "y", nothing))), "tensor 'ghost' is undefined");
    assert_contains(refusal(model_of(JOIN(node("x", "x", nothing), input("x")))), "'x' is defined twice");
    assert_contains(refusal(model_of(JOIN(input("x"), input("x")))), "'x' is defined twice");
    Bytes leaks = JOIN(node("", "y", body(node("", "inner", nothing))), node("inner", "z", nothing));
    assert_contains(refusal(model_of(leaks)), "tensor 'inner' is undefined");
}

static void a_function_cannot_see_the_main_graph(void **state)
{
    (void)state;
    Bytes function =
        NESTED(FIELD_MODEL_FUNCTIONS, string(FIELD_FUNCTION_NAME, "F"), string(FIELD_FUNCTION_OUTPUT, "x"));
    assert_contains(refusal(JOIN(model_of(input("x")), function)), "function 'F': output 'x' is undefined");
}

static void a_nul_survives_in_a_tensors_name_but_not_in_an_operators(void **state)
{
    (void)state;
    read_losslessly(model_of(NESTED(FIELD_GRAPH_INPUT, delimited(FIELD_VALUE_INFO_NAME, TEXT("a\0\xFF")))));
    assert_contains(refusal(model_of(NESTED(FIELD_GRAPH_NODE, delimited(FIELD_NODE_OP_TYPE, TEXT("Relu\0x"))))),
                    "NUL byte in it: 'Relu\\x00x'");
}

static void unknown_fields_of_every_wire_type_survive(void **state)
{
    (void)state;
    Bytes group = JOIN(varint(50 << 3 | WIRE_GROUP), number(1, 5), varint(50 << 3 | WIRE_GROUP_END));
    Bytes unknown = JOIN(number(40, -1), string(41, "new"), varint(42 << 3 | WIRE_FIXED32), TEXT("1234"), group,
                         number(FIELD_NODE_NAME, 7));
    Model *model = read_losslessly(model_of(node("", "y", unknown)));
    assert_null(model->graph->first->name);
}

static void a_graph_in_two_pieces_is_merged(void **state)
{
    (void)state;
    Model *model = read_back(JOIN(model_of(node("x", "y", nothing)), delimited(FIELD_MODEL_GRAPH, input("x"))));
    assert_true(node_input(model->graph->first, 0)->is_input);
}

static void an_attribute_with_no_stated_kind_has_that_of_its_value(void **state)
{
    (void)state;
    Bytes attributes = JOIN(NESTED(FIELD_NODE_ATTRIBUTE, string(1, "mode"), string(4, "edge")),
                            NESTED(FIELD_NODE_ATTRIBUTE, string(1, "axis"), number(FIELD_ATTRIBUTE_TYPE, 2)));
    const Attribute *read = read_losslessly(model_of(node("", "y", attributes)))->graph->first->attributes.items;
    assert_int_equal(read[0].kind, ATTRIBUTE_STRING);
    assert_string_equal((const char *)read[0].strings[0].data, "edge");
    assert_int_equal(read[1].count, 1);
    assert_int_equal(read[1].ints[0], 0);
}

static void typed_data_reads_as_raw_data_from_any_offset(void **state)
{
    (void)state;
    int16_t expected[3000];
    Text packed = {0};
    for (size_t at = 0; at < COUNT_OF(expected); at++) {
        expected[at] = (int16_t)(at * 37 - 20000);
        Bytes one = varint((uint64_t)(int64_t)expected[at]);
        text_append(&packed, one.data, at ? one.size : 0);
    }
    Bytes data = JOIN(number(FIELD_TENSOR_INT32_DATA, expected[0]), string(FIELD_TENSOR_INT32_DATA, ""),
                      delimited(FIELD_TENSOR_INT32_DATA, (Bytes){(const uint8_t *)packed.data, packed.size}));
    text_free(&packed);
    Model *model = read_losslessly(model_of(weight(ELEMENT_INT16, COUNT_OF(expected), data)));
    for (size_t offset = 0; offset + 5 <= sizeof expected; offset += 89) {
        uint8_t out[5];
        assert_true(tensor_read(value_named(model, "w")->initializer, offset, sizeof out, out, &(Error){0}));
        assert_memory_equal(out, (const uint8_t *)expected + offset, sizeof out);
    }
}

static void six_bit_elements_are_packed_when_read(void **state)
{
    (void)state;
    uint8_t codes[2501], expected[(sizeof codes * 6 + 7) / 8] = {0};
    for (size_t at = 0; at < sizeof codes; at++)
        codes[at] = (uint8_t)(at * 37 % 61);
    for (size_t bit = 0; bit < sizeof codes * 6; bit++)
        expected[bit / 8] |= (uint8_t)((codes[bit / 6] >> bit % 6 & 1) << bit % 8);
    Bytes data = delimited(FIELD_TENSOR_INT32_DATA, (Bytes){codes, sizeof codes});
    Model *model = read_losslessly(model_of(weight(ELEMENT_FLOAT6E2M3, sizeof codes, data)));
    for (size_t offset = 0; offset + 5 <= sizeof expected; offset++) {
        uint8_t out[5];
        assert_true(tensor_read(value_named(model, "w")->initializer, offset, sizeof out, out, &(Error){0}));
        assert_memory_equal(out, expected + offset, sizeof out);
    }
}

static void count_warning(const char *message, void *count)
{
    assert_contains(message, "tensor 'w' disagrees");
    ++*(size_t *)count;
}

static void data_that_disagrees_with_the_dimensions_is_kept_but_is_no_constant(void **state)
{
    (void)state;
    const Bytes weights[] = {
        weight(ELEMENT_FLOAT, 2, string(FIELD_TENSOR_RAW_DATA, "1234")),
        weight(ELEMENT_FLOAT, 1, string(FIELD_TENSOR_FLOAT_DATA, "12345678")),
        weight(ELEMENT_FLOAT, INT64_C(1) << 40, nothing),
        weight(ELEMENT_INT64, 1, string(FIELD_TENSOR_INT64_DATA, "\1\2")),
        weight(ELEMENT_INT64, 2, string(FIELD_TENSOR_INT64_DATA, "\1\x80")),
        weight(ELEMENT_STRING, 2, string(FIELD_TENSOR_STRING_DATA, "one")),
    };
    static size_t warnings;
    warning_redirect(count_warning, &warnings);
    for (size_t at = 0; at < COUNT_OF(weights); at++)
        assert_null(value_constant(value_named(read_losslessly(model_of(weights[at])), "w")));
    assert_int_equal(warnings, COUNT_OF(weights));
    warning_redirect(NULL, NULL);
}

static void impossible_dimensions_are_refused(void **state)
{
    (void)state;
    assert_contains(refusal(model_of(weight(ELEMENT_FLOAT, -1, nothing))), "tensor 'w': it has a negative dimension");
    assert_contains(
        refusal(model_of(weight(ELEMENT_FLOAT, INT64_C(1) << 32, number(FIELD_TENSOR_DIMS, INT64_C(1) << 32)))),
        "tensor 'w': its dimensions overflow");
}

static Bytes nested_graphs(int depth)
{
    Bytes graph = nothing;
    while (depth--)
        graph = node("", "y", body(graph));
    return model_of(graph);
}

static Bytes nested_types(int depth)
{
    Bytes type = NESTED(1, number(1, ELEMENT_FLOAT));
    while (depth--)
        type = NESTED(4, delimited(1, type));
    return model_of(
        NESTED(FIELD_GRAPH_INPUT, string(FIELD_VALUE_INFO_NAME, "x"), delimited(FIELD_VALUE_INFO_TYPE, type)));
}

static Bytes with_rank(int rank)
{
    Bytes more = string(FIELD_TENSOR_RAW_DATA, "a");
    while (--rank)
        more = JOIN(more, number(FIELD_TENSOR_DIMS, 1));
    return model_of(weight(ELEMENT_UINT8, 1, more));
}

static Bytes with_imports(int count)
{
    Bytes model = model_of(nothing);
    while (--count)
        model = JOIN(model, string(FIELD_MODEL_OPSET_IMPORT, ""));
    return model;
}

static void each_limit_can_be_reached_but_not_passed(void **state)
{
    (void)state;
    const struct {
        Bytes (*make)(int);
        int limit;
    } cases[] = {{nested_graphs, LIMIT_GRAPH_DEPTH},
                 {nested_types, LIMIT_TYPE_DEPTH},
                 {with_rank, LIMIT_RANK},
                 {with_imports, LIMIT_IMPORTS}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        read_losslessly(cases[at].make(cases[at].limit));
        assert_contains(refusal(cases[at].make(cases[at].limit + 1)), "the limit of");
    }
}

static void every_cut_is_refused_with_its_offset(void **state)
{
    (void)state;
    Bytes whole = model_of(JOIN(node("x", "y", body(node("x", "z", nothing))), input("x")));
    for (size_t size = 1; size < whole.size; size++) {
        char expected[40];
        snprintf(expected, sizeof expected, "cut short at byte %zu", size);
        assert_contains(refusal((Bytes){arena_copy(&kept, whole.data, size), size}), expected);
    }
}

static void damage_is_reported_at_its_offset(void **state)
{
    (void)state;
    assert_contains(refusal(model_of(delimited(FIELD_GRAPH_NODE, TEXT("\x0A\x7F")))),
                    "damaged at byte 6: a node has a field that runs past its end");
}

static void annotated_and_trained_values_are_pinned(void **state)
{
    (void)state;
    Bytes annotation = NESTED(FIELD_GRAPH_QUANTIZATION_ANNOTATION, string(FIELD_TENSOR_ANNOTATION_TENSOR_NAME, "y"));
    Bytes graph = JOIN(node("w", "y", nothing), node("y", "z", nothing), weight(ELEMENT_UINT8, 0, nothing), annotation);
    Bytes training =
        NESTED(FIELD_MODEL_TRAINING_INFO, delimited(FIELD_TRAINING_INFO_ALGORITHM, node("z", "step", nothing)),
               NESTED(FIELD_TRAINING_INFO_UPDATE_BINDING, string(FIELD_ENTRY_KEY, "w")));
    Model *model = read_losslessly(JOIN(model_of(graph), training));
    assert_int_equal(value_named(model, "y")->output_count, 1);
    assert_int_equal(value_named(model, "z")->output_count, 1);
    assert_null(value_constant(value_named(model, "w")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_resolves_to_the_innermost_value_wherever_its_node_stands),
        cmocka_unit_test(undefined_and_repeated_names_are_refused),
        cmocka_unit_test(a_function_cannot_see_the_main_graph),
        cmocka_unit_test(a_nul_survives_in_a_tensors_name_but_not_in_an_operators),
        cmocka_unit_test(unknown_fields_of_every_wire_type_survive),
        cmocka_unit_test(a_graph_in_two_pieces_is_merged),
        cmocka_unit_test(an_attribute_with_no_stated_kind_has_that_of_its_value),
        cmocka_unit_test(typed_data_reads_as_raw_data_from_any_offset),
        cmocka_unit_test(six_bit_elements_are_packed_when_read),
        cmocka_unit_test(data_that_disagrees_with_the_dimensions_is_kept_but_is_no_constant),
        cmocka_unit_test(impossible_dimensions_are_refused),
        cmocka_unit_test(each_limit_can_be_reached_but_not_passed),
        cmocka_unit_test(every_cut_is_refused_with_its_offset),
        cmocka_unit_test(damage_is_reported_at_its_offset),
        cmocka_unit_test(annotated_and_trained_values_are_pinned),
    };
    return cmocka_run_group_tests(tests, NULL, free_results);
}

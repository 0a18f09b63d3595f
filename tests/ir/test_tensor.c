#include "fixture.h"

#include "ir/tensor_read.h"

#include <string.h>

#define SHAPE(model, element, ...)                                                                                     \
    type_static(model, element, (int32_t)COUNT_OF(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__})

// Gives byte i of the tensor the value i plus byte i of each source, and checks what it is asked for.
typedef struct Adder {
    Producer producer;
    const Tensor *sources[2];
    uint64_t row_bits, size;
    size_t calls;
    bool fails;
} Adder;

static bool add(const Producer *producer, Pull *pull, Region region, void *out)
{
    Adder *adder = (Adder *)producer;
    adder->calls++;
    assert_int_equal(region.count, 1);
    assert_int_equal(region.offset * 8 % adder->row_bits, 0);
    assert_true(region.size * 8 % adder->row_bits == 0 || region.offset + region.size == adder->size);
    assert_int_equal((uintptr_t)out % 8, 0);
    uint8_t *sums = out;
    for (size_t at = 0; at < region.size; at++)
        sums[at] = (uint8_t)(region.offset + at);
    for (size_t source = 0; source < producer->source_count; source++) {
        const uint8_t *addends = tensor_pull(pull, producer, source, region);
        if (!addends)
            return false;
        for (size_t at = 0; at < region.size; at++)
            sums[at] += addends[at];
    }
    return !adder->fails || FAIL(pull->error, STATUS_PLUGIN, "no sum");
}

static Tensor *sum_of(Model *model, const Type *type, const Tensor *a, const Tensor *b, Adder **made)
{
    Adder *adder = ARENA_NEW(&model->arena, Adder);
    uint64_t row = (uint64_t)(type_count(type) / (type->rank ? type->dims[0].number : 1));
    *adder = (Adder){.producer = {add, adder->sources, (size_t)(a != NULL) + (b != NULL), .grain = row},
                     .sources = {a, b},
                     .row_bits = row * (uint64_t)element_bits(type->element),
                     .size = (uint64_t)tensor_size_of(type)};
    if (made)
        *made = adder;
    return tensor_from_producer(model, type, &adder->producer);
}

static void assert_every_range(const Tensor *tensor, const void *expected)
{
    uint8_t out[256];
    Error error = {0};
    for (size_t offset = 0; offset <= tensor->size; offset++) {
        for (size_t size = 0; offset + size <= tensor->size; size++) {
            memset(out, 0xEE, sizeof out);
            assert_true(tensor_read(tensor, offset, size, out + offset, &error));
            assert_memory_equal(out + offset, (const uint8_t *)expected + offset, size);
            assert_int_equal(out[offset + size], 0xEE);
        }
    }
}

static void assert_counts_up(const Tensor *tensor)
{
    uint8_t expected[255];
    for (size_t at = 0; at < sizeof expected; at++)
        expected[at] = (uint8_t)at;
    assert_every_range(tensor, expected);
}

static void sizes_round_up_to_bytes_and_never_overflow(void **state)
{
    Model *model = *state;
    assert_int_equal(tensor_size_of(SHAPE(model, ELEMENT_FLOAT, 2, 3)), 24);
    assert_int_equal(tensor_size_of(SHAPE(model, ELEMENT_INT4, 3)), 2);
    assert_int_equal(tensor_size_of(SHAPE(model, ELEMENT_UINT2, 5)), 2);
    assert_int_equal(tensor_size_of(SHAPE(model, ELEMENT_DOUBLE, 7, 0)), 0);
    assert_int_equal(tensor_size_of(SHAPE(model, ELEMENT_DOUBLE, INT64_MAX / 4)), -1);
    assert_int_equal(tensor_size_of(SHAPE(model, ELEMENT_STRING, 2)), -1);
    assert_int_equal(tensor_size_of(SHAPE(model, 99, 2)), -1);
}

static void a_range_outside_the_tensor_is_refused(void **state)
{
    const Tensor *tensor = tensor_from_bytes(*state, SHAPE(*state, ELEMENT_UINT8, 4), "abcd");
    assert_every_range(tensor, "abcd");
    char out[8];
    Error error = {0};
    assert_false(tensor_read(tensor, 1, 4, out, &error));
    assert_false(tensor_read(tensor, UINT64_MAX, 2, out, &error));
    error_free(&error);
}

static void a_producer_is_asked_for_whole_rows_that_start_on_a_byte(void **state)
{
    Model *model = *state;
    assert_counts_up(sum_of(model, SHAPE(model, ELEMENT_FLOAT, 5, 3), NULL, NULL, NULL));
    assert_counts_up(sum_of(model, SHAPE(model, ELEMENT_INT4, 7, 3), NULL, NULL, NULL));
    assert_counts_up(sum_of(model, SHAPE(model, ELEMENT_UINT2, 11, 5), NULL, NULL, NULL));
    assert_counts_up(sum_of(model, type_static(model, ELEMENT_DOUBLE, 0, NULL), NULL, NULL, NULL));
}

static void reshaping_leaves_a_producers_rows_alone(void **state)
{
    Model *model = *state;
    const Tensor *tensor = sum_of(model, SHAPE(model, ELEMENT_FLOAT, 5, 3), NULL, NULL, NULL);
    assert_counts_up(tensor_reshaped(model, tensor, SHAPE(model, ELEMENT_FLOAT, 3, 5)));
}

static void a_shared_source_is_made_once_however_deep_the_chain(void **state)
{
    Model *model = *state;
    const Type *type = SHAPE(model, ELEMENT_UINT8, 2, 600);
    Adder *first = NULL;
    const Tensor *tensor = sum_of(model, type, NULL, NULL, &first);
    uint8_t expected = 3;
    for (int link = 0; link < 20000; link++) {
        tensor = sum_of(model, type, tensor, tensor, NULL);
        expected = (uint8_t)(3 + 2 * expected);
    }
    uint8_t byte = 0;
    assert_true(tensor_read(tensor, 3, 1, &byte, &(Error){0}));
    assert_int_equal(byte, expected);
    assert_int_equal(first->calls, 1);
}

static void a_long_chain_of_shared_large_sources_takes_linear_work(void **state)
{
    Model *model = *state;
    const Type *type = SHAPE(model, ELEMENT_UINT8, 129 << 10);
    Adder *first = NULL;
    const Tensor *tensor = sum_of(model, type, NULL, NULL, &first);
    uint8_t expected = 3;
    for (int link = 0; link < 40; link++) {
        tensor = sum_of(model, type, tensor, tensor, NULL);
        expected = (uint8_t)(3 + 2 * expected);
    }
    uint8_t byte = 0;
    assert_true(tensor_read(tensor, 3, 1, &byte, &(Error){0}));
    assert_int_equal(byte, expected);
    assert_in_range(first->calls, 1, 100);
}

static void a_small_source_is_not_made_again_for_each_read(void **state)
{
    Model *model = *state;
    const Type *type = SHAPE(model, ELEMENT_UINT8, 4);
    Adder *first = NULL;
    const Tensor *tensor = sum_of(model, type, sum_of(model, type, NULL, NULL, &first), NULL, NULL);
    assert_every_range(tensor, "\0\2\4\6");
    assert_int_equal(first->calls, 1);
}

static void a_source_that_fails_fails_the_read(void **state)
{
    Model *model = *state;
    const Type *type = SHAPE(model, ELEMENT_UINT8, 3 << 20);
    Adder *first = NULL;
    const Tensor *tensor = sum_of(model, type, sum_of(model, type, NULL, NULL, &first), NULL, NULL);
    first->fails = true;
    uint8_t byte = 0;
    Error error = {0};
    assert_false(tensor_read(tensor, 0, 1, &byte, &error));
    assert_int_equal(error.status, STATUS_PLUGIN);
    error_free(&error);
}

static const Tensor *sparse_2_by_3(Model *model, const Type *index_type, const int64_t *indices)
{
    static const int16_t values[] = {0x0102, 0x0304};
    return tensor_from_sparse(model, SHAPE(model, ELEMENT_INT16, 2, 3),
                              tensor_from_bytes(model, SHAPE(model, ELEMENT_INT16, 2), values),
                              tensor_from_bytes(model, index_type, indices));
}

static void a_sparse_tensor_reads_as_the_dense_one_under_any_shape(void **state)
{
    Model *model = *state;
    const int16_t dense[] = {0, 0x0102, 0, 0, 0, 0x0304};
    assert_every_range(sparse_2_by_3(model, SHAPE(model, ELEMENT_INT64, 2), (int64_t[]){1, 5}), dense);
    const Tensor *tensor = sparse_2_by_3(model, SHAPE(model, ELEMENT_INT64, 2, 2), (int64_t[]){0, 1, 1, 2});
    assert_every_range(tensor, dense);
    assert_every_range(tensor_reshaped(model, tensor, SHAPE(model, ELEMENT_INT16, 3, 1, 2)), dense);
}

static void a_sparse_tensor_with_bad_indices_is_not_readable(void **state)
{
    Model *model = *state;
    const Type *flat = SHAPE(model, ELEMENT_INT64, 2);
    const int64_t bad[][2] = {{1, 6}, {-1, 2}, {3, 3}, {4, 2}};
    for (size_t at = 0; at < COUNT_OF(bad); at++)
        assert_false(tensor_is_readable(sparse_2_by_3(model, flat, bad[at])));
    assert_false(tensor_is_readable(sparse_2_by_3(model, SHAPE(model, ELEMENT_INT64, 2, 2), (int64_t[]){0, 1, 0, 3})));
    assert_false(tensor_is_readable(sparse_2_by_3(model, SHAPE(model, ELEMENT_INT64, 1), (int64_t[]){0})));
}

static void a_sparse_string_is_empty_where_it_has_no_entry(void **state)
{
    Model *model = *state;
    const Bytes strings[] = {{(const uint8_t *)"one", 3}};
    const Tensor *tensor = tensor_from_sparse(model, SHAPE(model, ELEMENT_STRING, 3),
                                              tensor_from_strings(model, SHAPE(model, ELEMENT_STRING, 1), strings),
                                              tensor_from_bytes(model, SHAPE(model, ELEMENT_INT64, 1), (int64_t[]){1}));
    assert_int_equal(tensor_string(tensor, 0).size, 0);
    assert_int_equal(tensor_string(tensor, 1).size, 3);
    assert_int_equal(tensor_string(tensor, 2).size, 0);
}

static int set_up(void **state)
{
    *state = model_new();
    return 0;
}

static int tear_down(void **state)
{
    model_free(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_round_up_to_bytes_and_never_overflow),
        cmocka_unit_test(a_range_outside_the_tensor_is_refused),
        cmocka_unit_test(a_producer_is_asked_for_whole_rows_that_start_on_a_byte),
        cmocka_unit_test(reshaping_leaves_a_producers_rows_alone),
        cmocka_unit_test(a_shared_source_is_made_once_however_deep_the_chain),
        cmocka_unit_test(a_long_chain_of_shared_large_sources_takes_linear_work),
        cmocka_unit_test(a_small_source_is_not_made_again_for_each_read),
        cmocka_unit_test(a_source_that_fails_fails_the_read),
        cmocka_unit_test(a_sparse_tensor_reads_as_the_dense_one_under_any_shape),
        cmocka_unit_test(a_sparse_tensor_with_bad_indices_is_not_readable),
        cmocka_unit_test(a_sparse_string_is_empty_where_it_has_no_entry),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

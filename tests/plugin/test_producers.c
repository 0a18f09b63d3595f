// Chains of producers, against the same steps done in memory. tests/e2e/test_producers.py measures what they hold.
#include "running.h"

#include <onnxhost/transpose.h>

#include <string.h>

static const char *const model =
    "<ir_version: 8, opset_import: [\"\": 13]> g (float[2] x) => (float[2] y) { y = Relu (x) }";

static uint64_t bytes_made;

static uint32_t mixed(uint32_t element, uint64_t position)
{
    return element * 3 + (uint32_t)position;
}

// The context is its grain.
static int32_t mix_pulled(const oh_request *request)
{
    oh_region region = request->region;
    const uint32_t *in = oh_pull(request, 0, region);
    uint32_t *out = request->out;
    assert_int_equal(request->out_size, oh_region_count(region) * sizeof *out);
    assert_int_equal((uintptr_t)in % sizeof *in + (uintptr_t)out % sizeof *out, 0);
    for (uint64_t run = 0; run < region.runs; run++) {
        uint64_t first = region.first + run * region.stride;
        assert_int_equal(first % *(const uint64_t *)request->context, 0);
        for (uint64_t at = 0; at < region.length; at++)
            *out++ = mixed(*in++, first + at);
    }
    bytes_made += request->out_size;
    return 0;
}

// The context is the length of a row.
static int32_t mix_rows(const oh_request *request)
{
    uint64_t row = *(const uint64_t *)request->context;
    assert_int_equal(request->out_size, request->row_count * row * sizeof(uint32_t));
    for (uint64_t at = 0, first = request->first_row * row; at < request->row_count * row; at++)
        ((uint32_t *)request->out)[at] = mixed(((const uint32_t *)request->sources[0])[first + at], first + at);
    bytes_made += request->out_size;
    return 0;
}

// A tensor, and what it must hold.
typedef struct Chain {
    oh_tensor tensor;
    int64_t sizes[2];
    size_t count;
    uint32_t *expected;
} Chain;

static Chain start_chain(oh_pass *pass, int64_t rows, int64_t columns)
{
    Chain chain = {NULL, {rows, columns}, (size_t)(rows * columns), NULL};
    chain.expected = oh_alloc(pass, chain.count * sizeof(uint32_t));
    for (size_t at = 0; at < chain.count; at++)
        chain.expected[at] = (uint32_t)at * 2654435761U;
    chain.tensor = oh_make_tensor(pass, OH_UINT32, 2, chain.sizes, chain.expected);
    return chain;
}

static void rearrange(oh_pass *pass, Chain *chain, bool transposes)
{
    size_t rows = (size_t)chain->sizes[0];
    size_t columns = (size_t)chain->sizes[1];
    chain->sizes[0] = (int64_t)columns;
    chain->sizes[1] = (int64_t)rows;
    if (!transposes) {
        chain->tensor = oh_reshape_tensor(pass, chain->tensor, 2, chain->sizes);
        return;
    }
    chain->tensor = oh_transpose_tensor(pass, chain->tensor);
    uint32_t *transposed = oh_alloc(pass, chain->count * sizeof *transposed);
    for (size_t at = 0; at < chain->count; at++)
        transposed[at % columns * rows + at / columns] = chain->expected[at];
    chain->expected = transposed;
}

// The steps: Transpose, Reshape, Element-wise, the same with a Grain or a Coarse one, and the same at level 1.
static void extend(oh_pass *pass, Chain *chain, char step)
{
    if (step == 'T' || step == 'R') {
        rearrange(pass, chain, step == 'T');
        return;
    }
    uint64_t number = step == '1' ? (uint64_t)chain->sizes[1] : step == 'G' ? 24 : step == 'C' ? 1000 : 1;
    oh_producer_info info = {sizeof info, mix_pulled, &number, sizeof number, &chain->tensor, 1, OH_PULLS, number, 0};
    chain->tensor = step == '1' ? oh_derive_tensor(pass, OH_UINT32, 2, chain->sizes, chain->tensor, mix_rows, &number,
                                                   sizeof number)
                                : oh_produce_tensor(pass, OH_UINT32, 2, chain->sizes, &info);
    for (size_t at = 0; at < chain->count; at++)
        chain->expected[at] = mixed(chain->expected[at], at);
}

static Chain chain_of(oh_pass *pass, int64_t rows, int64_t columns, const char *steps)
{
    Chain chain = start_chain(pass, rows, columns);
    for (; *steps; steps++)
        extend(pass, &chain, *steps);
    return chain;
}

static void check_in_blocks(oh_pass *pass, const Chain *chain, size_t block)
{
    size_t size = chain->count * sizeof(uint32_t);
    uint8_t *read = oh_alloc(pass, size);
    for (size_t at = 0; at < size; at += block)
        oh_read_tensor(pass, chain->tensor, at, size - at < block ? size - at : block, read + at);
    assert_int_equal(memcmp(read, chain->expected, size), 0);
}

static const char *current_steps;

static void check_current_steps(oh_pass *pass)
{
    static const int64_t shapes[][2] = {{257, 131}, {3, 11001}};
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        Chain chain = chain_of(pass, shapes[shape][0], shapes[shape][1], current_steps);
        check_in_blocks(pass, &chain, SIZE_MAX / 2);
        check_in_blocks(pass, &chain, 40001);
    }
}

static void every_order_of_steps_gives_the_right_bytes(void **state)
{
    (void)state;
    static const char *const chains[] = {"T",   "TT",   "TTT",  "ET",  "TE", "ETE",  "TET",   "TETET", "GT",
                                         "TG",  "TGT",  "CT",   "TCT", "1T", "T1",   "T1T",   "E1ET",  "11",
                                         "TRT", "TRRT", "TERT", "TRE", "RT", "TRGT", "T1RET", "TRTRT", "ERTGR1"};
    for (size_t index = 0; index < COUNT_OF(chains); index++) {
        current_steps = chains[index];
        run_as_pass(fixture_new(model), check_current_steps);
    }
}

static void count_what_is_made(oh_pass *pass)
{
    static const struct {
        int64_t rows;
        const char *steps;
        uint64_t passes; // over the tensor, by the producers that count
    } cases[] = {{256, "EETEE", 4}, {256, "ETETE", 3}, {256, "111", 3}, {256, "1ET", 2}, {1, "11", 2}, {1, "E", 1}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        Chain chain = chain_of(pass, cases[index].rows, 65536 / cases[index].rows, cases[index].steps);
        bytes_made = 0;
        check_in_blocks(pass, &chain, 4096);
        assert_int_equal(bytes_made, cases[index].passes * 65536 * sizeof(uint32_t));
    }
}

static void reading_in_blocks_makes_each_byte_once(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model), count_what_is_made);
}

static void read_two_by_turns(oh_pass *pass)
{
    Chain chains[] = {chain_of(pass, 256, 256, "11"), chain_of(pass, 256, 256, "11")};
    bytes_made = 0;
    uint32_t row[256];
    for (size_t at = 0; at < 512; at++)
        oh_read_tensor(pass, chains[at % 2].tensor, at / 2 * sizeof row, sizeof row, row);
    assert_int_equal(bytes_made, sizeof row * 256 * 4);
}

static void reading_two_tensors_by_turns_makes_each_byte_once(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model), read_two_by_turns);
}

static void make_a_long_chain(oh_pass *pass)
{
    Chain chain = start_chain(pass, 200, 170);
    for (int link = 0; link < 200; link++)
        extend(pass, &chain, link % 50 ? 'E' : 'T');
    bytes_made = 0;
    check_in_blocks(pass, &chain, 10000);
    assert_int_equal(bytes_made, 196 * chain.count * sizeof(uint32_t));
}

static void a_chain_past_the_limit_on_calls_is_still_made_once(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model), make_a_long_chain);
}

static void transpose_twice(oh_pass *pass)
{
    oh_tensor weight = start_chain(pass, 40, 50).tensor;
    const Tensor *back = (const Tensor *)oh_transpose_tensor(pass, oh_transpose_tensor(pass, weight));
    assert_int_equal(back->storage, STORAGE_RAW);
    assert_ptr_equal(back->bytes, ((const Tensor *)weight)->bytes);

    oh_tensor values = oh_make_tensor(pass, OH_FLOAT, 1, (int64_t[]){1}, (float[]){1});
    oh_tensor indices = oh_make_tensor(pass, OH_INT64, 1, (int64_t[]){1}, (int64_t[]){7});
    oh_tensor sparse = oh_make_sparse_tensor(pass, 2, (int64_t[]){40, 50}, values, indices);
    assert_false(oh_sparse_parts(pass, oh_transpose_tensor(pass, oh_transpose_tensor(pass, sparse)), NULL, NULL));
}

static void two_transpositions_are_the_original_bytes_unless_those_are_sparse(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model), transpose_twice);
}

static void transpose_each_width(oh_pass *pass)
{
    static const int32_t elements[] = {OH_UINT8, OH_UINT16, OH_UINT32, OH_UINT64};
    enum {
        ROWS = 67,
        COLUMNS = 277
    };
    const size_t count = (size_t)ROWS * COLUMNS;
    const uint8_t *bytes = (const uint8_t *)start_chain(pass, 2 * (int64_t)ROWS, COLUMNS).expected;
    uint8_t *read = oh_alloc(pass, count * 8);
    for (size_t index = 0, width = 1; index < COUNT_OF(elements); index++, width *= 2) {
        oh_tensor tensor = oh_make_tensor(pass, elements[index], 2, (int64_t[]){ROWS, COLUMNS}, bytes);
        oh_read_tensor(pass, oh_transpose_tensor(pass, tensor), 0, count * width, read);
        for (size_t at = 0; at < count; at++)
            assert_memory_equal(read + (at % COLUMNS * ROWS + at / COLUMNS) * width, bytes + at * width, width);
    }
}

static void elements_of_each_width_are_transposed(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model), transpose_each_width);
}

static int32_t unpack_nibbles(const oh_request *request)
{
    const uint8_t *in = oh_pull(request, 0, request->region);
    for (uint64_t at = 0; in && at < oh_region_count(request->region); at++)
        ((uint8_t *)request->out)[at] = in[at / 2] >> at % 2 * 4 & 15;
    return 0;
}

static int32_t pack_nibbles(const oh_request *request)
{
    const uint8_t *in = oh_pull(request, 0, request->region);
    uint8_t *out = memset(request->out, 0, request->out_size);
    for (uint64_t at = 0; in && at < oh_region_count(request->region); at++)
        out[at / 2] |= (uint8_t)((in[at] & 15) << at % 2 * 4);
    return 0;
}

static void transpose_through_nibbles(oh_pass *pass)
{
    enum {
        ROWS = 515,
        COLUMNS = 513
    };
    const size_t count = (size_t)ROWS * COLUMNS;
    const uint8_t *bytes = (const uint8_t *)start_chain(pass, ROWS, COLUMNS).expected;
    oh_tensor tensor = oh_make_tensor(pass, OH_UINT8, 2, (int64_t[]){ROWS, COLUMNS}, bytes);
    tensor = oh_map_tensor(pass, OH_UINT4, tensor, pack_nibbles, NULL, 0);
    tensor = oh_map_tensor(pass, OH_UINT8, tensor, unpack_nibbles, NULL, 0);
    uint8_t *read = oh_alloc(pass, count);
    oh_read_tensor(pass, oh_transpose_tensor(pass, tensor), 0, count, read);
    for (size_t at = 0; at < count; at++)
        assert_int_equal(read[at % COLUMNS * ROWS + at / COLUMNS], bytes[at] & 15);
}

static void regions_of_packed_elements_start_on_a_byte(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model), transpose_through_nibbles);
}

typedef struct Pulled {
    uint64_t source;
    oh_region region;
    const char *complaint;
} Pulled;

static const Pulled *current_pull;

static int32_t copy_pulled(const oh_request *request)
{
    const void *in = oh_pull(request, current_pull->source, current_pull->region);
    if (in)
        memcpy(request->out, in, request->out_size);
    return 0;
}

static void pull_from_nibbles(oh_pass *pass)
{
    oh_tensor source = oh_make_tensor(pass, OH_UINT4, 1, (int64_t[]){8}, "abcd");
    oh_producer_info info = {sizeof info, copy_pulled, NULL, 0, &source, 1, OH_PULLS, 6, 0};
    char read[7] = "";
    oh_read_tensor(pass, oh_produce_tensor(pass, OH_UINT8, 1, (int64_t[]){6}, &info), 0, 6, read);
    assert_string_equal(read, current_pull->complaint ? "" : "bcbcbc");
}

static void a_stride_of_0_repeats_and_a_bad_pull_names_the_pass(void **state)
{
    (void)state;
    current_pull = &(Pulled){0, {2, 4, 3, 0}, NULL};
    run_as_pass(fixture_new(model), pull_from_nibbles);
    static const Pulled mistakes[] = {
        {1, {0, 2, 1, 2}, "pass 'test' (test.so) failed in a weight producer, which pulled source 1 of 1"},
        {0, {2, 8, 1, 8}, "outside the 8 elements of source 0"},
        {0, {0, 2, 3, 4}, "outside"},
        {0, {0, 2, 3, UINT64_MAX / 2 + 1}, "outside"},
        {0, {0, 2, UINT64_MAX, 0}, "larger than any tensor"},
        {0, {1, 2, 1, 2}, "splits a byte"},
        {0, {0, 1, 2, 2}, "splits a byte"},
    };
    for (current_pull = mistakes; current_pull < mistakes + COUNT_OF(mistakes); current_pull++) {
        Fixture *fixture = fixture_new(model);
        assert_int_equal(try_as_pass(fixture, ALL_EFFECTS, pull_from_nibbles), STATUS_PLUGIN);
        assert_error(fixture, current_pull->complaint);
    }
}

static int32_t first_of_all(const oh_request *request)
{
    memcpy(request->out, oh_pull(request, 0, oh_range(0, 1)), sizeof(uint32_t));
    bytes_made += sizeof(uint32_t);
    return 0;
}

static void reduce_a_large_weight(oh_pass *pass)
{
    oh_tensor weight = oh_make_tensor(pass, OH_UINT32, 1, (int64_t[]){1 << 19}, NULL);
    oh_producer_info info = {sizeof info, first_of_all, NULL, 0, &weight, 1, OH_PULLS, 0, 0};
    oh_tensor reduced = oh_produce_tensor(pass, OH_FLOAT, 0, NULL, &info);
    bytes_made = 0;
    oh_tensor derived = oh_map_tensor(pass, OH_FLOAT, reduced, first_of_all, NULL, 0);
    oh_value value = oh_add_constant(pass, oh_main_graph(pass), derived, NULL);
    assert_int_equal(oh_rank_of(pass, oh_compute(pass, oh_main_graph(pass), "Neg", value, NULL, NULL)), 0);
    assert_int_equal(bytes_made, 0);

    float result = 1;
    for (int time = 0; time < 3; time++)
        oh_read_tensor(pass, derived, 0, sizeof result, &result);
    assert_int_equal(bytes_made, 2 * sizeof result);
}

static void a_reduction_runs_only_when_a_pass_reads_it_and_then_once(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model), reduce_a_large_weight);
}

static uint64_t current_traits;

static void produce_with_traits(oh_pass *pass)
{
    oh_tensor source = oh_make_tensor(pass, OH_FLOAT, 2, (int64_t[]){2, 3}, NULL);
    oh_producer_info info = {sizeof info, first_of_all, NULL, 0, &source, 1, current_traits, 2, 0};
    oh_produce_tensor(pass, OH_FLOAT, 2, (int64_t[]){2, 3}, &info);
}

static void traits_that_do_not_fit_are_refused(void **state)
{
    (void)state;
    const uint64_t traits[] = {0, OH_TRANSPOSES, OH_PULLS | OH_TRANSPOSES, OH_PULLS | 4};
    for (size_t index = 0; index < COUNT_OF(traits); index++) {
        current_traits = traits[index];
        Fixture *fixture = fixture_new(model);
        assert_int_equal(try_as_pass(fixture, ALL_EFFECTS, produce_with_traits), STATUS_PLUGIN);
        assert_error(fixture, "oh_produce_tensor: its traits");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_of_steps_gives_the_right_bytes),
        cmocka_unit_test(reading_in_blocks_makes_each_byte_once),
        cmocka_unit_test(reading_two_tensors_by_turns_makes_each_byte_once),
        cmocka_unit_test(a_chain_past_the_limit_on_calls_is_still_made_once),
        cmocka_unit_test(two_transpositions_are_the_original_bytes_unless_those_are_sparse),
        cmocka_unit_test(elements_of_each_width_are_transposed),
        cmocka_unit_test(regions_of_packed_elements_start_on_a_byte),
        cmocka_unit_test(a_stride_of_0_repeats_and_a_bad_pull_names_the_pass),
        cmocka_unit_test(a_reduction_runs_only_when_a_pass_reads_it_and_then_once),
        cmocka_unit_test(traits_that_do_not_fit_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

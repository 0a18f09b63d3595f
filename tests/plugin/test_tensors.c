// A pass makes tensors of each element type, directly and by producers, and reads them.
#include "running.h"

static const char *const model = "g (float[2] x) => (y) { y = Relu (x) }";

enum {
    COUNT = 5 // so that the types under 8 bits end inside a byte
};

static const struct ElementCase {
    int32_t element;
    uint64_t size;
    int64_t ir_version;
} elements[] = {
    {OH_FLOAT, 20, 8},     {OH_UINT8, 5, 8},          {OH_INT8, 5, 8},           {OH_UINT16, 10, 8},
    {OH_INT16, 10, 8},     {OH_INT32, 20, 8},         {OH_INT64, 40, 8},         {OH_BOOL, 5, 8},
    {OH_FLOAT16, 10, 8},   {OH_DOUBLE, 40, 8},        {OH_UINT32, 20, 8},        {OH_UINT64, 40, 8},
    {OH_COMPLEX64, 40, 8}, {OH_COMPLEX128, 80, 8},    {OH_BFLOAT16, 10, 8},      {OH_FLOAT8E4M3FN, 5, 9},
    {OH_FLOAT8E5M2, 5, 9}, {OH_FLOAT8E4M3FNUZ, 5, 9}, {OH_FLOAT8E5M2FNUZ, 5, 9}, {OH_UINT4, 3, 10},
    {OH_INT4, 3, 10},      {OH_FLOAT4E2M1, 3, 11},    {OH_FLOAT8E8M0, 5, 12},    {OH_UINT2, 2, 13},
    {OH_INT2, 2, 13},      {OH_FLOAT6E2M3, 4, 14},    {OH_FLOAT6E3M2, 4, 14},
};

static void add_each_element(oh_pass *pass)
{
    unsigned char bytes[80];
    unsigned char read[sizeof bytes];
    for (size_t index = 0; index < sizeof bytes; index++)
        bytes[index] = index % 3 == 0;
    for (const struct ElementCase *row = elements; row < elements + COUNT_OF(elements); row++) {
        oh_tensor made = oh_make_tensor(pass, row->element, 1, (int64_t[]){COUNT}, bytes);
        oh_tensor tensor = oh_constant(pass, oh_add_constant(pass, oh_main_graph(pass), made, NULL));
        assert_int_equal(oh_element_of(pass, tensor), row->element);
        assert_int_equal(oh_tensor_size(pass, tensor), row->size);
        oh_read_tensor(pass, tensor, 1, row->size - 1, read);
        assert_memory_equal(read, bytes + 1, row->size - 1);
        assert_int_equal(ir_version_in(pass), row->ir_version);
    }
}

static void each_element_type_is_made_and_raises_the_ir_version(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model), add_each_element);
}

static void bring_types_in_other_ways(oh_pass *pass)
{
    oh_tensor tensor = oh_make_tensor(pass, OH_FLOAT8E5M2, 0, NULL, NULL);
    oh_set_items(pass, maker_of(pass, "y"), "extra", OH_ATTRIBUTE_TENSOR, 1, &tensor);
    assert_int_equal(ir_version_in(pass), 9);
    oh_type sequence = oh_make_type(pass, OH_SEQUENCE_TYPE, 0, 0, NULL, oh_tensor_type(pass, OH_INT4, 0, NULL));
    oh_value input = oh_add_graph_input(pass, oh_main_graph(pass), "more", sequence);
    assert_int_equal(ir_version_in(pass), 10);
    oh_declare_type(pass, input, oh_tensor_type(pass, OH_INT2, 0, NULL));
    assert_int_equal(ir_version_in(pass), 13);
}

static void attributes_and_declarations_raise_the_ir_version(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model), bring_types_in_other_ways);
}

static void make_strings(oh_pass *pass)
{
    char text[] = "a\0b";
    oh_tensor tensor = oh_make_tensor(pass, OH_STRING, 1, (int64_t[]){2}, (oh_bytes[]){{NULL, 0}, {text, 3}});
    text[2] = '!';
    tensor = oh_reshape_tensor(pass, tensor, 2, (int64_t[]){2, 1});
    assert_int_equal(oh_tensor_size(pass, tensor), 0);
    assert_int_equal(oh_tensor_string(pass, tensor, 0).size, 0);
    assert_int_equal(oh_tensor_string(pass, tensor, 1).size, 3);
    assert_memory_equal(oh_tensor_string(pass, tensor, 1).data, "a\0b", 3);
}

static void strings_are_copied(void **state)
{
    (void)state;
    run_as_pass(fixture_new(model), make_strings);
}

// Adds the context to each byte of a matrix with two columns.
static int32_t add_to_bytes(const oh_request *request)
{
    assert_int_equal((uintptr_t)request->context % _Alignof(max_align_t), 0);
    const uint8_t *source = (const uint8_t *)request->sources[0] + 2 * request->first_row;
    for (uint64_t index = 0; index < 2 * request->row_count; index++)
        ((uint8_t *)request->out)[index] = source[index] + *(const uint8_t *)request->context;
    return 0;
}

static void chain_producers(oh_pass *pass)
{
    const int64_t sizes[] = {3, 2};
    oh_tensor tensor = oh_make_tensor(pass, OH_UINT8, 2, sizes, (uint8_t[]){1, 2, 3, 4, 5, 6});
    uint8_t addend = 10;
    tensor = oh_derive_tensor(pass, OH_UINT8, 2, sizes, tensor, add_to_bytes, &addend, 1);
    addend = 100;

    // A descriptor from a later level has more at its end.
    struct {
        oh_producer_info info;
        uint64_t more;
    } later = {{sizeof later, add_to_bytes, &addend, 1, &tensor, 1, 0, 0, 0}, 0};
    oh_add_constant(pass, oh_main_graph(pass), oh_produce_tensor(pass, OH_UINT8, 2, sizes, &later.info), "made");
    addend = 0;
}

static void read_produced(oh_pass *pass)
{
    uint8_t bytes[3];
    oh_read_tensor(pass, oh_initializer(pass, oh_next_initializer(pass, oh_main_graph(pass), NULL)), 1, 3, bytes);
    assert_memory_equal(bytes, ((uint8_t[]){112, 113, 114}), 3);
}

static void producers_chain_and_outlive_their_pass(void **state)
{
    (void)state;
    run_as_pass(run_as_pass(fixture_new(model), chain_producers), read_produced);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_element_type_is_made_and_raises_the_ir_version),
        cmocka_unit_test(attributes_and_declarations_raise_the_ir_version),
        cmocka_unit_test(strings_are_copied),
        cmocka_unit_test(producers_chain_and_outlive_their_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

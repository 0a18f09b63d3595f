#include "fixture.h"
#include "lib/operators/operators.h"

static void an_opset_has_the_last_version_before_it(void **state)
{
    (void)state;
    assert_int_equal(schema_find("", "Squeeze", 12)->since, 11);
    assert_int_equal(schema_find("", "Squeeze", 13)->since, 13);
    assert_null(schema_find("", "Gelu", 19));
    assert_null(schema_find("", "Relu", schema_newest_opset("") + 1));
    assert_null(schema_find("", "Scaler", 13));
    assert_non_null(schema_find("ai.onnx.ml", "Scaler", 1));
    assert_null(schema_find("com.microsoft", "Gelu", 1));
}

static void every_row_is_found(void **state)
{
    (void)state;
    for (const Schema *row = schemas; row < schemas + schema_count; row++)
        assert_ptr_equal(schema_find(row->domain, row->op_type, row->since), row);
}

static void operands_know_their_element_types(void **state)
{
    (void)state;
    assert_false(operand_takes(schema_input(schema_find("", "Relu", 13), 0), OH_INT32));
    assert_true(operand_takes(schema_input(schema_find("", "Relu", 14), 0), OH_INT32));
    assert_null(schema_input(schema_find("", "Relu", 14), 1));
    assert_string_equal(schema_input(schema_find("", "Concat", 13), 500)->name, "inputs");
}

static void attributes_know_their_defaults(void **state)
{
    (void)state;
    const SchemaAttribute *alpha = schema_attribute(schema_find("", "HardSigmoid", 13), "alpha");
    assert_true(*(const float *)alpha->fallback.items == 0.2F);
    assert_false(schema_attribute(schema_find("", "Transpose", 13), "perm")->has_default);
    assert_null(schema_attribute(schema_find("", "Squeeze", 13), "axes"));
}

static void random_operators_are_not_pure(void **state)
{
    (void)state;
    assert_false(schema_find("", "RandomUniformLike", 13)->traits & SCHEMA_PURE);
    assert_false(schema_find("", "Dropout", 7)->traits & SCHEMA_PURE);
    assert_false(schema_find("", "Loop", 13)->traits & SCHEMA_PURE);
    assert_true(schema_find("", "Gemm", 29)->traits & SCHEMA_PURE);
    assert_true(schema_find("", "Add", 7)->traits & SCHEMA_COMMUTATIVE);
    assert_false(schema_find("", "Add", 6)->traits & SCHEMA_COMMUTATIVE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_opset_has_the_last_version_before_it), cmocka_unit_test(every_row_is_found),
        cmocka_unit_test(operands_know_their_element_types),       cmocka_unit_test(attributes_know_their_defaults),
        cmocka_unit_test(random_operators_are_not_pure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

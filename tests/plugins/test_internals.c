// What the tests in tests/passes cannot see through the binary: how a weight is held before it is written, and an order
// of passes that a pipeline would refuse.
#include "fixture.h"

// Some nodes that make `y` from `x` and from a weight `w` of 70 by 90, which holds 0, 1, 2 and so on.
static Fixture *with_weight(const char *x, const char *nodes)
{
    Text elements = {0};
    for (int index = 0; index < 70 * 90; index++)
        text_format(&elements, "%s%d", index ? ", " : "", index);
    Fixture *f =
        fixture_at(13, "g (float[%s] x) => (y) <float[70,90] w = {%s}> { %s }", x, text_string(&elements), nodes);
    text_free(&elements);
    return f;
}

static const Tensor *weight_of(Fixture *f, const char *op_type)
{
    return node_input(fixture_first(f, op_type), 1)->initializer;
}

static void matmul_gemm_transposes_on_demand(void **state)
{
    (void)state;
    Fixture *f = with_weight("1,70", "y = MatMul (x, w)");
    fixture_run(f, "matmul_gemm", NULL);
    const Tensor *tensor = weight_of(f, "Gemm");
    assert_int_equal(tensor->storage, STORAGE_PRODUCER);
    float element = 0;
    assert_true(tensor_read(tensor, (81 * 70 + 66) * sizeof element, sizeof element, &element, &f->error));
    assert_int_equal((int)element, 66 * 90 + 81);
}

static void fold_constants_transposes_on_demand(void **state)
{
    (void)state;
    Fixture *f = with_weight("1,90", "t = Transpose (w)  y = MatMul (x, t)");
    fixture_run(f, "fold_constants", NULL);
    assert_int_equal(weight_of(f, "MatMul")->storage, STORAGE_PRODUCER);
}

static void two_transpositions_cancel(void **state)
{
    (void)state;
    Fixture *f = with_weight("1,70", "t = Transpose (w)  u = Transpose (t)  y = MatMul (x, u)");
    fixture_run(f, "fold_constants", NULL);
    assert_ops(f, "MatMul");
    assert_int_not_equal(weight_of(f, "MatMul")->storage, STORAGE_PRODUCER);
}

static void exclusions_add_up_without_the_nodes_erased_between(void **state)
{
    (void)state;
    Fixture *f = fixture_new("g (float[2] x) => (y) { [dead] d = Relu (x)  [live] a = Relu (x)  [last] y = Neg (a) }");
    fixture_run(f, "exclude_nodes", "{\"rules\": [{\"op\": \"Relu\"}]}");
    assert_contains(fixture_result(f, "nodes_to_exclude"), "dead");
    fixture_run(f, "cleanup", NULL);
    fixture_run(f, "exclude_nodes", "{\"rules\": [{\"op\": \"Neg\"}]}");
    assert_contains(fixture_result(f, "nodes_to_exclude"), "last");
    assert_contains(fixture_result(f, "nodes_to_exclude"), "live");
    assert_lacks(fixture_result(f, "nodes_to_exclude"), "dead");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matmul_gemm_transposes_on_demand),
        cmocka_unit_test(fold_constants_transposes_on_demand),
        cmocka_unit_test(two_transpositions_cancel),
        cmocka_unit_test(exclusions_add_up_without_the_nodes_erased_between),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

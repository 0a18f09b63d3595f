// Each way to transpose, against the definition. tests/e2e/test_transpose.py runs the same on other processors.
#include "fixture.h"

#include "transpose_cases.h"

static void the_portable_way_is_right_on_odd_sizes(void **state)
{
    (void)state;
    assert_int_equal(count_wrong_cases(oh_transpose_portably), 0);
}

static void the_fastest_way_gives_the_same_bytes(void **state)
{
    (void)state;
    assert_int_equal(count_wrong_cases(oh_transpose), 0);
}

static void pulling_tiles_gives_the_same_bytes(void **state)
{
    (void)state;
    assert_int_equal(count_wrong_cases(transpose_by_pulling), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_portable_way_is_right_on_odd_sizes),
        cmocka_unit_test(the_fastest_way_gives_the_same_bytes),
        cmocka_unit_test(pulling_tiles_gives_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

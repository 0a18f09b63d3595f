// Rules whose result depends on tracked elements, and the old versions of operators that onnxruntime no longer runs.
#include "support/fixture.h"

typedef struct Case {
    int32_t opset;
    const char *constants, *nodes;
    const char *expected; // the type of y, or a part of the warning
} Case;

static Fixture *infer_case(const Case *test)
{
    return fixture_at(test->opset,
                      "g (float[b,s,32] x, float[b,4,s,8] heads, float[2,3] small, int64[2] free) => (y)"
                      "<int64[1] k0 = {0}, int64[1] k1 = {1}, int64[1] k2 = {2}, int64[1] rest = {-1},"
                      " int64[1] end = {9223372036854775807} %s %s>"
                      "{ shape = Shape(x) b = Gather(shape, k0) s = Gather(shape, k1) %s }",
                      *test->constants ? "," : "", test->constants, test->nodes);
}

static void check_types(const Case *cases, size_t count)
{
    for (const Case *test = cases; test < cases + count; test++) {
        Fixture *f = infer_case(test);
        assert_type(f, "y", test->expected);
        assert_string_equal(text_string(&f->warnings), "");
    }
}

static void reshape_minds_zero_and_minus_one(void **state)
{
    (void)state;
    static const Case cases[] = {
        {13, "int64[3] t = {0, -1, 8}", "y = Reshape(x, t)", "float[b,4*s,8]"},
        {13, "", "t = Concat<axis=0>(b, s, rest, k2) y = Reshape(x, t)", "float[b,s,16,2]"},
        {13, "", "f = Flatten<axis=2>(x) y = Reshape(f, shape)", "float[b,s,32]"},
        {13, "int64[1] k8 = {8}", "t = Concat<axis=0>(rest, s, k8) y = Reshape(heads, t)",
         "float[4*b*min(s,1),max(s,4-4*s),8]"},
        {14, "int64[1] k8 = {8}", "t = Concat<axis=0>(rest, s, k8) y = Reshape<allowzero=1>(heads, t)",
         "float[4*b,s,8]"},
        {14, "", "less = Sub(s, k2) t = Concat<axis=0>(less, k1) y = Reshape<allowzero=1>(x, t)", "float[32*b*s,1]"},
        {13, "", "q = Mul(s, s) t = Concat<axis=0>(s, s) m = ConstantOfShape(t) y = Reshape(m, q)", "float[s*s]"},
        {13, "", "y = Reshape(x, free)", "float[?,?]"},
        {13, "", "y = Squeeze(x)", "float[]"},
    };
    check_types(cases, COUNT_OF(cases));
}

static void slices_are_clamped(void **state)
{
    (void)state;
    static const Case cases[] = {
        {13, "int64[1] size = {512}", "table = ConstantOfShape(size) y = Slice(table, k0, s)", "float[min(s,512)]"},
        {13, "", "y = Slice(x, rest, end, k1)", "float[b,min(s,1),32]"},
        {13, "", "two = Concat<axis=1>(x, x) n = Add(s, s) e = Sub(n, k1) y = Slice(two, k0, e, k1)",
         "float[b,max(2*s-1,0),32]"},
        {13, "", "y = Slice(x, k1, end, k1)", "float[b,max(s-1,0),32]"},
        {13, "", "y = Slice(x, k0, end, k1, k2)", "float[b,(s+1)//2,32]"},
        {13, "int64[1] front = {-9223372036854775807}", "y = Slice(x, rest, front, k1, rest)", "float[b,s,32]"},
        {13, "", "y = Slice(x, rest, end, k1, rest)", "float[b,?,32]"},
    };
    check_types(cases, COUNT_OF(cases));
}

static void elements_are_tracked(void **state)
{
    (void)state;
    static const Case cases[] = {
        {13, "", "t = Concat<axis=0>(b, rest) e = Equal(t, rest) u = Where(e, k1, t) y = ConstantOfShape(u)",
         "float[b,1]"},
        {13, "float half = {0.5}",
         "f = Cast<to=1>(s) h = Mul(f, half) c = Ceil(h) t = Cast<to=7>(c) y = ConstantOfShape(t)", "float[(s+1)//2]"},
        {13, "float tenth = {0.1}", "f = Cast<to=1>(s) h = Mul(f, tenth) t = Cast<to=7>(h) y = ConstantOfShape(t)",
         "float[?]"},
        {13, "", "n = Cast<to=2>(s) t = Cast<to=7>(n) y = ConstantOfShape(t)", "float[?]"},
        {13, "", "n = Add(s, end) t = Min(n, k2) y = ConstantOfShape(t)", "float[?]"},
        {13, "", "t = ReduceProd(shape) y = ConstantOfShape(t)", "float[32*b*s]"},
        {13, "", "t = ScatterElements(shape, k0, k2) y = ConstantOfShape(t)", "float[2,s,32]"},
        {13, "int64[2] p = {1, 0}", "t = Pad(s, p) y = ConstantOfShape(t)", "float[0,s]"},
        {13, "", "t = Tile(s, k2) y = ConstantOfShape(t)", "float[s,s]"},
        {13, "", "t, u, v = Split(shape) y = ConstantOfShape(u)", "float[s]"},
        {13, "int64[2,2] m = {1, 2, 3, 4}",
         "n = Concat<axis=1>(m, m) p = Transpose(n) t = Reshape(p, rest) y = ConstantOfShape(t)",
         "float[1,3,2,4,1,3,2,4]"},
        {13, "int64[3] m = {5, 0, 7}", "y = NonZero(m)", "int64[1,2]"},
    };
    check_types(cases, COUNT_OF(cases));
}

static void old_versions_have_their_own_meaning(void **state)
{
    (void)state;
    static const Case cases[] = {
        {1, "", "y = Reshape<shape=[0, -1]>(x)", "float[b,32*s]"},
        {1, "", "y = Cast<to=\"INT32\">(x)", "int32[b,s,32]"},
        {1, "", "y = Concat(x, x)", "float[b,2*s,32]"},
        {1, "", "y = Pad<paddings=[0, 1, 0, 2]>(small)", "float[2,6]"},
        {1, "", "y = Tile(x, k2, k1)", "float[b,2*s,32]"},
        {1, "", "y = Upsample<height_scale=2.0, width_scale=1.5>(heads)", "float[b,4,2*s,12]"},
        {6, "float[2] column = {0, 1}", "y = Add<broadcast=1, axis=0>(small, column)", "float[2,3]"},
        {7, "", "y = Upsample<scales=[1.0, 2.0]>(small)", "float[2,6]"},
        {9, "", "y = Slice<starts=[1], ends=[-1], axes=[2]>(x)", "float[b,s,30]"},
    };
    check_types(cases, COUNT_OF(cases));
}

static void impossible_nodes_are_reported(void **state)
{
    (void)state;
    static const Case cases[] = {
        {13, "int64[2] t = {4, -1}", "y = Reshape(small, t)", "does not fit 6 elements"},
        {13, "int64[2] t = {-1, -1}", "y = Reshape(small, t)", "cannot have -1 at index 1"},
        {13, "", "y = Add(shape, free)", "sizes 3 and 2 cannot be broadcast"},
        {13, "", "y = Add(small, shape)", "mixes float and int64"},
        {13, "", "y = Concat<axis=3>(x, x)", "axis 3 is out of range"},
        {13, "int64[2] t = {2, 9}", "y, z = Split(shape, t)", "must be equal"},
        {13, "int64[2] t = {0, 0}", "y = Unsqueeze(x, t)", "an axis twice"},
        {13, "", "y = ConstantOfShape(rest)", "would have size -1"},
        {13, "", "y = Tile(x, k2)", "1 repeats where 3 are needed"},
    };
    for (const Case *test = cases; test < cases + COUNT_OF(cases); test++)
        assert_warning(infer_case(test), test->expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reshape_minds_zero_and_minus_one),
        cmocka_unit_test(slices_are_clamped),
        cmocka_unit_test(elements_are_tracked),
        cmocka_unit_test(old_versions_have_their_own_meaning),
        cmocka_unit_test(impossible_nodes_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

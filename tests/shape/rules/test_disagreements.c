// Where the specification, onnx's inference and onnxruntime give different shapes, beside the nearest case where they
// agree.
#include "rule_cases.h"

RULE_CASES(
    disputed_pools,
    {19, "(float[1,1,8] x) => (y) { y = MaxPool <kernel_shape = [3], dilations = [2], auto_pad = \"SAME_UPPER\"> (x) }",
     "float[1,1,?]"},
    {19, "(float[1,1,8] x) => (y) { y = MaxPool <kernel_shape = [1], dilations = [2], auto_pad = \"SAME_UPPER\"> (x) }",
     "float[1,1,8]"},
    {19,
     "(float[1,1,8] x) => (y) { y = MaxPool <kernel_shape = [1], strides = [3], ceil_mode = 1, auto_pad = "
     "\"SAME_LOWER\"> (x) }",
     "float[1,1,?]"},
    {22,
     "(float[1,1,8] x) => (y) { y = MaxPool <kernel_shape = [1], strides = [3], ceil_mode = 1, auto_pad = "
     "\"SAME_LOWER\"> (x) }",
     "float[1,1,3]"},
    {19, "(float[1,1,8] x) => (y) { y = MaxPool <kernel_shape = [3], pads = [1, 1], auto_pad = \"VALID\"> (x) }",
     "float[1,1,?]"},
    {19, "(float[1,1,8] x) => (y) { y = MaxPool <kernel_shape = [3], pads = [0, 0], auto_pad = \"VALID\"> (x) }",
     "float[1,1,6]"},
    {19, "(float[1,1,8] x) => (y) { y = MaxPool <kernel_shape = [3], pads = [0, 0], auto_pad = \"SAME_UPPER\"> (x) }",
     "float[1,1,?]"},
    {22, "(float[1,1,8] x) => (y) { y = MaxPool <kernel_shape = [10], strides = [2], ceil_mode = 1> (x) }",
     "float[1,1,?]"})

RULE_CASES(
    disputed_transposed_convolutions,
    {13,
     "(float[1,1,4] x, float[1,1,3] k) => (y) { y = ConvTranspose <strides = [2], output_padding = [1], auto_pad = "
     "\"SAME_UPPER\"> (x, k) }",
     "float[1,1,?]"},
    {13,
     "(float[1,1,4] x, float[1,1,3] k) => (y) { y = ConvTranspose <strides = [2], auto_pad = \"SAME_UPPER\"> (x, k) }",
     "float[1,1,8]"},
    {13, "(float[1,1,4] x, float[1,1,3] k) => (y) { y = ConvTranspose <output_shape = [3]> (x, k) }", "float[]"},
    {13, "(float[1,1,4] x, float[1,1,3] k) => (y) { y = ConvTranspose <output_shape = [4]> (x, k) }", "float[1,1,4]"})

RULE_CASES(disputed_resizes,
           {19,
            "(float[4] x) => (y) <float[2] r = {0, 0.5}, float[1] s = {2}> { y = Resize "
            "<coordinate_transformation_mode = \"tf_crop_and_resize\"> (x, r, s) }",
            "float[?]"},
           {19,
            "(float[4] x) => (y) <float[2] r = {0, 1}, float[1] s = {2}> { y = Resize <coordinate_transformation_mode "
            "= \"tf_crop_and_resize\"> (x, r, s) }",
            "float[8]"},
           {19,
            "(float[4,3] x) => (y) <int64[1] s = {6}> { y = Resize <axes = [-1], keep_aspect_ratio_policy = "
            "\"not_larger\"> (x, \"\", \"\", s) }",
            "float[4,?]"},
           {19,
            "(float[4,3] x) => (y) <int64[1] s = {6}> { y = Resize <axes = [1], keep_aspect_ratio_policy = "
            "\"not_larger\"> (x, \"\", \"\", s) }",
            "float[4,6]"})

RULE_CASES(disputed_axes,
           {18, "(float[4] x) => (y) <int64[1] s = {9}> { y = CenterCropPad <axes: ints = []> (x, s) }", "float[?]"},
           {9, "(float[n] x) => (y) { y = Unsqueeze <axes = [-1]> (x) }", "float[]"},
           {11, "(float[n] x) => (y) { y = Unsqueeze <axes = [-1]> (x) }", "float[n,1]"},
           {9, "(float[n,1] x) => (y) { y = Squeeze <axes = [-1]> (x) }", "float[]"},
           {13, "(float[1,1,1] x, int64[2] axes) => (y) { y = Squeeze(x, axes) }", "float[]"})

RULE_CASES(
    disputed_operands, {13, "(float[1,0] e, float[n,5] x) => (y) { y = Concat <axis = 1> (e, x) }", "float[n,5]"},
    {13, "(float[3] x, float[1,3] slope) => (y) { y = PRelu(x, slope) }", "float[]"},
    {23, "(float[b,2,s,4] q, float[b,2,p,4] past) => (w) { y, \"\", \"\", w = Attention(q, q, q, \"\", past, past) }",
     "float[b,2,s,?]"},
    {23, "(float[b,2,s,4] q, float[b,2,p,4] past) => (w) { y, k, v, w = Attention(q, q, q, \"\", past, past) }",
     "float[b,2,s,p+s]"})

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(disputed_pools),    cmocka_unit_test(disputed_transposed_convolutions),
        cmocka_unit_test(disputed_resizes),  cmocka_unit_test(disputed_axes),
        cmocka_unit_test(disputed_operands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Rules for convolutions and pools.
#include "rule_cases.h"

RULE_CASES(convolution_sizes_are_expressions,
           {13, "(float[n,3,h,w] x, float[8,3,3,3] k) => (y) { y = Conv <pads = [1, 1, 1, 1]> (x, k) }",
            "float[n,8,h,w]"},
           {13,
            "(float[n,4,h,w] x, float[8,2,4,3] k) => (y) "
            "{ y = Conv <group = 2, strides = [4, 1], dilations = [1, 2]> (x, k) }",
            "float[n,8,h//4,w-4]"},
           {13,
            "(float[n,3,9] x, float[8,3,3] k) => (y) { y = Conv <auto_pad = \"SAME_UPPER\", strides = [2]> (x, k) }",
            "float[n,8,5]"},
           {13, "(float[] x, float[8,3,3] k) => (y) { y = Conv(x, k) }", "float[?,8,?]"},
           {29, "(float[b,4,t] x, float[4,1,3] k) => (y, s) { y, s = CausalConvWithState <dilation = 2> (x, k) }",
            "float[b,4,t] float[b,4,4]"})

RULE_CASES(transposed_convolution_undoes_the_stride,
           {13,
            "(float[n,4,t] x, float[4,3,4] k) => (y) "
            "{ y = ConvTranspose <strides = [2], pads = [1, 1], group = 2> (x, k) }",
            "float[n,6,2*t]"},
           {13, "(float[n,4,t] x, float[4,3,4] k) => (y) { y = ConvTranspose <output_shape = [10]> (x, k) }",
            "float[n,3,10]"},
           {13,
            "(float[n,4,t] x, float[4,3,2] k) => (y) "
            "{ y = ConvTranspose <strides = [3], auto_pad = \"SAME_UPPER\"> (x, k) }",
            "float[n,3,?]"})

RULE_CASES(malformed_windows_are_contradictions,
           {13, "(float[1,3,8] x, float[8,3,3] k) => (y) { y = Conv <strides = [0]> (x, k) }", "!'strides' holds 0"},
           {13, "(float[1,3,8] x, float[8,3,3] k) => (y) { y = Conv <pads = [1]> (x, k) }",
            "!'pads' has 1 numbers, but must have 2"},
           {13, "(float[1,3,8] x, float[8,4,3] k) => (y) { y = Conv(x, k) }", "!sizes 3 and 4"},
           {13, "(float[1,3,2] x, float[8,3,9] k) => (y) { y = Conv(x, k) }", "!would have size -6"},
           {13, "(float[8] x) => (y) { y = MaxPool <kernel_shape = [2]> (x) }", "!must have rank at least 3"},
           {13, "(float[1,3,8] x, float[8,3,3] k) => (y) { y = Conv <dilations = [9223372036854775807]> (x, k) }",
            "float[1,8,?]"})

RULE_CASES(pools_allow_for_an_input_smaller_than_the_window,
           {13, "(float[n,3,9,1] x) => (y, i) { y, i = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (x) }",
            "float[n,3,4,1] int64[n,3,4,1]"},
           {13, "(float[n,3,t] x) => (y) { y = MaxPool <kernel_shape = [2], strides = [2]> (x) }",
            "float[n,3,max(t//2,1)]"},
           {13, "(float[n,3,t] x) => (y) { y = MaxPool <kernel_shape = [3], strides = [2], pads = [1, 1]> (x) }",
            "float[n,3,(t+1)//2]"})

RULE_CASES(ceil_mode_drops_a_window_in_the_padding_from_opset_22,
           {19, "(float[1,1,4] x) => (y) { y = AveragePool <kernel_shape = [3], strides = [2], ceil_mode = 1> (x) }",
            "float[1,1,2]"},
           {19, "(float[1,1,2] x) => (y) { y = AveragePool <kernel_shape = [1], strides = [2], ceil_mode = 1> (x) }",
            "float[1,1,?]"},
           {22, "(float[1,1,2] x) => (y) { y = AveragePool <kernel_shape = [1], strides = [2], ceil_mode = 1> (x) }",
            "float[1,1,1]"})

RULE_CASES(other_pools, {13, "(float[n,c,h,w] x) => (y) { y = GlobalAveragePool(x) }", "float[n,c,1,1]"},
           {13, "(float[n,c,t] x, int64[n,c,t] i) => (y) { y = MaxUnpool <kernel_shape = [2], strides = [2]> (x, i) }",
            "float[n,c,2*t]"},
           {16, "(float[n,c,h,w] x, float[r,4] b, int64[r] i) => (y) { y = RoiAlign <output_height = 7> (x, b, i) }",
            "float[r,c,7,1]"},
           {13, "(float[n,c,h,w] x, float[r,5] b) => (y) { y = MaxRoiPool <pooled_shape = [2, 3]> (x, b) }",
            "float[r,c,2,3]"})

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolution_sizes_are_expressions),
        cmocka_unit_test(transposed_convolution_undoes_the_stride),
        cmocka_unit_test(malformed_windows_are_contradictions),
        cmocka_unit_test(pools_allow_for_an_input_smaller_than_the_window),
        cmocka_unit_test(ceil_mode_drops_a_window_in_the_padding_from_opset_22),
        cmocka_unit_test(other_pools),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

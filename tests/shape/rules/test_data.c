// Rules for quantization, signals, images, strings, random numbers and selections.
#include "rule_cases.h"

RULE_CASES(quantization_takes_its_type_from_the_zero_point_or_an_attribute,
           {13, "(float[n] x, float s) => (y) { y = QuantizeLinear(x, s) }", "uint8[n]"},
           {21, "(float[n] x, float s, int4 z) => (y) { y = QuantizeLinear(x, s, z) }", "int4[n]"},
           {28, "(float[n] x, float s) => (y) { y = QuantizeLinear <output_dtype = 27> (x, s) }", "float6e2m3[n]"},
           {21, "(int8[n] x, float16 s) => (y) { y = DequantizeLinear(x, s) }", "float16[n]"},
           {13, "(float[n] x) => (y, s, z) { y, s, z = DynamicQuantizeLinear(x) }", "uint8[n] float uint8"})

RULE_CASES(packing_rounds_up_to_whole_words,
           {29, "(uint8[n,11] x) => (y) { y = Pack <bits = 3, output_type = 12> (x) }", "uint32[n,2]"},
           {29, "(uint8[11,n] x) => (y) { y = Pack <radix = 3, group_size = 5, axis = 0> (x) }", "uint8[3,n]"},
           {29, "(uint8[11] x) => (y) { y = Pack <radix = 3, group_size = 9223372036854775807> (x) }", "uint8[?]"},
           {29, "(uint32[n,2] x) => (y) <int64 c = {11}> { y = Unpack <bits = 3> (x, c) }", "uint8[n,11]"},
           {29, "(uint8[36] x) => (y) { y = DequantizePacked <shape = [2, 32], format = \"gguf:q4_0\"> (x) }",
            "float[2,32]"})

RULE_CASES(spectra_of_real_signals_are_halved,
           {17, "(float[b,16,1] x) => (y) { y = DFT <onesided = 1> (x) }", "float[b,9,2]"},
           {20, "(float[b,9,2] x) => (y) { y = DFT <onesided = 1, inverse = 1> (x) }", "float[b,16,1]"},
           {20, "(float[b,16,1] x, int64 axis) => (y) { y = DFT(x, \"\", axis) }", "float[b,16,2]"},
           {20, "(float[b,16,1] x, int64 n) => (y) { y = DFT(x, n) }", "float[b,?,2]"},
           {17, "(float[b,16] x) => (y) { y = DFT(x) }", "float[]"},
           {17, "(float[b,t,1] x, float[16] w) => (y) <int64 step = {8}> { y = STFT(x, step, w) }",
            "float[b,t//8-1,9,2]"},
           {17, "(float[b,64,1] x, float[16] w) => (y) <int64 step = {0}> { y = STFT(x, step, w) }", "float[b,?,9,2]"},
           {17, "() => (y) <int64 n = {10}> { y = HannWindow <output_datatype = 11> (n) }", "double[10]"})

RULE_CASES(images_are_rearranged,
           {13, "(float[n,8,h,w] x) => (y) { y = DepthToSpace <blocksize = 2> (x) }", "float[n,2,2*h,2*w]"},
           {13, "(float[n,2,h,6] x) => (y) { y = SpaceToDepth <blocksize = 2> (x) }", "float[n,8,h//2,3]"},
           {13, "(float[1,2,4,6] x) => (y) { y = SpaceToDepth <blocksize = 0> (x) }", "float[1,0,?,?]"},
           {16, "(float[n,c,h,w] x, float[n,p,q,2] grid) => (y) { y = GridSample(x, grid) }", "float[n,c,p,q]"},
           {20, "(float[n,2,3] t, float[n,c,h,w] x) => (y) { s = Shape(x)  y = AffineGrid(t, s) }", "float[n,h,w,2]"},
           {18,
            "(float[n,12,l] x) => (y) <int64[2] image = {5, 6}, int64[2] block = {2, 3}> "
            "{ y = Col2Im(x, image, block) }",
            "float[n,2,5,6]"},
           {18, "(float[h,w,3] x) => (y) <int64[1] s = {7}> { y = CenterCropPad <axes = [-2]> (x, s) }",
            "float[h,7,3]"},
           {18, "(float[h,w] x) => (y) <int64[1] s = {7}> { y = CenterCropPad(x, s) }", "!1 sizes for 2 axes"})

RULE_CASES(strings_leave_open_what_their_contents_decide,
           {20, "(string[n,1] a, string[3] b) => (y) { y = StringConcat(a, b) }", "string[n,3]"},
           {20, "(string[n] x) => (y, z) { y, z = StringSplit(x) }", "string[n,?] int64[n]"},
           {20, "(string[1,4] x) => (y) { y = StringNormalizer <stopwords = [\"a\"]> (x) }", "string[1,?]"},
           {20, "(int64[n,4] x) => (y) { y = TfIdfVectorizer <ngram_indexes = [0, 6, 2]> (x) }", "float[n,7]"})

RULE_CASES(random_numbers_have_a_known_shape,
           {13, "() => (y) { y = RandomNormal <shape = [2, 3], dtype = 11> () }", "double[2,3]"},
           {13, "() => (y) { y = RandomUniform <shape = [-2]> () }", "!would have size -2"},
           {13, "(int64[n] x) => (y) { y = RandomUniformLike <dtype = 1> (x) }", "float[n]"},
           {13, "(float[n,5] x) => (y) { y = Multinomial <sample_size = 3> (x) }", "int32[n,3]"})

RULE_CASES(selections_state_the_counts_that_are_known,
           {9, "(float[n,9] x) => (y, i) { y, i = TopK <k = 3> (x) }", "float[n,3] int64[n,3]"},
           {13, "(float[n,9] x, int64[1] k) => (y, i) { y, i = TopK <axis = 0> (x, k) }", "float[?,9] int64[?,9]"},
           {13, "(float[n,2] x) => (y, i, inverse, c) { y, i, inverse, c = Unique(x) }",
            "float[?] int64[?] int64[2*n] int64[?]"},
           {13, "(float[n,3] x) => (y) <bool[3] c = {1, 0, 1}> { y = Compress <axis = 1> (x, c) }", "float[n,2]"},
           {13, "(float[n,3] x) => (y) <bool[3] c = {1, 0, 1}> { y = Compress <axis = 0> (x, c) }", "float[?,3]"},
           {13, "(int64[n,3] x, float[2] v) => (y) <float d = {5}> { y = OneHot <axis = 1> (x, d, v) }",
            "float[n,5,3]"})

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantization_takes_its_type_from_the_zero_point_or_an_attribute),
        cmocka_unit_test(packing_rounds_up_to_whole_words),
        cmocka_unit_test(spectra_of_real_signals_are_halved),
        cmocka_unit_test(images_are_rearranged),
        cmocka_unit_test(strings_leave_open_what_their_contents_decide),
        cmocka_unit_test(random_numbers_have_a_known_shape),
        cmocka_unit_test(selections_state_the_counts_that_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

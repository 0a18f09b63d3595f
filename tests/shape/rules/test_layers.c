// Rules for activations, products, normalisations, recurrent layers, attention and losses.
#include "rule_cases.h"

RULE_CASES(activations_keep_the_shape, {6, "(float16[n,3] x) => (y) { y = Relu(x) }", "float16[n,3]"},
           {13, "(float[n,3] x, float[3] slope) => (y) { y = PRelu(x, slope) }", "float[n,3]"},
           {13, "(float[n,1] x, float[3] slope) => (y) { y = PRelu(x, slope) }", "float[n,?]"},
           {28, "(float[n,m] a, float[n,4] b) => (y) { y = SwiGLU(a, b) }", "float[n,4]"},
           {13, "(float[n,3] x) => (y) { y = Softmax <axis = 2> (x) }", "!axis 2 is out of range"})

RULE_CASES(dropout_mask_is_boolean_from_opset_10,
           {7, "(float[n] x) => (y, mask) { y, mask = Dropout(x) }", "float[n] float[n]"},
           {10, "(float[n] x) => (y, mask) { y, mask = Dropout(x) }", "float[n] bool[n]"})

RULE_CASES(matmul_broadcasts_batches_and_drops_the_axis_of_a_vector,
           {13, "(float[b,1,m,4] a, float[5,4,n] w) => (y) { y = MatMul(a, w) }", "float[b,5,m,n]"},
           {13, "(float[4] a, float[b,4,n] w) => (y) { y = MatMul(a, w) }", "float[b,n]"},
           {13, "(float[b,m,4] a, float[4] w) => (y) { y = MatMul(a, w) }", "float[b,m]"},
           {13, "(float[4] a) => (y) { y = MatMul(a, a) }", "float"},
           {13, "(float[] a, float[4,3] w) => (y) { y = MatMul(a, w) }", "float[]"},
           {13, "(uint8[m,4] a, int8[4,3] w) => (y) { y = MatMulInteger(a, w) }", "int32[m,3]"},
           {13, "(float[2,5] a, float[4,3] w) => (y) { y = MatMul(a, w) }", "!sizes 5 and 4"},
           {13, "(float[2,4] a, float16[4,3] w) => (y) { y = MatMul(a, w) }", "!float16"},
           {13, "(float a) => (y) { y = MatMul(a, a) }", "!must have rank at least 1"})

RULE_CASES(gemm_takes_more_than_a_matrix_from_opset_29,
           {13, "(float[4,m] a, float[3,4] w) => (y) { y = Gemm <transA = 1, transB = 1> (a, w) }", "float[m,3]"},
           {13, "(float[] a, float[4,3] w) => (y) { y = Gemm(a, w) }", "float[?,3]"},
           {13, "(float[b,m,4] a, float[4,3] w) => (y) { y = Gemm(a, w) }", "!must have rank 2"},
           {29, "(float[b,4,m] a, float[4,3] w) => (y) { y = Gemm <transA = 1> (a, w) }", "float[b,m,3]"},
           {29, "(float[4] a, float[4,3] w) => (y) { y = Gemm <transA = 1> (a, w) }", "float[3]"},
           {29, "(float[m,4] a, float[8,3,4] w, int64[m,2] i) => (y) { y = GroupedMatMul <transB = 1> (a, w, i) }",
            "float[m,2,3]"})

RULE_CASES(einsum_follows_its_equation,
           {13, "(float[b,i,4] p, float[b,4,k] q) => (y) { y = Einsum <equation = \"bij, bjk -> bik\"> (p, q) }",
            "float[b,i,k]"},
           {13, "(float[2,3,4,5] p) => (y) { y = Einsum <equation = \"b...A\"> (p) }", "float[3,4,5,2]"},
           {13, "(float[1,n] p, float[7,n] q) => (y) { y = Einsum <equation = \"ij,ij->ji\"> (p, q) }", "float[n,?]"},
           {13, "(float[3,3] p) => (y) { y = Einsum <equation = \"ii\"> (p) }", "float"},
           {13, "(float[] p) => (y) { y = Einsum <equation = \"...i->...\"> (p) }", "float[]"},
           {13, "(float[3] p) => (y) { y = Einsum <equation = \"i->j\"> (p) }", "!does not fit"},
           {13, "(float[3] p) => (y) { y = Einsum <equation = \"i\"> (p, p) }", "!does not fit"})

RULE_CASES(normalisations_give_their_statistics,
           {17, "(float16[b,s,8] x, float16[s,8] g) => (y, m, d) { y, m, d = LayerNormalization <axis = 1> (x, g) }",
            "float16[b,s,8] float[b,1,1] float[b,1,1]"},
           {15,
            "(float16[b,3] x, float[3] p) => (y, m, v) "
            "{ y, m, v = BatchNormalization <training_mode = 1> (x, p, p, p, p) }",
            "float16[b,3] float[3] float[3]"})

RULE_CASES(recurrent_layers_follow_layout_and_direction,
           {13,
            "(float[s,b,4] x, float[2,32,4] w, float[2,32,8] r) => (y, h, c) "
            "{ y, h, c = LSTM <direction = \"bidirectional\"> (x, w, r) }",
            "float[s,2,b,8] float[2,b,8] float[2,b,8]"},
           {14, "(float[b,s,4] x, float[] w) => (y, h) { y, h = GRU <hidden_size = 8, layout = 1> (x, w, w) }",
            "float[b,s,1,8] float[b,1,8]"})

RULE_CASES(attention_appends_to_its_cache,
           {23,
            "(float[b,s,32] q, float[b,s,16] k, float[b,2,p,8] past) => (y, keys, values, scores) "
            "{ y, keys, values, scores = Attention <q_num_heads = 4, kv_num_heads = 2> (q, k, k, \"\", past, past) }",
            "float[b,s,32] float[b,2,p+s,8] float[b,2,p+s,8] float[b,4,s,p+s]"},
           {23, "(float[b,4,s,8] q, float[b,2,t,8] k, float[b,2,t,6] v) => (y) { y = Attention(q, k, v) }",
            "float[b,4,s,6]"},
           {23, "(float[b,s,32] q) => (y) { y = Attention <q_num_heads = 0, kv_num_heads = 0> (q, q, q) }",
            "float[b,s,?]"},
           {29,
            "(float[b,t,8] q, float[b,t,18] v) => (y, last, all) "
            "{ y, last, all = LinearAttention <q_num_heads = 2, kv_num_heads = 2, v_num_heads = 6> (q, q, v) }",
            "float[b,t,18] float[b,6,4,3] float[b,t,6,4,3]"})

RULE_CASES(losses_are_scalars_unless_not_reduced,
           {13, "(float[n,5,d] x, int64[n,d] t) => (y, p) { y, p = SoftmaxCrossEntropyLoss(x, t) }",
            "float float[n,5,d]"},
           {13, "(float[n,5,d] x, int64[n,d] t) => (y) { y = NegativeLogLikelihoodLoss <reduction = \"none\"> (x, t) }",
            "float[n,d]"})

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(activations_keep_the_shape),
        cmocka_unit_test(dropout_mask_is_boolean_from_opset_10),
        cmocka_unit_test(matmul_broadcasts_batches_and_drops_the_axis_of_a_vector),
        cmocka_unit_test(gemm_takes_more_than_a_matrix_from_opset_29),
        cmocka_unit_test(einsum_follows_its_equation),
        cmocka_unit_test(normalisations_give_their_statistics),
        cmocka_unit_test(recurrent_layers_follow_layout_and_direction),
        cmocka_unit_test(attention_appends_to_its_cache),
        cmocka_unit_test(losses_are_scalars_unless_not_reduced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

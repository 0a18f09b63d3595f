// Rules for the domain ai.onnx.ml.
#include "rule_cases.h"

DOMAIN_CASES(classifiers_give_labels_and_scores, "ai.onnx.ml",
             {1,
              "(float[n,4] x) => (y, z) "
              "{ y, z = ai.onnx.ml.LinearClassifier <classlabels_ints = [0, 1], intercepts = [0.5]> (x) }",
              "int64[n] float[n,2]"},
             {3,
              "(float[4] x) => (y, z) "
              "{ y, z = ai.onnx.ml.TreeEnsembleClassifier <classlabels_strings = [\"a\", \"b\", \"c\"]> (x) }",
              "string[1] float[1,3]"},
             {1, "(float[n,2] x) => (y) { y = ai.onnx.ml.ZipMap <classlabels_int64s = [0, 1]> (x) }",
              "seq(map(int64, float[]))"})

DOMAIN_CASES(regressors_give_a_column_for_each_target, "ai.onnx.ml",
             {1, "(double[n,4] x) => (y) { y = ai.onnx.ml.LinearRegressor <targets = 2> (x) }", "float[n,2]"},
             {5, "(double[n,4] x) => (y) { y = ai.onnx.ml.TreeEnsemble <n_targets = 3> (x) }", "double[n,3]"})

DOMAIN_CASES(
    features_are_prepared, "ai.onnx.ml", {1, "(string[n] x) => (y) { y = ai.onnx.ml.LabelEncoder(x) }", "int64[n]"},
    {2, "(string[n] x) => (y) { y = ai.onnx.ml.LabelEncoder <values_floats = [0.5]> (x) }", "float[n]"},
    {1, "(string[n] x) => (y) { y = ai.onnx.ml.OneHotEncoder <cats_strings = [\"a\", \"b\"]> (x) }", "float[n,2]"},
    {1,
     "(float[n,2] a, float[n,3] b) => (y) "
     "{ y = ai.onnx.ml.FeatureVectorizer <inputdimensions = [2, 3]> (a, b) }",
     "float[n,5]"},
    {1, "(float[n,9] x, int64[2] i) => (y) { y = ai.onnx.ml.ArrayFeatureExtractor(x, i) }", "float[n,2]"},
    {1, "(map(string,double) x) => (y) { y = ai.onnx.ml.DictVectorizer <string_vocabulary = [\"a\", \"b\"]> (x) }",
     "double[1,2]"})

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(classifiers_give_labels_and_scores),
        cmocka_unit_test(regressors_give_a_column_for_each_target),
        cmocka_unit_test(features_are_prepared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Rules for sequences and optionals.
#include "rule_cases.h"

RULE_CASES(each_part_of_a_split_keeps_its_own_size,
           {13,
            "(float[n,7] x) => (a, b, s) <int64 size = {3}, int64 first = {0}, int64 last = {-1}> "
            "{ s = SplitToSequence <axis = 1> (x, size)  a = SequenceAt(s, first)  b = SequenceAt(s, last) }",
            "float[n,3] float[n,1] seq(float[n,?])"},
           {13,
            "(float[n,7] x) => (y) <int64[2] sizes = {2, 5}, int64 i = {1}> "
            "{ s = SplitToSequence <axis = 1> (x, sizes)  y = SequenceAt(s, i) }",
            "float[n,5]"},
           {13, "(float[n,7] x, int64 i) => (y) { s = SplitToSequence <keepdims = 0> (x)  y = SequenceAt(s, i) }",
            "float[7]"},
           {13, "(float[n,7] x) => (s) <int64 size = {3}> { s = SplitToSequence(x, size) }", "seq(float[?,7])"},
           {13, "(float[6] x) => (s) <int64 size = {0}> { s = SplitToSequence(x, size) }", "seq(float[?])"})

RULE_CASES(items_are_followed_through_edits,
           {13,
            "(float[p,2] a, float[q,2] b) => (y, z) <int64 i = {0}> "
            "{ e = SequenceEmpty()  s = SequenceInsert(e, a)  t = SequenceInsert(s, b, i)  y = SequenceAt(t, i)  "
            "u = SequenceErase(t, i)  z = SequenceAt(u, i) }",
            "float[q,2] float[p,2]"},
           {13,
            "(float[p,2] a, float[q,2] b, int64 i) => (y) <int64 first = {0}> "
            "{ s = SequenceConstruct(a)  t = SequenceInsert(s, b, i)  y = SequenceAt(t, first) }",
            "float[?,2]"},
           {13, "(float[p] a) => (y) <int64 i = {5}> { s = SequenceConstruct(a)  y = SequenceAt(s, i) }", "float[p]"})

RULE_CASES(concatenation_adds_the_items_up,
           {13,
            "(float[p,2] a, float[q,2] b) => (y) "
            "{ s = SequenceConstruct(a, b)  y = ConcatFromSequence <axis = 0> (s) }",
            "float[p+q,2]"},
           {13,
            "(float[p,2] a) => (y) "
            "{ s = SequenceConstruct(a, a, a)  y = ConcatFromSequence <axis = -1, new_axis = 1> (s) }",
            "float[p,2,3]"},
           {13, "(seq(float[4,2]) s) => (y) { y = ConcatFromSequence <axis = 0> (s) }", "float[?,2]"})

RULE_CASES(optionals_wrap_and_unwrap,
           {18,
            "(float[n] x) => (o, y, has) "
            "{ o = Optional(x)  y = OptionalGetElement(o)  has = OptionalHasElement(o) }",
            "optional(float[n]) float[n] bool"},
           {18, "(float[n] x) => (y) { y = OptionalGetElement(x) }", "float[n]"})

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_part_of_a_split_keeps_its_own_size),
        cmocka_unit_test(items_are_followed_through_edits),
        cmocka_unit_test(concatenation_adds_the_items_up),
        cmocka_unit_test(optionals_wrap_and_unwrap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

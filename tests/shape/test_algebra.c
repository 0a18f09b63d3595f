// The algebra of dimensions: its canonical forms, its limits, and its agreement with plain arithmetic.
#include "support/fixture.h"

#include <stdio.h>
#include <string.h>

static Model *model;
static Algebra *algebra;

static int set_up(void **state)
{
    (void)state;
    model = model_new();
    algebra = algebra_new(model);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    algebra_free(algebra);
    model_free(model);
    return 0;
}

static Dim named(const char *name)
{
    return dim_named(algebra, name_of(model, name));
}

// Reads an expression by Python's rules. With `sizes`, the letters from a on stand for those numbers.
typedef struct Reader {
    const char *at;
    const int64_t *sizes;
} Reader;

static Dim read_sum(Reader *reader);

static bool take(Reader *reader, const char *text)
{
    bool found = strncmp(reader->at, text, strlen(text)) == 0;
    reader->at += found ? strlen(text) : 0;
    return found;
}

static Dim read_arguments(Reader *reader, Dim (*operation)(Algebra *, Dim, Dim))
{
    Dim result = read_sum(reader);
    while (take(reader, ","))
        result = operation(algebra, result, read_sum(reader));
    assert_true(take(reader, ")"));
    return result;
}

static Dim read_factor(Reader *reader)
{
    if (take(reader, "-"))
        return dim_subtract(algebra, dim_number(0), read_factor(reader));
    if (take(reader, "min(") || take(reader, "("))
        return read_arguments(reader, dim_min);
    if (take(reader, "max("))
        return read_arguments(reader, dim_max);
    if (take(reader, "broadcast("))
        return read_arguments(reader, dim_broadcast);
    if (*reader->at >= 'a') {
        char letter[] = {*reader->at++, 0};
        return reader->sizes ? dim_number(reader->sizes[letter[0] - 'a']) : named(letter);
    }
    char *end;
    Dim number = dim_number(strtoll(reader->at, &end, 10));
    reader->at = end;
    return number;
}

static Dim read_product(Reader *reader)
{
    for (Dim result = read_factor(reader);;) {
        if (take(reader, "*"))
            result = dim_multiply(algebra, result, read_factor(reader));
        else if (take(reader, "//"))
            result = dim_floor_divide(algebra, result, read_factor(reader));
        else if (take(reader, "%"))
            result = dim_modulo(algebra, result, read_factor(reader));
        else
            return result;
    }
}

static Dim read_sum(Reader *reader)
{
    for (Dim result = read_product(reader);;) {
        if (take(reader, "+"))
            result = dim_add(algebra, result, read_product(reader));
        else if (take(reader, "-"))
            result = dim_subtract(algebra, result, read_product(reader));
        else
            return result;
    }
}

static Dim parse(const char *text)
{
    return read_sum(&(Reader){text, NULL});
}

static const char *spelling(Dim dim)
{
    static char number[32];
    snprintf(number, sizeof number, "%lld", (long long)dim.number);
    if (dim_is_number(dim))
        return number;
    return dim.symbol->name ? dim.symbol->name->text : "?";
}

static void expressions_take_one_form(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"b*s*32//(b*4)", "8*s"},
        {"s+p", "p+s"},
        {"(s+1)*(s-1)-s*s", "-1"},
        {"(2*t*t+t-1)//(t+1)", "2*t-1"},
        {"32*b*s//(64*b)", "s//2"},
        {"(h-1)//2+1", "(h+1)//2"},
        {"((h+1)//2+1)//2", "(h+3)//4"},
        {"(4*h+2)//8", "h//2"},
        {"2*(h//2)", "2*(h//2)"},
        {"-(h//2)", "-(h//2)"},
        {"(8*s+3)%4", "3"},
        {"b*s%b", "0"},
        {"512-s", "512-s"},
        {"min(min(s,512),s,600)", "min(s,512)"},
        {"max(s-min(s,4),0)", "s-min(s,4)"},
        {"min(h//2,h)", "h//2"},
        {"max(2*((h+1)//2),h)", "2*((h+1)//2)"},
        {"broadcast(b,a)", "max(a,b)*min(a,b,1)"},
        {"broadcast(a,b,a)", "max(a,b)*min(a,b,1)"},
        {"broadcast(s,min(s,512))", "s"},
        {"broadcast(min(p+s,1024),p+s)", "p+s"},
        {"broadcast(a,2*b)", "2*b"},
        {"broadcast(a,0)", "0"},
        {"s//0", "?"},
        {"9223372036854775807+1", "?"},
        {"4611686018427387904*s*2", "?"},
        {"s*s*s*s*s*s*s*s*s", "?"},
        {"(a+b+c+d+e+f)*(g+h+i+j+k+l)", "?"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        assert_string_equal(spelling(parse(cases[at][0])), cases[at][1]);
}

static void unknowns_equal_nothing(void **state)
{
    (void)state;
    assert_true(dim_is_unknown(named("?")) && dim_is_unknown(named("")));
    assert_true(dim_is_unknown(dim_subtract(algebra, dim_unknown(), dim_unknown())));
    assert_true(dim_is_unknown(dim_broadcast(algebra, dim_unknown(), named("s"))));
    assert_true(dim_is(dim_broadcast(algebra, dim_unknown(), dim_number(3)), 3));
}

static void names_are_written_inside_expressions_as_they_are(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"p2o.DynamicDimension.0", "2*p2o.DynamicDimension.0"},
        {"past + 1", "2*(past + 1)"},
        {"x/y:0", "2*(x/y:0)"},
        {"a)+(b", "?"},
        {"7", "?"},
        {"2d", "?"},
        {"min", "?"},
        {"lambda", "?"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Dim twice = dim_multiply(algebra, named(cases[at][0]), dim_number(2));
        assert_string_equal(spelling(twice), cases[at][1]);
        assert_string_equal(spelling(dim_floor_divide(algebra, twice, dim_number(2))), cases[at][0]);
    }
}

static void two_sizes_never_read_the_same(void **state)
{
    (void)state;
    Dim of_name = dim_floor_divide(algebra, named("u+v"), dim_number(2));
    Dim of_sum = dim_floor_divide(algebra, dim_add(algebra, named("u"), named("v")), dim_number(2));
    assert_string_equal(spelling(of_name), "(u+v)//2");
    assert_string_equal(spelling(of_sum), "?");
}

static void placeholders_stand_for_no_size(void **state)
{
    (void)state;
    static const char *const placeholders[] = {"", "?", "??", "*", "_", " ", "-1", "None", "dynamic", "DYNAMIC", "unk"};
    for (size_t at = 0; at < COUNT_OF(placeholders); at++)
        assert_true(dim_is_unknown(named(placeholders[at])));
    assert_true(dim_is_named(named("unk__214")) && dim_is_named(named("dynamic_batch")));
}

static void an_input_keeps_a_name_that_reads_as_an_expression(void **state)
{
    (void)state;
    Dim earlier = parse("x+1");
    assert_true(dim_is_named(named("x+1")) && dim_is_named(named("y+1")));
    assert_string_equal(spelling(earlier), "?");
    assert_string_equal(spelling(parse("y+1")), "?");
}

static void a_fresh_symbol_passes_on_its_level(void **state)
{
    (void)state;
    Dim fresh = dim_fresh(algebra, &model->graph->object, 0, 3);
    Dim sum = dim_add(algebra, fresh, named("s"));
    assert_int_equal(sum.symbol->level, 3);
    assert_null(sum.symbol->name);
    assert_true(dim_same(dim_subtract(algebra, sum, named("s")), dim_fresh(algebra, &model->graph->object, 0, 3)));
    assert_false(dim_same(fresh, dim_fresh(algebra, &model->graph->object, 1, 3)));
}

static int64_t random_below(int64_t limit)
{
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(seed >> 33) % limit;
}

static void append_random(Text *text, int depth)
{
    static const char *const forms[][2] = {{"(", "+"},  {"(", "-"}, {"(", "*"},    {"(", "//"},
                                           {"(", "//"}, {"(", "%"}, {"min(", ","}, {"max(", ","}};
    if (!depth || !random_below(5)) {
        if (random_below(2))
            text_format(text, "%c", (int)('a' + random_below(3)));
        else
            text_format(text, "%d", (int)random_below(12) - 3);
        return;
    }
    const char *const *form = forms[random_below(COUNT_OF(forms))];
    text_append_string(text, form[0]);
    append_random(text, depth - 1);
    text_append_string(text, form[1]);
    append_random(text, random_below(2) ? depth - 1 : 0);
    text_append_string(text, ")");
}

static Dim evaluate(const char *text, const int64_t *sizes)
{
    return read_sum(&(Reader){text, sizes});
}

static void assert_evaluates_to(Dim dim, const int64_t *sizes, int64_t expected, const char *source)
{
    if (!dim_is_unknown(dim) && !dim_is(evaluate(spelling(dim), sizes), expected))
        fail_msg("%s became %s", source, spelling(dim));
    assert_true(dim_bounds(dim).low <= expected && expected <= dim_bounds(dim).high);
}

// False if the sizes make one of the two divide by zero.
static bool check_claims(const char *first, const char *second, const int64_t *sizes)
{
    Dim a = parse(first), b = parse(second);
    Dim real_a = evaluate(first, sizes), real_b = evaluate(second, sizes);
    if (real_a.symbol || real_b.symbol)
        return false;
    int64_t x = real_a.number, y = real_b.number;
    assert_evaluates_to(a, sizes, x, first);
    assert_evaluates_to(dim_given(algebra, a, b, y), sizes, x, first);
    assert_false(dim_at_most(algebra, a, b) && x > y);
    assert_false(dim_is_never(algebra, a, x));
    assert_false(dim_has_factor(a, b) && y == 0 && x != 0);
    if (y)
        assert_evaluates_to(dim_ceil_divide(algebra, a, b), sizes, x / y + (x % y && (x < 0) == (y < 0)), first);
    if (x >= 0 && y >= 0 && (x == y || x == 1 || y == 1))
        assert_evaluates_to(dim_broadcast(algebra, a, b), sizes, x == 1 ? y : x, first);
    return !dim_is_unknown(a);
}

static void simplifying_never_changes_a_value(void **state)
{
    (void)state;
    int checked = 0;
    for (int round = 0; round < 10000; round++) {
        Text first = {0}, second = {0};
        append_random(&first, 4);
        append_random(&second, 2);
        for (int trial = 0; trial < 8; trial++) {
            int64_t limit = trial < 4 ? 3 : 40;
            int64_t sizes[] = {random_below(limit), random_below(limit), random_below(limit)};
            checked += check_claims(first.data, second.data, sizes);
        }
        text_free(&first);
        text_free(&second);
    }
    assert_true(checked > 40000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_take_one_form),
        cmocka_unit_test(unknowns_equal_nothing),
        cmocka_unit_test(names_are_written_inside_expressions_as_they_are),
        cmocka_unit_test(two_sizes_never_read_the_same),
        cmocka_unit_test(placeholders_stand_for_no_size),
        cmocka_unit_test(an_input_keeps_a_name_that_reads_as_an_expression),
        cmocka_unit_test(a_fresh_symbol_passes_on_its_level),
        cmocka_unit_test(simplifying_never_changes_a_value),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

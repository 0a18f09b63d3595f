// Interns expressions, so that equal ones are the same pointer, and makes the symbols that they start from.
#include "shape/algebra/expression.h"

#include "ir/model.h"

#include <string.h>

Algebra *algebra_new(Model *model)
{
    Algebra *algebra = memory_new(1, sizeof *algebra);
    algebra->model = model;
    return algebra;
}

void algebra_free(Algebra *algebra)
{
    if (!algebra)
        return;
    table_free(&algebra->expressions);
    map_free(&algebra->by_text);
    text_free(&algebra->text);
    free(algebra);
}

static uint64_t hash_dim(uint64_t hash, Dim dim)
{
    return hash_mix(hash_mix(hash, (uint64_t)dim.number), (uintptr_t)dim.symbol);
}

Dim algebra_apply(Algebra *algebra, Operation operation, Dim a, Dim b)
{
    if (dim_is_opaque(a) || dim_is_opaque(b))
        return dim_unknown();
    Memo *memo = &algebra->memos[hash_dim(hash_dim((uintptr_t)operation, a), b) % MEMO_COUNT];
    if (memo->operation != operation || !dim_same(memo->a, a) || !dim_same(memo->b, b)) {
        Dim result = operation(algebra, a, b);
        *memo = (Memo){operation, a, b, result};
    }
    return memo->result;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int term_compare(const Term *a, const Term *b)
{
    int order = COMPARE(b->degree, a->degree);
    for (uint32_t at = 0; !order && at < a->degree; at++)
        order = expression_compare(expression_dim(a->atoms[at]), expression_dim(b->atoms[at]));
    return order;
}

static int compare_names(const Name *a, const Name *b)
{
    int order = memcmp(a->text, b->text, a->size < b->size ? a->size : b->size);
    return order ? order : COMPARE(a->size, b->size);
}

static int compare_part(const Expression *a, const Expression *b, uint32_t at)
{
    if (a->form != FORM_SUM)
        return expression_compare(a->operands[at], b->operands[at]);
    int order = term_compare(&a->terms[at], &b->terms[at]);
    return order ? order : COMPARE(a->terms[at].coefficient, b->terms[at].coefficient);
}

static int compare_expressions(const Expression *a, const Expression *b)
{
    if (a->form != b->form)
        return COMPARE(a->form, b->form);
    if (a->form == FORM_NAMED)
        return compare_names(a->name, b->name);
    if (a->form == FORM_FRESH)
        return a->identity != b->identity ? COMPARE(a->identity, b->identity)
                                          : COMPARE(a->symbol.level, b->symbol.level);
    int order = COMPARE(a->count, b->count);
    for (uint32_t at = 0; !order && at < a->count; at++)
        order = compare_part(a, b, at);
    return order;
}

int expression_compare(Dim a, Dim b)
{
    if (a.symbol == b.symbol)
        return COMPARE(a.number, b.number);
    if (!a.symbol || !b.symbol)
        return a.symbol ? -1 : 1;
    return compare_expressions((const Expression *)a.symbol, (const Expression *)b.symbol);
}

static bool expression_matches(const void *item, const void *key)
{
    return compare_expressions(item, key) == 0;
}

static Expression *find(const Algebra *algebra, uint64_t hash, const Expression *key)
{
    return table_find(&algebra->expressions, hash, expression_matches, key);
}

// Types point to expressions, so these live as long as the model.
static Expression *add(Algebra *algebra, uint64_t hash, const Expression *key)
{
    Expression *expression = ARENA_NEW(&algebra->model->arena, Expression);
    *expression = *key;
    expression->symbol.is_expression = true;
    table_add(&algebra->expressions, hash, expression);
    return expression;
}

static void **owner_of_text(Algebra *algebra, const Name *name)
{
    uintptr_t key = (uintptr_t)name;
    return map_slot(&algebra->by_text, &key, sizeof key);
}

Dim dim_named(Algebra *algebra, const Name *name)
{
    if (dim_name_is_placeholder(name))
        return dim_unknown();
    Expression key = {.symbol.name = name, .form = FORM_NAMED, .size = 1, .bounds = {0, INT64_MAX}, .name = name};
    uint64_t hash = hash_mix(FORM_NAMED, (uintptr_t)name);
    Expression *expression = find(algebra, hash, &key);
    if (!expression) {
        key.is_writable = spelling_can_hold(name);
        expression = add(algebra, hash, &key);
        void **owner = owner_of_text(algebra, name);
        if (*owner) // an input's own name wins over an expression that reads the same
            ((Expression *)*owner)->symbol.name = NULL;
        *owner = expression;
    }
    return expression_dim(expression);
}

Dim dim_fresh(Algebra *algebra, const Object *owner, uint32_t index, uint32_t level)
{
    Expression key = {.symbol.level = level, .form = FORM_FRESH, .size = 1, .bounds = {0, INT64_MAX}};
    key.identity = (uint64_t)owner->serial << 32 | index;
    uint64_t hash = hash_mix(hash_mix(FORM_FRESH, key.identity), level);
    const Expression *expression = find(algebra, hash, &key);
    return expression_dim(expression ? expression : add(algebra, hash, &key));
}

static void take_part(Expression *whole, Dim dim)
{
    const Expression *part = expression_of(dim);
    whole->size += (part ? part->size : 1) * (whole->form == FORM_BROADCAST ? 2 : 1);
    if (!part)
        return;
    whole->is_writable &= part->is_writable;
    if (part->symbol.level > whole->symbol.level)
        whole->symbol.level = part->symbol.level;
}

static void give_text(Algebra *algebra, Expression *expression)
{
    text_clear(&algebra->text);
    spelling_append(&algebra->text, expression_dim(expression));
    const Name *name = name_intern(algebra->model, algebra->text.data, algebra->text.size);
    void **owner = owner_of_text(algebra, name);
    // A runtime takes sizes that read the same to be equal.
    if (!*owner) {
        *owner = expression;
        expression->symbol.name = name;
    }
}

static Dim intern_compound(Algebra *algebra, uint64_t hash, Expression *key)
{
    if (key->size > SIZE_LIMIT)
        return dim_unknown();
    Expression *expression = find(algebra, hash, key);
    if (expression)
        return expression_dim(expression);
    bool is_sum = key->form == FORM_SUM;
    key->bounds =
        is_sum ? bounds_of_terms(key->count, key->terms) : bounds_of_atom(key->form, key->count, key->operands);
    if (key->bounds.low == key->bounds.high)
        return dim_number(key->bounds.low);
    if (is_sum)
        key->terms = arena_copy(&algebra->model->arena, key->terms, key->count * sizeof(Term));
    else
        key->operands = arena_copy(&algebra->model->arena, key->operands, key->count * sizeof(Dim));
    expression = add(algebra, hash, key);
    if (expression->is_writable)
        give_text(algebra, expression);
    return expression_dim(expression);
}

Dim expression_atom(Algebra *algebra, Form form, uint32_t count, const Dim *operands)
{
    Expression key = {.form = form, .size = 1, .count = count, .is_writable = true, .operands = operands};
    uint64_t hash = form;
    for (uint32_t at = 0; at < count; at++) {
        if (dim_is_opaque(operands[at]))
            return dim_unknown();
        take_part(&key, operands[at]);
        hash = hash_dim(hash, operands[at]);
    }
    return intern_compound(algebra, hash, &key);
}

Dim expression_sum(Algebra *algebra, const Polynomial *polynomial)
{
    const Term *terms = polynomial->terms;
    if (polynomial->failed)
        return dim_unknown();
    if (!polynomial->count || !terms[0].degree)
        return dim_number(polynomial_constant(polynomial));
    if (polynomial->count == 1 && terms[0].degree == 1 && terms[0].coefficient == 1)
        return expression_dim(terms[0].atoms[0]);

    Expression key = {.form = FORM_SUM, .count = polynomial->count, .is_writable = true, .terms = terms};
    uint64_t hash = FORM_SUM;
    for (const Term *term = terms; term < terms + polynomial->count; term++) {
        key.size++;
        hash = hash_mix(hash, (uint64_t)term->coefficient);
        for (uint32_t at = 0; at < term->degree; at++) {
            take_part(&key, expression_dim(term->atoms[at]));
            hash = hash_mix(hash, (uintptr_t)term->atoms[at]);
        }
    }
    return intern_compound(algebra, hash, &key);
}

bool dim_is_named(Dim dim)
{
    const Expression *expression = expression_of(dim);
    return expression && expression->form == FORM_NAMED;
}

uint32_t dim_complexity(Dim dim)
{
    const Expression *expression = expression_of(dim);
    if (!expression)
        return dim_is_number(dim) ? 0 : UINT32_MAX;
    return expression->size + (expression->symbol.name ? 0 : SIZE_LIMIT);
}

uint64_t dim_largest_coefficient(Dim dim)
{
    const Expression *expression = expression_of(dim);
    if (!expression)
        return number_magnitude(dim.number);
    uint64_t largest = 1;
    for (uint32_t at = 0; expression->form == FORM_SUM && at < expression->count; at++)
        if (number_magnitude(expression->terms[at].coefficient) > largest)
            largest = number_magnitude(expression->terms[at].coefficient);
    return largest;
}

bool dim_shares_symbol(Dim a, Dim b)
{
    const Expression *whole = expression_of(a);
    if (!whole || !expression_of(b))
        return false;
    if (!whole->count)
        return expression_of(b)->count ? dim_shares_symbol(b, a) : dim_same(a, b);
    for (uint32_t at = 0; at < whole->count; at++) {
        if (whole->form != FORM_SUM && dim_shares_symbol(whole->operands[at], b))
            return true;
        for (uint32_t atom = 0; whole->form == FORM_SUM && atom < whole->terms[at].degree; atom++)
            if (dim_shares_symbol(expression_dim(whole->terms[at].atoms[atom]), b))
                return true;
    }
    return false;
}

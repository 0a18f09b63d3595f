// What is not known stays unknown through every function but `and`, `or`, all() and any(), where it may not matter.
#include "functions.h"

#include "match.h"

static const Number unknown = {0};

static oh_type type_of(const Match *match, const Term *function)
{
    return oh_type_of(match->pass, match->values[function->operands[0]->variable->index]);
}

static Number operand(Match *match, const Term *term, int32_t which, int64_t index)
{
    return evaluate_item(match, term->operands[which], index);
}

static int64_t operand_length(Match *match, const Term *term, int32_t which)
{
    return evaluate_length(match, term->operands[which]);
}

static Number count_or_unknown(int64_t count)
{
    return count < 0 ? unknown : number_whole(count);
}

static Number shape_item(Match *match, const Term *term, int64_t index)
{
    return (Number){.whole = oh_type_dim(match->pass, type_of(match, term), (int32_t)index)};
}

static int64_t shape_length(Match *match, const Term *term)
{
    return oh_type_rank(match->pass, type_of(match, term));
}

static Number rank(Match *match, const Term *term, int64_t index)
{
    (void)index;
    return count_or_unknown(shape_length(match, term));
}

static Number type(Match *match, const Term *term, int64_t index)
{
    (void)index;
    int32_t element = only_element(match_elements(match, match->values[term->operands[0]->variable->index]));
    return element ? number_whole(element) : unknown;
}

static Number opset(Match *match, const Term *term, int64_t index)
{
    (void)term, (void)index;
    return number_whole(oh_opset(match->pass, oh_graph_of(match->pass, match->root), ""));
}

static Number len(Match *match, const Term *term, int64_t index)
{
    (void)index;
    return count_or_unknown(operand_length(match, term, 0));
}

static Number take(Match *match, const Term *term, int64_t index)
{
    int64_t length = operand_length(match, term, 0), at = 0;
    if (!number_as_whole(operand(match, term, 1, index), &at) || at >= length || at < -length)
        return unknown;
    return operand(match, term, 0, at < 0 ? at + length : at);
}

static int64_t take_length(Match *match, const Term *term)
{
    return operand_length(match, term, 1);
}

static Number range_item(Match *match, const Term *term, int64_t index)
{
    return number_compute(match->pass, '+', operand(match, term, 0, 0), number_whole(index));
}

static int64_t range_length(Match *match, const Term *term)
{
    int64_t length = 0;
    Number span = number_compute(match->pass, '-', operand(match, term, 1, 0), operand(match, term, 0, 0));
    return !number_as_whole(span, &length) || length > INT32_MAX ? -1 : length < 0 ? 0 : length;
}

static Number concat_item(Match *match, const Term *term, int64_t index)
{
    int64_t first = operand_length(match, term, 0);
    return first < 0 ? unknown : operand(match, term, index >= first, index >= first ? index - first : index);
}

static int64_t concat_length(Match *match, const Term *term)
{
    int64_t first = operand_length(match, term, 0), second = operand_length(match, term, 1);
    return first < 0 || second < 0 ? -1 : first + second;
}

static bool has_steps(const Match *match)
{
    return match->item_steps <= MOST_ITEM_STEPS;
}

static Number product(Match *match, const Term *term, int64_t index)
{
    int64_t length = operand_length(match, term, 0);
    Number result = number_whole(1);
    for (index = 0; index < length && has_steps(match); index++)
        result = number_compute(match->pass, '*', result, operand(match, term, 0, index));
    return index == length ? result : unknown;
}

// Two truths joined by `or` if `decisive` is 1, and by `and` if it is 0.
static Number join(Number a, Number b, int64_t decisive)
{
    return number_is(a, decisive) || number_is(b, !decisive) ? a : b;
}

static Number logic(Match *match, const Term *term, int64_t index)
{
    int64_t decisive = *term->text == 'o';
    Number first = operand(match, term, 0, index);
    return number_is(first, decisive) ? first : join(first, operand(match, term, 1, index), decisive);
}

static Number quantify(Match *match, const Term *term, int64_t index)
{
    int64_t length = operand_length(match, term, 0), decisive = strcmp(term->text, "any") == 0;
    Number result = number_whole(!decisive);
    for (index = 0; index < length && !number_is(result, decisive) && has_steps(match); index++)
        result = join(result, operand(match, term, 0, index), decisive);
    return index == length || number_is(result, decisive) ? result : unknown;
}

static Number opposite(Number truth)
{
    return number_is_fixed(truth) ? number_whole(!truth.whole.number) : unknown;
}

static Number deny(Match *match, const Term *term, int64_t index)
{
    return opposite(operand(match, term, 0, index));
}

static Number lists_equal(Match *match, const Term *term)
{
    int64_t length = operand_length(match, term, 0), other = operand_length(match, term, 1), index = 0;
    if (length < 0 || other < 0)
        return unknown;
    Number result = number_whole(length == other);
    for (; index < length && !number_is(result, 0) && has_steps(match); index++)
        result =
            join(result, number_equal(match->pass, operand(match, term, 0, index), operand(match, term, 1, index)), 0);
    return index == length || number_is(result, 0) ? result : unknown;
}

static Number equate(Match *match, const Term *term, int64_t index)
{
    const Term *a = term->operands[0], *b = term->operands[1];
    Number equal = a->sort == SORT_TEXT ? number_whole(strcmp(evaluate_text(match, a), evaluate_text(match, b)) == 0)
                   : term_is_list(a) && term_is_list(b)
                       ? lists_equal(match, term)
                       : number_equal(match->pass, operand(match, term, 0, index), operand(match, term, 1, index));
    return *term->text == '!' ? opposite(equal) : equal;
}

static Number compare(Match *match, const Term *term, int64_t index)
{
    bool is_turned = term->text[0] == '>';
    return number_less(match->pass, operand(match, term, is_turned, index), operand(match, term, !is_turned, index),
                       term->text[1] == '=');
}

// Unknown if either is NaN.
static Number extreme(Match *match, const Term *term, int64_t index)
{
    Number a = operand(match, term, 0, index), b = operand(match, term, 1, index);
    bool wants_least = strcmp(term->text, "min") == 0;
    if (number_is(number_less(match->pass, a, b, true), 1))
        return wants_least ? a : b;
    if (number_is(number_less(match->pass, b, a, true), 1))
        return wants_least ? b : a;
    return unknown;
}

static Number compute(Match *match, const Term *term, int64_t index)
{
    return number_compute(match->pass, *term->text, operand(match, term, 0, index), operand(match, term, 1, index));
}

static Number negate(Match *match, const Term *term, int64_t index)
{
    return number_compute(match->pass, '*', number_whole(-1), operand(match, term, 0, index));
}

static Number approximate(Match *match, const Term *term, int64_t index)
{
    Number number = operand(match, term, 0, index);
    number.is_approximate = true;
    return number;
}

const Function functions[] = {
    {"shape", "T", 'L', shape_item, shape_length},
    {"rank", "T", 'N', rank, NULL},
    {"type", "T", 'N', type, NULL},
    {"opset", "", 'N', opset, NULL},
    {"len", "L", 'N', len, NULL},
    {"take", "Ln", 'n', take, take_length},
    {"range", "NN", 'L', range_item, range_length},
    {"concat", "ll", 'L', concat_item, concat_length},
    {"product", "L", 'N', product, NULL},
    {"min", "nn", 'n', extreme, NULL},
    {"max", "nn", 'n', extreme, NULL},
    {"all", "s", 'B', quantify, NULL},
    {"any", "s", 'B', quantify, NULL},
    {"and", "bb", 'b', logic, NULL},
    {"or", "bb", 'b', logic, NULL},
    {"not", "b", 'b', deny, NULL},
    {"==", "nn", 'b', equate, NULL},
    {"!=", "nn", 'b', equate, NULL},
    {"<", "nn", 'b', compare, NULL},
    {"<=", "nn", 'b', compare, NULL},
    {">", "nn", 'b', compare, NULL},
    {">=", "nn", 'b', compare, NULL},
    {"+", "nn", 'n', compute, NULL},
    {"-", "nn", 'n', compute, NULL},
    {"*", "nn", 'n', compute, NULL},
    {"/", "nn", 'n', compute, NULL},
    {"-x", "n", 'n', negate, NULL},
    {"~", "n", 'n', approximate, NULL},
    {0},
};

const Function *function_named(const char *name)
{
    for (const Function *function = functions; function->name; function++)
        if (strcmp(function->name, name) == 0)
            return function;
    return NULL;
}

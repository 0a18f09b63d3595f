// Writes an expression as Python reads it. There *, // and % bind alike and from the left, and a leading minus binds
// tighter, so a quotient or a remainder has brackets unless it is a whole positive term. An input's name is
// written as it is, in brackets unless it is one word such as `batch` or `p2o.DynamicDimension.0`.
#include "shape/algebra/expression.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    NAME_LIMIT = 128
};

static bool is_word(const Name *name)
{
    for (uint32_t at = 0; at < name->size; at++) {
        unsigned char letter = (unsigned char)name->text[at];
        if (!isalnum(letter) && letter != '_' && letter != '.' && letter < 0x80)
            return false;
    }
    return true;
}

static bool fits_in_brackets(const Name *name)
{
    int32_t depth = 0;
    for (uint32_t at = 0; at < name->size && depth >= 0; at++) {
        if (iscntrl((unsigned char)name->text[at]))
            return false;
        depth += (name->text[at] == '(') - (name->text[at] == ')');
    }
    return depth == 0;
}

bool spelling_can_hold(const Name *name)
{
    static const char *const reserved[] = {
        "min",   "max",    "False",    "None",   "True",  "and",  "as",     "assert",   "async",   "await",
        "break", "class",  "continue", "def",    "del",   "elif", "else",   "except",   "finally", "for",
        "from",  "global", "if",       "import", "in",    "is",   "lambda", "nonlocal", "not",     "or",
        "pass",  "raise",  "return",   "try",    "while", "with", "yield",
    };
    bool reads_as_number = is_word(name) && (isdigit((unsigned char)name->text[0]) || name->text[0] == '.');
    if (name->size > NAME_LIMIT || reads_as_number || !fits_in_brackets(name))
        return false;
    for (size_t at = 0; at < COUNT_OF(reserved); at++)
        if (name_is(name, reserved[at]))
            return false;
    return true;
}

static bool is_division(const Expression *expression)
{
    return expression->form == FORM_QUOTIENT || expression->form == FORM_REMAINDER;
}

static void append_bracketed(Text *text, Dim dim, bool needs_brackets)
{
    text_append_string(text, needs_brackets ? "(" : "");
    spelling_append(text, dim);
    text_append_string(text, needs_brackets ? ")" : "");
}

static void append_operand(Text *text, Dim dim)
{
    const Expression *expression = expression_of(dim);
    append_bracketed(text, dim,
                     expression ? is_division(expression) || expression->form >= FORM_BROADCAST : dim.number < 0);
}

static void append_call(Text *text, const char *opening, const Expression *atom, const char *closing)
{
    for (uint32_t at = 0; at < atom->count; at++) {
        text_append_string(text, at ? "," : opening);
        spelling_append(text, atom->operands[at]);
    }
    text_append_string(text, closing);
}

static void append_term(Text *text, const Term *term, bool is_first)
{
    uint64_t magnitude = number_magnitude(term->coefficient);
    bool has_number = magnitude != 1 || !term->degree;
    bool is_bare = !has_number && term->degree == 1 && (term->coefficient > 0 || !is_first);
    if (term->coefficient < 0 || !is_first)
        text_append_string(text, term->coefficient < 0 ? "-" : "+");
    if (has_number)
        text_format(text, "%" PRIu64, magnitude);
    for (uint32_t at = 0; at < term->degree; at++) {
        text_append_string(text, at || has_number ? "*" : "");
        append_bracketed(text, expression_dim(term->atoms[at]), is_division(term->atoms[at]) && !is_bare);
    }
}

// Positive terms come first, as in 512-s.
static void append_sum(Text *text, const Expression *sum)
{
    size_t start = text->size;
    for (int negative = 0; negative < 2; negative++)
        for (const Term *term = sum->terms; term < sum->terms + sum->count; term++)
            if ((term->coefficient < 0) == negative)
                append_term(text, term, text->size == start);
}

void spelling_append(Text *text, Dim dim)
{
    const Expression *expression = expression_of(dim);
    if (!expression) {
        text_format(text, "%" PRId64, dim.number);
    } else if (expression->form == FORM_NAMED) {
        text_format(text, is_word(expression->name) ? "%s" : "(%s)", expression->name->text);
    } else if (expression->form == FORM_SUM) {
        append_sum(text, expression);
    } else if (is_division(expression)) {
        append_operand(text, expression->operands[0]);
        text_append_string(text, expression->form == FORM_QUOTIENT ? "//" : "%");
        append_operand(text, expression->operands[1]);
    } else {
        append_call(text, expression->form == FORM_MIN ? "min(" : "max(", expression, ")");
        if (expression->form == FORM_BROADCAST) // the largest, unless one is 0
            append_call(text, "*min(", expression, ",1)");
    }
}

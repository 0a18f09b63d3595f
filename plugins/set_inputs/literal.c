#include "literal.h"

#include "lib/numbers.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

typedef struct Parser {
    oh_pass *pass;
    const char *at;
    Literal *literal;
    oh_buffer words;
} Parser;

static const char *const RAGGED = "its rows differ in length";

static bool accept(Parser *parser, char token)
{
    parser->at += strspn(parser->at, " ");
    bool is_there = *parser->at == token;
    parser->at += is_there;
    return is_there;
}

static const char *parse_word(Parser *parser)
{
    parser->at += strspn(parser->at, " ");
    size_t length = strcspn(parser->at, "[], ");
    if (!length)
        return *parser->at == '[' ? RAGGED : "an element is missing";
    char *word = memcpy(oh_alloc(parser->pass, length + 1), parser->at, length);
    oh_append(parser->pass, &parser->words, (const void *)&word, sizeof word);
    parser->at += length;
    return NULL;
}

// The recursion is as deep as the rank.
static const char *parse_level(Parser *parser, int32_t axis, bool has_brackets)
{
    if (axis == parser->literal->rank)
        return parse_word(parser);
    if (has_brackets && !accept(parser, '['))
        return RAGGED;
    int64_t count = 0;
    if (!has_brackets || !accept(parser, ']')) {
        do {
            const char *mistake = parse_level(parser, axis + 1, true);
            if (mistake)
                return mistake;
            count++;
        } while (accept(parser, ','));
        if (has_brackets && !accept(parser, ']'))
            return "a ',' or a ']' is missing";
    }
    int64_t *size = &parser->literal->sizes[axis];
    if (*size >= 0 && *size != count)
        return RAGGED;
    *size = count;
    return NULL;
}

const char *literal_parse(oh_pass *pass, const char *text, Literal *literal)
{
    Parser parser = {.pass = pass, .at = text, .literal = literal};
    for (literal->rank = 0; accept(&parser, '['); literal->rank++)
        if (literal->rank == LITERAL_MOST_DIMS)
            return "it nests too deep";
    bool has_brackets = literal->rank > 0;
    literal->rank += !has_brackets && strchr(text, ',');
    for (int32_t axis = 0; axis < literal->rank; axis++)
        literal->sizes[axis] = -1;
    parser.at = text;
    const char *mistake = parse_level(&parser, 0, has_brackets);
    literal->words = (const char *const *)parser.words.data;
    literal->count = parser.words.size / sizeof *literal->words;
    return mistake || !parser.at[strspn(parser.at, " ")] ? mistake : "something follows its end";
}

// A double does not hold every integer of 64 bits.
static const char *store_wide_integer(oh_pass *pass, const char *word, int32_t element, void *out)
{
    char *end = NULL;
    errno = 0;
    uint64_t bits = element == OH_INT64 ? (uint64_t)strtoll(word, &end, 10) : strtoull(word, &end, 10);
    if (*end || errno || (element == OH_UINT64 && *word == '-'))
        return NULL;
    memcpy(out, &bits, sizeof bits);
    if (element == OH_UINT64 && bits > INT64_MAX)
        return oh_format(pass, "\"%llu\"", (unsigned long long)bits);
    return oh_format(pass, "%lld", (long long)bits);
}

const char *literal_store(oh_pass *pass, const char *word, int32_t element, void *out)
{
    if (element == OH_BOOL)
        word = strcasecmp(word, "true") == 0 ? "1" : strcasecmp(word, "false") == 0 ? "0" : word;
    bool is_wide = element == OH_INT64 || element == OH_UINT64;
    const char *json = is_wide ? store_wide_integer(pass, word, element, out) : NULL;
    if (json)
        return json;
    char *end = NULL;
    errno = 0;
    double number = strtod(word, &end);
    // strtod() would read the shape 0x16 as a number.
    if (*end || strpbrk(word, "xX") || (errno && isinf(number)) || (is_wide && fabs(number) >= 0x1p53) ||
        !number_store(element, out, 0, number))
        return NULL;
    double stored = number_load(element, out, 0);
    if (isinf(stored))
        return !isinf(number) ? NULL : stored > 0 ? "\"inf\"" : "\"-inf\"";
    if (element == OH_BOOL)
        return stored ? "true" : "false";
    if (isnan(stored))
        return "\"nan\"";
    return stored == 0 && signbit(stored) ? "-0.0" : oh_format(pass, "%.17g", stored);
}

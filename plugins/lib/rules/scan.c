#include "scan.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

static size_t word_size(const char *at)
{
    size_t size = 0;
    while (isalnum((unsigned char)at[size]) || at[size] == '_' || at[size] == '.')
        size++;
    return size;
}

static const char *skip_blanks(const char *at)
{
    for (at += strspn(at, " \t\r\n"); *at == '#'; at += strspn(at, " \t\r\n"))
        at += strcspn(at, "\r\n");
    return at;
}

static void scan_number(Scanner *scanner)
{
    const char *at = scanner->at;
    char *end = NULL;
    errno = 0;
    if (strspn(at, "0123456789") == word_size(at))
        scanner->number = number_whole(strtoll(at, &end, 10));
    else
        scanner->number = number_real(strtod(at, &end), 0);
    scanner->end = end;
    if (word_size(end) || memchr(at, 'x', (size_t)(end - at)) || memchr(at, 'X', (size_t)(end - at)))
        source_fail(scanner->source, at, "this is no number");
    else if (errno)
        source_fail(scanner->source, at, "this number is out of range");
}

static void scan_string(Scanner *scanner)
{
    const char *end = scanner->at + 1 + strcspn(scanner->at + 1, "\"\\\r\n");
    scanner->end = end + (*end == '"');
    if (*end == '\\')
        source_fail(scanner->source, end, "a string cannot hold a backslash");
    else if (*end != '"')
        source_fail(scanner->source, scanner->at, "this string does not end on its line");
}

static void scan_sign(Scanner *scanner)
{
    const char *at = scanner->at;
    bool is_pair = (strchr("=!<>", at[0]) && at[1] == '=') || (at[0] == '=' && at[1] == '>');
    scanner->end = at + 1 + is_pair;
    if (at[0] == '/' && (at[1] == '/' || at[1] == '*'))
        source_fail(scanner->source, at, "a comment begins with #");
    if (is_pair || strchr("(){}[]<>,;=|~+-*/", at[0]))
        return;
    int size = 1;
    while (size < 4 && (at[size] & 0xC0) == 0x80)
        size++;
    const char *hint = at[0] == '\''  ? "; a string needs straight double quotes"
                       : at[0] & 0x80 ? ", which is not ASCII; an editor may have put it in place of a quote or a space"
                                      : "";
    source_fail(scanner->source, at, "unexpected character '%.*s'%s", size, at, hint);
}

void scan_next(Scanner *scanner)
{
    scanner->behind = scanner->end;
    const char *at = scanner->end = scanner->at = skip_blanks(scanner->end);
    if (!*at) {
        scanner->kind = TOKEN_END;
    } else if (isdigit((unsigned char)at[*at == '.'])) {
        scanner->kind = TOKEN_NUMBER;
        scan_number(scanner);
    } else if (isalpha((unsigned char)*at) || *at == '_') {
        scanner->kind = TOKEN_WORD;
        scanner->end += word_size(at);
    } else if (*at == '"') {
        scanner->kind = TOKEN_STRING;
        scan_string(scanner);
    } else {
        scanner->kind = TOKEN_SIGN;
        scan_sign(scanner);
    }
    if (scanner->end - at > MOST_NAME_LENGTH)
        source_fail(scanner->source, at, "a name, a number or a string may have at most %d bytes", MOST_NAME_LENGTH);
    if (oh_failed(scanner->source->pass))
        scanner->kind = TOKEN_END;
}

bool scan_take(Scanner *scanner, const char *text)
{
    if (!scan_is(scanner, text))
        return false;
    scan_next(scanner);
    return true;
}

bool scan_unexpected(const Scanner *scanner, const char *what)
{
    if (scanner->kind == TOKEN_END)
        return source_fail(scanner->source, scanner->behind, "expected %s, but the file ends", what);
    return source_fail(scanner->source, scanner->at, "expected %s, found '%.*s'", what,
                       (int)(scanner->end - scanner->at), scanner->at);
}

bool scan_expect(Scanner *scanner, const char *text)
{
    return scan_take(scanner, text) || scan_unexpected(scanner, oh_format(scanner->source->pass, "'%s'", text));
}

const char *scan_text(Scanner *scanner)
{
    size_t quote = scanner->kind == TOKEN_STRING;
    size_t size = scanner->kind == TOKEN_END ? 0 : (size_t)(scanner->end - scanner->at) - 2 * quote;
    char *text = oh_alloc(scanner->source->pass, size + 1);
    memcpy(text, scanner->at + quote, size);
    text[size] = 0;
    scan_next(scanner);
    return text;
}

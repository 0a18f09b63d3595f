// The words, numbers, strings and signs of a rule file.
#ifndef LIB_RULES_SCAN_H
#define LIB_RULES_SCAN_H

#include "syntax.h"

typedef enum TokenKind {
    TOKEN_END, // also after any failure, so that every loop of the parser ends
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SIGN,
} TokenKind;

typedef struct Scanner {
    const Source *source;
    TokenKind kind;
    const char *at, *end;
    const char *behind; // where the token before this one ended
    Number number;
} Scanner;

// Moves to the next token. To begin, set `source`, and `end` to its text.
void scan_next(Scanner *scanner);

// Whether the token is that word or sign; scan_take() then moves past it. The parser tries many on each token,
// so the first letter is compared inline.
static inline bool scan_is(const Scanner *scanner, const char *text)
{
    size_t size = (size_t)(scanner->end - scanner->at);
    return *scanner->at == *text && scanner->kind != TOKEN_END && strncmp(scanner->at, text, size) == 0 && !text[size];
}

bool scan_take(Scanner *scanner, const char *text);

// Takes it, or fails.
bool scan_expect(Scanner *scanner, const char *text);

// Fails with "expected WHAT, found TOKEN".
bool scan_unexpected(const Scanner *scanner, const char *what);

// Takes the token and returns its text, without a string's quotes.
const char *scan_text(Scanner *scanner);

#endif

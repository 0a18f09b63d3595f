// The tokens of ONNX's text syntax. The first mistake is recorded with its place and moves the scanner to the end of
// the text, so every loop of the parser ends by itself and no caller checks for failure.
#ifndef HOST_IO_TEXT_SCANNER_H
#define HOST_IO_TEXT_SCANNER_H

#include "support/error.h"

typedef struct Scanner {
    const uint8_t *at, *end;
    // The first line shows how lines end. Within a string, such an end stands for LF.
    uint8_t line_end; // LF, or CR in a text with no LF
    bool has_crlf;
    Error *error;
    const uint8_t *mistake; // where it is; NULL while there is none
    Text string;            // the last quoted string, unescaped
} Scanner;

// Skips a byte order mark. Release `string` afterwards.
Scanner scanner_start(Bytes text, Error *error);

void scan_fail(Scanner *scanner, const uint8_t *place, const char *format, ...) PRINTF_LIKE(3, 4);

// Fails with "expected WHAT, found ..." at the next token.
void scan_fail_expecting(Scanner *scanner, const char *what);

// Skips spaces and comments, and gives the next byte; 0 at the end.
uint8_t scan_peek(Scanner *scanner);

// Where the next token starts.
const uint8_t *scan_place(Scanner *scanner);

bool scan_at(Scanner *scanner, const char *token);
bool scan_accept(Scanner *scanner, char token);
void scan_expect(Scanner *scanner, const char *token);

// After an item of a list: takes a comma and returns true, or takes `close` and returns false.
bool scan_more(Scanner *scanner, char close);

// The size of the identifier that a text starts with, or 0.
size_t scan_word_size(Bytes text);

// The identifier that comes next, which is not taken; of size 0 if there is none.
Bytes scan_peek_word(Scanner *scanner);
Bytes scan_word(Scanner *scanner, const char *what);

// The results of these two last until the next string is scanned. A name is an identifier or a string.
Bytes scan_string(Scanner *scanner);
Bytes scan_name(Scanner *scanner, const char *what);
bool scan_at_name(Scanner *scanner);

typedef enum NumberKind {
    NUMBER_NONE,
    NUMBER_INTEGER,
    NUMBER_REAL,
} NumberKind;

NumberKind scan_peek_number(Scanner *scanner);
int64_t scan_integer(Scanner *scanner);
uint64_t scan_unsigned(Scanner *scanner);

// Rounds the digits to a float if `is_single`.
double scan_real(Scanner *scanner, bool is_single);

#endif

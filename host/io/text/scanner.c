// Spaces, comments, punctuation, names and strings.
#include "io/text/scanner.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_QUOTED = 40
};

Scanner scanner_start(Bytes text, Error *error)
{
    Scanner scanner = {.at = text.data, .end = text.data + text.size, .error = error};
    if (text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0)
        scanner.at += 3;
    const uint8_t *line_end = memchr(text.data, '\n', text.size);
    scanner.line_end = line_end ? '\n' : '\r';
    scanner.has_crlf = line_end && line_end > text.data && line_end[-1] == '\r';
    return scanner;
}

void scan_fail(Scanner *scanner, const uint8_t *place, const char *format, ...)
{
    scanner->at = scanner->end;
    if (scanner->mistake)
        return;
    scanner->mistake = place;
    scanner->error->status = STATUS_MODEL;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&scanner->error->message, format, arguments);
    va_end(arguments);
}

static bool is_word_byte(uint8_t byte)
{
    return byte < 0x80 && (isalnum(byte) || byte == '_');
}

// A word, a number, or one character.
static size_t token_size(const uint8_t *start, const uint8_t *end)
{
    const uint8_t *at = start + 1;
    bool is_number = isdigit(*start) || *start == '-';
    while (at < end && at - start < LONGEST_QUOTED &&
           (is_number || is_word_byte(*start) ? is_word_byte(*at) || (is_number && *at == '.') : (*at & 0xC0) == 0x80))
        at++;
    return (size_t)(at - start);
}

void scan_fail_expecting(Scanner *scanner, const char *what)
{
    const uint8_t *place = scan_place(scanner);
    Text found = {0};
    if (place == scanner->end || *place == '"') {
        text_append_string(&found, place == scanner->end ? "the end of the file" : "a string");
    } else if (*place == '\'') {
        text_append_string(&found, "a single quote; strings are in \"double quotes\"");
    } else {
        text_append_string(&found, "'");
        text_append_escaped(&found, place, token_size(place, scanner->end));
        text_append_string(&found, *place < 0x80 ? "'" : "', which is not ASCII");
    }
    scan_fail(scanner, place, "expected %s, found %s", what, text_string(&found));
    text_free(&found);
}

// The printer writes a comment such as `# 5000 items left out` in the place of what it does not show. To onnx's parser
// that is an empty list, and so another model.
static bool marks_omission(const uint8_t *comment, const uint8_t *end)
{
    static const char *const endings[] = {" items left out", " bytes left out"};
    const uint8_t *at = comment + 2;
    while (at < end && isdigit(*at))
        at++;
    size_t size = strlen(endings[0]);
    if (at == comment + 2 || comment[1] != ' ' || (size_t)(end - at) != size + (end[-1] == '\r'))
        return false;
    return memcmp(at, endings[0], size) == 0 || memcmp(at, endings[1], size) == 0;
}

static void skip_comment(Scanner *scanner)
{
    const uint8_t *comment = scanner->at;
    const uint8_t *line_end = memchr(comment, scanner->line_end, (size_t)(scanner->end - comment));
    scanner->at = line_end ? line_end : scanner->end;
    if (scanner->at - comment > 2 && marks_omission(comment, scanner->at))
        scan_fail(scanner, comment,
                  "--print left out a part of the model here, so this text cannot be read back; use the model that "
                  "it was printed from");
}

uint8_t scan_peek(Scanner *scanner)
{
    while (scanner->at < scanner->end) {
        uint8_t byte = *scanner->at;
        if (byte == '#')
            skip_comment(scanner);
        else if (byte == ' ' || (byte >= '\t' && byte <= '\r'))
            scanner->at++;
        else
            return byte;
    }
    return 0;
}

const uint8_t *scan_place(Scanner *scanner)
{
    scan_peek(scanner);
    return scanner->at;
}

bool scan_accept(Scanner *scanner, char token)
{
    if (scan_peek(scanner) != (uint8_t)token)
        return false;
    scanner->at++;
    return true;
}

bool scan_at(Scanner *scanner, const char *token)
{
    const uint8_t *place = scan_place(scanner);
    return (size_t)(scanner->end - place) >= strlen(token) && memcmp(place, token, strlen(token)) == 0;
}

void scan_expect(Scanner *scanner, const char *token)
{
    if (scan_at(scanner, token)) {
        scanner->at += strlen(token);
        return;
    }
    Text quoted = {0};
    text_format(&quoted, "'%s'", token);
    scan_fail_expecting(scanner, text_string(&quoted));
    text_free(&quoted);
}

bool scan_more(Scanner *scanner, char close)
{
    if (scan_accept(scanner, ','))
        return true;
    if (!scan_accept(scanner, close)) {
        char what[] = "',' or '?'";
        *strchr(what, '?') = close;
        scan_fail_expecting(scanner, what);
    }
    return false;
}

size_t scan_word_size(Bytes text)
{
    size_t size = 0;
    while (size < text.size && is_word_byte(text.data[size]) && !isdigit(text.data[0]))
        size++;
    return size;
}

Bytes scan_peek_word(Scanner *scanner)
{
    const uint8_t *start = scan_place(scanner);
    return (Bytes){start, scan_word_size((Bytes){start, (size_t)(scanner->end - start)})};
}

Bytes scan_word(Scanner *scanner, const char *what)
{
    Bytes word = scan_peek_word(scanner);
    scanner->at += word.size;
    if (!word.size)
        scan_fail_expecting(scanner, what);
    return word;
}

// A backslash makes the next byte stand for itself, so \n is the letter n. Only \xNN, which the printer writes for a
// byte that a terminal must not see, means more here than in onnx's parser.
static uint8_t unescape(Scanner *scanner)
{
    const uint8_t *at = scanner->at;
    if (scanner->end - at < 3 || at[0] != 'x' || !isxdigit(at[1]) || !isxdigit(at[2]))
        return *scanner->at++;
    scanner->at += 3;
    return (uint8_t)strtol((char[]){(char)at[1], (char)at[2], 0}, NULL, 16);
}

Bytes scan_string(Scanner *scanner)
{
    const uint8_t *start = scan_place(scanner);
    text_clear(&scanner->string);
    if (!scan_accept(scanner, '"'))
        scan_fail_expecting(scanner, "a string in double quotes");
    while (scanner->at < scanner->end && *scanner->at != '"') {
        uint8_t byte = *scanner->at++;
        bool is_line_end = byte == scanner->line_end;
        if (byte == '\\' && scanner->at < scanner->end)
            byte = unescape(scanner);
        else if (byte == '\r' && scanner->has_crlf && scanner->at < scanner->end && *scanner->at == '\n')
            continue;
        text_append(&scanner->string, is_line_end ? (const uint8_t *)"\n" : &byte, 1);
    }
    if (!scan_accept(scanner, '"'))
        scan_fail(scanner, start, "this string has no closing quote");
    return (Bytes){(const uint8_t *)text_string(&scanner->string), scanner->string.size};
}

Bytes scan_name(Scanner *scanner, const char *what)
{
    return scan_peek(scanner) == '"' ? scan_string(scanner) : scan_word(scanner, what);
}

bool scan_at_name(Scanner *scanner)
{
    return scan_peek(scanner) == '"' || scan_peek_word(scanner).size;
}

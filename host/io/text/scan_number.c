// Numbers: an optional minus, then digits with an optional point and exponent, or inf, infinity or nan in any case.
#include "io/text/scanner.h"

#include "support/memory.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const uint8_t *skip_digits(const uint8_t *at, const uint8_t *end)
{
    while (at < end && isdigit(*at))
        at++;
    return at;
}

// The size of the word at `start` if it names a number, else 0.
static size_t named_size(const uint8_t *start, const uint8_t *end)
{
    static const char *const names[] = {"inf", "infinity", "nan"};
    size_t size = scan_word_size((Bytes){start, (size_t)(end - start)});
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (size == strlen(names[index]) && strncasecmp((const char *)start, names[index], size) == 0)
            return size;
    return 0;
}

static NumberKind measure(Scanner *scanner, size_t *size)
{
    const uint8_t *end = scanner->end;
    const uint8_t *digits = scan_peek(scanner) == '-' ? scanner->at + 1 : scanner->at;
    const uint8_t *whole_end = skip_digits(digits, end);
    const uint8_t *at = whole_end;
    if (at == digits) {
        at += named_size(digits, end);
    } else {
        if (at < end && *at == '.')
            at = skip_digits(at + 1, end);
        if (at < end && (*at == 'e' || *at == 'E'))
            at = skip_digits(at + 1 + (at + 1 < end && (at[1] == '+' || at[1] == '-')), end);
    }
    *size = (size_t)(at - scanner->at);
    return at == digits ? NUMBER_NONE : at == whole_end ? NUMBER_INTEGER : NUMBER_REAL;
}

NumberKind scan_peek_number(Scanner *scanner)
{
    size_t size = 0;
    return measure(scanner, &size);
}

// The number as a C string, which is empty on failure.
static const char *take(Scanner *scanner, NumberKind widest)
{
    size_t size = 0;
    NumberKind kind = measure(scanner, &size);
    text_clear(&scanner->string);
    if (kind == NUMBER_NONE || kind > widest) {
        scan_fail_expecting(scanner, widest == NUMBER_REAL ? "a number" : "an integer");
    } else {
        text_append(&scanner->string, scanner->at, size);
        scanner->at += size;
    }
    errno = 0;
    return text_string(&scanner->string);
}

int64_t scan_integer(Scanner *scanner)
{
    const uint8_t *place = scan_place(scanner);
    int64_t number = strtoll(take(scanner, NUMBER_INTEGER), NULL, 10);
    if (errno == ERANGE)
        scan_fail(scanner, place, "this integer does not fit in 64 bits");
    return number;
}

uint64_t scan_unsigned(Scanner *scanner)
{
    const uint8_t *place = scan_place(scanner);
    const char *digits = take(scanner, NUMBER_INTEGER);
    uint64_t number = strtoull(digits, NULL, 10);
    if (errno == ERANGE || *digits == '-')
        scan_fail(scanner, place, "this integer does not fit in 64 bits without a sign");
    return number;
}

double scan_real(Scanner *scanner, bool is_single)
{
    const uint8_t *place = scan_place(scanner);
    const char *digits = take(scanner, NUMBER_REAL);
    char *end = NULL;
    double number = is_single ? strtof(digits, &end) : strtod(digits, &end);
    if (*end)
        scan_fail(scanner, place, "the exponent of this number has no digits");
    else if (errno == ERANGE && isinf(number))
        scan_fail(scanner, place, "this number is too large for a %s", is_single ? "float" : "double");
    return number;
}

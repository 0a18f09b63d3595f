// Shows where in a text a mistake is. Lines and columns count from 1, and a column is a character, not a byte.
#include "io/text/parse.h"

#include "io/text/scanner.h"

enum {
    CONTEXT = 60 // the most bytes that are shown on each side of the place
};

static bool continues_character(uint8_t byte)
{
    return (byte & 0xC0) == 0x80;
}

static size_t count_characters(const uint8_t *start, const uint8_t *end)
{
    size_t count = 0;
    for (; start < end; start++)
        count += !continues_character(*start);
    return count;
}

static void append_part(Text *text, const uint8_t *start, const uint8_t *end)
{
    for (const uint8_t *at = start; at < end; at++) {
        if (*at == '\t') {
            text_append_escaped(text, start, (size_t)(at - start));
            text_append_string(text, " ");
            start = at + 1;
        }
    }
    text_append_escaped(text, start, (size_t)(end - start));
}

static void quote_line(Text *message, const uint8_t *line, const uint8_t *place, const uint8_t *text_end)
{
    const uint8_t *start = place - line > CONTEXT ? place - CONTEXT : line;
    while (start < place && continues_character(*start))
        start++;
    const uint8_t *end = place;
    while (end < text_end && *end != '\n' && *end != '\r' && end - place < CONTEXT)
        end++;
    while (end > place && end < text_end && continues_character(*end))
        end--;
    if (start == end)
        return;
    Text shown = {0};
    append_part(&shown, start, place);
    const uint8_t *before = (const uint8_t *)text_string(&shown);
    size_t indent = count_characters(before, before + shown.size);
    append_part(&shown, place, end);
    text_format(message, "\n  %s\n  ", text_string(&shown));
    while (indent--)
        text_append_string(message, " ");
    text_append_string(message, "^");
    text_free(&shown);
}

void parse_locate(Bytes text, const uint8_t *place, Error *error)
{
    Scanner start = scanner_start(text, error);
    const uint8_t *line = start.at;
    size_t number = 1;
    for (const uint8_t *at = line; at < place; at++) {
        if (*at == start.line_end) {
            line = at + 1;
            number++;
        }
    }
    error_locate(error, "line %zu, column %zu", number, count_characters(line, place) + 1);
    quote_line(&error->message, line, place, text.data + text.size);
}

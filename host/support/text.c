#include "support/text.h"

#include "support/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

bool bytes_equal(Bytes bytes, const char *string)
{
    return bytes.size == strlen(string) && (!bytes.size || memcmp(bytes.data, string, bytes.size) == 0);
}

bool bytes_look_like_text(Bytes bytes)
{
    for (size_t at = 0; at < bytes.size; at++)
        if (bytes.data[at] < ' ' && bytes.data[at] != '\t' && bytes.data[at] != '\n' && bytes.data[at] != '\r')
            return false;
    return true;
}

static char *extend(Text *text, size_t size)
{
    if (text->size + size >= text->capacity) {
        text->capacity = memory_product(text->size + size + 32, 2);
        text->data = memory_resize(text->data, text->capacity, 1);
    }
    text->size += size;
    text->data[text->size] = '\0';
    return text->data + text->size - size;
}

void text_append(Text *text, const void *data, size_t size)
{
    char *end = extend(text, size);
    if (size)
        memcpy(end, data, size);
}

void text_append_string(Text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

// The length of the UTF-8 sequence at `bytes`, or 0 if it is invalid (RFC 3629, section 3).
static size_t decode(const uint8_t *bytes, size_t size, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t length = *code >= 0xF0 ? 4 : *code >= 0xE0 ? 3 : 2;
    if (*code < 0xC0 || *code > 0xF4 || length > size)
        return 0;
    *code &= 0x7FU >> length;
    for (size_t at = 1; at < length; at++) {
        if ((bytes[at] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[at] & 0x3F);
    }
    return *code < least[length] || *code > 0x10FFFF || (*code >= 0xD800 && *code <= 0xDFFF) ? 0 : length;
}

static bool is_control(uint32_t code)
{
    bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || reorders;
}

static void append_hex(Text *text, const char *prefix, uint32_t number, int digits)
{
    text_append_string(text, prefix);
    while (digits--)
        *extend(text, 1) = "0123456789abcdef"[number >> 4 * digits & 15];
}

void text_append_escaped(Text *text, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        uint32_t code = 0;
        size_t length = decode(bytes + at, size - at, &code);
        if (length && !is_control(code)) {
            at += length;
            continue;
        }
        text_append(text, bytes + written, at - written);
        append_hex(text, "\\x", bytes[at], 2);
        written = ++at;
    }
    if (written < size)
        text_append(text, bytes + written, size - written);
}

void text_append_json(Text *text, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    text_append_string(text, "\"");
    for (size_t at = 0; at < size;) {
        uint32_t code = 0;
        size_t length = decode(bytes + at, size - at, &code);
        if (!length) {
            append_hex(text, "\\\\x", bytes[at], 2);
        } else if (is_control(code)) {
            append_hex(text, "\\u", code, 4);
        } else {
            if (code == '"' || code == '\\')
                text_append_string(text, "\\");
            text_append(text, bytes + at, length);
        }
        at += length ? length : 1;
    }
    text_append_string(text, "\"");
}

void text_append_real(Text *text, double number, bool is_single)
{
    char digits[40];
    for (int precision = is_single ? 6 : 15; precision <= 17; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, number);
        if ((is_single ? strtof(digits, NULL) : strtod(digits, NULL)) == number)
            break;
    }
    text_append_string(text, digits);
}

void text_clear(Text *text)
{
    text->size = 0;
    if (text->data)
        text->data[0] = '\0';
}

void text_free(Text *text)
{
    free(text->data);
    *text = (Text){0};
}

// Formats with `marker` in place of the format's own line ends. Two results with different markers differ exactly at
// those, which tells them from line ends that came in an argument.
static void format_with_marker(Text *text, const char *format, char marker, va_list arguments) PRINTF_LIKE(2, 0);
static void format_with_marker(Text *text, const char *format, char marker, va_list arguments)
{
    char *marked = memory_copy_string(format);
    for (char *line_end = strchr(marked, '\n'); line_end; line_end = strchr(line_end + 1, '\n'))
        *line_end = marker;
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, marked, again);
    va_end(again);
    if (size > 0) {
        va_copy(again, arguments);
        (void)vsnprintf(extend(text, (size_t)size), (size_t)size + 1, marked, again);
        va_end(again);
    }
    free(marked);
}

void text_vformat(Text *text, const char *format, va_list arguments)
{
    Text plain = {0};
    Text marked = {0};
    format_with_marker(&plain, format, '\n', arguments);
    if (strchr(format, '\n'))
        format_with_marker(&marked, format, ' ', arguments);
    size_t start = 0;
    for (size_t at = 0; at < marked.size && at < plain.size; at++) {
        if (plain.data[at] != marked.data[at]) {
            text_append_escaped(text, plain.data + start, at - start);
            text_append_string(text, "\n");
            start = at + 1;
        }
    }
    text_append_escaped(text, text_string(&plain) + start, plain.size - start);
    text_free(&plain);
    text_free(&marked);
}

void text_format(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

enum {
    COMPARED = 128
};

static const char *tail(const char *name)
{
    size_t size = strlen(name);
    return size > COMPARED ? name + size - COMPARED : name;
}

size_t text_distance(const char *a, const char *b)
{
    if (strcmp(a, b) == 0)
        return 0;
    a = tail(a);
    b = tail(b);
    size_t size = strlen(b);
    size_t row[COMPARED + 1];
    for (size_t at = 0; at <= size; at++)
        row[at] = at;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t at = 1; at <= size; at++) {
            size_t replaced = diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[at - 1]));
            size_t shifted = 1 + (row[at] < row[at - 1] ? row[at] : row[at - 1]);
            diagonal = row[at];
            row[at] = replaced < shifted ? replaced : shifted;
        }
    }
    return 1 + row[size];
}

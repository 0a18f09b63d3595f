#include "driver/info/column.h"

#include <string.h>

Text *column_line(Column *column)
{
    return &column->lines[column->count++];
}

// In UTF-8 the first byte of a character says its block. Those from U+3000 on are mostly twice as wide.
static size_t width_of_byte(unsigned char byte)
{
    return (byte & 0xC0) == 0x80 ? 0 : byte >= 0xE3 ? 2 : 1;
}

size_t column_width_of(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += width_of_byte((unsigned char)*text);
    return width;
}

void column_append_fitted(Text *line, const char *text, size_t width, bool pads)
{
    static const char dots[] = "...";
    size_t used = column_width_of(text);
    if (used > width) {
        size_t room = width - strlen(dots), head = 0;
        for (used = 0; used + width_of_byte((unsigned char)text[head]) <= room / 3; head++)
            used += width_of_byte((unsigned char)text[head]);
        const char *tail = text + strlen(text);
        for (; used + width_of_byte((unsigned char)tail[-1]) <= room; tail--)
            used += width_of_byte((unsigned char)tail[-1]);
        while (*tail && !width_of_byte((unsigned char)*tail))
            tail++;
        text_append(line, text, head);
        text_append_string(line, dots);
        text = tail;
        used += strlen(dots);
    }
    text_append_string(line, text);
    if (pads)
        text_format(line, "%*s", (int)(width - used), "");
}

void column_flush(Text *screen, const char *label, size_t label_width, Column *columns, size_t count)
{
    size_t rows = columns[0].count > columns[count - 1].count ? columns[0].count : columns[count - 1].count;
    for (size_t row = 0; row < rows; row++) {
        column_append_fitted(screen, row ? "" : label, label_width, true);
        for (size_t side = 0; side < count; side++) {
            text_append_string(screen, side ? " | " : "");
            column_append_fitted(screen, text_string(&columns[side].lines[row]), columns[side].width, true);
            text_free(&columns[side].lines[row]);
        }
        while (screen->size && screen->data[screen->size - 1] == ' ')
            screen->size--;
        text_append_string(screen, "\n");
    }
    for (size_t side = 0; side < count; side++)
        columns[side].count = 0;
}

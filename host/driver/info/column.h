// A few lines of text of a given width, of which the screen of --info puts one or two side by side. All text that it is
// given must be escaped already.
#ifndef HOST_DRIVER_INFO_COLUMN_H
#define HOST_DRIVER_INFO_COLUMN_H

#include "support/text.h"

enum {
    COLUMN_MOST_LINES = 6
};

typedef struct Column {
    size_t width, count;
    Text lines[COLUMN_MOST_LINES];
} Column;

// Starts a line, which there must be room for.
Text *column_line(Column *column);

// How many places a text takes on a terminal, near enough.
size_t column_width_of(const char *text);

// Appends a text, with its middle left out if it is wider than `width`. With `pads`, spaces fill the rest.
void column_append_fitted(Text *line, const char *text, size_t width, bool pads);

// Appends the columns' lines, with the label before the first, and empties the columns.
void column_flush(Text *screen, const char *label, size_t label_width, Column *columns, size_t count);

#endif

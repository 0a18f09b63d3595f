// The standard streams. Standard output is moved to a descriptor of our own and replaced by standard error, so nothing
// that a plugin prints can get into a model.
#ifndef HOST_DRIVER_CONSOLE_H
#define HOST_DRIVER_CONSOLE_H

#include "support/error.h"

// Call it first.
void console_start(void);

// The user's standard output.
int console_descriptor(void);

// Whether a path is NULL, "-", or leads to standard output as /dev/stdout does.
bool console_is_output(const char *path);

// Whether standard input is a terminal or empty. It waits for a pipe's first byte, and consumes nothing.
bool console_has_no_input(void);

// Writes to standard output, and releases the text.
bool console_output(Text *text, Error *error);

// Writes to standard error, and releases the text.
void console_tell(Text *text);

typedef enum Colour {
    COLOUR_NONE = 0,
    COLOUR_BOLD = 1,
    COLOUR_RED = 31,
    COLOUR_YELLOW = 33,
} Colour;

// Changes the colour of a text that is meant for standard error, if that is a terminal and NO_COLOR is not set.
void console_colour(Text *text, Colour colour);

void console_warn(const char *message);
// Prints the error, if there is one, releases it and returns its status.
Status console_conclude(Error *error);

#endif

// The one way to fail: fill in the caller's Error and return false (or NULL). Messages are formatted by text_format(),
// so names in them are escaped.
#ifndef HOST_SUPPORT_ERROR_H
#define HOST_SUPPORT_ERROR_H

#include "support/text.h"

#include <stdbool.h>

// The program's exit codes.
typedef enum Status {
    STATUS_OK = 0,
    STATUS_MODEL = 1,  // the model or its files cannot be read, written or transformed
    STATUS_USAGE = 2,  // a bad command line, pipeline or plugin file
    STATUS_PLUGIN = 3, // a plugin misbehaved
} Status;

// A zeroed Error is no error. Further lines are added with text_format(&error->message, "\n  ...").
typedef struct Error {
    Status status;
    Text message;
    bool is_silent; // the reader of our output has gone, as `head` does, which the user need not be told
} Error;

// Records a failure, unless one is already recorded.
void error_set(Error *error, Status status, const char *format, ...) PRINTF_LIKE(3, 4);
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), false)

// Puts "PLACE: " in front of the message.
void error_locate(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_free(Error *error);

// Ends the program where no caller could recover. It allocates nothing and is safe in a signal handler.
_Noreturn void error_fatal(Status status, const char *message);

// Replaces error_fatal()'s way of ending, which is to print the message and exit. The handler must not return.
void error_on_fatal(void (*handler)(Status status, const char *message));

// Prints "onnxhost: warning: ..." on standard error.
void warning(const char *format, ...) PRINTF_LIKE(1, 2);

// Hands each warning's text to `handler` instead.
void warning_redirect(void (*handler)(const char *message, void *context), void *context);

#endif

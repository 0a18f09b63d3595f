#include "support/error.h"

#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static void (*fatal_handler)(Status status, const char *message);
static void (*warning_handler)(const char *message, void *context);
static void *warning_context;

void error_set(Error *error, Status status, const char *format, ...)
{
    if (error->status != STATUS_OK)
        return;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&error->message, format, arguments);
    va_end(arguments);
}

void error_locate(Error *error, const char *format, ...)
{
    Text located = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&located, format, arguments);
    va_end(arguments);
    text_append_string(&located, ": ");
    text_append(&located, error->message.data, error->message.size);
    text_free(&error->message);
    error->message = located;
}

void error_free(Error *error)
{
    text_free(&error->message);
    error->status = STATUS_OK;
    error->is_silent = false;
}

void error_fatal(Status status, const char *message)
{
    if (fatal_handler)
        fatal_handler(status, message);
    static char prefix[] = "onnxhost: error: ";
    static char line_end[] = "\n";
    struct iovec parts[] = {{prefix, sizeof prefix - 1}, {(void *)message, strlen(message)}, {line_end, 1}};
    ssize_t written = writev(STDERR_FILENO, parts, 3);
    (void)written;
    _exit((int)status);
}

void error_on_fatal(void (*handler)(Status status, const char *message))
{
    fatal_handler = handler;
}

void warning(const char *format, ...)
{
    Text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    if (warning_handler)
        warning_handler(text_string(&message), warning_context);
    else
        (void)fprintf(stderr, "onnxhost: warning: %s\n", text_string(&message));
    text_free(&message);
}

void warning_redirect(void (*handler)(const char *message, void *context), void *context)
{
    warning_handler = handler;
    warning_context = context;
}

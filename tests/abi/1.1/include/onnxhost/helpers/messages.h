// Messages, with printf formats. The host escapes names, so pass them as they are.
#ifndef ONNXHOST_HELPERS_MESSAGES_H
#define ONNXHOST_HELPERS_MESSAGES_H

#include "../run.h"

#include <stdio.h>

#define OH_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Records a rewrite of `node`. The summary counts these by operator and format.
OH_PRINTF(3) static inline void oh_applied(oh_pass *pass, oh_node node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oh_say(pass, OH_APPLIED, node, format, arguments);
    va_end(arguments);
}

// Records that `node` was left alone, and why.
OH_PRINTF(3) static inline void oh_skipped(oh_pass *pass, oh_node node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oh_say(pass, OH_SKIPPED, node, format, arguments);
    va_end(arguments);
}

// Adds a line to the summary.
OH_PRINTF(2) static inline void oh_note(oh_pass *pass, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oh_say(pass, OH_NOTE, NULL, format, arguments);
    va_end(arguments);
}

#if OH_ABI_LEVEL >= 2

// Warns of `node`, or with NULL of the model or a parameter. The user sees it at once, after the pass's name, and the
// report lists it among its `warnings`. The same warning is given only once in a job.
// Level: 2.
OH_PRINTF(3) static inline void oh_warn(oh_pass *pass, oh_node node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oh_say(pass, OH_WARNING, node, format, arguments);
    va_end(arguments);
}

#endif

// Records what is wrong with `node`, or with NULL the model. The pass goes on, and fails at its end with the list.
OH_PRINTF(3) static inline void oh_problem(oh_pass *pass, oh_node node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oh_say(pass, OH_PROBLEM, node, format, arguments);
    va_end(arguments);
}

// Fails the pass: the model cannot be transformed, or in `check` a parameter is wrong. It heads any problems.
OH_PRINTF(2) static inline void oh_fail(oh_pass *pass, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oh_say(pass, OH_FAILURE, NULL, format, arguments);
    va_end(arguments);
}

// Fails the pass as a fault of the plugin itself.
OH_PRINTF(2) static inline void oh_misuse(oh_pass *pass, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oh_say(pass, OH_MISUSE, NULL, format, arguments);
    va_end(arguments);
}

// In a shape rule, says that the node cannot run on its inputs.
OH_PRINTF(2) static inline void oh_contradiction(oh_pass *pass, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oh_say(pass, OH_CONTRADICTION, NULL, format, arguments);
    va_end(arguments);
}

// Formats into memory that lasts until the callback returns.
OH_PRINTF(2) static inline const char *oh_format(oh_pass *pass, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size = length > 0 ? (size_t)length + 1 : 1;
    char *text = (char *)oh_alloc(pass, size);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

#endif

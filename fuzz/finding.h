// How a fuzzer reports what is wrong without being a crash.
#ifndef FUZZ_FINDING_H
#define FUZZ_FINDING_H

#include "support/error.h"

#include <stdio.h>
#include <stdlib.h>

static inline void require(bool condition, const Error *error)
{
    if (condition)
        return;
    fprintf(stderr, "finding: %s\n", text_string(&error->message));
    abort();
}

static inline void ignore_warning(const char *message, void *context)
{
    (void)message;
    (void)context;
}

#endif

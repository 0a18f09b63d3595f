// Finds the valid name that is nearest to a wrong one.
#ifndef HOST_SUPPORT_SUGGEST_H
#define HOST_SUPPORT_SUGGEST_H

#include "support/text.h"

// Set `wrong` and zero the rest.
typedef struct Suggestion {
    const char *wrong;
    Text nearest, all;
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *valid);

// Appends "; did you mean ...?" if a name is near enough, else a line with all of them, and releases the suggestion.
void suggestion_finish(Suggestion *suggestion, Text *message);

#endif

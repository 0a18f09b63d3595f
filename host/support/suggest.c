#include "support/suggest.h"

#include <string.h>

void suggestion_offer(Suggestion *suggestion, const char *valid)
{
    size_t distance = text_distance(suggestion->wrong, valid);
    if (!suggestion->all.size || distance < suggestion->distance) {
        suggestion->distance = distance;
        text_clear(&suggestion->nearest);
        text_append_string(&suggestion->nearest, valid);
    }
    text_format(&suggestion->all, "%s%s", suggestion->all.size ? ", " : "", valid);
}

void suggestion_finish(Suggestion *suggestion, Text *message)
{
    const char *nearest = text_string(&suggestion->nearest);
    if (!suggestion->all.size)
        text_format(message, "; there are none");
    else if (suggestion->distance == 1)
        text_format(message, "; names are case-sensitive: did you mean '%s'?", nearest);
    else if (suggestion->distance <= 2 + strlen(nearest) / 2)
        text_format(message, "; did you mean '%s'?", nearest);
    else
        text_format(message, "\n  the choices are: %s", text_string(&suggestion->all));
    text_free(&suggestion->nearest);
    text_free(&suggestion->all);
}

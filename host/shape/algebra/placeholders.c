// The one list of names that exporters write for any size at all. Two dimensions that share one need not be equal.
#include "shape/algebra/expression.h"

#include <ctype.h>
#include <strings.h>

static bool is_only_punctuation(const Name *name)
{
    for (uint32_t at = 0; at < name->size; at++)
        if (!ispunct((unsigned char)name->text[at]) && !isspace((unsigned char)name->text[at]))
            return false;
    return true;
}

bool dim_name_is_placeholder(const Name *name)
{
    static const char *const words[] = {
        "-1",          "any",          "auto",    "dyn",         "dynamic", "dynamic_axes", "dynamic_axis",
        "dynamic_dim", "dynamic_size", "n/a",     "nan",         "nil",     "none",         "null",
        "undefined",   "unk",          "unknown", "unspecified", "var",     "variable",     "<unknown>",
    };
    for (size_t at = 0; at < COUNT_OF(words); at++)
        if (strcasecmp(name->text, words[at]) == 0)
            return true;
    return is_only_punctuation(name);
}

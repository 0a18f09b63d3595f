#include "typed.h"

#include <ctype.h>
#include <stdlib.h>

bool typed_parse(const char *text, Shape *shape)
{
    shape->rank = 0;
    if (strcmp(text, "scalar") == 0)
        return true;
    while (shape->rank < MOST_DIMS) {
        size_t digits = strspn(text, "0123456789");
        if (digits > 18 || (!digits && *text != '?'))
            return false;
        shape->dims[shape->rank++] = digits ? oh_number(strtoll(text, NULL, 10)) : oh_unknown();
        text += digits ? digits : 1;
        if (*text != 'x')
            return !*text;
        text++;
    }
    return false;
}

static bool is_size(char character)
{
    return isdigit((unsigned char)character) || character == '?';
}

// The length of the separator at a place in the text, or 0. An x beside no size is part of a name.
static size_t separator_at(const char *text, const char *at)
{
    if (strncmp(at, "×", strlen("×")) == 0)
        return strlen("×");
    if (*at == 'x' || *at == 'X')
        return is_size(at[1]) || at[1] == '-' || at[1] == ' ' || (at > text && is_size(at[-1]));
    return strchr(",; *[]()\"'", *at) != NULL;
}

const char *typed_respell(oh_pass *pass, const char *text)
{
    oh_buffer spelled = {0};
    bool has_number = false;
    for (const char *at = text; *at;) {
        const char *start = at;
        while (*at && !separator_at(text, at))
            at++;
        const char *word = oh_format(pass, "%.*s", (int)(at - start), start);
        bool is_number = *word && !word[strspn(word, "0123456789")];
        // A name, None and -1 are how others leave a dimension open.
        bool is_open = isalpha((unsigned char)*word) || strcmp(word, "-1") == 0 || strcmp(word, "?") == 0;
        if (*word && !is_number && !is_open)
            return NULL;
        if (*word)
            oh_append_text(pass, &spelled, "x", is_number ? word : "?");
        has_number |= is_number;
        at += *at ? separator_at(text, at) : 0;
    }
    if (strcmp(text, "[]") == 0 || strcmp(text, "()") == 0)
        return "scalar";
    Shape shape;
    return has_number && typed_parse(oh_buffer_text(&spelled), &shape) ? oh_buffer_text(&spelled) : NULL;
}

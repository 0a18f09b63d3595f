// Messages about a rule's text.
#include "syntax.h"

const char *const kind_words[] = {"any", "floating", "integer", "const",  "computed",
                                  "int", "ints",     "float",   "floats", "string"};

bool source_fail(const Source *source, const char *at, const char *format, ...)
{
    int line = 1, column = 1;
    for (const char *next = source->text; next < at; next++) {
        bool ends_line = *next == '\n' || (*next == '\r' && next[1] != '\n');
        line += ends_line;
        column = ends_line ? 1 : column + ((*next & 0xC0) != 0x80);
    }
    char cause[4 * MOST_NAME_LENGTH + 400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    oh_fail(source->pass, "%s:%d:%d: %s", source->file, line, column, cause);
    return false;
}

const char *term_text(oh_pass *pass, const Term *term)
{
    size_t size = (size_t)(term->end - term->at), line = strcspn(term->at, "\r\n");
    size_t shown = line < size ? line : size;
    shown = shown < MOST_NAME_LENGTH ? shown : MOST_NAME_LENGTH;
    return oh_format(pass, "%.*s%s", (int)shown, term->at, shown < size ? "..." : "");
}

void nearest_offer(Nearest *nearest, const char *valid)
{
    int32_t distance = oh_name_distance(nearest->pass, nearest->wrong, valid);
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = valid;
        nearest->distance = distance;
    }
}

const char *nearest_hint(const Nearest *nearest)
{
    if (!nearest->best || (size_t)nearest->distance > 2 + strlen(nearest->best) / 2)
        return "";
    return oh_format(nearest->pass, "; did you mean '%s'?", nearest->best);
}

#include "driver/info/flags.h"

#include "driver/info/fixing.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_LINES = 4
};

// Whether neither a shell nor --set gives any of its characters a meaning.
static bool is_plain(const Name *name)
{
    for (uint32_t at = 0; at < name->size; at++)
        if (!isalnum((unsigned char)name->text[at]) && (!name->text[at] || !strchr("_./:-", name->text[at])))
            return false;
    return true;
}

// Any other name goes as JSON, in a shell's single quotes. JSON can spell a quote without one.
static void append_quoted(Text *line, const Fix *fix)
{
    Text json = {0};
    fixing_append_json(&json, fix);
    text_append_string(line, "'{");
    for (const char *at = json.data; *at;) {
        size_t length = strcspn(at, "'");
        text_append_escaped(line, at, length);
        text_append_string(line, at[length] ? "\\u0027" : "");
        at += length + (at[length] != '\0');
    }
    text_append_string(line, "}'");
    text_free(&json);
}

// Makes one flag of as many as fit, from `first` on, and returns the index after them.
static size_t make_flag(Text *line, const Fixes *fixes, size_t first, bool adds, size_t width)
{
    const Fix *fix = &fixes->items[first];
    text_format(line, "--set set_shapes.%s%s", fix->is_shape ? "inputs" : "dims", adds ? "+=" : "=");
    if (!is_plain(fix->name)) {
        append_quoted(line, fix);
        return first + 1;
    }
    size_t index = first;
    for (; index < fixes->count; index++) {
        const Fix *next = &fixes->items[index];
        bool fits = line->size + next->name->size + next->value.size + sizeof ",= \\" <= width;
        if (index > first && (next->is_shape != fix->is_shape || !is_plain(next->name) || !fits))
            break;
        text_format(line, "%s%s=%s", index > first ? "," : "", next->name->text, text_string(&next->value));
    }
    return index;
}

// Returns how many of the fixes it had room for.
static size_t append_lines(Text *flags, const Fixes *fixes, bool adds, size_t most_lines, size_t width)
{
    Text line = {0};
    size_t shown = 0;
    bool is_set[2] = {adds, adds};
    for (size_t index = 0, lines = 0, next; index < fixes->count && lines < most_lines; index = next) {
        bool *kind_is_set = &is_set[fixes->items[index].is_shape];
        text_clear(&line);
        next = make_flag(&line, fixes, index, *kind_is_set, width - 2);
        // A flag that is cut short is of no use, so a long one takes the room of several.
        size_t needed = 1 + (line.size + sizeof "   \\" - 2) / width;
        if (lines + needed > most_lines)
            continue;
        text_append_string(flags, lines ? " \\\n  " : "  ");
        text_append(flags, line.data, line.size);
        *kind_is_set = true;
        lines += needed;
        shown += next - index;
    }
    text_free(&line);
    return shown;
}

// After passes the flags are added to the same command, unless they name what only its result has.
void flags_append(Text *text, const Survey *before, const Survey *after, bool lists_all, size_t width)
{
    Fixes fixes = fixing_find(after ? after : before);
    bool is_for_result = after && !fixing_applies_to(before, &fixes);
    Text flags = {0};
    size_t shown = append_lines(&flags, &fixes, after && !is_for_result, lists_all ? SIZE_MAX : MOST_LINES, width);
    if (shown < fixes.count)
        text_format(text, "There are %zu sizes to give. This has room for %zu; add -v to see them all.\n", fixes.count,
                    shown);
    if (!fixes.count)
        text_append_string(text, "No input has a dimension to fix.\n");
    else if (shown)
        text_format(text, "To fix the dynamic dimensions, put your sizes in this, %s:\n",
                    is_for_result ? "with --passes set_shapes on the result"
                                  : "with a pipeline or --passes set_shapes");
    text_append_string(text, text_string(&flags));
    text_append_string(text, shown ? "\n" : "");
    text_free(&flags);
    fixing_free(&fixes);
}

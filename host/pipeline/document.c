// Comments and trailing commas are overwritten with spaces, so jansson sees strict JSON with every line where it was.
// jansson keeps no positions: a place's line is found when an error needs it, by skipping through the text.
#include "pipeline/document.h"

#include "pipeline/folders.h"
#include "support/path.h"
#include "support/text_file.h"

#include <math.h>
#include <string.h>

static const char white_space[] = " \t\r\n";

// The length of the string at `text`, with its quotes.
static size_t string_length(const char *text)
{
    size_t at = 1;
    while (text[at] && text[at] != '"')
        at += text[at] == '\\' && text[at + 1] ? 2 : 1;
    return text[at] ? at + 1 : at;
}

// 0 where no comment starts, or where one is never closed.
static size_t comment_length(const char *text)
{
    if (text[0] != '/')
        return 0;
    if (text[1] == '/')
        return strcspn(text, "\r\n");
    const char *end = text[1] == '*' ? strstr(text + 2, "*/") : NULL;
    return end ? (size_t)(end + 2 - text) : 0;
}

static void make_strict(char *text)
{
    char *comma = NULL; // the last token, if it is a comma that follows a value
    char last = '[';
    while (*(text += strspn(text, white_space))) {
        size_t comment = comment_length(text);
        for (size_t at = 0; at < comment; at++)
            text[at] = text[at] == '\n' ? '\n' : ' ';
        if (comment)
            continue;
        if (*text == '/')
            return;
        if (comma && (*text == ']' || *text == '}'))
            *comma = ' ';
        comma = *text == ',' && !strchr("[{,:", last) ? text : NULL;
        last = *text;
        text += *text == '"' ? string_length(text) : 1;
    }
}

// What the token that jansson stopped at says about the cause; NULL if nothing.
static const char *likely_cause(const json_error_t *problem)
{
    static const struct {
        const char *clue, *cause;
    } causes[] = {
        {"\u201C", "a curly quote; JSON needs straight double quotes"},
        {"\u201D", "a curly quote; JSON needs straight double quotes"},
        {"\u2018", "a curly quote; JSON needs straight double quotes"},
        {"\u2019", "a curly quote; JSON needs straight double quotes"},
        {"near '''", "a single quote; JSON needs double quotes"},
        {"near '\u00A0", "a no-break space; use a plain one"},
        {"near '#'", "comments start with //"},
        {"near '/'", "a comment is // to the end of the line, or /* closed by */"},
        {"near 'True'", "JSON spells it true"},
        {"near 'False'", "JSON spells it false"},
        {"invalid escape", "write a backslash as \\\\"},
        {"unable to decode", "save the file as UTF-8"},
        {"duplicate object key", "a key may appear only once"},
        {"expected near '\"", "a comma or a colon may be missing"},
    };
    for (size_t index = 0; index < COUNT_OF(causes); index++)
        if (strstr(problem->text, causes[index].clue))
            return causes[index].cause;
    return NULL;
}

// jansson quotes no token of over 20 bytes, and a curly quote that closes a string shows only further on.
static bool line_has_curly_quote(const char *text, int line)
{
    for (; line > 1 && strchr(text, '\n'); line--)
        text = strchr(text, '\n') + 1;
    const char *quote = strstr(text, "\u201D");
    return quote && quote < text + strcspn(text, "\n");
}

// Returns the line of the error in `line`.
static json_t *parse(char *text, int *line, Error *error)
{
    make_strict(text);
    json_error_t problem;
    json_t *value = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &problem);
    if (value)
        return value;
    *line = problem.line;
    error_set(error, STATUS_USAGE, "invalid JSON: %s", problem.text);
    const char *cause = likely_cause(&problem);
    if (json_error_code(&problem) != json_error_duplicate_key && line_has_curly_quote(text, problem.line))
        cause = "a curly quote; JSON needs straight double quotes";
    if (cause)
        text_format(&error->message, " (%s)", cause);
    return NULL;
}

json_t *document_parse_file(Arena *arena, const char *path, Bytes bytes, Place *place, Error *error)
{
    char *text = text_file_decode(arena, bytes);
    *place = (Place){.source = path, .text = text};
    if (!text || !text[strspn(text, white_space)]) {
        error_set(error, STATUS_USAGE, "%s: not a pipeline: the file is %s", path, text ? "empty" : NOT_A_TEXT_FILE);
        return NULL;
    }
    int line = 0;
    json_t *value = parse(text, &line, error);
    if (!value)
        error_locate(error, "%s:%d", path, line);
    return value;
}

json_t *document_parse_text(Arena *arena, const char *text, const Place *place, Error *error)
{
    int line = 0;
    json_t *value = parse(arena_copy(arena, text, strlen(text)), &line, error);
    if (!value)
        place_locate(place, error);
    return value;
}

const Place *place_of_item(Arena *arena, const Place *parent, size_t index)
{
    Place *place = ARENA_NEW(arena, Place);
    *place = (Place){.parent = parent, .index = index};
    return place;
}

const Place *place_of_key(Arena *arena, const Place *parent, json_t *object, const char *key)
{
    Place *place = ARENA_NEW(arena, Place);
    *place = (Place){.parent = parent, .key = arena_copy(arena, key, strlen(key))};
    for (void *at = json_object_iter(object); at && strcmp(json_object_iter_key(at), key) != 0;
         at = json_object_iter_next(object, at))
        place->index++;
    return place;
}

const Place *place_root(const Place *place)
{
    while (place->parent)
        place = place->parent;
    return place;
}

// Where the place starts in its file: at its key, if it has one.
static const char *find(const Place *place)
{
    if (!place->parent)
        return place->text + strspn(place->text, white_space);
    const char *at = find(place->parent);
    if (*at == '"')
        at += string_length(at);
    at += strcspn(at, "[{");
    at += *at != '\0';
    for (size_t passed = 0, depth = 0; *at && passed < place->index; at += *at == '"' ? string_length(at) : 1) {
        depth += *at == '[' || *at == '{';
        depth -= *at == ']' || *at == '}';
        passed += *at == ',' && !depth;
    }
    return at + strspn(at, white_space);
}

static void append_path(Text *path, const Place *place)
{
    if (!place->parent)
        return;
    append_path(path, place->parent);
    if (place->key)
        text_format(path, "%s%s", path->size ? "." : "", place->key);
    else
        text_format(path, "[%zu]", place->index);
}

bool place_locate(const Place *place, Error *error)
{
    Text path = {0};
    append_path(&path, place);
    if (path.size)
        error_locate(error, "%s", text_string(&path));
    text_free(&path);
    const Place *root = place_root(place);
    if (!root->text) {
        error_locate(error, "%s", root->source);
        return false;
    }
    size_t line = 1;
    for (const char *at = find(place); at > root->text; at--)
        line += at[-1] == '\n';
    error_locate(error, "%s:%zu", root->source, line);
    return false;
}

bool place_expected(const Place *place, const char *expected, const json_t *found, Error *error)
{
    error_set(error, STATUS_USAGE, "expected %s, found ", expected);
    if (json_is_string(found))
        text_format(&error->message, "the string \"%.60s\"", json_string_value(found));
    else if (json_is_number(found))
        text_format(&error->message, "the number %.15g", json_number_value(found));
    else if (json_is_boolean(found))
        text_append_string(&error->message, json_is_true(found) ? "true" : "false");
    else
        text_append_string(&error->message, json_is_null(found)    ? "null"
                                            : json_is_array(found) ? "a list"
                                                                   : "an object");
    return place_locate(place, error);
}

const char *place_resolve(Arena *arena, const Place *place, const char *path)
{
    const Place *root = place_root(place);
    if (!root->text || !*path || strcmp(path, "-") == 0)
        return arena_copy(arena, path, strlen(path));
    char *folder = path_folder(root->source);
    const char *resolved = folders_join(arena, folder, path, "");
    free(folder);
    return resolved;
}

bool document_integer(const json_t *value, int64_t *integer)
{
    *integer = json_integer_value(value);
    if (!json_is_real(value))
        return json_is_integer(value);
    // From 2^53 on, a double may not be the number that was written.
    double real = json_real_value(value);
    if (fabs(real) >= 0x1p53 || real != trunc(real))
        return false;
    *integer = (int64_t)real;
    return true;
}

size_t document_count(const json_t *list)
{
    return json_is_array(list) ? json_array_size(list) : list != NULL;
}

json_t *document_item(Arena *arena, json_t *list, size_t index, const Place **place)
{
    if (!json_is_array(list))
        return list;
    *place = place_of_item(arena, *place, index);
    return json_array_get(list, index);
}

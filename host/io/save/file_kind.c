#include "io/save/file_kind.h"

#include "io/save/side_mark.h"
#include "io/text/parse.h"
#include "io/wire/fields.h"
#include "io/wire/wire.h"
#include "support/memory.h"
#include "support/path.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    SAMPLE = 64 << 10,
    TEXT_SAMPLE = 4096,
};

static const char blanks[] = " \t\r\n";

// Protobuf has no signature, but a model starts with its IR version, and the graph follows within the fields that have
// lower numbers. Only the graph, or a doc string before it, can reach past the sample.
static bool starts_as_model(Bytes sample)
{
    Cursor cursor = wire_cursor(sample);
    Field field;
    if (!wire_next(&cursor, &field) || field.number != FIELD_MODEL_IR_VERSION || field.wire != WIRE_VARINT)
        return false;
    for (uint32_t previous = field.number;; previous = field.number) {
        WireResult result = wire_read(&cursor, &field);
        if (result == WIRE_INVALID || field.number <= previous || field.number > FIELD_MODEL_OPSET_IMPORT)
            return false;
        if (result == WIRE_CUT_SHORT || field.number >= FIELD_MODEL_GRAPH)
            return field.wire == WIRE_BYTES && field.number >= FIELD_MODEL_DOC_STRING;
    }
}

static bool has_key(const char *json, const char *quoted)
{
    for (const char *at = strstr(json, quoted); at; at = strstr(at, quoted)) {
        at += strlen(quoted);
        if (at[strspn(at, blanks)] == ':')
            return true;
    }
    return false;
}

// A log's lines may start with a bracket too, but seldom with a string, an object or just numbers in it.
static bool starts_as_array(const char *text)
{
    if (*text != '[')
        return false;
    char next = text[1 + strspn(text + 1, " \t\r\n0123456789+-.eE")];
    return next && strchr("\"{[],", next);
}

static FileKind kind_of_text(const char *text)
{
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    text += strspn(text, blanks);
    bool is_object = *text == '{' && strchr(text, ':');
    if (is_object && has_key(text, "\"onnxhost\""))
        return FILE_REPORT;
    // A pipeline file may open with a comment.
    if ((is_object || *text == '/') && has_key(text, "\"passes\""))
        return FILE_PIPELINE;
    if (is_object || starts_as_array(text))
        return FILE_JSON;
    return parse_has_header((Bytes){(const uint8_t *)text, strlen(text)}) ? FILE_TEXT_MODEL : FILE_TEXT;
}

FileKind file_kind_of_bytes(Bytes contents)
{
    Bytes sample = {contents.data, contents.size < SAMPLE ? contents.size : SAMPLE};
    if (!sample.size)
        return FILE_EMPTY;
    if (sample.size >= 4 && memcmp(sample.data, "\177ELF", 4) == 0)
        return FILE_PROGRAM;
    if (!bytes_look_like_text((Bytes){sample.data, sample.size < TEXT_SAMPLE ? sample.size : TEXT_SAMPLE}))
        return starts_as_model(sample) ? FILE_MODEL : FILE_BINARY;
    char *text = memcpy(memory_new(sample.size + 1, 1), sample.data, sample.size);
    FileKind kind = kind_of_text(text);
    free(text);
    return kind;
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool file_is_named_as_model(const char *path)
{
    return has_extension(path, ".onnx");
}

bool file_is_named_as_output(const char *path)
{
    static const char *const extensions[] = {".json", ".log", ".out", ".tmp", ".txt"};
    bool is_usual = !strchr(path_base(path), '.');
    for (size_t at = 0; at < COUNT_OF(extensions); at++)
        is_usual |= has_extension(path, extensions[at]);
    return is_usual;
}

FileKind file_kind_of_path(const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FILE_UNREADABLE;
    uint8_t *sample = memory_resize(NULL, SAMPLE, 1);
    size_t size = fread(sample, 1, SAMPLE, file);
    FileKind kind = ferror(file) ? FILE_UNREADABLE : file_kind_of_bytes((Bytes){sample, size});
    free(sample);
    (void)fclose(file);
    if (kind > FILE_SIDE && side_mark_is_present(path))
        return FILE_SIDE;
    if (kind == FILE_TEXT && parse_is_text_path(path))
        return FILE_TEXT_MODEL;
    return kind == FILE_TEXT && has_extension(path, ".rules") ? FILE_RULES : kind;
}

const char *file_kind_name(FileKind kind)
{
    static const char *const names[] = {
        [FILE_EMPTY] = "an empty file",
        [FILE_UNREADABLE] = "a file that cannot be read",
        [FILE_MODEL] = "a binary file that holds a model",
        [FILE_PROGRAM] = "a binary file that holds a plugin or a program",
        [FILE_TEXT_MODEL] = "a model in text",
        [FILE_RULES] = "a rule file",
        [FILE_PIPELINE] = "a pipeline file",
        [FILE_REPORT] = "a report",
        [FILE_SIDE] = "a pass's side file",
        [FILE_JSON] = "a JSON file of another kind",
        [FILE_BINARY] = "a binary file such as a model's data",
        [FILE_TEXT] = "a text file",
    };
    return names[kind];
}

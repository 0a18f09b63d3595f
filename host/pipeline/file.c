#include "pipeline/file.h"

#include "pipeline/folders.h"
#include "support/path.h"
#include "support/suggest.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char *const file_keys[] = {"passes", "version", "description", "plugins", "input",
                                        "output", "order",   "$schema",     NULL};
static const char *const step_keys[] = {"pass", "params", "id", "description", "include", "repeat", NULL};
static const char *const include_keys[] = {"include", "description", NULL};
static const char *const repeat_keys[] = {"repeat", "max", "description", NULL};

enum {
    DEFAULT_ROUNDS = 8
};

typedef struct Reader {
    Pipeline *pipeline;
    Arena *arena;
    Error *error;
    SearchPath folders;
    const char *open_files[LIMIT_INCLUDE_DEPTH + 1];
    size_t depth, include_count, bytes_read;
    Repeat *repeat; // the innermost that is open, in any file
    size_t repeat_depth;
} Reader;

static bool read_named(Reader *reader, const char *word, const Place *from);
static bool read_step(Reader *reader, json_t *entry, const Place *place);

static bool check_keys(Reader *reader, json_t *object, const Place *place, const char *const *known)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        size_t index = 0;
        while (known[index] && strcmp(known[index], key) != 0)
            index++;
        if (known[index])
            continue;
        Suggestion suggestion = {.wrong = key};
        for (index = 0; known[index]; index++)
            suggestion_offer(&suggestion, known[index]);
        error_set(reader->error, STATUS_USAGE, "unknown key '%s'%s", key,
                  known == include_keys  ? " in an include"
                  : known == repeat_keys ? " in a repeat"
                                         : "");
        suggestion_finish(&suggestion, &reader->error->message);
        return place_locate(place_of_key(reader->arena, place, object, key), reader->error);
    }
    return true;
}

// Leaves `text` alone where the key is absent.
static bool read_string(Reader *reader, json_t *object, const Place *place, const char *key, const char **text)
{
    json_t *value = json_object_get(object, key);
    if (!value)
        return true;
    *text = json_string_value(value);
    bool may_be_empty = strcmp(key, "description") == 0;
    return (*text && (**text || may_be_empty)) ||
           place_expected(place_of_key(reader->arena, place, object, key),
                          may_be_empty ? "a string" : "a string that is not empty", value, reader->error);
}

static bool read_list(Reader *reader, json_t *root, const Place *place, const char *key,
                      bool (*read_entry)(Reader *reader, json_t *entry, const Place *place))
{
    json_t *list = json_object_get(root, key);
    const Place *outer = place_of_key(reader->arena, place, root, key);
    for (size_t index = 0; index < document_count(list); index++) {
        const Place *inner = outer;
        json_t *entry = document_item(reader->arena, list, index, &inner);
        if (!read_entry(reader, entry, inner))
            return false;
    }
    return true;
}

static bool read_repeat(Reader *reader, json_t *entry, const Place *place)
{
    Repeat *repeat = ARENA_NEW(reader->arena, Repeat);
    if (!check_keys(reader, entry, place, repeat_keys) ||
        !read_string(reader, entry, place, "description", &repeat->description))
        return false;
    json_t *max = json_object_get(entry, "max");
    int64_t rounds = DEFAULT_ROUNDS;
    if (max && (!document_integer(max, &rounds) || rounds < 1 || rounds > LIMIT_CALLS))
        return place_expected(place_of_key(reader->arena, place, entry, "max"), "a number of rounds from 1 to 65535",
                              max, reader->error);
    if (reader->repeat_depth == LIMIT_REPEAT_DEPTH)
        return FAIL_AT(place, reader->error, "repeats can be nested at most %d deep", LIMIT_REPEAT_DEPTH);
    *repeat = (Repeat){reader->repeat, (size_t)rounds, repeat->description, place};
    reader->repeat = repeat;
    reader->repeat_depth++;
    bool done = read_list(reader, entry, place, "repeat", read_step);
    reader->repeat_depth--;
    reader->repeat = repeat->outer;
    return done;
}

static Step *add_step(Reader *reader, const char *name, const Place *place)
{
    Step *step = pipeline_add_step(reader->pipeline, name, reader->repeat, place, reader->error);
    if (step)
        step->depth = reader->depth;
    return step;
}

static bool read_step(Reader *reader, json_t *entry, const Place *place)
{
    if (json_is_string(entry))
        return add_step(reader, json_string_value(entry), place) != NULL;
    if (!json_is_object(entry))
        return place_expected(place, "a pass's name or an object", entry, reader->error);
    if (json_object_get(entry, "repeat"))
        return read_repeat(reader, entry, place);
    const char *name = NULL;
    const char *included = NULL;
    const char *description = NULL;
    if (!read_string(reader, entry, place, "include", &included) ||
        !check_keys(reader, entry, place, included ? include_keys : step_keys) ||
        !read_string(reader, entry, place, "pass", &name) ||
        !read_string(reader, entry, place, "description", &description))
        return false;
    if (included)
        return read_named(reader, included, place);
    if (!name)
        return FAIL_AT(place, reader->error, "it needs a \"pass\", an \"include\" or a \"repeat\"");
    Step *step = add_step(reader, name, place);
    if (!step)
        return false;
    step->description = description;
    step->params = json_object_get(entry, "params");
    step->params_place = place_of_key(reader->arena, place, entry, "params");
    return read_string(reader, entry, place, "id", &step->id);
}

static bool read_plugin(Reader *reader, json_t *entry, const Place *place)
{
    const char *word = json_string_value(entry);
    if (!word)
        return place_expected(place, "a plugin's path or name", entry, reader->error);
    if (folders_is_path(word, ".so"))
        word = place_resolve(reader->arena, place, word);
    VECTOR_PUSH(&reader->pipeline->plugins, (PluginEntry){word, place});
    return true;
}

// An included file's are checked, but only the outermost file's count.
static bool read_settings(Reader *reader, json_t *root, const Place *place)
{
    const char *description = NULL;
    const char *input = NULL;
    const char *output = NULL;
    const char *schema = NULL;
    const char *order = "strict";
    if (!read_string(reader, root, place, "description", &description) ||
        !read_string(reader, root, place, "input", &input) || !read_string(reader, root, place, "output", &output) ||
        !read_string(reader, root, place, "$schema", &schema) || !read_string(reader, root, place, "order", &order))
        return false;
    if (strcmp(order, "strict") != 0 && strcmp(order, "auto") != 0)
        return place_expected(place_of_key(reader->arena, place, root, "order"), "\"strict\" or \"auto\"",
                              json_object_get(root, "order"), reader->error);
    if (reader->depth > 1)
        return true;
    Pipeline *pipeline = reader->pipeline;
    pipeline->path = place->source;
    pipeline->description = description;
    pipeline->input = input ? place_resolve(reader->arena, place, input) : NULL;
    pipeline->output = output ? place_resolve(reader->arena, place, output) : NULL;
    pipeline->may_reorder = strcmp(order, "auto") == 0;
    return true;
}

static bool read_root(Reader *reader, json_t *root, const Place *place)
{
    if (!json_is_object(root))
        return place_expected(place, "an object such as {\"passes\": [...]}", root, reader->error);
    json_t *version = json_object_get(root, "version");
    int64_t number = 0;
    if (version && (!document_integer(version, &number) || number != 1))
        return place_expected(place_of_key(reader->arena, place, root, "version"),
                              "1, the only version that this onnxhost reads", version, reader->error);
    if (!check_keys(reader, root, place, file_keys))
        return false;
    if (!json_object_get(root, "passes"))
        return FAIL_AT(place, reader->error, "the key \"passes\" is missing");
    return read_settings(reader, root, place) && read_list(reader, root, place, "plugins", read_plugin) &&
           read_list(reader, root, place, "passes", read_step);
}

static bool read_bytes(Reader *reader, const char *path, Bytes bytes)
{
    VECTOR_PUSH(&reader->pipeline->files, path);
    Place *place = ARENA_NEW(reader->arena, Place);
    json_t *root = document_parse_file(reader->arena, path, bytes, place, reader->error);
    if (!root)
        return false;
    VECTOR_PUSH(&reader->pipeline->documents, root);
    reader->open_files[reader->depth++] = path;
    bool done = read_root(reader, root, place);
    reader->depth--;
    return done;
}

static bool fail_to_open(Reader *reader, const char *path)
{
    error_set(reader->error, STATUS_USAGE, "%s: cannot %s the pipeline: %s", path,
              errno == EISDIR || errno == EIO ? "read" : "open", strerror(errno));
    const char *name = arena_copy(reader->arena, path_base(path), strcspn(path_base(path), "."));
    if (folders_installed_pipeline(reader->arena, name))
        text_format(&reader->error->message, "\n  for the installed pipeline, write just '%s'", name);
    return false;
}

static bool load_file(Reader *reader, const char *path, Text *contents)
{
    if (!text_file_load(path, LIMIT_PIPELINE_BYTES - reader->bytes_read, contents))
        return fail_to_open(reader, path);
    reader->bytes_read += contents->size;
    if (reader->bytes_read > LIMIT_PIPELINE_BYTES)
        error_set(reader->error, STATUS_USAGE, "%s: a pipeline's files can have at most %d MiB together", path,
                  LIMIT_PIPELINE_BYTES >> 20);
    return reader->error->status == STATUS_OK;
}

// A file that includes its own name means the pipeline that it hides, so that it can extend a bundled one.
static const char *find_installed(Reader *reader, const char *name)
{
    const char *includer = reader->depth ? reader->open_files[reader->depth - 1] : NULL;
    SearchPath folders = reader->folders;
    for (SearchPath folder = folders; *folder && folder[1]; folder++)
        if (path_is_same_file(includer, folders_join(reader->arena, *folder, name, ".json")))
            folders = folder + 1;
    const char *path = folders_find(reader->arena, folders, name, ".json");
    return path ? path : folders_find(reader->arena, reader->folders, name, ".json");
}

// A bare name is an installed pipeline, whatever lies in the working directory; only failing that is it a file.
static const char *find_file(Reader *reader, const char *word, const Place *from)
{
    const char *path = place_resolve(reader->arena, from, word);
    if (folders_is_path(word, ".json"))
        return path;
    const char *installed = find_installed(reader, word);
    if (installed)
        return installed;
    if (access(path, F_OK) == 0)
        return path;
    Strings names = {0};
    folders_list(reader->arena, reader->folders, ".json", &names);
    Suggestion suggestion = {.wrong = word};
    for (size_t index = 0; index < names.count; index++)
        suggestion_offer(&suggestion, names.items[index]);
    VECTOR_FREE(&names);
    error_set(reader->error, STATUS_USAGE, "'%s' is neither a file nor an installed pipeline", word);
    suggestion_finish(&suggestion, &reader->error->message);
    return NULL;
}

static bool may_include(Reader *reader, const char *path)
{
    for (size_t index = 0; index < reader->depth; index++)
        if (path_is_same_file(reader->open_files[index], path))
            return FAIL(reader->error, STATUS_USAGE, "the includes form a cycle: %s includes itself", path);
    if (reader->depth > LIMIT_INCLUDE_DEPTH)
        return FAIL(reader->error, STATUS_USAGE, "includes can be nested at most %d deep", LIMIT_INCLUDE_DEPTH);
    if (reader->depth && ++reader->include_count > LIMIT_INCLUDES)
        return FAIL(reader->error, STATUS_USAGE, "a pipeline can have at most %d includes", LIMIT_INCLUDES);
    return true;
}

static bool read_named(Reader *reader, const char *word, const Place *from)
{
    const char *path = find_file(reader, word, from);
    Text contents = {0};
    bool done = path && may_include(reader, path) && load_file(reader, path, &contents);
    if (done)
        done = read_bytes(reader, path, (Bytes){(const uint8_t *)text_string(&contents), contents.size});
    else if (reader->depth)
        place_locate(from, reader->error);
    text_free(&contents);
    return done;
}

static Reader new_reader(Pipeline *pipeline, Error *error)
{
    Arena *arena = &pipeline->arena;
    return (Reader){.pipeline = pipeline, .arena = arena, .error = error, .folders = folders_for_pipelines(arena)};
}

bool pipeline_read(Pipeline *pipeline, const char *word, Error *error)
{
    Reader reader = new_reader(pipeline, error);
    return read_named(&reader, word, &(Place){.source = "--pipeline"});
}

bool pipeline_parse(Pipeline *pipeline, const char *path, Bytes bytes, Error *error)
{
    Reader reader = new_reader(pipeline, error);
    return read_bytes(&reader, arena_copy(reader.arena, path, strlen(path)), bytes);
}

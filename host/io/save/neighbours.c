// The models are searched for the bytes of a `location` entry rather than parsed: that also works for one which the
// reader would refuse, and a false match only keeps a file.
#include "io/save/neighbours.h"

#include "io/save/file_kind.h"
#include "io/wire/fields.h"
#include "io/wire/wire.h"
#include "support/mapping.h"
#include "support/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEP = 8 << 20
};

// The key's field, and the tag of the value's.
static const char marker[] = "\x0A\x08location\x12";

// Nearly all of a large model, and not worth reading.
static const uint32_t path_to_weights[] = {FIELD_MODEL_GRAPH, FIELD_GRAPH_INITIALIZER, FIELD_TENSOR_RAW_DATA, 0};

// The search of one folder.
typedef struct Search {
    Neighbours *neighbours;
    const char *folder;
    const char *unexamined; // "" while there is nothing
    const char *path;       // of the model that is being searched
    Mapping *model;
} Search;

static const char *keep(Search *search, const char *path)
{
    return arena_copy(&search->neighbours->users.arena, path, strlen(path));
}

// Whether the file is there. If that cannot be told, the model that is being searched counts as unexamined.
static bool examine(Search *search, const char *path, struct stat *status)
{
    if (stat(path, status) == 0)
        return true;
    if (errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG && errno != ELOOP)
        search->unexamined = search->path;
    return false;
}

static void note_location(Search *search, const uint8_t *text, size_t size)
{
    char location[PATH_MAX];
    if (size >= sizeof location)
        return;
    memcpy(location, text, size);
    location[size] = '\0';
    char *path = path_join(search->folder, location);
    struct stat status;
    if (examine(search, path, &status)) {
        FileKey key = file_key(&status);
        *map_slot(&search->neighbours->users, &key, sizeof key) = (void *)search->path;
    }
    free(path);
}

static void search_range(Search *search, Cursor rest)
{
    const size_t marker_size = sizeof marker - 1;
    while ((size_t)(rest.end - rest.at) > marker_size) {
        size_t size = rest.end - rest.at < STEP ? (size_t)(rest.end - rest.at) : STEP;
        const uint8_t *found = memmem(rest.at, size, marker, marker_size);
        if (!found && size == STEP)
            mapping_drop(search->model, rest.at, size);
        rest.at = found ? found + marker_size : rest.at + size - marker_size + 1;
        Cursor value = rest;
        uint64_t length = 0;
        if (found && wire_varint(&value, &length) && length <= (uint64_t)(value.end - value.at))
            note_location(search, value.at, length);
    }
}

// Searches a message but for the fields that `path` leads to.
static void search_around(Search *search, Bytes message, const uint32_t *path)
{
    Cursor rest = wire_cursor(message);
    Field field;
    for (Cursor cursor = rest; wire_next(&cursor, &field);) {
        if (field.number != *path || field.wire != WIRE_BYTES)
            continue;
        search_range(search, (Cursor){rest.at, field.start});
        if (path[1])
            search_around(search, field.payload, path + 1);
        rest = cursor;
    }
    search_range(search, rest);
}

// The text syntax has `"location": "FILE"`. A name with an escape in it is not decoded, and so may be any file.
static void search_text(Search *search, Bytes text)
{
    static const char key[] = "\"location\"";
    const uint8_t *end = text.data + text.size;
    for (const uint8_t *at = text.data; (at = memmem(at, (size_t)(end - at), key, sizeof key - 1));) {
        at += sizeof key - 1;
        const uint8_t *opening = memchr(at, '"', (size_t)(end - at));
        const uint8_t *closing = opening ? memchr(opening + 1, '"', (size_t)(end - opening - 1)) : NULL;
        if (closing && memchr(opening, '\\', (size_t)(closing - opening)))
            search->unexamined = search->path;
        else if (closing)
            note_location(search, opening + 1, (size_t)(closing - opening - 1));
    }
}

// The kind tells a copy such as model.onnx.bak from a data file such as model.onnx.data.
static void look_into(Search *search)
{
    FileKind kind = file_kind_of_path(search->path);
    if (kind != FILE_MODEL && kind != FILE_TEXT_MODEL && kind != FILE_UNREADABLE &&
        !(kind == FILE_BINARY && file_is_named_as_model(search->path)))
        return;
    Error ignored = {0};
    int descriptor = kind == FILE_UNREADABLE ? -1 : open(search->path, O_RDONLY | O_CLOEXEC);
    search->model = descriptor < 0 ? NULL : mapping_open(descriptor, search->path, &ignored);
    error_free(&ignored);
    if (!search->model) {
        search->unexamined = search->path;
        return;
    }
    if (kind == FILE_TEXT_MODEL)
        search_text(search, search->model->bytes);
    else
        search_around(search, search->model->bytes, path_to_weights);
    mapping_close(search->model);
}

// A symbolic link follows the model that is replaced, while another hard link keeps the old one.
static bool is_replaced(const Search *search)
{
    const char *replaced = search->neighbours->replaced;
    char *resolved = replaced ? realpath(search->path, NULL) : NULL;
    bool is_same = resolved && strcmp(resolved, replaced) == 0;
    free(resolved);
    return is_same;
}

static void search_folder(Search *search)
{
    DIR *listing = opendir(search->folder);
    for (const struct dirent *entry = NULL; listing && (errno = 0, entry = readdir(listing));) {
        // Our own hidden files start with ".onnxhost".
        if (!strcasestr(entry->d_name + 1, ".onnx"))
            continue;
        char *path = path_join(search->folder, entry->d_name);
        search->path = keep(search, path);
        free(path);
        struct stat status;
        if (examine(search, search->path, &status) && S_ISREG(status.st_mode) && !is_replaced(search))
            look_into(search);
    }
    if (errno)
        search->unexamined = keep(search, search->folder);
    if (listing)
        closedir(listing);
}

Neighbour neighbours_find_user(Neighbours *neighbours, const char *folder, const struct stat *file)
{
    void **known = map_slot(&neighbours->folders, folder, strlen(folder));
    if (!*known) {
        Search search = {.neighbours = neighbours, .folder = folder, .unexamined = ""};
        search_folder(&search);
        *known = (void *)search.unexamined;
    }
    FileKey key = file_key(file);
    const char *user = map_get(&neighbours->users, &key, sizeof key);
    const char *unexamined = *known;
    return user || !*unexamined ? (Neighbour){user, false} : (Neighbour){unexamined, true};
}

void neighbours_free(Neighbours *neighbours)
{
    map_free(&neighbours->folders);
    map_free(&neighbours->users);
}

// The models are searched for the bytes of a `location` entry rather than parsed: that also works for one which the
// reader would refuse, and a false match only keeps a file.
#include "io/save/neighbours.h"

#include "io/wire/fields.h"
#include "io/wire/wire.h"
#include "support/mapping.h"
#include "support/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

enum {
    STEP = 8 << 20
};

// The key's field, and the tag of the value's.
static const char marker[] = "\x0A\x08location\x12";

// Nearly all of a large model, and not worth reading.
static const uint32_t path_to_weights[] = {FIELD_MODEL_GRAPH, FIELD_GRAPH_INITIALIZER, FIELD_TENSOR_RAW_DATA, 0};

static void note_location(Neighbours *neighbours, int folder, Cursor rest)
{
    uint64_t size = 0;
    char location[PATH_MAX];
    if (!wire_varint(&rest, &size) || size >= sizeof location || size > (uint64_t)(rest.end - rest.at))
        return;
    memcpy(location, rest.at, size);
    location[size] = '\0';
    struct stat status;
    if (fstatat(folder, location, &status, 0) == 0) {
        FileKey key = file_key(&status);
        *map_slot(&neighbours->files, &key, sizeof key) = (void *)marker;
    }
}

static void search(Neighbours *neighbours, int folder, const Mapping *model, Cursor rest)
{
    const size_t marker_size = sizeof marker - 1;
    while ((size_t)(rest.end - rest.at) > marker_size) {
        size_t size = rest.end - rest.at < STEP ? (size_t)(rest.end - rest.at) : STEP;
        const uint8_t *found = memmem(rest.at, size, marker, marker_size);
        if (!found && size == STEP)
            mapping_drop(model, rest.at, size);
        rest.at = found ? found + marker_size : rest.at + size - marker_size + 1;
        if (found)
            note_location(neighbours, folder, rest);
    }
}

// Searches a message but for the fields that `path` leads to.
static void search_around(Neighbours *neighbours, int folder, const Mapping *model, Bytes message, const uint32_t *path)
{
    Cursor rest = wire_cursor(message);
    Field field;
    for (Cursor cursor = rest; wire_next(&cursor, &field);) {
        if (field.number != *path || field.wire != WIRE_BYTES)
            continue;
        search(neighbours, folder, model, (Cursor){rest.at, field.start});
        if (path[1])
            search_around(neighbours, folder, model, field.payload, path + 1);
        rest = cursor;
    }
    search(neighbours, folder, model, rest);
}

// Tells a copy such as model.onnx.bak from a data file such as model.onnx.data: a model starts with its IR version, and
// the graph follows within the fields that have lower numbers.
static bool starts_with_graph(Bytes file)
{
    Cursor cursor = wire_cursor(file);
    Field field;
    if (!wire_next(&cursor, &field) || field.number != FIELD_MODEL_IR_VERSION)
        return false;
    for (int step = 1; step < FIELD_MODEL_GRAPH && wire_next(&cursor, &field); step++)
        if (field.number == FIELD_MODEL_GRAPH)
            return true;
    return false;
}

static void look_into(Neighbours *neighbours, int folder, const char *name)
{
    bool is_model = strcasecmp(strrchr(name, '.'), ".onnx") == 0;
    Error ignored = {0};
    int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC);
    Mapping *file = descriptor < 0 ? NULL : mapping_open(descriptor, name, &ignored);
    error_free(&ignored);
    if (!file) {
        neighbours->is_unsure |= is_model;
        return;
    }
    if (is_model || starts_with_graph(file->bytes))
        search_around(neighbours, folder, file, file->bytes, path_to_weights);
    mapping_close(file);
}

Neighbours neighbours_find(const char *folder, const struct stat *model)
{
    DIR *listing = opendir(folder);
    Neighbours neighbours = {.is_known = true, .is_unsure = !listing};
    if (!listing)
        return neighbours;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        struct stat status;
        if (strcasestr(entry->d_name, ".onnx") && fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 &&
            S_ISREG(status.st_mode) && !same_file(&status, model))
            look_into(&neighbours, dirfd(listing), entry->d_name);
    }
    closedir(listing);
    return neighbours;
}

bool neighbours_use(const Neighbours *neighbours, const struct stat *file)
{
    FileKey key = file_key(file);
    return neighbours->is_unsure || map_get(&neighbours->files, &key, sizeof key);
}

void neighbours_free(Neighbours *neighbours)
{
    map_free(&neighbours->files);
}

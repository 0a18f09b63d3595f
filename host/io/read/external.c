// External data. A model may come from a stranger, and what it refers to is copied into the output, so a location must
// stay within the model's folder, by its spelling and after its links are followed. A model that is a link itself, as
// in the Hugging Face cache, may also use links to the folder that it points into.
#include "io/read/reader.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

typedef struct Range {
    Bytes location;
    uint64_t offset, length;
} Range;

static bool read_number(Reader *reader, Bytes text, const char *key, uint64_t *number)
{
    *number = 0;
    bool is_valid = text.size > 0;
    for (size_t at = 0; is_valid && at < text.size; at++) {
        unsigned digit = text.data[at] - (unsigned)'0';
        is_valid = digit < 10 && *number <= ((uint64_t)INT64_MAX - digit) / 10;
        *number = *number * 10 + digit;
    }
    return is_valid || FAIL(reader->error, STATUS_MODEL, "the %s of its external data, '%s', is not a count of bytes",
                            key, name_text(reader_name(reader, text)));
}

static bool read_range(Reader *reader, Occurrences entries, Range *range)
{
    for (Field field; occurrences_next(&entries, &field);) {
        Metadata entry;
        if (!reader_entry(reader, field.payload, &entry) ||
            (bytes_equal(entry.key, "offset") && !read_number(reader, entry.value, "offset", &range->offset)) ||
            (bytes_equal(entry.key, "length") && !read_number(reader, entry.value, "length", &range->length)))
            return false;
        if (bytes_equal(entry.key, "location"))
            range->location = entry.value;
    }
    return range->location.size || FAIL(reader->error, STATUS_MODEL, "its external data has no location");
}

static bool climbs_out(const char *location)
{
    size_t depth = 0;
    for (const char *part = location; *part; part += strspn(part, "/")) {
        size_t size = strcspn(part, "/");
        bool is_dots = strspn(part, ".") == size;
        if (is_dots && size == 2 && !depth--)
            return true;
        depth += !is_dots || size > 2;
        part += size;
    }
    return false;
}

// The folder of the file that the model's path leads to; NULL if it is gone.
static char *folder_behind_link(const Reader *reader)
{
    char *model = realpath(reader->path, NULL);
    char *folder = model ? path_folder(model) : NULL;
    free(model);
    return folder;
}

// Finds a location's file, with its links resolved. NULL on failure.
static char *locate(Reader *reader, const char *location, const char *path)
{
    char *behind = folder_behind_link(reader);
    char *resolved = realpath(path, NULL);
    int cause = errno;
    if (!resolved && behind) {
        char *beside = path_join(behind, location);
        resolved = realpath(beside, NULL);
        free(beside);
    }
    bool is_within = resolved && (path_is_within(resolved, reader->model->origin->folder) ||
                                  (behind && path_is_within(resolved, behind)));
    free(behind);
    if (is_within)
        return resolved;
    if (resolved)
        error_set(reader->error, STATUS_MODEL, "its data file '%s' is a link that leads outside the model's folder",
                  location);
    else if (cause == ENOENT)
        error_set(reader->error, STATUS_MODEL, "its data file '%s' is missing; copy it along with the model", path);
    else
        error_set(reader->error, STATUS_MODEL, "cannot open its data file '%s': %s", path, strerror(cause));
    free(resolved);
    return NULL;
}

static DataFile *map_data_file(Reader *reader, const char *location, const char *path, const char *resolved)
{
    ModelOrigin *origin = reader->model->origin;
    struct stat status;
    if (stat(resolved, &status) == 0 && !S_ISREG(status.st_mode)) {
        error_set(reader->error, STATUS_MODEL, "its data file '%s' is not a regular file", path);
        return NULL;
    }
    int descriptor = open(resolved, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        error_set(reader->error, STATUS_MODEL, "cannot open its data file '%s': %s", path, strerror(errno));
        return NULL;
    }
    Mapping *mapping = mapping_open(descriptor, path, reader->error);
    if (!mapping) {
        error_locate(reader->error, "%s", path);
        return NULL;
    }
    DataFile **file = origin_data_file(origin, &mapping->status);
    if (*file) {
        mapping_close(mapping);
        return *file;
    }
    bool is_plain = lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
                    !strstr(location, "..") && path_is_within(resolved, origin->folder);
    *file = ARENA_NEW(&reader->model->arena, DataFile);
    **file = (DataFile){mapping, location, is_plain};
    VECTOR_PUSH(&origin->data_files, *file);
    return *file;
}

static DataFile *open_data_file(Reader *reader, const char *location)
{
    ModelOrigin *origin = reader->model->origin;
    char *folder = path_folder(reader->path);
    char *path = path_join(folder, location);
    if (!origin->folder)
        origin->folder = realpath(folder, NULL);
    if (!origin->folder)
        error_set(reader->error, STATUS_MODEL, "cannot find the model's folder: %s", strerror(errno));
    char *resolved = origin->folder ? locate(reader, location, path) : NULL;
    DataFile *file = resolved ? map_data_file(reader, location, path, resolved) : NULL;
    free(resolved);
    free(path);
    free(folder);
    return file;
}

static bool find_data_file(Reader *reader, Bytes spelled, DataFile **file)
{
    void **known = map_slot(&reader->data_files, spelled.data, spelled.size);
    *file = *known;
    if (*file)
        return true;
    Name *name = NULL;
    if (!reader_plain_name(reader, spelled, "the location of its external data", &name))
        return false;
    const char *location = name->text;
    if (!reader->path)
        return FAIL(reader->error, STATUS_MODEL,
                    "its data is in the external data file '%s', so the model must be given by its path", location);
    if (location[0] == '/')
        return FAIL(reader->error, STATUS_MODEL,
                    "the location of its external data, '%s', is absolute; it must be inside the model's folder",
                    location);
    if (climbs_out(location))
        return FAIL(reader->error, STATUS_MODEL,
                    "the location of its external data, '%s', leads outside the model's folder", location);
    *known = *file = open_data_file(reader, location);
    return *file != NULL;
}

bool read_external_data(Reader *reader, const Message *message, Tensor *tensor)
{
    Range range = {0};
    DataFile *file = NULL;
    if (tensor->type->element == ELEMENT_STRING)
        return FAIL(reader->error, STATUS_MODEL, "strings cannot be external data");
    if (!read_range(reader, message_each(message, FIELD_TENSOR_EXTERNAL_DATA), &range) ||
        !find_data_file(reader, range.location, &file))
        return false;
    Mapping *mapping = file->mapping;
    uint64_t left = range.offset < mapping->bytes.size ? mapping->bytes.size - range.offset : 0;
    // As in onnxruntime, a length of 0 is no length.
    if (tensor->is_opaque)
        tensor->size = range.length ? range.length : left;
    else if (range.length && range.length != tensor->size)
        return FAIL(reader->error, STATUS_MODEL,
                    "the length of its data in '%s' is %" PRIu64 " bytes, but its shape needs %" PRIu64, mapping->path,
                    range.length, tensor->size);
    if (range.offset > mapping->bytes.size || tensor->size > left)
        return FAIL(reader->error, STATUS_MODEL,
                    "its %" PRIu64 " bytes at offset %" PRIu64 " run past the end of '%s', which has %zu bytes",
                    tensor->size, range.offset, mapping->path, mapping->bytes.size);
    tensor->bytes = mapping->bytes.data + range.offset;
    tensor->file = mapping;
    return true;
}

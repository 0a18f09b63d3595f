// Where a model comes from. A regular file is mapped; a pipe is first spooled into a file with no name, so that its
// weights stay off the heap too.
#include "io/io.h"
#include "io/read/identify.h"
#include "io/read/reader.h"
#include "io/write/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    SPOOL_BLOCK = 256 << 10
};

static void release_origin(void *object)
{
    ModelOrigin *origin = object;
    if (origin->file)
        mapping_close(origin->file);
    for (size_t at = 0; at < origin->data_files.count; at++)
        mapping_close(origin->data_files.items[at]->mapping);
    VECTOR_FREE(&origin->data_files);
    map_free(&origin->data_files_by_inode);
    free(origin->folder);
}

// Takes over `file`, which may be NULL.
static Model *read_bytes(Bytes bytes, Mapping *file, const char *path, Error *error)
{
    Model *model = model_new();
    model->origin = ARENA_NEW(&model->arena, ModelOrigin);
    model->origin->file = file;
    VECTOR_PUSH(&model->resources, (Resource){release_origin, model->origin});
    Reader reader = {.model = model, .error = error, .input = bytes, .path = path};
    bool read = read_model(&reader);
    arena_free(&reader.scratch);
    map_free(&reader.types);
    map_free(&reader.attributes);
    map_free(&reader.data_files);
    map_free(&reader.pinned);
    VECTOR_FREE(&reader.shadowed);
    if (read)
        return model;
    if (!reader.is_text)
        identify_file(bytes, error);
    model_free(model);
    return NULL;
}

Model *io_read_memory(Bytes bytes, const char *label, Error *error)
{
    Model *model = read_bytes(bytes, NULL, NULL, error);
    if (!model)
        error_locate(error, "%s", label);
    return model;
}

static bool copy_stream(int source, int spool, uint8_t *block, Error *error)
{
    for (uint64_t total = 0; total <= LARGEST_MESSAGE;) {
        ssize_t size = read(source, block, SPOOL_BLOCK);
        if (size < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = source, .events = POLLIN}, 1, -1);
        else if (size < 0 && errno != EINTR)
            return FAIL(error, STATUS_MODEL, "cannot read: %s", strerror(errno));
        if (size < 0)
            continue;
        if (!write_fully(spool, block, (size_t)size))
            return FAIL(error, STATUS_MODEL, "cannot keep a temporary copy in $TMPDIR: %s", strerror(errno));
        // No message starts with a zero, so there is no need to wait for the end of such a stream.
        if (!size || (!total && !block[0]))
            return true;
        total += (uint64_t)size;
    }
    return FAIL(error, STATUS_MODEL, "not an ONNX model: the stream is longer than protobuf's limit of 2 GiB");
}

// A temporary file with all that is left to read; -1 on failure.
static int spool_stream(int source, Error *error)
{
    int spool = mapping_temporary_file();
    if (spool < 0) {
        error_set(error, STATUS_MODEL, "cannot make a temporary file: %s", strerror(errno));
        return -1;
    }
    uint8_t *block = memory_new(1, SPOOL_BLOCK);
    bool copied = copy_stream(source, spool, block, error);
    free(block);
    if (copied)
        return spool;
    close(spool);
    return -1;
}

// Takes over the descriptor.
static Model *read_descriptor(int descriptor, const char *path, const char *label, Error *error)
{
    struct stat status = {0};
    bool is_file = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && lseek(descriptor, 0, SEEK_CUR) == 0;
    if (S_ISDIR(status.st_mode))
        error_set(error, STATUS_MODEL, "this is a folder (a directory); name the .onnx file in it");
    if (!is_file) {
        int spool = S_ISDIR(status.st_mode) ? -1 : spool_stream(descriptor, error);
        close(descriptor);
        descriptor = spool;
    }
    Mapping *file = descriptor < 0 ? NULL : mapping_open(descriptor, label, error);
    return file ? read_bytes(file->bytes, file, is_file ? path : NULL, error) : NULL;
}

Model *io_read_model(const char *path, Error *error)
{
    const char *label = path ? path : "standard input";
    int descriptor = path ? open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    if (descriptor < 0)
        error_set(error, STATUS_MODEL, "cannot open: %s", strerror(errno));
    Model *model = descriptor < 0 ? NULL : read_descriptor(descriptor, path, label, error);
    if (!model)
        error_locate(error, "%s", label);
    return model;
}

// A compiler wants all the bytes at one address, weights included. So they go to a temporary file, which is mapped.
#include "io/write/excerpt.h"

#include "io/write/writer.h"

#include <errno.h>
#include <unistd.h>

static void release_mapping(void *mapping)
{
    mapping_close(mapping);
}

// For an excerpt that fits the stream's buffer: a model may have more small parts than a process can have mappings.
static Tensor *encode_in_memory(Writer *writer, const Type *type)
{
    Stream stream = {.descriptor = -1, .label = "memory", .error = writer->error};
    stream_begin(&stream);
    writer_emit(writer, &stream, NULL);
    const void *bytes = arena_copy(&writer->model->arena, stream.buffer, stream.used);
    stream.used = 0;
    stream_end(&stream);
    return tensor_from_bytes(writer->model, type, bytes);
}

static Tensor *encode_in_file(Writer *writer, const Type *type)
{
    const char *folder = mapping_temporary_folder();
    Stream stream = {
        .descriptor = mapping_temporary_file(), .is_new_file = true, .label = folder, .error = writer->error};
    if (stream.descriptor < 0) {
        error_set(writer->error, STATUS_MODEL, "%s: cannot make a temporary file: %s", folder, strerror(errno));
        return NULL;
    }
    stream_begin(&stream);
    writer_emit(writer, &stream, NULL);
    stream_end(&stream);
    Mapping *file = mapping_open(stream.descriptor, folder, writer->error);
    if (!file)
        return NULL;
    VECTOR_PUSH(&writer->model->resources, (Resource){release_mapping, file});
    Tensor *tensor = tensor_from_bytes(writer->model, type, file->bytes.data);
    tensor->file = file;
    return tensor;
}

const Tensor *excerpt_encode(const Excerpt *excerpt, Error *error)
{
    Writer writer = {
        .model = excerpt->graph->model, .excerpt = excerpt, .error = error, .value_info = VALUE_INFO_INFER};
    writer_measure(&writer);
    int64_t size = (int64_t)writer.encoder.size;
    if (size > LARGEST_MESSAGE)
        error_set(error, STATUS_MODEL, "the graph '%s' would pass protobuf's limit of 2 GiB with its weights",
                  name_text(excerpt->graph->name));
    const Tensor *tensor = NULL;
    if (!writer_has_failed(&writer)) {
        const Type *type = type_static(writer.model, ELEMENT_UINT8, 1, &size);
        tensor = size <= LARGEST_BUFFERED ? encode_in_memory(&writer, type) : encode_in_file(&writer, type);
    }
    writer_free(&writer);
    return error->status == STATUS_OK ? tensor : NULL;
}

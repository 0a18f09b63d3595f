// Tensors. One that stays inline is copied as it was read. One that moves keeps all its fields but those of its data,
// which then takes the `raw_data` layout.
#include "io/write/writer.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    DATA_ALIGNMENT = 4096, // which the specification asks for, and which lets a file system share blocks
    LARGEST_MADE_IN_LINE = 128 << 10,
};

#define DATA_FIELDS                                                                                                    \
    (BIT(FIELD_TENSOR_FLOAT_DATA) | BIT(FIELD_TENSOR_INT32_DATA) | BIT(FIELD_TENSOR_STRING_DATA) |                     \
     BIT(FIELD_TENSOR_INT64_DATA) | BIT(FIELD_TENSOR_RAW_DATA) | BIT(FIELD_TENSOR_DOUBLE_DATA) |                       \
     BIT(FIELD_TENSOR_UINT64_DATA) | BIT(FIELD_TENSOR_EXTERNAL_DATA) | BIT(FIELD_TENSOR_DATA_LOCATION))

static void make_small_tensor(Writer *writer, const Tensor *tensor, Stream *stream)
{
    Scratch *scratch = &writer->small_tensor;
    if ((scratch->data || scratch_new(scratch, LARGEST_MADE_IN_LINE, writer->error)) &&
        tensor_read(tensor, 0, tensor->size, scratch->data, writer->error))
        stream_put_range(stream, NULL, (Bytes){scratch->data, tensor->size});
    for (size_t at = 0; tensor->storage == STORAGE_PRODUCER && at < tensor->producer->source_count; at++) {
        const Tensor *source = tensor->producer->sources[at];
        if (source->storage == STORAGE_RAW)
            trail_touch(&writer->sources, source->file, (Bytes){source->bytes, source->size});
    }
}

// `stream` is NULL while measuring.
static void write_contents(Writer *writer, const Tensor *tensor, Stream *stream)
{
    bool is_raw = tensor->storage == STORAGE_RAW;
    bool is_queued = !is_raw && tensor->size > LARGEST_MADE_IN_LINE;
    if (!stream) {
        writer->has_holes |= is_raw && mapping_has_holes(tensor->file);
        if (is_queued)
            VECTOR_PUSH(&writer->to_make, tensor);
    } else if (is_raw) {
        stream_put_range(stream, tensor->file, (Bytes){tensor->bytes, tensor->size});
    } else if (is_queued) {
        block_queue_deliver(writer->blocks, stream);
    } else if (!writer_has_failed(writer)) {
        make_small_tensor(writer, tensor, stream);
    }
}

void write_tensor_bytes(Stream *stream, const Tensor *const *tensors, size_t count)
{
    Writer writer = {.error = stream->error};
    for (size_t at = 0; at < count; at++)
        write_contents(&writer, tensors[at], NULL);
    writer.blocks = block_queue_start(writer.to_make.items, writer.to_make.count);
    for (size_t at = 0; at < count; at++)
        write_contents(&writer, tensors[at], stream);
    block_queue_stop(writer.blocks);
    writer_free(&writer);
}

static void write_inline_data(Writer *writer, const Tensor *tensor)
{
    Encoder *encoder = &writer->encoder;
    if (tensor->type->element == ELEMENT_STRING) {
        uint64_t count = (uint64_t)type_count(tensor->type);
        for (uint64_t at = 0; at < count && encoder->size <= LARGEST_MESSAGE; at++) {
            Bytes string = tensor_string(tensor, at);
            encode_head(encoder, FIELD_TENSOR_STRING_DATA, WIRE_BYTES, string.size);
            encode_verbatim(encoder, NULL, string);
        }
        return;
    }
    encode_head(encoder, FIELD_TENSOR_RAW_DATA, WIRE_BYTES, tensor->size);
    // Capped, so that no sum of sizes can overflow.
    if (!encoder->stream)
        encoder->size += tensor->size < UINT32_MAX ? tensor->size : UINT32_MAX;
    write_contents(writer, tensor, encoder->stream);
}

static void write_text_entry(Writer *writer, const char *key, const char *value)
{
    Metadata entry = {.key = {(const uint8_t *)key, strlen(key)}, .value = {(const uint8_t *)value, strlen(value)}};
    write_entry(writer, FIELD_TENSOR_EXTERNAL_DATA, &entry);
}

// onnxruntime refuses any key but these and `checksum`.
static void write_location(Writer *writer, const char *location, uint64_t offset, uint64_t length)
{
    char number[24];
    write_text_entry(writer, "location", location);
    snprintf(number, sizeof number, "%" PRIu64, offset);
    write_text_entry(writer, "offset", number);
    snprintf(number, sizeof number, "%" PRIu64, length);
    write_text_entry(writer, "length", number);
}

static bool is_checksum(Bytes entry)
{
    Cursor cursor = wire_cursor(entry);
    for (Field field; wire_next(&cursor, &field);)
        if (field.number == FIELD_ENTRY_KEY && field.wire == WIRE_BYTES)
            return bytes_equal(field.payload, "checksum");
    return false;
}

// A checksum is that of the whole data file, so it holds just as long as the tensor stays there.
static void keep_checksum(Writer *writer, const TensorOrigin *origin)
{
    Cursor cursor = wire_cursor(origin->message);
    for (Field field; wire_next(&cursor, &field);)
        if (field.number == FIELD_TENSOR_EXTERNAL_DATA && field.wire == WIRE_BYTES && is_checksum(field.payload))
            encode_verbatim(&writer->encoder, NULL, wire_whole(&field));
}

// Tensors that share their bytes, as tied weights do, share them in the data file too.
static uint64_t place_in_data_file(Writer *writer, const Tensor *tensor)
{
    uint64_t key[] = {tensor->storage == STORAGE_RAW ? (uintptr_t)tensor->bytes : (uintptr_t)tensor, tensor->size};
    void **known = map_slot(&writer->offsets, key, sizeof key);
    if (*known)
        return *(const uint64_t *)*known;
    size_t padding = -writer->data_size % DATA_ALIGNMENT;
    uint64_t offset = writer->data_size + padding;
    if (offset > INT64_MAX || tensor->size > INT64_MAX - offset) {
        error_set(writer->error, STATUS_MODEL, "the model's tensors are too large for any file");
        return 0;
    }
    *known = arena_copy(&writer->offsets.arena, &offset, sizeof offset);
    writer->data_size = offset + tensor->size;
    if (writer->data)
        stream_put_zeros(writer->data, padding);
    write_contents(writer, tensor, writer->data);
    return offset;
}

// The input's data file that holds just the tensor's bytes, or NULL.
static DataFile *home_of(const Writer *writer, const Tensor *tensor)
{
    ModelOrigin *origin = writer->model->origin;
    if (tensor->storage != STORAGE_RAW || !tensor->file)
        return NULL;
    DataFile *file = *origin_data_file(origin, &tensor->file->status);
    return file && file->mapping == tensor->file ? file : NULL;
}

static void write_external_data(Writer *writer, const Tensor *tensor)
{
    DataFile *home = writer->reuses ? home_of(writer, tensor) : NULL;
    if (home && home->is_plain) {
        *map_slot(&writer->reused, (const void *)&home, sizeof home) = home;
        write_location(writer, home->location, (uint64_t)(tensor->bytes - home->mapping->bytes.data), tensor->size);
        if (tensor->origin)
            keep_checksum(writer, tensor->origin);
    } else {
        write_location(writer, writer->data_name, place_in_data_file(writer, tensor), tensor->size);
    }
    encode_number(&writer->encoder, FIELD_TENSOR_DATA_LOCATION, LOCATION_EXTERNAL);
}

static bool goes_external(const Writer *writer, const Tensor *tensor, Site site)
{
    if (writer->spill == SPILL_NONE || site == SITE_INLINE || tensor->size < SMALLEST_EXTERNAL)
        return false;
    if (site == SITE_READ_AT_LOAD && writer->spill != SPILL_ALL)
        return false;
    if (home_of(writer, tensor))
        return true;
    if (!tensor_is_readable(tensor))
        return false;
    bool stays_put = writer->reuses && tensor->origin;
    return writer->spill >= SPILL_ATTRIBUTES || (site == SITE_INITIALIZER && !stays_put);
}

// Copies the fields of the tensor's message, but for the known ones that `omitted` has a bit for.
static void write_original(Writer *writer, const Tensor *tensor, const Layout *layout, uint32_t omitted)
{
    const Mapping *file = writer->model->origin->file;
    Cursor cursor = wire_cursor(tensor->origin->message);
    if (!omitted) {
        encode_verbatim(&writer->encoder, file, tensor->origin->message);
        return;
    }
    for (Field field; wire_next(&cursor, &field);)
        if (!layout_has(layout, &field) || !(omitted & BIT(field.number)))
            encode_verbatim(&writer->encoder, file, wire_whole(&field));
}

static void write_dims(Writer *writer, uint32_t number, const Type *type)
{
    for (int32_t axis = 0; axis < type->rank; axis++)
        encode_number(&writer->encoder, number, type->dims[axis].number);
}

static bool has_name(const TensorOrigin *origin, const Name *name)
{
    return origin && origin->name.data && origin->name.size == name->size &&
           memcmp(origin->name.data, name->text, name->size) == 0;
}

void write_tensor(Writer *writer, uint32_t number, const Tensor *tensor, const Name *name, Site site)
{
    Encoder *encoder = &writer->encoder;
    // A sparse tensor in the place of a dense one is written out in full.
    const TensorOrigin *origin = tensor->storage == STORAGE_SPARSE ? NULL : tensor->origin;
    bool is_external = goes_external(writer, tensor, site);
    bool moves = !origin || origin->is_external || is_external;
    if (origin)
        trail_touch(&writer->sources, writer->model->origin->file, origin->message);
    bool is_renamed = name && !has_name(origin, name);
    if (!origin && !tensor_is_readable(tensor)) {
        error_set(writer->error, STATUS_MODEL, "tensor '%s' disagrees with its dimensions", name_text(name));
        return;
    }
    Nest nest = encode_open(encoder, number);
    if (origin) {
        writer->has_holes |= mapping_has_holes(tensor->file);
        write_original(writer, tensor, &tensor_layout,
                       (moves ? DATA_FIELDS : 0) | (is_renamed ? BIT(FIELD_TENSOR_NAME) : 0));
    } else {
        write_dims(writer, FIELD_TENSOR_DIMS, tensor->type);
        encode_number(encoder, FIELD_TENSOR_DATA_TYPE, tensor->type->element);
    }
    if (is_renamed)
        encode_name(encoder, FIELD_TENSOR_NAME, name);
    if (is_external)
        write_external_data(writer, tensor);
    else if (moves)
        write_inline_data(writer, tensor);
    // onnx.load() leaves a tensor that was external in this state too, so the two compare equal.
    if (!is_external && origin && origin->is_external)
        encode_number(encoder, FIELD_TENSOR_DATA_LOCATION, LOCATION_DEFAULT);
    encode_close(encoder, nest);
}

void write_sparse_tensor(Writer *writer, uint32_t number, const Tensor *tensor, const Name *name)
{
    if (tensor->storage != STORAGE_SPARSE) {
        error_set(writer->error, STATUS_MODEL, "an attribute for sparse tensors holds a dense one");
        return;
    }
    Nest nest = encode_open(&writer->encoder, number);
    write_tensor(writer, FIELD_SPARSE_TENSOR_VALUES, tensor->values, name, SITE_INLINE);
    if (tensor->indices)
        write_tensor(writer, FIELD_SPARSE_TENSOR_INDICES, tensor->indices, NULL, SITE_INLINE);
    if (tensor->origin)
        write_original(writer, tensor, &sparse_tensor_layout,
                       BIT(FIELD_SPARSE_TENSOR_VALUES) | BIT(FIELD_SPARSE_TENSOR_INDICES));
    else
        write_dims(writer, FIELD_SPARSE_TENSOR_DIMS, tensor->type);
    encode_close(&writer->encoder, nest);
}

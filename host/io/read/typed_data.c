// Tensor data in `float_data`, `int32_data` and the like. One packed run of floats or doubles is `raw_data` already.
// Anything else is counted once, leaving a bookmark every so often, and decoded from the nearest one when it is needed.
#include "io/read/reader.h"

#include <string.h>

enum {
    BOOKMARK_INTERVAL = 1024
};

// A place in a repeated field, which may be packed, unpacked or both.
typedef struct Bookmark {
    Occurrences fields;
    Cursor run;
} Bookmark;

typedef struct TypedData {
    Decoder decoder;
    bool is_varint;
    size_t width; // the bytes of `raw_data` that one number gives
    Bookmark bookmarks[];
} TypedData;

uint32_t tensor_typed_field(int32_t element)
{
    switch (element) {
    case ELEMENT_FLOAT:
    case ELEMENT_COMPLEX64:
        return FIELD_TENSOR_FLOAT_DATA;
    case ELEMENT_DOUBLE:
    case ELEMENT_COMPLEX128:
        return FIELD_TENSOR_DOUBLE_DATA;
    case ELEMENT_INT64:
        return FIELD_TENSOR_INT64_DATA;
    case ELEMENT_UINT32:
    case ELEMENT_UINT64:
        return FIELD_TENSOR_UINT64_DATA;
    default:
        return FIELD_TENSOR_INT32_DATA;
    }
}

size_t tensor_typed_width(int32_t element)
{
    size_t bytes = ((size_t)element_bits(element) + 7) / 8;
    return element == ELEMENT_COMPLEX64 || element == ELEMENT_COMPLEX128 ? bytes / 2 : bytes;
}

static bool has_more(Bookmark *place)
{
    for (Field field; place->run.at == place->run.end; place->run = wire_cursor(field.payload))
        if (!occurrences_next(&place->fields, &field))
            return false;
    return true;
}

static bool next_number(const TypedData *data, Bookmark *place, uint64_t *number)
{
    if (!has_more(place))
        return false;
    if (data->is_varint)
        return wire_varint(&place->run, number);
    if ((size_t)(place->run.end - place->run.at) < data->width)
        return false;
    memcpy(number, place->run.at, data->width);
    place->run.at += data->width;
    return true;
}

static void decode(const Decoder *decoder, uint64_t offset, size_t size, uint8_t *out)
{
    const TypedData *data = (const TypedData *)decoder;
    uint64_t nearest = offset / data->width / BOOKMARK_INTERVAL;
    Bookmark place = data->bookmarks[nearest];
    for (uint64_t at = nearest * BOOKMARK_INTERVAL * data->width; at < offset + size; at += data->width) {
        uint64_t number = 0;
        next_number(data, &place, &number);
        for (size_t byte = 0; byte < data->width; byte++, number >>= 8)
            if (at + byte - offset < size)
                out[at + byte - offset] = (uint8_t)number;
    }
}

// A 6-bit element has a number to itself, while `raw_data` packs four of them into three bytes.
static void decode_six_bits(const Decoder *decoder, uint64_t offset, size_t size, uint8_t *out)
{
    const TypedData *data = (const TypedData *)decoder;
    uint64_t nearest = offset / 3 * 4 / BOOKMARK_INTERVAL;
    Bookmark place = data->bookmarks[nearest];
    for (uint64_t at = nearest * BOOKMARK_INTERVAL / 4 * 3; at < offset + size; at += 3) {
        uint64_t four = 0;
        for (uint64_t shift = 0, number = 0; shift < 24 && next_number(data, &place, &number); shift += 6)
            four |= (number & 0x3F) << shift;
        for (size_t byte = 0; byte < 3; byte++, four >>= 8)
            if (at + byte - offset < size)
                out[at + byte - offset] = (uint8_t)four;
    }
}

bool read_typed_data(Reader *reader, const Message *message, Tensor *tensor)
{
    uint32_t field = tensor_typed_field(tensor->type->element);
    bool is_varint = field != FIELD_TENSOR_FLOAT_DATA && field != FIELD_TENSOR_DOUBLE_DATA;
    if (!is_varint && message_count(message, field) == 1) {
        tensor->bytes = message_bytes(message, field).data;
        return message_bytes(message, field).size == tensor->size;
    }
    size_t width = tensor_typed_width(tensor->type->element);
    bool has_six_bits = element_bits(tensor->type->element) == 6;
    uint64_t count = has_six_bits ? (uint64_t)type_count(tensor->type) : tensor->size / width;
    if (count > message->bytes.size)
        return false;
    size_t bookmark_count = (count + BOOKMARK_INTERVAL - 1) / BOOKMARK_INTERVAL;
    TypedData *data = arena_alloc(&reader->model->arena, sizeof *data + bookmark_count * sizeof(Bookmark));
    *data = (TypedData){.decoder = {has_six_bits ? decode_six_bits : decode}, .is_varint = is_varint, .width = width};
    tensor->storage = STORAGE_FIELDS;
    tensor->decoder = &data->decoder;
    Bookmark place = {.fields = message_each(message, field)};
    for (uint64_t at = 0, number = 0; at < count; at++) {
        if (at % BOOKMARK_INTERVAL == 0)
            data->bookmarks[at / BOOKMARK_INTERVAL] = place;
        if (!next_number(data, &place, &number))
            return false;
    }
    if (count > BOOKMARK_INTERVAL)
        mapping_drop(tensor->file, message->bytes.data, message->bytes.size);
    return !has_more(&place);
}

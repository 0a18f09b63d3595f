#include "io/text/translation.h"

#include "io/write/encoder.h"

#include <string.h>

Extent emit_extent(const Translation *out)
{
    return (Extent){out->bytes.size, out->sources.count};
}

void emit_rewind(Translation *out, Extent extent)
{
    out->bytes.size = extent.size;
    out->sources.count = extent.source_count;
}

void emit_source(Translation *out, const uint8_t *place)
{
    VECTOR_PUSH(&out->sources, (Source){out->bytes.size, place});
}

void emit_varint(Translation *out, uint64_t value)
{
    uint8_t bytes[LONGEST_VARINT];
    text_append(&out->bytes, bytes, (size_t)(varint_put(bytes, value) - bytes));
}

void emit_number(Translation *out, uint32_t field, int64_t value)
{
    emit_varint(out, field << 3 | WIRE_VARINT);
    emit_varint(out, (uint64_t)value);
}

void emit_float(Translation *out, uint32_t field, float value)
{
    emit_varint(out, field << 3 | WIRE_FIXED32);
    text_append(&out->bytes, &value, sizeof value);
}

void emit_bytes(Translation *out, uint32_t field, Bytes bytes)
{
    emit_varint(out, field << 3 | WIRE_BYTES);
    emit_varint(out, bytes.size);
    text_append(&out->bytes, bytes.data, bytes.size);
}

// A byte moves once for each message around it, and the limits on nesting bound those.
void emit_wrap(Translation *out, Extent start, uint32_t field)
{
    uint8_t head[2 * LONGEST_VARINT];
    size_t length = out->bytes.size - start.size;
    size_t size = (size_t)(varint_put(varint_put(head, field << 3 | WIRE_BYTES), length) - head);
    text_append(&out->bytes, head, size);
    char *payload = out->bytes.data + start.size;
    memmove(payload + size, payload, length);
    memcpy(payload, head, size);
    for (size_t index = start.source_count; index < out->sources.count; index++)
        out->sources.items[index].offset += size;
}

const uint8_t *translation_place(const Translation *translation, size_t offset)
{
    for (size_t index = translation->sources.count; index-- > 0;)
        if (translation->sources.items[index].offset <= offset)
            return translation->sources.items[index].place;
    return NULL;
}

void translation_free(Translation *translation)
{
    text_free(&translation->bytes);
    VECTOR_FREE(&translation->sources);
}

// Protobuf's wire format, written in two runs of the same code. A message's length precedes it, so the first run only
// measures, and notes each length; the second streams the bytes. The cost does not grow with the depth of nesting.
#ifndef HOST_IO_WRITE_ENCODER_H
#define HOST_IO_WRITE_ENCODER_H

#include "io/wire/wire.h"
#include "io/write/stream.h"
#include "ir/name.h"
#include "support/memory.h"

typedef struct Encoder {
    Stream *stream;           // NULL while measuring
    uint64_t size;            // measured so far
    VECTOR(uint32_t) lengths; // of the nested messages, in the order in which they start
    size_t next_length;
} Encoder;

// A nested message that has been opened.
typedef struct Nest {
    size_t index;
    uint64_t start;
} Nest;

static inline size_t varint_size(uint64_t value)
{
    size_t size = 1;
    for (; value >= 0x80; value >>= 7)
        size++;
    return size;
}

static inline uint8_t *varint_put(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

// A tag, and a varint that is the field's value or its length.
static inline void encode_head(Encoder *encoder, uint32_t number, WireType wire, uint64_t value)
{
    Stream *stream = encoder->stream;
    uint32_t tag = number << 3 | (uint32_t)wire;
    if (!stream) {
        encoder->size += varint_size(tag) + varint_size(value);
        return;
    }
    uint8_t *end = varint_put(varint_put(stream_room(stream, 2 * (size_t)LONGEST_VARINT), tag), value);
    stream->used = (size_t)(end - stream->buffer);
}

// Bytes that are encoded already, and that may lie in `file`.
static inline void encode_verbatim(Encoder *encoder, const Mapping *file, Bytes bytes)
{
    if (encoder->stream)
        stream_put_range(encoder->stream, file, bytes);
    else
        encoder->size += bytes.size;
}

static inline void encode_number(Encoder *encoder, uint32_t number, int64_t value)
{
    encode_head(encoder, number, WIRE_VARINT, (uint64_t)value);
}

// Absent bytes, and a NULL name, give no field.
static inline void encode_bytes(Encoder *encoder, uint32_t number, Bytes bytes)
{
    if (!bytes.data)
        return;
    encode_head(encoder, number, WIRE_BYTES, bytes.size);
    encode_verbatim(encoder, NULL, bytes);
}

static inline Bytes name_bytes(const Name *name)
{
    return name ? (Bytes){(const uint8_t *)name->text, name->size} : (Bytes){0};
}

static inline void encode_name(Encoder *encoder, uint32_t number, const Name *name)
{
    encode_bytes(encoder, number, name_bytes(name));
}

static inline Nest encode_open(Encoder *encoder, uint32_t number)
{
    if (encoder->stream) {
        // The count can differ from the first run's only if the input changes meanwhile, which fails the write.
        size_t index = encoder->next_length++;
        encode_head(encoder, number, WIRE_BYTES, index < encoder->lengths.count ? encoder->lengths.items[index] : 0);
        return (Nest){0};
    }
    encoder->size += varint_size(number << 3);
    VECTOR_PUSH(&encoder->lengths, 0);
    return (Nest){encoder->lengths.count - 1, encoder->size};
}

// A length that does not fit is never written, since the whole is then past LARGEST_MESSAGE.
static inline void encode_close(Encoder *encoder, Nest nest)
{
    if (encoder->stream)
        return;
    uint64_t length = encoder->size - nest.start;
    encoder->lengths.items[nest.index] = (uint32_t)length;
    encoder->size += varint_size(length);
}

#endif

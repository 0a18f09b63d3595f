// A ModelProto in wire format that grows as its text is parsed, with the place in the text that each part came from.
#ifndef HOST_IO_TEXT_TRANSLATION_H
#define HOST_IO_TEXT_TRANSLATION_H

#include "io/wire/wire.h"
#include "support/memory.h"

// The bytes from `offset` up to the next Source come from the text at `place`.
typedef struct Source {
    size_t offset;
    const uint8_t *place;
} Source;

// A zeroed Translation is empty.
typedef struct Translation {
    Text bytes;
    VECTOR(Source) sources;
} Translation;

// How far a translation had got.
typedef struct Extent {
    size_t size, source_count;
} Extent;

Extent emit_extent(const Translation *out);
void emit_rewind(Translation *out, Extent extent);

// Notes where the bytes that follow come from.
void emit_source(Translation *out, const uint8_t *place);

// One item of a packed field.
void emit_varint(Translation *out, uint64_t value);

void emit_number(Translation *out, uint32_t field, int64_t value);
void emit_float(Translation *out, uint32_t field, float value);
void emit_bytes(Translation *out, uint32_t field, Bytes bytes);

// Makes all that was emitted since `start` the payload of a field, by putting a tag and a length in front of it. So a
// message can be parsed before it is known which field it is.
void emit_wrap(Translation *out, Extent start, uint32_t field);

// The place in the text that the byte at `offset` came from; NULL if none was noted.
const uint8_t *translation_place(const Translation *translation, size_t offset);
void translation_free(Translation *translation);

#endif

// Protobuf's wire format, walked in place.
#ifndef HOST_IO_WIRE_WIRE_H
#define HOST_IO_WIRE_WIRE_H

#include "support/text.h"

#include <stdbool.h>

typedef enum WireType {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_GROUP = 3,
    WIRE_GROUP_END = 4,
    WIRE_FIXED32 = 5,
    WIRE_TYPES = 8,
} WireType;

enum {
    LONGEST_VARINT = 10,
    LARGEST_MESSAGE = INT32_MAX, // that protobuf's own libraries will parse
};

typedef struct Cursor {
    const uint8_t *at, *end;
} Cursor;

typedef struct Field {
    const uint8_t *start; // of its tag
    uint32_t number;
    WireType wire;
    uint64_t value; // a varint's value, else the size that the payload should have
    Bytes payload;  // what follows the tag and any length
} Field;

static inline Cursor wire_cursor(Bytes bytes)
{
    return (Cursor){bytes.data, bytes.data ? bytes.data + bytes.size : NULL};
}

static inline bool field_is_bytes(const Field *field, uint32_t number)
{
    return field->number == number && field->wire == WIRE_BYTES;
}

// The field with its tag.
static inline Bytes wire_whole(const Field *field)
{
    return (Bytes){field->start, (size_t)(field->payload.data - field->start) + field->payload.size};
}

static inline bool wire_varint(Cursor *cursor, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at != cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        *value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

typedef enum WireResult {
    WIRE_OK,
    WIRE_CUT_SHORT,
    WIRE_INVALID,
} WireResult;

// Reads one field. The cursor moves only on success.
WireResult wire_read(Cursor *cursor, Field *field);

// False at the end, and at a field that is malformed.
static inline bool wire_next(Cursor *cursor, Field *field)
{
    // Most fields are names, with a tag and a length of one byte each.
    const uint8_t *at = cursor->at;
    if (at == cursor->end)
        return false;
    size_t left = (size_t)(cursor->end - at);
    if (left < 2 || (at[0] & 0x87) != WIRE_BYTES || at[0] < 8)
        return wire_read(cursor, field) == WIRE_OK;
    size_t size = at[1];
    if (size >= 0x80 || size > left - 2)
        return wire_read(cursor, field) == WIRE_OK;
    *field = (Field){at, at[0] >> 3U, WIRE_BYTES, size, {at + 2, size}};
    cursor->at += 2 + size;
    return true;
}

// The fields that a message is known to have: for each wire type, a bit for each number.
typedef struct Layout {
    const char *name; // for messages, such as "a node"
    uint32_t fields[WIRE_TYPES];
} Layout;

#define BIT(number) (UINT32_C(1) << (number))

// As in protobuf, a known number with another wire type is an unknown field.
static inline bool layout_has(const Layout *layout, const Field *field)
{
    return field->number < 32 && layout->fields[field->wire] & BIT(field->number);
}

// The occurrences of one field in a message.
typedef struct Occurrences {
    const Layout *layout;
    Cursor cursor;
    uint32_t number;
    size_t left;
} Occurrences;

static inline bool occurrences_next(Occurrences *occurrences, Field *field)
{
    while (occurrences->left && wire_next(&occurrences->cursor, field)) {
        if (field->number == occurrences->number && layout_has(occurrences->layout, field)) {
            occurrences->left--;
            return true;
        }
    }
    return false;
}

// A message with an index of its known fields, which reader_split() makes in one walk.
typedef struct Message {
    const Layout *layout;
    Bytes bytes;
    size_t unknown_size;
    uint32_t present; // a bit for each number; the other slots are not initialised
    struct {
        const uint8_t *first;
        size_t count;
        uint64_t value; // of the last occurrence, which is the one that counts for a singular field
        Bytes payload;
    } slots[32];
} Message;

static inline size_t message_count(const Message *message, uint32_t number)
{
    return message->present & BIT(number) ? message->slots[number].count : 0;
}

static inline uint64_t message_value(const Message *message, uint32_t number)
{
    return message_count(message, number) ? message->slots[number].value : 0;
}

static inline Bytes message_bytes(const Message *message, uint32_t number)
{
    return message_count(message, number) ? message->slots[number].payload : (Bytes){0};
}

static inline Occurrences message_each(const Message *message, uint32_t number)
{
    Occurrences each = {message->layout, wire_cursor(message->bytes), number, message_count(message, number)};
    if (each.left)
        each.cursor.at = message->slots[number].first;
    return each;
}

#endif

// Mutates one field of a protobuf message at any depth and mends the lengths around it. Changing bytes blindly breaks
// a length nine times in ten, and then never gets past the reader.
#include "io/wire/wire.h"
#include "support/memory.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

enum {
    MOST_FIELDS = 512,
    LEAF_ROOM = 32,
};

// What may happen to a field, besides a change within it.
enum {
    DROP,
    INSERT,
    REPLACE
};

static uint32_t below(uint64_t *state, size_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 33) % bound);
}

static void put_varint(Text *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        text_append(out, &(uint8_t){(uint8_t)(number | 0x80)}, 1);
    text_append(out, &(uint8_t){(uint8_t)number}, 1);
}

// The number of fields, or 0 if the bytes are no message.
static size_t split(Bytes bytes, Field *fields)
{
    Cursor cursor = wire_cursor(bytes);
    size_t count = 0;
    while (count < MOST_FIELDS && wire_next(&cursor, &fields[count]))
        count++;
    return cursor.at == cursor.end ? count : 0;
}

static void put_field(Text *out, const Field *field)
{
    text_append(out, field->start, wire_whole(field).size);
}

static int64_t awkward_number(uint64_t *state)
{
    static const int64_t edges[] = {INT64_MAX, INT64_MIN, INT32_MAX, INT32_MIN, 1LL << 32, 1LL << 62,
                                    128,       129,       256,       257,       65536};
    return below(state, 4) ? (int64_t)below(state, 34) - 4 : edges[below(state, COUNT_OF(edges))];
}

static void mutate_leaf(Bytes bytes, uint64_t *state, Text *out)
{
    uint8_t *copy = memory_new(bytes.size + LEAF_ROOM, 1);
    memcpy(copy, bytes.data, bytes.size);
    size_t size = bytes.size;
    if (size && size % 8 == 0 && below(state, 2))
        memcpy(copy + 8 * (size_t)below(state, size / 8), &(int64_t){awkward_number(state)}, 8);
    else
        size = LLVMFuzzerMutate(copy, size, size + LEAF_ROOM);
    text_append(out, copy, size);
    free(copy);
}

static void mutate(Bytes bytes, uint64_t *state, int depth, Text *out);

static void mutate_field(const Field *field, uint64_t *state, int depth, Text *out)
{
    WireType wire = field->wire == WIRE_BYTES || field->wire == WIRE_FIXED32 ? field->wire : WIRE_VARINT;
    put_varint(out, (uint64_t)field->number << 3 | wire);
    if (wire == WIRE_BYTES) {
        Text inner = {0};
        mutate(field->payload, state, depth + 1, &inner);
        put_varint(out, inner.size);
        text_append(out, inner.data, inner.size);
        text_free(&inner);
    } else if (wire == WIRE_VARINT) {
        put_varint(out, (uint64_t)awkward_number(state));
    } else {
        text_append(out, &(float){(float)awkward_number(state) / 4}, 4);
    }
}

static void mutate(Bytes bytes, uint64_t *state, int depth, Text *out)
{
    Field fields[MOST_FIELDS];
    size_t count = depth < 24 ? split(bytes, fields) : 0;
    if (!count) {
        mutate_leaf(bytes, state, out);
        return;
    }
    // Of two fields mostly the longer one, so that the graph gets more attention than the version number.
    const Field *chosen = &fields[below(state, count)];
    const Field *rival = &fields[below(state, count)];
    if (rival->payload.size > chosen->payload.size && below(state, 4))
        chosen = rival;
    uint32_t choice = below(state, depth ? 12 : 60);
    for (const Field *field = fields; field < fields + count; field++) {
        if (field == chosen && (choice == INSERT || choice == REPLACE))
            put_field(out, &fields[below(state, count)]);
        if (field != chosen || choice == INSERT)
            put_field(out, field);
        else if (choice != REPLACE && choice != DROP)
            mutate_field(field, state, depth, out);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
    uint64_t state = seed;
    if (!below(&state, 8))
        return LLVMFuzzerMutate(data, size, max_size);
    Text out = {0};
    mutate((Bytes){data, size}, &state, 0, &out);
    if (out.size && out.size <= max_size)
        memcpy(data, out.data, size = out.size);
    text_free(&out);
    return size;
}

#include "io/wire/wire.h"

static WireResult read_varint(Cursor *cursor, uint64_t *value)
{
    const uint8_t *start = cursor->at;
    if (wire_varint(cursor, value))
        return WIRE_OK;
    return cursor->at - start < LONGEST_VARINT ? WIRE_CUT_SHORT : WIRE_INVALID;
}

// Reads a field, where the start and the end of a group each count as one.
static WireResult read_token(Cursor *cursor, Field *field)
{
    uint64_t tag = 0;
    *field = (Field){.start = cursor->at};
    WireResult result = read_varint(cursor, &tag);
    if (result != WIRE_OK)
        return result;
    if (tag < 8 || tag > UINT32_MAX || (tag & 7) > WIRE_FIXED32)
        return WIRE_INVALID;
    field->number = (uint32_t)(tag >> 3);
    field->wire = (WireType)(tag & 7);
    field->payload.data = cursor->at;
    if (field->wire == WIRE_VARINT) {
        result = read_varint(cursor, &field->value);
        field->payload.size = (size_t)(cursor->at - field->payload.data);
        return result;
    }
    field->value = field->wire == WIRE_FIXED64 ? 8 : field->wire == WIRE_FIXED32 ? 4 : 0;
    if (field->wire == WIRE_BYTES)
        result = read_varint(cursor, &field->value);
    if (result != WIRE_OK)
        return result;
    field->payload.data = cursor->at;
    if (field->value > (uint64_t)(cursor->end - cursor->at))
        return WIRE_CUT_SHORT;
    field->payload.size = (size_t)field->value;
    cursor->at += field->value;
    return WIRE_OK;
}

WireResult wire_read(Cursor *cursor, Field *field)
{
    Cursor ahead = *cursor;
    WireResult result = read_token(&ahead, field);
    if (result == WIRE_OK && field->wire == WIRE_GROUP_END)
        return WIRE_INVALID;
    // ONNX has no groups, but an unknown field may be one.
    for (size_t depth = field->wire == WIRE_GROUP; result == WIRE_OK && depth;) {
        Field inner;
        result = read_token(&ahead, &inner);
        depth += inner.wire == WIRE_GROUP;
        depth -= inner.wire == WIRE_GROUP_END;
        if (!depth && inner.number != field->number)
            return WIRE_INVALID;
        field->payload.size = (size_t)(ahead.at - field->payload.data);
    }
    if (result == WIRE_OK)
        *cursor = ahead;
    return result;
}

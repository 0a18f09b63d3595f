// The steps that every part of the reader takes: indexing a message, and keeping the fields that the IR leaves alone.
#include "io/read/reader.h"

#include <string.h>

bool reader_damaged(Reader *reader, const uint8_t *place, const char *what, const char *problem)
{
    if (reader->is_text)
        return FAIL(reader->error, STATUS_MODEL, "%s %s", what, problem);
    size_t offset = (uintptr_t)place - (uintptr_t)reader->input.data;
    if (offset > reader->input.size) // in a merged copy
        return FAIL(reader->error, STATUS_MODEL, "the file is damaged: %s %s", what, problem);
    return FAIL(reader->error, STATUS_MODEL, "the file is damaged at byte %zu: %s %s", offset, what, problem);
}

bool reader_split(Reader *reader, Bytes bytes, const Layout *layout, Message *message)
{
    reader->place = bytes.data;
    message->layout = layout;
    message->bytes = bytes;
    message->unknown_size = 0;
    message->present = 0;
    Cursor cursor = wire_cursor(bytes);
    Field field;
    while (wire_next(&cursor, &field)) {
        trail_touch(&reader->trail, reader->model->origin->file, wire_whole(&field));
        if (!layout_has(layout, &field)) {
            message->unknown_size += wire_whole(&field).size;
            continue;
        }
        if (!(message->present & BIT(field.number))) {
            message->present |= BIT(field.number);
            message->slots[field.number].first = field.start;
            message->slots[field.number].count = 0;
        }
        message->slots[field.number].count++;
        message->slots[field.number].value = field.value;
        message->slots[field.number].payload = field.payload;
    }
    if (cursor.at == cursor.end)
        return true;
    bool is_cut = wire_read(&cursor, &field) == WIRE_CUT_SHORT;
    return reader_damaged(reader, cursor.at, layout->name,
                          is_cut ? "has a field that runs past its end" : "has a field that is not protobuf");
}

static void release_scratch(void *scratch)
{
    scratch_free(scratch);
}

uint8_t *reader_allocate(Reader *reader, size_t size)
{
    Model *model = reader->model;
    if (size <= 1 << 20)
        return arena_alloc(&model->arena, size);
    Scratch *scratch = ARENA_NEW(&model->arena, Scratch);
    if (scratch_new(scratch, size, reader->error))
        VECTOR_PUSH(&model->resources, (Resource){release_scratch, scratch});
    return scratch->data;
}

bool reader_submessage(Reader *reader, const Message *message, uint32_t number, Bytes *bytes)
{
    *bytes = message_bytes(message, number);
    if (message_count(message, number) < 2)
        return true;
    uint8_t *merged = reader_allocate(reader, message->bytes.size);
    *bytes = (Bytes){merged, 0};
    Field field;
    for (Occurrences each = message_each(message, number); merged && occurrences_next(&each, &field);) {
        memcpy(merged + bytes->size, field.payload.data, field.payload.size);
        bytes->size += field.payload.size;
    }
    return merged != NULL;
}

static void *allocate_scratch(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

static void leave_scratch(void *arena, void *block)
{
    (void)arena;
    (void)block;
}

void *reader_unpack(Reader *reader, const ProtobufCMessageDescriptor *descriptor, Bytes bytes, const char *what)
{
    ProtobufCAllocator allocator = {allocate_scratch, leave_scratch, &reader->scratch};
    void *message = protobuf_c_message_unpack(descriptor, &allocator, bytes.size, bytes.data);
    if (!message)
        reader_damaged(reader, bytes.data, what, "cannot be decoded");
    return message;
}

Name *reader_name(Reader *reader, Bytes text)
{
    return text.data ? name_intern(reader->model, text.data, text.size) : NULL;
}

bool reader_plain_name(Reader *reader, Bytes text, const char *what, Name **name)
{
    *name = reader_name(reader, text);
    if (!*name || !memchr(text.data, 0, text.size))
        return true;
    error_set(reader->error, STATUS_MODEL, "%s has a NUL byte in it: '", what);
    text_append_escaped(&reader->error->message, text.data, text.size);
    text_append_string(&reader->error->message, "'");
    return false;
}

static bool collect_unknown(Reader *reader, const Message *message, Bytes *unknown)
{
    *unknown = (Bytes){0};
    if (!message->unknown_size)
        return true;
    uint8_t *copy = reader_allocate(reader, message->unknown_size);
    unknown->data = copy;
    Field field;
    for (Cursor cursor = wire_cursor(message->bytes); copy && wire_next(&cursor, &field);) {
        Bytes whole = wire_whole(&field);
        if (layout_has(message->layout, &field) || whole.size > message->unknown_size - unknown->size)
            continue;
        memcpy(copy + unknown->size, whole.data, whole.size);
        unknown->size += whole.size;
    }
    return copy != NULL;
}

bool reader_entry(Reader *reader, Bytes bytes, Metadata *entry)
{
    static const Layout layout = {"a key with its value",
                                  {[WIRE_BYTES] = BIT(FIELD_ENTRY_KEY) | BIT(FIELD_ENTRY_VALUE)}};
    Message message;
    if (!reader_split(reader, bytes, &layout, &message))
        return false;
    entry->key = message_bytes(&message, FIELD_ENTRY_KEY);
    entry->value = message_bytes(&message, FIELD_ENTRY_VALUE);
    return collect_unknown(reader, &message, &entry->unknown);
}

bool reader_extras(Reader *reader, const Message *message, uint32_t doc, uint32_t metadata, Extras **extras)
{
    if (!message->unknown_size && !(message->present & (BIT(doc) | BIT(metadata))))
        return true;
    Extras *read = *extras = ARENA_NEW(&reader->model->arena, Extras);
    read->doc = message_bytes(message, doc);
    read->metadata = ARENA_ARRAY(&reader->model->arena, Metadata, message_count(message, metadata));
    Field field;
    for (Occurrences each = message_each(message, metadata); occurrences_next(&each, &field);)
        if (!reader_entry(reader, field.payload, &read->metadata[read->metadata_count++]))
            return false;
    return collect_unknown(reader, message, &read->unknown);
}

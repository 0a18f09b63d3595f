// The writer's two runs, and the fields that many messages share.
#include "io/write/writer.h"

static void run(Writer *writer)
{
    writer->data_size = 0;
    writer->dropped_specs = 0;
    map_free(&writer->offsets);
    (writer->excerpt ? write_excerpt : write_model)(writer);
}

void writer_measure(Writer *writer)
{
    writer->encoder.size = 0;
    writer->encoder.lengths.count = 0;
    writer->to_make.count = 0;
    run(writer);
}

void writer_emit(Writer *writer, Stream *model, Stream *data)
{
    uint64_t data_size = writer->data_size;
    writer->encoder.stream = model;
    writer->data = data;
    writer->blocks = block_queue_start(writer->to_make.items, writer->to_make.count);
    run(writer);
    block_queue_stop(writer->blocks);
    if (stream_position(model) != writer->encoder.size || (data && stream_position(data) != data_size))
        error_set(writer->error, STATUS_MODEL, "%s: the input changed while this file was being written", model->label);
    if (writer->dropped_specs && !writer_has_failed(writer))
        warning("sharding specs left out, because passes replaced their tensors: %zu", writer->dropped_specs);
}

void writer_free(Writer *writer)
{
    VECTOR_FREE(&writer->encoder.lengths);
    VECTOR_FREE(&writer->to_make);
    map_free(&writer->offsets);
    map_free(&writer->reused);
    map_free(&writer->types);
    map_free(&writer->attributes);
    map_free(&writer->outputs);
    arena_free(&writer->packed);
    scratch_free(&writer->small_tensor);
}

Bytes writer_pack(Writer *writer, const ProtobufCMessage *message)
{
    uint8_t *packed = arena_alloc(&writer->packed, protobuf_c_message_get_packed_size(message));
    return (Bytes){packed, protobuf_c_message_pack(message, packed)};
}

void write_fields_before(Writer *writer, Cursor *fields, uint32_t limit)
{
    const uint8_t *start = fields->at;
    Field field;
    for (Cursor ahead = *fields; wire_next(&ahead, &field) && field.number < limit;)
        *fields = ahead;
    if (fields->at != start)
        encode_verbatim(&writer->encoder, NULL, (Bytes){start, (size_t)(fields->at - start)});
}

void write_entry(Writer *writer, uint32_t number, const Metadata *entry)
{
    Encoder *encoder = &writer->encoder;
    Nest nest = encode_open(encoder, number);
    encode_bytes(encoder, FIELD_ENTRY_KEY, entry->key);
    encode_bytes(encoder, FIELD_ENTRY_VALUE, entry->value);
    encode_verbatim(encoder, NULL, entry->unknown);
    encode_close(encoder, nest);
}

void write_doc(Writer *writer, uint32_t number, const Extras *extras)
{
    if (extras)
        encode_bytes(&writer->encoder, number, extras->doc);
}

void write_metadata(Writer *writer, uint32_t number, const Extras *extras, Cursor unknown)
{
    if (!extras)
        return;
    for (size_t at = 0; at < extras->metadata_count; at++)
        write_entry(writer, number, &extras->metadata[at]);
    write_fields_before(writer, &unknown, UINT32_MAX);
}

// What the parts of the writer share. They encode a model straight from the IR, twice: see encoder.h. A failure sticks
// in `error`.
#ifndef HOST_IO_WRITE_WRITER_H
#define HOST_IO_WRITE_WRITER_H

#include "io/io.h"
#include "io/origin.h"
#include "io/write/block_queue.h"
#include "io/write/encoder.h"
#include "ir/excerpt.h"
#include "onnx.pb-c.h"

enum {
    SMALLEST_EXTERNAL = 1024 // bytes, as in onnx
};

// Where a tensor stands, which decides whether it may be external. Each is less willing than the one before.
typedef enum Site {
    SITE_INITIALIZER,
    SITE_ATTRIBUTE,
    SITE_READ_AT_LOAD, // by a runtime's shape inference
    SITE_INLINE,       // where onnx does not load external data
} Site;

// Which tensors of 1 KiB or more go to the data file.
typedef enum Spill {
    SPILL_NONE,
    SPILL_USUAL, // initializers, and attributes that were external
    SPILL_ATTRIBUTES,
    SPILL_ALL,
} Spill;

typedef struct Writer {
    Model *model;
    const Excerpt *excerpt; // what is written in place of the whole model, or NULL
    Error *error;
    ValueInfoMode value_info;
    Spill spill;
    bool reuses;           // whether a tensor in one of the input's data files stays there
    const char *data_name; // the new data file's location

    Encoder encoder;
    Stream *data; // NULL while measuring
    uint64_t data_size;
    Map offsets;                    // in the data file, of bytes that are there already
    Map reused;                     // the data files that the result refers to
    bool has_holes;                 // whether a tensor comes from a sparse file
    VECTOR(const Tensor *) to_make; // the large tensors that are not plain bytes, in the order of writing
    BlockQueue *blocks;
    Scratch small_tensor;
    Trail sources; // of small tensors

    Arena packed;          // what protobuf-c has encoded
    Map types, attributes; // the same, by what they encode
    Map outputs;           // the values that their own graph lists as outputs
    size_t dropped_specs;  // of sharding, in this run
} Writer;

static inline bool writer_has_failed(const Writer *writer)
{
    return writer->error->status != STATUS_OK;
}

// writer.c

// Finds `encoder.size` and `data_size`. It may be called again after a change to `spill`.
void writer_measure(Writer *writer);

// Writes what was last measured. `data` may be NULL if `data_size` is 0.
void writer_emit(Writer *writer, Stream *model, Stream *data);
void writer_free(Writer *writer);

Bytes writer_pack(Writer *writer, const ProtobufCMessage *message);

static inline ProtobufCBinaryData writer_binary(Bytes bytes)
{
    return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

// Writes the encoded fields up to the first whose number is `limit` or more, so that all end up in their usual order.
void write_fields_before(Writer *writer, Cursor *fields, uint32_t limit);
void write_entry(Writer *writer, uint32_t number, const Metadata *entry);

// `extras` may be NULL. write_metadata() also writes the unknown fields that are left.
void write_doc(Writer *writer, uint32_t number, const Extras *extras);
void write_metadata(Writer *writer, uint32_t number, const Extras *extras, Cursor unknown);

static inline Cursor unknown_fields(const Extras *extras)
{
    return wire_cursor(extras ? extras->unknown : (Bytes){0});
}

// graph.c
void write_excerpt(Writer *writer);
void write_model(Writer *writer);
void write_graph(Writer *writer, uint32_t number, const Graph *graph);

// attribute.c
void write_attribute(Writer *writer, uint32_t number, const Attribute *attribute, Site site);

// value_info.c. `type_bytes()` is absent for a NULL type.
Bytes type_bytes(Writer *writer, const Type *type);
void write_declaration(Writer *writer, uint32_t number, const ValueInfo *info);
void write_output(Writer *writer, const Output *output);
void write_value_infos(Writer *writer, uint32_t number, const Graph *graph);

// site.c. The site of a value's tensor, which is `usual` unless it is read at load. `value` may be NULL.
Site site_of_constant(const Writer *writer, const Value *value, const Tensor *tensor, Site usual);

// tensor.c. With a NULL name a tensor keeps the one that it was read with.
void write_tensor(Writer *writer, uint32_t number, const Tensor *tensor, const Name *name, Site site);
void write_sparse_tensor(Writer *writer, uint32_t number, const Tensor *tensor, const Name *name);

// Writes nothing but the bytes of some tensors, end to end.
void write_tensor_bytes(Stream *stream, const Tensor *const *tensors, size_t count);

// sharding.c. Writes a node's metadata and the fields that stay encoded.
void write_node_extras(Writer *writer, const Node *node);

#endif

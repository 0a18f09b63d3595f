// What the parts of the reader share. The messages that hold weights or graphs are walked where they lie, so no
// payload is copied and there is no second tree; protobuf-c decodes the small ones, each distinct one once.
#ifndef HOST_IO_READ_READER_H
#define HOST_IO_READ_READER_H

#include "io/origin.h"
#include "ir/edit.h"
#include "onnx.pb-c.h"

// What a name meant before an inner graph defined it.
typedef struct Shadowed {
    Name *name;
    Value *value;
} Shadowed;

typedef struct Reader {
    Model *model;
    Error *error;
    Bytes input;
    const char *path;     // NULL where there is no folder to hold external data
    bool is_text;         // whether `input` is the translation of a text
    const uint8_t *place; // within the part of `input` that is being read
    Trail trail;
    Arena scratch;         // protobuf-c's results
    Map types, attributes; // by their encoding
    Map data_files;        // by location
    Map pinned;
    size_t encoded_nodes; // counted by read_references.c
    VECTOR(Shadowed) shadowed;
    bool has_warned; // about a tensor that disagrees with its dimensions
} Reader;

// reader.c

// Reports damage at a place in the input, and returns false.
bool reader_damaged(Reader *reader, const uint8_t *place, const char *what, const char *problem);
bool reader_split(Reader *reader, Bytes bytes, const Layout *layout, Message *message);

// A singular field that is a message. If it occurs twice, protobuf merges the two, which is to concatenate them.
bool reader_submessage(Reader *reader, const Message *message, uint32_t number, Bytes *bytes);

// The result lies in `scratch`. NULL on failure.
void *reader_unpack(Reader *reader, const ProtobufCMessageDescriptor *descriptor, Bytes bytes, const char *what);

// Memory that lasts as long as the model, off the heap if it is large. NULL on failure.
uint8_t *reader_allocate(Reader *reader, size_t size);

// NULL for absent bytes.
Name *reader_name(Reader *reader, Bytes text);

// The same for a name that plugins get as a C string, and so must hold no NUL.
bool reader_plain_name(Reader *reader, Bytes text, const char *what, Name **name);

// Reads a StringStringEntryProto in place.
bool reader_entry(Reader *reader, Bytes bytes, Metadata *entry);
bool reader_extras(Reader *reader, const Message *message, uint32_t doc, uint32_t metadata, Extras **extras);

// protobuf-c gives a present but empty field a NULL pointer.
static inline Bytes reader_bytes(bool is_present, ProtobufCBinaryData data)
{
    return is_present ? (Bytes){data.len ? data.data : (const uint8_t *)"", data.len} : (Bytes){0};
}

// model.c. Reads either form.
bool read_model(Reader *reader);
bool read_binary(Reader *reader);

// text.c
bool read_text(Reader *reader);

// read_graph.c
extern const Layout graph_layout;
bool read_graph(Reader *reader, Bytes bytes, Graph *graph);
bool read_function_body(Reader *reader, const Message *message, Graph *body);

// Makes a value and binds its name. NULL if the graph already has a value of that name.
Value *reader_define(Reader *reader, Graph *graph, Name *name);

// read_node.c
extern const Layout node_layout;
bool read_nodes(Reader *reader, Occurrences nodes, Graph *graph);

// read_attribute.c. Subgraphs are made within `graph`. Where that is NULL they stay encoded, in an attribute that has
// no kind.
extern const Layout attribute_layout;
bool read_attribute(Reader *reader, Bytes bytes, Graph *graph, Attribute *attribute);
bool attribute_has_subgraphs(Bytes bytes);

// read_type.c. Absent bytes give a NULL type.
bool read_type(Reader *reader, Bytes bytes, const Type **type);

// read_tensor.c. NULL on failure.
Tensor *read_tensor(Reader *reader, Bytes bytes);
Tensor *read_sparse_tensor(Reader *reader, Bytes bytes);

// read_typed_data.c. Gives a tensor the data in its typed fields; false if that disagrees with its type.
bool read_typed_data(Reader *reader, const Message *message, Tensor *tensor);

// read_external.c
bool read_external_data(Reader *reader, const Message *message, Tensor *tensor);

// read_references.c. Pins the values that the fields which stay encoded refer to.
bool read_annotations(Reader *reader, const Message *graph);
bool read_default_graphs(Reader *reader, const Message *message, Function *function);
bool read_training_info(Reader *reader, const Message *model);

// sharding.c. Call it once the whole model has been read.
void read_sharding(Model *model);

#endif

// What the reader keeps for the writer: where the model came from, and how its tensors were encoded.
#ifndef HOST_IO_ORIGIN_H
#define HOST_IO_ORIGIN_H

#include "io/wire/fields.h"
#include "io/wire/wire.h"
#include "ir/model.h"
#include "support/mapping.h"
#include "support/path.h"

// A file of external data.
typedef struct DataFile {
    Mapping *mapping;
    const char *location; // as the model first spelled it, relative to the model's folder
    bool is_plain;        // whether onnx loads it by that name: no link, and no ".." in it
} DataFile;

// The tensor that a sharding spec named, and its node, as they were read.
typedef struct Sharded {
    const Value *value;
    uint32_t index; // among the node's inputs or outputs
    bool is_output;
    const Name *op_type;
    uint32_t attribute_count;
} Sharded;

typedef struct ModelOrigin {
    Mapping *file; // NULL for a model in memory
    char *folder;  // with links resolved; NULL until data files are needed, and for a model that has no path
    VECTOR(DataFile *) data_files;
    Map data_files_by_inode; // see origin_data_file()
    Map *sharded; // from the address of a spec's bytes to its Sharded; NULL if no node has a device configuration
    bool has_ir_version;
} ModelOrigin;

typedef struct TensorOrigin {
    Bytes message; // the TensorProto or SparseTensorProto
    Bytes name;
    bool is_external;
} TensorOrigin;

// The fields of a TensorProto that describe or hold its data.
extern const Layout tensor_layout;
extern const Layout sparse_tensor_layout;

// The field of a TensorProto that holds numbers of this type where `raw_data` does not.
uint32_t tensor_typed_field(int32_t element);

// The bytes of `raw_data` that one number there gives. A complex element is two numbers, and elements of 2 or 4 bits
// share one.
size_t tensor_typed_width(int32_t element);

// The field of an AttributeProto that holds this kind, if that is tensors or graphs; else 0.
uint32_t attribute_nested_field(int32_t kind);

// Where the origin keeps the data file with this identity, which is NULL if the model has no such file.
static inline DataFile **origin_data_file(ModelOrigin *origin, const struct stat *status)
{
    FileKey key = file_key(status);
    return (DataFile **)map_slot(&origin->data_files_by_inode, &key, sizeof key);
}

#endif

// Tensors. Their contents are immutable and stay where they are: in a mapped file, in memory, or with a producer.
#ifndef HOST_IR_TENSOR_H
#define HOST_IR_TENSOR_H

#include "ir/type.h"
#include "support/error.h"

typedef enum Storage {
    STORAGE_RAW,      // `bytes`, laid out as `raw_data`, perhaps unaligned
    STORAGE_FIELDS,   // `decoder`: the typed fields of a TensorProto, still encoded
    STORAGE_STRINGS,  // `strings`
    STORAGE_SPARSE,   // `values` and `indices`; it reads as the dense tensor
    STORAGE_PRODUCER, // `producer`
} Storage;

// Makes a tensor's bytes on demand. A row is one index of the first dimension; a scalar has one row.
typedef struct Producer {
    // Fills `out` with whole rows. `sources[i]` holds all the bytes of source i. It may run on any thread.
    bool (*produce)(const struct Producer *producer, const void *const *sources, uint64_t first_row, uint64_t row_count,
                    void *out, size_t out_size, Error *error);
    const Tensor *const *sources;
    size_t source_count;
} Producer;

// Decodes any range of the `raw_data` layout from a form that only the reader knows. It may run on any thread.
typedef struct Decoder {
    void (*decode)(const struct Decoder *decoder, uint64_t offset, size_t size, uint8_t *out);
} Decoder;

struct Tensor {
    Object object;
    const Type *type; // TYPE_TENSOR, every dimension a number
    Storage storage;
    bool is_opaque; // see tensor_is_readable()
    uint64_t size;  // in bytes, laid out as `raw_data`; 0 for strings
    union {
        const uint8_t *bytes;
        const Bytes *strings;
        const Decoder *decoder;
        struct {
            const Producer *producer;
            const Type *produced_as; // the shape whose rows the producer counts, which reshaping leaves alone
        };
        struct {
            const Tensor *values, *indices;
        };
    };
    struct Mapping *file;              // the mapped file that holds its bytes, or NULL
    const struct TensorOrigin *origin; // how the input encoded it; NULL for a tensor that a pass made
};

// The bytes that a tensor of this type takes as `raw_data`; -1 for strings, unknown elements or an overflow.
int64_t tensor_size_of(const Type *type);

// The constructors borrow what they are given, which must last as long as the model and agree with the type.
Tensor *tensor_from_bytes(Model *model, const Type *type, const void *bytes);
Tensor *tensor_from_strings(Model *model, const Type *type, const Bytes *strings);
Tensor *tensor_from_producer(Model *model, const Type *type, const Producer *producer);

// The result is readable only if the indices are int64, flat or coordinates, ascending and within the shape.
Tensor *tensor_from_sparse(Model *model, const Type *type, const Tensor *values, const Tensor *indices);

// The same elements under another shape with the same count. Nothing is copied.
Tensor *tensor_reshaped(Model *model, const Tensor *tensor, const Type *type);

// Whether its contents may be asked for. False for an element type that we do not know, or data that disagrees with
// the dimensions: such a tensor is carried over untouched and is not a constant.
bool tensor_is_readable(const Tensor *tensor);

// Copies a range of the `raw_data` layout, whatever the storage. Not for strings.
bool tensor_read(const Tensor *tensor, uint64_t offset, size_t size, void *out, Error *error);

// One element of a string tensor.
Bytes tensor_string(const Tensor *tensor, uint64_t index);

// For reading one tensor in many pieces: a producer's sources are made readable once, off the heap if they are large.
// It points into itself, so it must not be moved while it is open.
typedef struct TensorReader {
    const Tensor *tensor;
    const void **sources;
    const void *few_sources[4];
    struct SourceCache *cache; // holds the sources that are not plain bytes
} TensorReader;

// Close it even if opening fails.
bool tensor_reader_open(TensorReader *reader, const Tensor *tensor, Error *error);
bool tensor_reader_read(const TensorReader *reader, uint64_t offset, size_t size, void *out, Error *error);
void tensor_reader_close(TensorReader *reader);

// The bytes in the fewest rows that end on a byte. A range that starts and ends at multiples of it is read in place.
uint64_t tensor_grain(const Tensor *tensor);

#endif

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

// Some bytes of a tensor: `count` runs of `size` bytes, which start `stride` bytes apart.
typedef struct Region {
    uint64_t offset, size, count, stride;
} Region;

static inline Region region_of_range(uint64_t offset, uint64_t size)
{
    return (Region){offset, size, 1, size};
}

typedef struct Pull Pull;

// Makes a tensor's bytes on demand.
typedef struct Producer {
    // Fills `out` with the region's runs, from what it gets of tensor_pull(). It may run on several threads at once.
    bool (*produce)(const struct Producer *producer, Pull *pull, Region region, void *out);
    const Tensor *const *sources;
    size_t source_count;
    uint64_t grain;     // in elements: runs start and end on its multiples, or at the tensor's end
    uint64_t row;       // in elements: it is fastest when asked for many whole rows; 0 if it does not care
    bool holds_sources; // it needs all their bytes at once
    bool takes_one_run;
    bool transposes; // its one source, into rows of `row` elements
    // Set by tensor_from_producer().
    uint32_t calls; // its own and those that its pulls lead to, if it pulls each source once
    uint64_t unit;  // the bytes in the fewest grains that end on a byte
} Producer;

// Decodes any range of the `raw_data` layout from a form that only the reader knows. It may run on any thread.
typedef struct Decoder {
    void (*decode)(const struct Decoder *decoder, uint64_t offset, size_t size, uint8_t *out);
} Decoder;

struct Tensor {
    Object object;
    const Type *type; // TYPE_TENSOR, every dimension a number
    Storage storage;
    bool is_opaque;   // see tensor_is_readable()
    uint64_t size;    // in bytes, laid out as `raw_data`; 0 for strings
    uint64_t largest; // the size of the largest among it and all that it is made from
    union {
        const uint8_t *bytes;
        const Bytes *strings;
        const Decoder *decoder;
        const Producer *producer;
        struct {
            const Tensor *values, *indices;
        };
    };
    struct Mapping *file;              // the mapped file that holds its bytes, or NULL
    const struct TensorOrigin *origin; // how the input encoded it; NULL for a tensor that a pass made
};

// The bytes that a tensor of this type takes as `raw_data`; -1 for strings, unknown elements or an overflow.
int64_t tensor_size_of(const Type *type);

// A tensor whose contents the caller sets.
Tensor *tensor_new(Model *model, const Type *type, Storage storage);

// The constructors borrow what they are given, which must last as long as the model and agree with the type.
Tensor *tensor_from_bytes(Model *model, const Type *type, const void *bytes);
Tensor *tensor_from_strings(Model *model, const Type *type, const Bytes *strings);

// The transposition of a transposition has the original's storage, and not the producer.
Tensor *tensor_from_producer(Model *model, const Type *type, Producer *producer);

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

// Whether a source that is not plain bytes is made once and held whole while the producer runs, rather than pulled.
bool producer_holds(const Producer *producer, const Tensor *source);

// Whether reading it involves nothing large. A small tensor may be a reduction of a whole weight.
bool tensor_is_cheap(const Tensor *tensor);

// Whether the same holds for reading a few of its bytes.
bool tensor_is_cheap_to_sample(const Tensor *tensor);

// Makes a produced tensor now, and keeps its bytes for as long as the model, off the heap if they are many.
bool tensor_store(Model *model, const Tensor *tensor, Error *error);

// The same if it is small. Otherwise each link of a chain of folded constants would be computed from the chain's start
// whenever it is read.
bool tensor_settle(Model *model, const Tensor *tensor, Error *error);

#endif

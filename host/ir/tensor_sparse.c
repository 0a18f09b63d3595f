// ONNX requires a sparse tensor's indices to ascend, so a range of the dense tensor is found by bisection and filled
// from one run of the values.
#include "ir/tensor_sparse.h"

#include "ir/model.h"
#include "ir/tensor_read.h"
#include "support/limits.h"

#include <string.h>

enum {
    BATCH = 4 * LIMIT_RANK, // index numbers that are read at a time
    WIDEST_ELEMENT = 16,
};

static const uint64_t outside = UINT64_MAX;

// The positions in the flattened tensor of some consecutive entries.
typedef struct Batch {
    uint64_t positions[BATCH];
    size_t count;
} Batch;

static uint64_t entry_count(const Tensor *tensor)
{
    return (uint64_t)tensor->values->type->dims[0].number;
}

static bool has_coordinates(const Tensor *tensor)
{
    return tensor->indices->type->rank == 2;
}

static uint64_t flatten(const Type *type, const uint64_t *coordinates)
{
    uint64_t position = 0;
    for (int32_t axis = 0; axis < type->rank; axis++) {
        if (coordinates[axis] >= (uint64_t)type->dims[axis].number)
            return outside;
        position = position * (uint64_t)type->dims[axis].number + coordinates[axis];
    }
    return position;
}

// Reads at least one and at most `most` entries, from `first` on.
static bool read_batch(const Tensor *tensor, uint64_t first, uint64_t most, Batch *batch, Error *error)
{
    size_t width = has_coordinates(tensor) ? (size_t)tensor->type->rank : 1;
    size_t stride = width * sizeof(int64_t);
    batch->count = most < BATCH / width ? most : BATCH / width;
    if (!tensor_read(tensor->indices, first * stride, batch->count * stride, batch->positions, error))
        return false;
    for (size_t at = 0; has_coordinates(tensor) && at < batch->count; at++)
        batch->positions[at] = flatten(tensor->type, &batch->positions[at * width]);
    return true;
}

// Finds the first entry at or after a position.
static bool find_entry(const Tensor *tensor, uint64_t position, uint64_t *entry, Error *error)
{
    Batch batch;
    *entry = 0;
    for (uint64_t end = entry_count(tensor); *entry < end;) {
        uint64_t middle = *entry + (end - *entry) / 2;
        if (!read_batch(tensor, middle, 1, &batch, error))
            return false;
        if (batch.positions[0] < position)
            *entry = middle + 1;
        else
            end = middle;
    }
    return true;
}

static bool is_dense(const Tensor *part)
{
    return part && tensor_is_readable(part) && part->storage != STORAGE_SPARSE;
}

static bool parts_fit(const Tensor *tensor)
{
    if (!is_dense(tensor->values) || !is_dense(tensor->indices))
        return false;
    const Type *type = tensor->type;
    const Type *values = tensor->values->type;
    const Type *indices = tensor->indices->type;
    return values->rank == 1 && values->element == type->element && element_bits(type->element) % 8 == 0 &&
           indices->element == ELEMENT_INT64 &&
           (indices->rank == 1 || (indices->rank == 2 && type->rank > 0 && dim_is(indices->dims[1], type->rank))) &&
           dim_same(indices->dims[0], values->dims[0]);
}

bool sparse_is_sound(const Tensor *tensor)
{
    if (!parts_fit(tensor))
        return false;
    Error ignored = {0};
    Batch batch;
    bool sound = true;
    uint64_t least = 0;
    uint64_t end = (uint64_t)type_count(tensor->type);
    for (uint64_t entry = 0; sound && entry < entry_count(tensor); entry += batch.count) {
        sound = read_batch(tensor, entry, entry_count(tensor) - entry, &batch, &ignored);
        for (size_t at = 0; sound && at < batch.count; at++) {
            sound = batch.positions[at] >= least && batch.positions[at] < end;
            least = batch.positions[at] + 1;
        }
    }
    error_free(&ignored);
    return sound;
}

bool sparse_read(const Tensor *tensor, uint64_t offset, size_t size, uint8_t *out, Error *error)
{
    size_t width = (size_t)element_bits(tensor->type->element) / 8;
    uint64_t entry = 0;
    uint64_t end = 0;
    if (!find_entry(tensor, offset / width, &entry, error) ||
        !find_entry(tensor, (offset + size + width - 1) / width, &end, error))
        return false;
    memset(out, 0, size);
    uint8_t values[BATCH * WIDEST_ELEMENT];
    for (Batch batch; entry < end; entry += batch.count) {
        if (!read_batch(tensor, entry, end - entry, &batch, error) ||
            !tensor_read(tensor->values, entry * width, batch.count * width, values, error))
            return false;
        // The range may start or end inside an element.
        for (size_t at = 0; at < batch.count * width; at++) {
            uint64_t place = batch.positions[at / width] * width + at % width - offset;
            if (place < size)
                out[place] = values[at];
        }
    }
    return true;
}

Bytes sparse_string(const Tensor *tensor, uint64_t index)
{
    Error ignored = {0};
    uint64_t entry = 0;
    uint64_t next = 0;
    bool found = find_entry(tensor, index, &entry, &ignored) && find_entry(tensor, index + 1, &next, &ignored);
    error_free(&ignored);
    return found && entry < next ? tensor->values->strings[entry] : (Bytes){(const uint8_t *)"", 0};
}

typedef struct Flattener {
    Producer producer;
    const Tensor *sparse;
} Flattener;

static bool produce_positions(const Producer *producer, Pull *pull, Region region, void *out)
{
    uint64_t first = region.offset / sizeof(int64_t);
    uint64_t count = region.size / sizeof(int64_t);
    Batch batch;
    for (uint64_t done = 0; done < count; done += batch.count) {
        if (!read_batch(((const Flattener *)producer)->sparse, first + done, count - done, &batch, pull->error))
            return false;
        memcpy((uint8_t *)out + done * sizeof(int64_t), batch.positions, batch.count * sizeof(int64_t));
    }
    return true;
}

const Tensor *sparse_flat_indices(Model *model, const Tensor *tensor)
{
    if (!has_coordinates(tensor))
        return tensor->indices;
    Flattener *flattener = ARENA_NEW(&model->arena, Flattener);
    *flattener = (Flattener){{.produce = produce_positions, .takes_one_run = true}, tensor};
    const Type *type = type_tensor(model, ELEMENT_INT64, 1, tensor->values->type->dims);
    return tensor_from_producer(model, type, &flattener->producer);
}

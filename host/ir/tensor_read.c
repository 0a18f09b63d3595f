// Reading a tensor, whatever its storage. A producer needs all the bytes of its sources, which may be produced in
// turn. Those are made in a cache: each once however many need it, without recursion, and freed after its last use.
#include "ir/tensor_sparse.h"
#include "support/mapping.h"
#include "support/table.h"

#include <string.h>

enum {
    WORTH_DROPPING = 64 << 10,
    ALIGNMENT = 8, // of the buffer that a producer fills
};

// A source that is not plain bytes.
typedef struct Piece {
    const Tensor *tensor;
    size_t users;   // that are not yet made
    size_t visited; // how many of its own sources the search has seen
    Scratch bytes;
} Piece;

typedef VECTOR(Piece *) Pieces;

typedef struct SourceCache {
    Map pieces_by_tensor;
    Pieces pieces; // each after its sources
} SourceCache;

static size_t source_count(const Tensor *tensor)
{
    return tensor->storage == STORAGE_PRODUCER ? tensor->producer->source_count : 0;
}

static Piece **piece_slot(SourceCache *cache, const Tensor *tensor)
{
    return (Piece **)map_slot(&cache->pieces_by_tensor, &tensor->object.serial, sizeof tensor->object.serial);
}

static void list_pieces(SourceCache *cache, const Tensor *tensor)
{
    Piece root = {.tensor = tensor};
    Pieces path = {0};
    VECTOR_PUSH(&path, &root);
    while (path.count) {
        Piece *piece = path.items[path.count - 1];
        if (piece->visited == source_count(piece->tensor)) {
            if (--path.count)
                VECTOR_PUSH(&cache->pieces, piece);
            continue;
        }
        const Tensor *source = piece->tensor->producer->sources[piece->visited++];
        if (source->storage == STORAGE_RAW)
            continue;
        Piece **slot = piece_slot(cache, source);
        if (!*slot) {
            *slot = ARENA_NEW(&cache->pieces_by_tensor.arena, Piece);
            (*slot)->tensor = source;
            VECTOR_PUSH(&path, *slot);
        }
        (*slot)->users++;
    }
    VECTOR_FREE(&path);
}

static void gather_sources(TensorReader *reader, SourceCache *cache)
{
    size_t count = source_count(reader->tensor);
    reader->sources = reader->few_sources;
    if (count > COUNT_OF(reader->few_sources))
        reader->sources = (const void **)memory_new(count, sizeof *reader->sources);
    for (size_t at = 0; at < count; at++) {
        const Tensor *source = reader->tensor->producer->sources[at];
        reader->sources[at] = source->storage == STORAGE_RAW ? source->bytes : (*piece_slot(cache, source))->bytes.data;
    }
}

static void release_sources(TensorReader *reader, SourceCache *cache)
{
    if (!reader->sources)
        return;
    for (size_t at = 0; at < source_count(reader->tensor); at++) {
        const Tensor *source = reader->tensor->producer->sources[at];
        if (source->storage != STORAGE_RAW) {
            Piece *piece = *piece_slot(cache, source);
            if (!--piece->users)
                scratch_free(&piece->bytes);
        } else if (source->size >= WORTH_DROPPING) {
            mapping_drop(source->file, source->bytes, source->size);
        }
    }
    if (reader->sources != reader->few_sources)
        free((void *)reader->sources);
}

static bool make_piece(SourceCache *cache, Piece *piece, Error *error)
{
    TensorReader reader = {.tensor = piece->tensor};
    gather_sources(&reader, cache);
    bool made = scratch_new(&piece->bytes, piece->tensor->size, error) &&
                tensor_reader_read(&reader, 0, piece->tensor->size, piece->bytes.data, error);
    release_sources(&reader, cache);
    return made;
}

bool tensor_reader_open(TensorReader *reader, const Tensor *tensor, Error *error)
{
    *reader = (TensorReader){.tensor = tensor};
    for (size_t at = 0; !reader->cache && at < source_count(tensor); at++)
        if (tensor->producer->sources[at]->storage != STORAGE_RAW)
            reader->cache = memory_new(1, sizeof *reader->cache);
    if (reader->cache) {
        list_pieces(reader->cache, tensor);
        for (size_t at = 0; at < reader->cache->pieces.count; at++)
            if (!make_piece(reader->cache, reader->cache->pieces.items[at], error))
                return false;
    }
    gather_sources(reader, reader->cache);
    return true;
}

void tensor_reader_close(TensorReader *reader)
{
    SourceCache *cache = reader->cache;
    release_sources(reader, cache);
    if (cache) {
        for (size_t at = 0; at < cache->pieces.count; at++)
            scratch_free(&cache->pieces.items[at]->bytes);
        VECTOR_FREE(&cache->pieces);
        map_free(&cache->pieces_by_tensor);
        free(cache);
    }
    *reader = (TensorReader){0};
}

// How a produced tensor that is not empty divides into runs of rows that end on a byte.
typedef struct Grain {
    uint64_t size, rows, all_rows;
} Grain;

static Grain grain_of(const Tensor *tensor)
{
    const Type *type = tensor->produced_as;
    Grain grain = {.rows = 1, .all_rows = type->rank ? (uint64_t)type->dims[0].number : 1};
    uint64_t bits = (uint64_t)element_bits(type->element);
    for (int32_t axis = 1; axis < type->rank; axis++)
        bits *= (uint64_t)type->dims[axis].number;
    for (; bits % 8; bits *= 2)
        grain.rows *= 2;
    grain.size = bits / 8;
    return grain;
}

uint64_t tensor_grain(const Tensor *tensor)
{
    return tensor->storage == STORAGE_PRODUCER && tensor->size ? grain_of(tensor).size : 1;
}

static bool read_produced(const TensorReader *reader, uint64_t offset, size_t size, void *out, Error *error)
{
    const Tensor *tensor = reader->tensor;
    const Producer *producer = tensor->producer;
    Grain grain = grain_of(tensor);
    uint64_t first = offset / grain.size;
    uint64_t end = (offset + size + grain.size - 1) / grain.size;
    uint64_t start = first * grain.size;
    uint64_t whole = (end * grain.size < tensor->size ? end * grain.size : tensor->size) - start;
    uint64_t first_row = first * grain.rows;
    uint64_t row_count = (end * grain.rows < grain.all_rows ? end * grain.rows : grain.all_rows) - first_row;
    if (whole == size && (uintptr_t)out % ALIGNMENT == 0)
        return producer->produce(producer, reader->sources, first_row, row_count, out, size, error);

    Scratch rows = {0};
    bool produced = scratch_new(&rows, whole, error) &&
                    producer->produce(producer, reader->sources, first_row, row_count, rows.data, whole, error);
    if (produced)
        memcpy(out, rows.data + (offset - start), size);
    scratch_free(&rows);
    return produced;
}

bool tensor_reader_read(const TensorReader *reader, uint64_t offset, size_t size, void *out, Error *error)
{
    const Tensor *tensor = reader->tensor;
    if (tensor->is_opaque)
        return FAIL(error, STATUS_MODEL, "a tensor's data disagrees with its type and dimensions, so it is not read");
    if (offset > tensor->size || size > tensor->size - offset)
        return FAIL(error, STATUS_MODEL, "cannot read past the end of a tensor of %zu bytes", (size_t)tensor->size);
    if (!size)
        return true;
    if (tensor->storage == STORAGE_PRODUCER)
        return read_produced(reader, offset, size, out, error);
    if (tensor->storage == STORAGE_SPARSE)
        return sparse_read(tensor, offset, size, out, error);
    if (tensor->storage == STORAGE_FIELDS)
        tensor->decoder->decode(tensor->decoder, offset, size, out);
    else
        memcpy(out, tensor->bytes + offset, size);
    return true;
}

bool tensor_read(const Tensor *tensor, uint64_t offset, size_t size, void *out, Error *error)
{
    TensorReader reader;
    bool read = tensor_reader_open(&reader, tensor, error) && tensor_reader_read(&reader, offset, size, out, error);
    tensor_reader_close(&reader);
    return read;
}

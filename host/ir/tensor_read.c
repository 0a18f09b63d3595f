// Reading a tensor, whatever its storage. A producer pulls regions of its sources, whose producers pull theirs in turn,
// so a chain needs only a buffer for each link. Those buffers form a stack, as the calls do.
#include "ir/tensor_read.h"

#include "ir/tensor_sparse.h"

#include <string.h>

enum {
    ALIGNMENT = 8, // of the buffer that a producer fills
    CACHE_LINE = 64,
    LOOKAHEAD = 16, // runs
    SHORT_RUN = 1024,
    PANEL = 64, // rows: a transposition reads this many columns at a time, which fills its cache lines
    SMALL_BLOCK = 64 << 10,
    BLOCK = 2 << 20,
    LARGE_BLOCK = 8 << 20,
    HUGE_BLOCK = 64 << 20,
};

typedef struct PullBuffer {
    Scratch memory;
    size_t source;            // the index that it was pulled for
    const Producer *producer; // if not NULL, it holds this range of that one's tensor
    uint64_t start, end;
} PullBuffer;

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t most(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

// A whole panel where the blocks then stay small beside the weight. Each link of a chain has a buffer of its own, which
// is larger than the block where the chain shrinks its source.
uint64_t tensor_block_size(const Tensor *tensor, size_t at_once)
{
    if (tensor->storage != STORAGE_PRODUCER || !tensor->size)
        return BLOCK;
    const Producer *producer = tensor->producer;
    uint64_t shrinking = producer->holds_sources ? 1 : tensor->largest / tensor->size;
    uint64_t usual = most(BLOCK / shrinking / producer->calls, SMALL_BLOCK);
    uint64_t share = least(most(tensor->size * shrinking / 2 / at_once, LARGE_BLOCK), HUGE_BLOCK);
    uint64_t largest = most(share / shrinking / producer->calls, usual);
    uint64_t row = most(producer->row * (uint64_t)element_bits(tensor->type->element) / 8, 1);
    uint64_t size = largest;
    if (row <= largest / PANEL)
        size = most(usual / (row * PANEL), 1) * row * PANEL;
    else if (row <= largest)
        size = largest / row * row;
    return most(size / producer->unit, 1) * producer->unit;
}

// Runs that lie far apart are not foreseen by the processor, so we ask for them early. That goes on past the region,
// where the next one is likely to be.
static void gather(Bytes whole, Region region, uint8_t *out)
{
    for (uint64_t run = 0, offset = region.offset; run < region.count; run++, offset += region.stride) {
        uint64_t ahead = offset + LOOKAHEAD * region.stride;
        if (region.size <= SHORT_RUN && ahead <= whole.size - region.size) {
            for (uint64_t at = 0; at < region.size; at += CACHE_LINE)
                __builtin_prefetch(whole.data + ahead + at);
            __builtin_prefetch(whole.data + ahead + region.size - 1); // an unaligned run has one more line
        }
        memcpy(out + run * region.size, whole.data + offset, region.size);
    }
}

static size_t push_buffer(PullBuffers *buffers)
{
    if (buffers->used == buffers->stack.count)
        VECTOR_PUSH(&buffers->stack, (PullBuffer){0});
    return buffers->used++;
}

// Forgets what a buffer held, and gives it room. NULL on failure.
static uint8_t *prepare_buffer(PullBuffer *buffer, uint64_t size, Error *error)
{
    buffer->producer = NULL;
    if (buffer->memory.size >= size)
        return buffer->memory.data;
    scratch_free(&buffer->memory);
    return scratch_new(&buffer->memory, size, error) ? buffer->memory.data : NULL;
}

void pull_buffers_free(PullBuffers *buffers)
{
    for (size_t at = 0; at < buffers->stack.count; at++)
        scratch_free(&buffers->stack.items[at].memory);
    VECTOR_FREE(&buffers->stack);
}

static bool call_producer(const Pull *outer, const Producer *producer, Region region, void *out)
{
    Pull pull = {outer->open, outer->buffers, outer->buffers->used, outer->error};
    bool produced = producer->produce(producer, &pull, region, out);
    pull.buffers->used = pull.first_buffer;
    return produced;
}

static bool can_produce_in_place(const Tensor *tensor, Region region, const void *out)
{
    const Producer *producer = tensor->producer;
    if ((uintptr_t)out % ALIGNMENT || region.offset % producer->unit)
        return false;
    if (region.count == 1)
        return region.size % producer->unit == 0 || region.offset + region.size == tensor->size;
    return !producer->takes_one_run && region.size % producer->unit == 0 && region.stride % producer->unit == 0;
}

// Makes the whole units that a range lies in. They stay in their buffer, since the next range is often among them.
static bool produce_around(const Pull *pull, const Tensor *tensor, uint64_t offset, uint64_t size, void *out)
{
    const Producer *producer = tensor->producer;
    PullBuffers *buffers = pull->buffers;
    size_t index = push_buffer(buffers);
    PullBuffer *buffer = &buffers->stack.items[index];
    if (buffer->producer != producer || offset < buffer->start || offset + size > buffer->end) {
        buffer->start = offset / producer->unit * producer->unit;
        buffer->end = least((offset + size + producer->unit - 1) / producer->unit * producer->unit, tensor->size);
        Region around = region_of_range(buffer->start, buffer->end - buffer->start);
        uint8_t *memory = prepare_buffer(buffer, around.size, pull->error);
        bool produced = memory && call_producer(pull, producer, around, memory);
        buffer = &buffers->stack.items[index];
        buffer->producer = produced ? producer : NULL;
    }
    if (buffer->producer)
        memcpy(out, buffer->memory.data + (offset - buffer->start), size);
    buffers->used = index;
    return buffer->producer != NULL;
}

static bool read_run(const Pull *pull, const Tensor *tensor, uint64_t offset, uint64_t size, uint8_t *out)
{
    if (tensor->storage == STORAGE_SPARSE)
        return sparse_read(tensor, offset, size, out, pull->error);
    if (tensor->storage == STORAGE_FIELDS)
        tensor->decoder->decode(tensor->decoder, offset, size, out);
    else if (tensor->storage == STORAGE_RAW)
        memcpy(out, tensor->bytes + offset, size);
    else if (can_produce_in_place(tensor, region_of_range(offset, size), out))
        return call_producer(pull, tensor->producer, region_of_range(offset, size), out);
    else
        return produce_around(pull, tensor, offset, size, out);
    return true;
}

static bool read_region(const Pull *pull, const Tensor *tensor, Region region, uint8_t *out)
{
    if (tensor->storage == STORAGE_PRODUCER && can_produce_in_place(tensor, region, out))
        return call_producer(pull, tensor->producer, region, out);
    for (uint64_t run = 0; run < region.count; run++)
        if (!read_run(pull, tensor, region.offset + run * region.stride, region.size, out + run * region.size))
            return false;
    return true;
}

static PullBuffer *buffer_for_source(Pull *pull, size_t source)
{
    PullBuffers *buffers = pull->buffers;
    size_t index = pull->first_buffer;
    while (index < buffers->used && buffers->stack.items[index].source != source)
        index++;
    if (index == buffers->used)
        push_buffer(buffers);
    buffers->stack.items[index].source = source;
    return &buffers->stack.items[index];
}

const void *tensor_pull(Pull *pull, const Producer *producer, size_t source, Region region)
{
    static const uint64_t nothing;
    if (!region.size || !region.count)
        return &nothing;
    if (region.count == 1 || region.stride == region.size)
        region = region_of_range(region.offset, region.size * region.count);
    const Tensor *tensor = producer->sources[source];
    const uint8_t *whole = tensor_held_bytes(pull->open, tensor);
    uint64_t alignment = least(most((uint64_t)element_bits(tensor->type->element) / 8, 1), ALIGNMENT);
    if (whole && region.count == 1 && (uintptr_t)(whole + region.offset) % alignment == 0)
        return whole + region.offset;
    uint8_t *out = prepare_buffer(buffer_for_source(pull, source), region.size * region.count, pull->error);
    if (out && whole)
        gather((Bytes){whole, tensor->size}, region, out);
    return out && (whole || read_region(pull, tensor, region, out)) ? out : NULL;
}

bool tensor_read_open(const OpenTensor *open, PullBuffers *buffers, const Tensor *tensor, uint64_t offset,
                      uint64_t size, void *out, Error *error)
{
    if (tensor->is_opaque)
        return FAIL(error, STATUS_MODEL, "a tensor's data disagrees with its type and dimensions, so it is not read");
    if (offset > tensor->size || size > tensor->size - offset)
        return FAIL(error, STATUS_MODEL, "cannot read past the end of a tensor of %zu bytes", (size_t)tensor->size);
    Pull pull = {open, buffers, 0, error};
    uint64_t step = tensor_block_size(tensor, 1);
    for (uint64_t done = 0; done < size; done += step)
        if (!read_run(&pull, tensor, offset + done, least(step, size - done), (uint8_t *)out + done))
            return false;
    return true;
}

bool tensor_read(const Tensor *tensor, uint64_t offset, size_t size, void *out, Error *error)
{
    OpenTensor open;
    PullBuffers buffers = {0};
    bool read = tensor_open(&open, tensor, error) && tensor_read_together(&open, &buffers, offset, size, out, error);
    tensor_close(&open);
    pull_buffers_free(&buffers);
    return read;
}

#include "plugin/reading.h"

#include <string.h>

enum {
    MOST_READINGS = 8,
    SMALLEST_TRAILED = 64 << 10, // bytes
};

typedef struct Reading {
    OpenTensor open;
    PullBuffers buffers;
    bool reached_end;
} Reading;

static Reading take(Readings *readings, size_t index)
{
    Reading *items = readings->list.items;
    Reading taken = items[index];
    memmove(items + index, items + index + 1, (--readings->list.count - index) * sizeof *items);
    return taken;
}

static void finish(Reading reading)
{
    tensor_close(&reading.open);
    pull_buffers_free(&reading.buffers);
}

// A tensor that was read to its end is probably done with once the pass turns to a new one.
static void make_room(Readings *readings)
{
    for (size_t index = readings->list.count; index--;)
        if (readings->list.items[index].reached_end)
            finish(take(readings, index));
    if (readings->list.count == MOST_READINGS)
        finish(take(readings, 0));
}

static bool read_stored(Readings *readings, const Tensor *tensor, uint64_t offset, uint64_t size, void *out,
                        Error *error)
{
    if (tensor->storage == STORAGE_RAW && tensor->size >= SMALLEST_TRAILED)
        trail_extend(&readings->trail, tensor->file, (Bytes){tensor->bytes + offset, size});
    return tensor_read(tensor, offset, size, out, error);
}

bool readings_read(Readings *readings, const Tensor *tensor, uint64_t offset, uint64_t size, void *out, Error *error)
{
    if (tensor->storage != STORAGE_PRODUCER)
        return read_stored(readings, tensor, offset, size, out, error);
    size_t index = 0;
    while (index < readings->list.count && readings->list.items[index].open.producer != tensor->producer)
        index++;
    Reading reading = {0};
    bool is_open = index < readings->list.count;
    if (is_open)
        reading = take(readings, index);
    else
        make_room(readings);
    bool read = (is_open || tensor_open(&reading.open, tensor, error)) &&
                tensor_read_together(&reading.open, &reading.buffers, offset, size, out, error);
    reading.reached_end = offset + size == tensor->size;
    if (read)
        VECTOR_PUSH(&readings->list, reading);
    else
        finish(reading);
    return read;
}

void readings_free(Readings *readings)
{
    for (size_t index = 0; index < readings->list.count; index++)
        finish(readings->list.items[index]);
    VECTOR_FREE(&readings->list);
}

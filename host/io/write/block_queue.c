// A ring of blocks between two threads. The maker fills the block at `made` and the writer empties the one at
// `written`; only those counts need the lock. If no thread can be started, the writer makes each block itself.
#include "io/write/block_queue.h"

#include "support/memory.h"

#include <pthread.h>

enum {
    RING = 3,
    BLOCK = 2 << 20,
    LARGE_BLOCK = 8 << 20,
    HUGE_BLOCK = 64 << 20,
    PANEL = 64, // rows: a transposition reads this many columns at a time, which fills its cache lines
    STACK = 8 << 20,
};

typedef struct Block {
    Scratch memory;
    size_t size;
    bool ends_tensor;
} Block;

struct BlockQueue {
    const Tensor *const *tensors;
    size_t count;
    Block ring[RING];

    // The maker's own.
    size_t index;
    uint64_t offset;
    TensorReader reader;
    Error error;

    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t made, written;
    bool is_over;
};

// A whole panel where the ring then stays small beside the tensor, and never less than a row.
static uint64_t block_size(const Tensor *tensor)
{
    uint64_t row = tensor_grain(tensor);
    uint64_t share = tensor->size / 8;
    uint64_t largest = share < LARGE_BLOCK ? LARGE_BLOCK : share < HUGE_BLOCK ? share : HUGE_BLOCK;
    if (row > largest / PANEL)
        return row > largest ? row : largest / row * row;
    uint64_t panel = row * PANEL;
    return panel > BLOCK ? panel : BLOCK / panel * panel;
}

static bool make_block(BlockQueue *queue, Block *block)
{
    const Tensor *tensor = queue->tensors[queue->index];
    if (!queue->offset && !tensor_reader_open(&queue->reader, tensor, &queue->error))
        return false;
    uint64_t left = tensor->size - queue->offset;
    uint64_t size = block_size(tensor);
    block->size = size < left ? size : left;
    block->ends_tensor = block->size == left;
    if (block->memory.size < block->size) {
        scratch_free(&block->memory);
        if (!scratch_new(&block->memory, size > BLOCK ? size : BLOCK, &queue->error))
            return false;
    }
    if (!tensor_reader_read(&queue->reader, queue->offset, block->size, block->memory.data, &queue->error))
        return false;
    queue->offset += block->size;
    if (block->ends_tensor) {
        queue->index++;
        queue->offset = 0;
        tensor_reader_close(&queue->reader);
    }
    return true;
}

// Makes the next block, with the lock held before and after.
static void step(BlockQueue *queue)
{
    Block *block = &queue->ring[queue->made % RING];
    pthread_mutex_unlock(&queue->lock);
    bool made = make_block(queue, block);
    pthread_mutex_lock(&queue->lock);
    queue->made += made;
    queue->is_over |= !made || queue->index == queue->count;
    pthread_cond_signal(&queue->changed);
}

static void *run_maker(void *argument)
{
    BlockQueue *queue = argument;
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_over) {
        if (queue->made - queue->written == RING)
            pthread_cond_wait(&queue->changed, &queue->lock);
        else
            step(queue);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

BlockQueue *block_queue_start(const Tensor *const *tensors, size_t count)
{
    if (!count)
        return NULL;
    BlockQueue *queue = memory_new(1, sizeof *queue);
    queue->tensors = tensors;
    queue->count = count;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
    // The default stack follows `ulimit -s`, and all of it counts against `ulimit -d`.
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK);
    queue->has_thread = pthread_create(&queue->thread, &attributes, run_maker, queue) == 0;
    pthread_attr_destroy(&attributes);
    return queue;
}

// NULL if the maker has failed.
static const Block *await_block(BlockQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->made == queue->written && !queue->is_over) {
        if (queue->has_thread)
            pthread_cond_wait(&queue->changed, &queue->lock);
        else
            step(queue);
    }
    const Block *block = queue->made > queue->written ? &queue->ring[queue->written % RING] : NULL;
    pthread_mutex_unlock(&queue->lock);
    return block;
}

void block_queue_deliver(BlockQueue *queue, Stream *stream)
{
    for (bool is_whole = false; !is_whole && stream->error->status == STATUS_OK;) {
        const Block *block = await_block(queue);
        if (!block) {
            *stream->error = queue->error;
            queue->error = (Error){0};
            return;
        }
        stream_put_range(stream, NULL, (Bytes){block->memory.data, block->size});
        is_whole = block->ends_tensor;
        pthread_mutex_lock(&queue->lock);
        queue->written++;
        pthread_cond_signal(&queue->changed);
        pthread_mutex_unlock(&queue->lock);
    }
}

void block_queue_stop(BlockQueue *queue)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->is_over = true;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    if (queue->has_thread)
        pthread_join(queue->thread, NULL);
    tensor_reader_close(&queue->reader);
    for (size_t at = 0; at < RING; at++)
        scratch_free(&queue->ring[at].memory);
    error_free(&queue->error);
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

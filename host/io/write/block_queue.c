// A ring of blocks. Any thread claims the next block, fills it and marks it as made; the writer empties them in order,
// and makes one itself rather than wait. So the other threads only add speed, and there may be none.
#include "io/write/block_queue.h"

#include "ir/tensor_read.h"
#include "support/memory.h"
#include "support/threads.h"

enum {
    MOST_THREADS = ACTIVITY_THREADS, // the writer included
    SPARE_BLOCKS = 2,
    SMALLEST_ROOM = 2 << 20,
    MOST_IN_BLOCKS = 256 << 20, // roughly; a producer that does not pull may have huge rows
    MOST_OPEN = 8 << 20,        // an open tensor's sources are resident, so a large one is open alone
};

// A tensor whose blocks are being made. The first of them opens it, and the last closes it.
typedef struct Order {
    OpenTensor open;
    bool is_open;
    uint64_t claimed, made; // bytes
} Order;

typedef struct Block {
    Scratch memory;
    uint64_t offset, size;
    bool ends_tensor, is_made;
    Error error;
} Block;

struct BlockQueue {
    const Tensor *const *tensors;
    size_t count;
    Block ring[MOST_THREADS + SPARE_BLOCKS];
    size_t ring_size;
    Threads threads;
    PullBuffers writers_buffers;

    pthread_mutex_t lock; // for all that follows, for the orders, and for `is_made`
    pthread_cond_t changed;
    size_t index; // of the tensor that the next block belongs to
    Order *order; // that tensor's, once it has a block
    uint64_t claimed, written;
    uint64_t open_bytes;
    bool is_over;
};

static bool can_claim(const BlockQueue *queue)
{
    if (queue->is_over || queue->index == queue->count || queue->claimed - queue->written == queue->ring_size)
        return false;
    if (queue->order)
        return queue->order->is_open;
    return !queue->open_bytes || queue->open_bytes + queue->tensors[queue->index]->largest <= MOST_OPEN;
}

static Order *claim(BlockQueue *queue, const Tensor *tensor, Block *block)
{
    if (!queue->order) {
        queue->order = memory_new(1, sizeof *queue->order);
        queue->open_bytes += tensor->largest;
    }
    Order *order = queue->order;
    uint64_t left = tensor->size - order->claimed;
    uint64_t size = tensor_block_size(tensor, queue->ring_size);
    block->offset = order->claimed;
    block->size = size < left ? size : left;
    block->ends_tensor = block->size == left;
    order->claimed += block->size;
    if (block->ends_tensor) {
        queue->index++;
        queue->order = NULL;
    }
    return order;
}

static bool fill(Block *block, const OpenTensor *open, PullBuffers *buffers)
{
    if (block->memory.size < block->size) {
        scratch_free(&block->memory);
        if (!scratch_new(&block->memory, block->size > SMALLEST_ROOM ? block->size : SMALLEST_ROOM, &block->error))
            return false;
    }
    return tensor_read_open(open, buffers, open->tensor, block->offset, block->size, block->memory.data, &block->error);
}

static void unlock_after_change(BlockQueue *queue)
{
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

static void close_order(Order *order)
{
    tensor_close(&order->open);
    free(order);
}

// Makes the next block, with the lock held before and after.
static void make_block(BlockQueue *queue, PullBuffers *buffers)
{
    const Tensor *tensor = queue->tensors[queue->index];
    Block *block = &queue->ring[queue->claimed++ % queue->ring_size];
    Order *order = claim(queue, tensor, block);
    bool made = true;
    if (!block->offset) {
        unlock_after_change(queue);
        made = tensor_open(&order->open, tensor, &block->error);
        pthread_mutex_lock(&queue->lock);
        order->is_open = made;
    }
    unlock_after_change(queue);
    made = made && fill(block, &order->open, buffers);

    pthread_mutex_lock(&queue->lock);
    block->is_made = true;
    queue->is_over |= !made;
    order->made += block->size;
    if (order->made == tensor->size) {
        unlock_after_change(queue);
        close_order(order);
        pthread_mutex_lock(&queue->lock);
        queue->open_bytes -= tensor->largest;
    }
    pthread_cond_broadcast(&queue->changed);
}

static void make_or_wait(BlockQueue *queue, PullBuffers *buffers)
{
    if (can_claim(queue))
        make_block(queue, buffers);
    else
        pthread_cond_wait(&queue->changed, &queue->lock);
}

static void *run_thread(void *argument)
{
    BlockQueue *queue = argument;
    PullBuffers buffers = {0};
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_over && queue->index < queue->count)
        make_or_wait(queue, &buffers);
    pthread_mutex_unlock(&queue->lock);
    pull_buffers_free(&buffers);
    return NULL;
}

// The writer is one of them.
static size_t threads_for(const Tensor *const *tensors, size_t count)
{
    uint64_t largest_block = SMALLEST_ROOM;
    for (size_t at = 0; at < count; at++)
        if (tensor_block_size(tensors[at], MOST_THREADS) > largest_block)
            largest_block = tensor_block_size(tensors[at], MOST_THREADS);
    size_t wanted = threads_wanted(), most = 2 + MOST_IN_BLOCKS / largest_block;
    return wanted < most ? wanted : most;
}

BlockQueue *block_queue_start(const Tensor *const *tensors, size_t count)
{
    if (!count)
        return NULL;
    size_t wanted = threads_for(tensors, count);
    BlockQueue *queue = memory_new(1, sizeof *queue);
    queue->tensors = tensors;
    queue->count = count;
    queue->ring_size = wanted + SPARE_BLOCKS;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
    threads_start(&queue->threads, wanted - 1, run_thread, queue);
    return queue;
}

void block_queue_deliver(BlockQueue *queue, Stream *stream)
{
    for (bool is_whole = false; !is_whole && stream->error->status == STATUS_OK;) {
        Block *block = &queue->ring[queue->written % queue->ring_size];
        pthread_mutex_lock(&queue->lock);
        while (!block->is_made)
            make_or_wait(queue, &queue->writers_buffers);
        pthread_mutex_unlock(&queue->lock);
        if (block->error.status != STATUS_OK) {
            *stream->error = block->error;
            block->error = (Error){0};
            return;
        }
        stream_put_range(stream, NULL, (Bytes){block->memory.data, block->size});
        is_whole = block->ends_tensor;
        pthread_mutex_lock(&queue->lock);
        block->is_made = false;
        queue->written++;
        unlock_after_change(queue);
    }
}

void block_queue_stop(BlockQueue *queue)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->is_over = true;
    unlock_after_change(queue);
    threads_join(&queue->threads);
    if (queue->order)
        close_order(queue->order);
    for (size_t at = 0; at < queue->ring_size; at++) {
        scratch_free(&queue->ring[at].memory);
        error_free(&queue->ring[at].error);
    }
    pull_buffers_free(&queue->writers_buffers);
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

// Makes large tensors on every core while one thread writes them, running ahead from one tensor into the next.
#ifndef HOST_IO_WRITE_BLOCK_QUEUE_H
#define HOST_IO_WRITE_BLOCK_QUEUE_H

#include "io/write/stream.h"
#include "ir/tensor.h"

typedef struct BlockQueue BlockQueue;

// Starts on the tensors, none of them empty, in order. The list must outlive the queue.
BlockQueue *block_queue_start(const Tensor *const *tensors, size_t count);

// Writes the next tensor. A failure to make it goes to the stream's error.
void block_queue_deliver(BlockQueue *queue, Stream *stream);

// Stops wherever it is. `queue` may be NULL.
void block_queue_stop(BlockQueue *queue);

#endif

// Reading a tensor in many pieces, perhaps on several threads, and how a producer reads its sources.
#ifndef HOST_IR_TENSOR_READ_H
#define HOST_IR_TENSOR_READ_H

#include "ir/tensor.h"
#include "support/mapping.h"
#include "support/table.h"

// A tensor that is ready to be read. Any number of threads may read it at once.
typedef struct OpenTensor {
    const Tensor *tensor;
    const Producer *producer;    // its own, or NULL
    Map links_by_source;         // all that it is made from, however indirectly, and that is not plain bytes
    VECTOR(struct Link *) links; // the same, each after its own sources
} OpenTensor;

// Makes those of its sources that must be held whole. Close it even if that fails.
bool tensor_open(OpenTensor *open, const Tensor *tensor, Error *error);
void tensor_close(OpenTensor *open);

// All the bytes of a source, if it is plain bytes or is held; else NULL.
const uint8_t *tensor_held_bytes(const OpenTensor *open, const Tensor *source);

// One thread's memory for the regions that producers pull, which is used again for each read. It starts as zero.
typedef struct PullBuffers {
    VECTOR(struct PullBuffer) stack;
    size_t used;
} PullBuffers;

void pull_buffers_free(PullBuffers *buffers);

// Copies a range of an open tensor, or of one that it is made from.
bool tensor_read_open(const OpenTensor *open, PullBuffers *buffers, const Tensor *tensor, uint64_t offset,
                      uint64_t size, void *out, Error *error);

// The same for the open tensor itself, on every core if the range stands for much more of its sources.
bool tensor_read_together(const OpenTensor *open, PullBuffers *buffers, uint64_t offset, uint64_t size, void *out,
                          Error *error);

// How many bytes are best read at a time, where memory is shared by `at_once` such blocks.
uint64_t tensor_block_size(const Tensor *tensor, size_t at_once);

// One call of a producer.
struct Pull {
    const OpenTensor *open;
    PullBuffers *buffers;
    size_t first_buffer; // this call's own start here
    Error *error;
};

// A region of one of the producer's sources, with its runs side by side and aligned for an element. It lasts until
// the call ends or pulls that source again. NULL on failure.
const void *tensor_pull(Pull *pull, const Producer *producer, size_t source, Region region);

#endif

// Reading a small tensor on every core. The result of a reduction is a few bytes, but making it scans a whole weight
// while the pass waits, so the bytes are cut into parts that several threads make.
#include "ir/tensor_read.h"

#include "support/threads.h"

enum {
    LEAST_SHRINKING = 1024, // how many times larger than the tensor the weight must be
    PART = 4 << 20,         // bytes of the weight behind one part
    FEWEST_PARTS = 4,
};

typedef struct Task {
    const OpenTensor *open;
    uint64_t offset, size, part;
    uint8_t *out;
    atomic_uint_least64_t claimed;
    atomic_bool has_failed;
    Error *error; // for the first thread that fails
} Task;

static void make_parts(Task *task, PullBuffers *buffers)
{
    Error error = {0};
    for (uint64_t at = 0; !task->has_failed && (at = atomic_fetch_add(&task->claimed, task->part)) < task->size;) {
        uint64_t size = task->size - at < task->part ? task->size - at : task->part;
        if (!tensor_read_open(task->open, buffers, task->open->tensor, task->offset + at, size, task->out + at,
                              &error) &&
            !atomic_exchange(&task->has_failed, true)) {
            *task->error = error;
            return;
        }
    }
    error_free(&error);
}

static void *help(void *task)
{
    PullBuffers buffers = {0};
    make_parts(task, &buffers);
    pull_buffers_free(&buffers);
    return NULL;
}

bool tensor_read_together(const OpenTensor *open, PullBuffers *buffers, uint64_t offset, uint64_t size, void *out,
                          Error *error)
{
    const Tensor *tensor = open->tensor;
    uint64_t shrinking = open->producer && tensor->size ? tensor->largest / tensor->size : 0;
    uint64_t unit = shrinking ? open->producer->unit : 1;
    uint64_t part = shrinking >= LEAST_SHRINKING ? (PART / shrinking / unit + 1) * unit : UINT64_MAX;
    if (size / part < FEWEST_PARTS || offset % unit || error->status != STATUS_OK)
        return tensor_read_open(open, buffers, tensor, offset, size, out, error);
    Task task = {.open = open, .offset = offset, .size = size, .part = part, .out = out, .error = error};
    size_t wanted = threads_wanted();
    Threads threads;
    threads_start(&threads, (size / part < wanted ? size / part : wanted) - 1, help, &task);
    make_parts(&task, buffers);
    threads_join(&threads);
    return !task.has_failed;
}

// Making a tensor from a producer, which is where a chain's cost is decided: which sources are pulled and which are
// held whole, and whether the producer need ever run.
#include "ir/tensor.h"

#include "ir/model.h"
#include "support/limits.h"
#include "support/mapping.h"

enum {
    LARGEST_SETTLED = 1024,
    LARGEST_SMALL_SOURCE = 128 << 10,
    LARGEST_CHEAP = 1 << 20,
    COARSEST_PULLED_GRAIN = 256, // elements
};

bool producer_holds(const Producer *producer, const Tensor *source)
{
    // A small source, such as a reduction's result, is apt to be pulled whole for every block.
    if (producer->holds_sources || source->size <= LARGEST_SMALL_SOURCE)
        return true;
    if (source->storage != STORAGE_PRODUCER)
        return false;
    // With a reshape between two transpositions, a tile of one is single elements of the other.
    uint64_t row = source->producer->row;
    bool crosses_rows = producer->transposes && row && row != (uint64_t)source->type->dims[1].number;
    return crosses_rows || source->producer->takes_one_run || source->producer->grain > COARSEST_PULLED_GRAIN;
}

bool tensor_is_cheap(const Tensor *tensor)
{
    return tensor->largest <= LARGEST_CHEAP;
}

// The recursion follows only sources that are pulled, of which there are at most LIMIT_PULLS.
bool tensor_is_cheap_to_sample(const Tensor *tensor)
{
    if (tensor->storage != STORAGE_PRODUCER || tensor_is_cheap(tensor))
        return true;
    const Producer *producer = tensor->producer;
    if (producer->unit > LARGEST_CHEAP || tensor->size <= LARGEST_SETTLED) // the latter is made whole
        return false;
    for (size_t at = 0; at < producer->source_count; at++) {
        const Tensor *source = producer->sources[at];
        bool is_held = source->storage != STORAGE_RAW && producer_holds(producer, source);
        if (is_held ? !tensor_is_cheap(source) : !tensor_is_cheap_to_sample(source))
            return false;
    }
    return true;
}

static void release_scratch(void *scratch)
{
    scratch_free(scratch);
}

bool tensor_store(Model *model, const Tensor *tensor, Error *error)
{
    if (tensor->storage != STORAGE_PRODUCER)
        return true;
    uint8_t *bytes = NULL;
    if (tensor->size <= LARGEST_SETTLED) {
        bytes = arena_alloc(&model->arena, tensor->size);
    } else {
        Scratch *scratch = ARENA_NEW(&model->arena, Scratch);
        VECTOR_PUSH(&model->resources, (Resource){release_scratch, scratch});
        if (!scratch_new(scratch, tensor->size, error))
            return false;
        bytes = scratch->data;
    }
    if (!tensor_read(tensor, 0, tensor->size, bytes, error))
        return false;
    Tensor *stored = (Tensor *)tensor; // its contents stay the same
    stored->storage = STORAGE_RAW;
    stored->bytes = bytes;
    return true;
}

bool tensor_settle(Model *model, const Tensor *tensor, Error *error)
{
    return tensor->size > LARGEST_SETTLED || tensor_store(model, tensor, error);
}

// What a transposition of `source` gives back, if that is a transposition itself.
static const Tensor *untransposed(const Tensor *source)
{
    if (source->storage != STORAGE_PRODUCER || !source->producer->transposes ||
        source->producer->row != (uint64_t)source->type->dims[1].number)
        return NULL;
    const Tensor *original = source->producer->sources[0];
    return original->storage == STORAGE_SPARSE ? NULL : original;
}

static void measure_unit(Producer *producer, const Type *type)
{
    uint64_t count = (uint64_t)type_count(type);
    uint64_t grain = producer->grain < count ? producer->grain : count;
    uint64_t bits = (grain ? grain : 1) * (uint64_t)element_bits(type->element);
    while (bits % 8)
        bits *= 2;
    producer->unit = bits / 8;
    producer->row = producer->row < count ? producer->row : count;
}

static void measure_chain(Producer *producer, const Type *type)
{
    uint64_t calls = 1;
    for (size_t at = 0; at < producer->source_count; at++) {
        const Tensor *source = producer->sources[at];
        if (source->storage != STORAGE_PRODUCER || producer_holds(producer, source))
            continue;
        calls += source->producer->calls;
        if (!producer->row && type_count(source->type) == type_count(type))
            producer->row = source->producer->row;
    }
    // That bounds the stack, and also the work where sources share sources: x + x, over and over, doubles the calls.
    producer->holds_sources |= calls > LIMIT_PULLS;
    producer->calls = producer->holds_sources ? 1 : (uint32_t)calls;
}

Tensor *tensor_from_producer(Model *model, const Type *type, Producer *producer)
{
    const Tensor *original = producer->transposes ? untransposed(producer->sources[0]) : NULL;
    if (original)
        return tensor_reshaped(model, original, type);
    Tensor *tensor = tensor_new(model, type, STORAGE_PRODUCER);
    tensor->producer = producer;
    for (size_t at = 0; at < producer->source_count; at++) {
        const Tensor *source = producer->sources[at];
        Error ignored = {0}; // it shows again when the tensor is needed
        if (tensor_is_cheap(source))
            tensor_settle(model, source, &ignored);
        error_free(&ignored);
        if (source->largest > tensor->largest)
            tensor->largest = source->largest;
    }
    measure_unit(producer, type);
    measure_chain(producer, type);
    return tensor;
}

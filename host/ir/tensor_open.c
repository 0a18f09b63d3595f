// Most sources of a producer are pulled a region at a time, but some must be held whole: see producer_holds(). Those
// are made when the tensor is opened: each once however many need it, without recursion, and freed after its last use.
#include "ir/tensor_read.h"

enum {
    WORTH_DROPPING = 64 << 10
};

// A source that is not plain bytes.
typedef struct Link {
    const Tensor *tensor;
    const Producer *producer; // or NULL
    size_t users;             // that may still read it
    size_t visited;           // how many of its own sources the search has seen
    bool is_held;
    Scratch bytes;
} Link;

static const Producer *producer_of(const Tensor *tensor)
{
    return tensor->storage == STORAGE_PRODUCER ? tensor->producer : NULL;
}

// A reshaped tensor has the producer, and so the bytes, of the original.
static uintptr_t key_of(const Tensor *tensor)
{
    return producer_of(tensor) ? (uintptr_t)tensor->producer : (uintptr_t)tensor;
}

static Link *find_link(const OpenTensor *open, const Tensor *source)
{
    uintptr_t key = key_of(source);
    return map_get(&open->links_by_source, &key, sizeof key);
}

static void list_links(OpenTensor *open)
{
    Link root = {.producer = open->producer};
    VECTOR(Link *) path = {0};
    for (Link *link = &root; link;) {
        if (!link->producer || link->visited == link->producer->source_count) {
            if (path.count)
                VECTOR_PUSH(&open->links, link);
            link = path.count ? path.items[--path.count] : NULL;
            continue;
        }
        const Producer *user = link->producer;
        const Tensor *source = user->sources[link->visited++];
        if (source->storage == STORAGE_RAW)
            continue;
        uintptr_t key = key_of(source);
        Link **slot = (Link **)map_slot(&open->links_by_source, &key, sizeof key);
        if (!*slot) {
            VECTOR_PUSH(&path, link);
            link = *slot = ARENA_NEW(&open->links_by_source.arena, Link);
            *link = (Link){.tensor = source, .producer = producer_of(source)};
        }
        (*slot)->users++;
        // Varints are decoded from a bookmark on, which is too slow for the short runs of a transposition.
        (*slot)->is_held |= producer_holds(user, source) || (source->storage == STORAGE_FIELDS && open->producer->row);
    }
    VECTOR_FREE(&path);
}

static void drop_mapped_sources(const Producer *producer)
{
    for (size_t at = 0; producer && at < producer->source_count; at++) {
        const Tensor *source = producer->sources[at];
        if (source->storage == STORAGE_RAW && source->size >= WORTH_DROPPING)
            mapping_drop(source->file, source->bytes, source->size);
    }
}

// For a producer that will not be called again. The recursion is no deeper than LIMIT_PULLS.
static void release_sources(OpenTensor *open, const Producer *producer)
{
    drop_mapped_sources(producer);
    for (size_t at = 0; producer && at < producer->source_count; at++) {
        Link *link = find_link(open, producer->sources[at]);
        if (!link || --link->users)
            continue;
        if (link->is_held)
            scratch_free(&link->bytes);
        else
            release_sources(open, link->producer);
    }
}

static bool make_held(OpenTensor *open, PullBuffers *buffers, Link *link, Error *error)
{
    uint64_t size = link->tensor->size;
    if (!scratch_new(&link->bytes, size, error) ||
        !tensor_read_open(open, buffers, link->tensor, 0, size, link->bytes.data, error))
        return false;
    release_sources(open, link->producer);
    return true;
}

bool tensor_open(OpenTensor *open, const Tensor *tensor, Error *error)
{
    *open = (OpenTensor){.tensor = tensor, .producer = producer_of(tensor)};
    list_links(open);
    PullBuffers buffers = {0};
    bool made = true;
    for (size_t at = 0; made && at < open->links.count; at++)
        made = !open->links.items[at]->is_held || make_held(open, &buffers, open->links.items[at], error);
    pull_buffers_free(&buffers);
    return made;
}

void tensor_close(OpenTensor *open)
{
    drop_mapped_sources(open->producer);
    for (size_t at = 0; at < open->links.count; at++) {
        drop_mapped_sources(open->links.items[at]->producer);
        scratch_free(&open->links.items[at]->bytes);
    }
    VECTOR_FREE(&open->links);
    map_free(&open->links_by_source);
    *open = (OpenTensor){0};
}

const uint8_t *tensor_held_bytes(const OpenTensor *open, const Tensor *source)
{
    if (source->storage == STORAGE_RAW)
        return source->bytes;
    const Link *link = find_link(open, source);
    return link ? link->bytes.data : NULL;
}

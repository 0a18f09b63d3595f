// Allocation that cannot return NULL: running out of memory ends the program with a message and exit code 1.
#ifndef HOST_SUPPORT_MEMORY_H
#define HOST_SUPPORT_MEMORY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

_Noreturn void memory_exhausted(void);

// `count * size`, where an overflow counts as running out of memory.
size_t memory_product(size_t count, size_t size);

// Zeroed memory, released with free().
void *memory_new(size_t count, size_t size);
void *memory_resize(void *block, size_t count, size_t size);
char *memory_copy_string(const char *text);

// A large graph spends much of its time in page faults and TLB misses unless it sits on huge pages.
void memory_prefer_huge_pages(void *block, size_t size);

// Has another thread fault a fresh block's pages in, so that the kernel zeroes them on a core that is idle.
// It saves a tenth of the time of rocm on 300,000 nodes.
void memory_populate_later(void *block, size_t size);

// Starts to fetch what lies some way past `address`, for a walk that mostly follows the order of allocation.
// It saves a sixth of the time of rocm on 300,000 nodes.
static inline void memory_fetch_ahead(const void *address)
{
    __builtin_prefetch(
        (const void *)((uintptr_t)address + 1536)); // NOLINT(performance-no-int-to-ptr): may be past the block
}

// A growing array on the heap. A zeroed one is empty.
#define VECTOR(Item)                                                                                                   \
    struct {                                                                                                           \
        Item *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

#define VECTOR_PUSH(vector, ...)                                                                                       \
    ((vector)->items =                                                                                                 \
         vector_make_room((vector)->items, (vector)->count, &(vector)->capacity, sizeof *(vector)->items),             \
     (void)((vector)->items[(vector)->count] = (__VA_ARGS__)), (void)(vector)->count++)

#define VECTOR_FREE(vector)                                                                                            \
    (free((void *)(vector)->items), (vector)->items = NULL, (void)((vector)->count = (vector)->capacity = 0))

static inline void *vector_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    return memory_resize(items, *capacity, item_size);
}

#endif

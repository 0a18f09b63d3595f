#include "support/memory.h"

#include "support/error.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

void memory_exhausted(void)
{
    error_fatal(STATUS_MODEL, "out of memory");
}

size_t memory_product(size_t count, size_t size)
{
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX / 2)
        memory_exhausted();
    return total;
}

void *memory_new(size_t count, size_t size)
{
    size_t total = memory_product(count, size);
    void *block = calloc(total ? total : 1, 1);
    if (!block)
        memory_exhausted();
    return block;
}

void *memory_resize(void *block, size_t count, size_t size)
{
    size_t total = memory_product(count, size);
    void *resized = realloc(block, total ? total : 1);
    if (!resized)
        memory_exhausted();
    return resized;
}

char *memory_copy_string(const char *text)
{
    char *copy = strdup(text);
    if (!copy)
        memory_exhausted();
    return copy;
}

enum {
    HUGE_PAGE = 2 << 20
};

void memory_prefer_huge_pages(void *block, size_t size)
{
    size_t skip = -(uintptr_t)block % HUGE_PAGE;
    if (size >= skip + HUGE_PAGE)
        madvise((char *)block + skip, (size - skip) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

typedef struct Block {
    char *start;
    size_t size;
} Block;

// It changes no byte, so it does no harm if the block has been freed meanwhile. It skips the first huge page, which the
// block's owner is about to touch, and goes a page at a time because each call holds off the owner's mmap().
static void *populate(void *argument)
{
    Block block = *(Block *)argument;
    free(argument);
#ifdef MADV_POPULATE_WRITE
    for (size_t at = -(uintptr_t)block.start % HUGE_PAGE + HUGE_PAGE; at + HUGE_PAGE <= block.size; at += HUGE_PAGE)
        if (madvise(block.start + at, HUGE_PAGE, MADV_POPULATE_WRITE) != 0)
            break;
#else
    (void)block;
#endif
    return NULL;
}

void memory_populate_later(void *block, size_t size)
{
    Block *argument = memory_new(1, sizeof *argument);
    *argument = (Block){block, size};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    // A thread inherits the mask, and this one must not take a signal that the others hold off.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, populate, argument) != 0)
        free(argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

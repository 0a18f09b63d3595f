// Blocks double in size up to a limit. Free space is always zero, so allocation is only a pointer bump.
#include "support/arena.h"

#include <stdint.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__)
#define ARENA_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ARENA_SANITIZED
#endif
#endif

// Under AddressSanitizer each allocation is followed by a poisoned gap, so that an overrun is seen.
#ifdef ARENA_SANITIZED
#include <sanitizer/asan_interface.h>
enum {
    GAP = 16
};
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
enum {
    GAP = 0
};
#endif

enum {
    FIRST_BLOCK = 16 << 10,
    LARGEST_BLOCK = 16 << 20,
};

typedef struct ArenaBlock {
    struct ArenaBlock *previous;
    size_t size;
    char data[];
} ArenaBlock;

static ArenaBlock *new_block(const Arena *arena, size_t needed)
{
    size_t size = arena->block ? 2 * arena->block->size : FIRST_BLOCK;
    if (size > LARGEST_BLOCK)
        size = LARGEST_BLOCK;
    if (size < needed)
        size = needed;
    ArenaBlock *block = memory_new(1, sizeof *block + size);
    block->size = size;
    memory_prefer_huge_pages(block->data, size);
    if (size == LARGEST_BLOCK)
        memory_populate_later(block->data, size);
    ASAN_POISON_MEMORY_REGION(block->data, size);
    return block;
}

static void add_block(Arena *arena, size_t needed)
{
    ArenaBlock *block = arena->spare;
    if (!block || block->size < needed) {
        free(block);
        block = new_block(arena, needed);
    }
    block->previous = arena->block;
    *arena = (Arena){block, block->data, block->size, NULL};
}

void *arena_alloc(Arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        memory_exhausted();
    size_t taken = ((size + 7) & ~(size_t)7) + GAP;
    if (taken > arena->left || !arena->block)
        add_block(arena, taken);
    char *start = arena->next;
    arena->next += taken;
    arena->left -= taken;
    ASAN_UNPOISON_MEMORY_REGION(start, size);
    return start;
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size == SIZE_MAX ? size : size + 1);
    return size ? memcpy(copy, data, size) : copy;
}

ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->block, arena->left};
}

// Zeroes the current block's used part, but for what lies before its last `left` bytes.
static void take_back(Arena *arena, size_t left)
{
    arena->next = arena->block->data + (arena->block->size - left);
    ASAN_UNPOISON_MEMORY_REGION(arena->next, left - arena->left);
    memset(arena->next, 0, left - arena->left);
    ASAN_POISON_MEMORY_REGION(arena->next, left - arena->left);
    arena->left = left;
}

// The first block outlives a rewind to the empty state, and the one after the mark's becomes the spare. Otherwise a
// mark near the end of a block would cost a whole new block for each small allocation after it.
void arena_rewind(Arena *arena, ArenaMark mark)
{
    while (arena->block != mark.block && arena->block->previous) {
        ArenaBlock *block = arena->block;
        if (block->previous == mark.block && block->size <= LARGEST_BLOCK) {
            take_back(arena, block->size);
            free(arena->spare);
            arena->spare = block;
        }
        arena->block = block->previous;
        arena->left = 0;
        if (block != arena->spare)
            free(block);
    }
    if (arena->block)
        take_back(arena, mark.block ? mark.left : arena->block->size);
}

void arena_free(Arena *arena)
{
    while (arena->block) {
        ArenaBlock *block = arena->block;
        arena->block = block->previous;
        free(block);
    }
    free(arena->spare);
    *arena = (Arena){0};
}

// Memory that is released in one go. Addresses are stable, which is what lets a pointer serve as a plugin's handle.
#ifndef HOST_SUPPORT_ARENA_H
#define HOST_SUPPORT_ARENA_H

#include "support/memory.h"

// A zeroed Arena is empty.
typedef struct Arena {
    struct ArenaBlock *block;
    char *next;
    size_t left;
    struct ArenaBlock *spare; // an empty block that a rewind left over, or NULL
} Arena;

typedef struct ArenaMark {
    struct ArenaBlock *block;
    size_t left;
} ArenaMark;

// Zeroed memory, aligned to 8 bytes. Never NULL, even for a size of 0.
void *arena_alloc(Arena *arena, size_t size);

// A copy followed by a NUL byte.
void *arena_copy(Arena *arena, const void *data, size_t size);

#define ARENA_NEW(arena, Item) ((Item *)arena_alloc(arena, sizeof(Item)))
#define ARENA_ARRAY(arena, Item, count) ((Item *)arena_alloc(arena, memory_product(count, sizeof(Item))))

// arena_rewind() takes back everything allocated since the mark.
ArenaMark arena_mark(const Arena *arena);
void arena_rewind(Arena *arena, ArenaMark mark);
void arena_free(Arena *arena);

#endif

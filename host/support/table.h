// Hash tables. A Table interns items that the caller hashes and compares; a Map is keyed by any run of bytes.
// Neither can be iterated, so no output can depend on an address or on a hash.
#ifndef HOST_SUPPORT_TABLE_H
#define HOST_SUPPORT_TABLE_H

#include "support/arena.h"

#include <stdbool.h>
#include <stdint.h>

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed);

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

typedef struct TableSlot {
    uint64_t hash;
    void *item;
} TableSlot;

// A zeroed Table is empty.
typedef struct Table {
    TableSlot *slots;
    uint8_t *marks; // for each slot: 0 if it is empty, else some bits of its hash
    size_t count, capacity;
} Table;

typedef bool (*TableMatch)(const void *item, const void *key);

static inline uint8_t table_mark(uint64_t hash)
{
    return (uint8_t)(hash >> 56 | 1);
}

static inline void *table_find(const Table *table, uint64_t hash, TableMatch matches, const void *key)
{
    if (!table->capacity)
        return NULL;
    size_t mask = table->capacity - 1;
    __builtin_prefetch(&table->slots[hash & mask], 1);
    for (size_t at = hash & mask; table->marks[at]; at = (at + 1) & mask)
        if (table->marks[at] == table_mark(hash) && table->slots[at].hash == hash &&
            matches(table->slots[at].item, key))
            return table->slots[at].item;
    return NULL;
}

// Adds an item that table_find() did not find.
void table_add(Table *table, uint64_t hash, void *item);

// Makes room for `count` items in all.
void table_reserve(Table *table, size_t count);
void table_free(Table *table);

// A zeroed Map is empty. Keys are copied; one with padding bytes must have been zeroed first.
typedef struct Map {
    Table table;
    Arena arena;
} Map;

void *map_get(const Map *map, const void *key, size_t key_size);

// Where the key's value is kept, NULL at first. The address holds until the map is freed.
void **map_slot(Map *map, const void *key, size_t key_size);
void map_free(Map *map);

#endif

// Open addressing with linear probing. A search goes through the marks, which stay in the cache when the slots do not,
// so adding a name to a large model seldom waits for memory.
#include "support/table.h"

#include <string.h>

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed)
{
    const unsigned char *bytes = data;
    uint64_t hash = hash_mix(seed, size);
    uint64_t word = 0;
    if (size < sizeof word) {
        for (size_t at = 0; at < size; at++)
            word = word << 8 | bytes[at];
    } else {
        for (size_t at = 0; at + sizeof word < size; at += sizeof word) {
            memcpy(&word, bytes + at, sizeof word);
            hash = hash_mix(hash, word);
        }
        memcpy(&word, bytes + size - sizeof word, sizeof word);
    }
    return hash_mix(hash_mix(hash, word), 0);
}

static void place(Table *table, TableSlot slot)
{
    size_t at = slot.hash & (table->capacity - 1);
    while (table->marks[at])
        at = (at + 1) & (table->capacity - 1);
    table->marks[at] = table_mark(slot.hash);
    table->slots[at] = slot;
}

void table_reserve(Table *table, size_t count)
{
    if (count <= table->capacity / 3 * 2)
        return;
    memory_product(count, sizeof(TableSlot));
    Table larger = {.count = table->count, .capacity = 16};
    while (larger.capacity / 3 * 2 < count)
        larger.capacity *= 2;
    larger.slots = memory_new(larger.capacity, sizeof *larger.slots + 1);
    larger.marks = (uint8_t *)(larger.slots + larger.capacity);
    memory_prefer_huge_pages(larger.slots, larger.capacity * (sizeof *larger.slots + 1));
    for (size_t at = 0; at < table->capacity; at++)
        if (table->marks[at])
            place(&larger, table->slots[at]);
    free(table->slots);
    *table = larger;
}

void table_add(Table *table, uint64_t hash, void *item)
{
    table_reserve(table, table->count + 1);
    place(table, (TableSlot){hash, item});
    table->count++;
}

void table_free(Table *table)
{
    free(table->slots);
    *table = (Table){0};
}

typedef struct MapEntry {
    const void *key;
    size_t key_size;
    void *value;
} MapEntry;

static bool same_key(const void *item, const void *key)
{
    const MapEntry *a = item;
    const MapEntry *b = key;
    return a->key_size == b->key_size && (!a->key_size || memcmp(a->key, b->key, a->key_size) == 0);
}

void *map_get(const Map *map, const void *key, size_t key_size)
{
    MapEntry *entry = table_find(&map->table, hash_bytes(key, key_size, 0), same_key, &(MapEntry){key, key_size, NULL});
    return entry ? entry->value : NULL;
}

void **map_slot(Map *map, const void *key, size_t key_size)
{
    uint64_t hash = hash_bytes(key, key_size, 0);
    MapEntry *entry = table_find(&map->table, hash, same_key, &(MapEntry){key, key_size, NULL});
    if (!entry) {
        entry = ARENA_NEW(&map->arena, MapEntry);
        *entry = (MapEntry){arena_copy(&map->arena, key, key_size), key_size, NULL};
        table_add(&map->table, hash, entry);
    }
    return &entry->value;
}

void map_free(Map *map)
{
    table_free(&map->table);
    arena_free(&map->arena);
}

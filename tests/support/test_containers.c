#include "support/fixture.h"

#include <string.h>

static void assert_zeroed(const unsigned char *block, size_t size)
{
    for (size_t at = 0; at < size; at++)
        assert_int_equal(block[at], 0);
}

static void a_mark_at_the_end_of_a_block_costs_no_block_for_each_rewind(void **state)
{
    (void)state;
    Arena arena = {0};
    arena_alloc(&arena, 1 << 20);
    ArenaMark mark = arena_mark(&arena);
    for (int round = 0; round < 3; round++) {
        unsigned char *small = arena_alloc(&arena, 8);
        const struct ArenaBlock *block = arena.block;
        assert_null(arena.spare);
        assert_zeroed(small, 8);
        small[7] = 1;
        arena_rewind(&arena, mark);
        assert_ptr_equal(arena.spare, block);
    }
    arena_free(&arena);
}

static void an_arena_hands_out_zeroed_memory_after_a_rewind(void **state)
{
    (void)state;
    Arena arena = {0};
    ArenaMark empty = arena_mark(&arena);
    const char *kept = arena_copy(&arena, "kept", 4);
    ArenaMark mark = arena_mark(&arena);
    for (int round = 0; round < 2; round++) {
        for (size_t size = 1; size < 200000; size *= 3) {
            unsigned char *block = arena_alloc(&arena, size);
            assert_int_equal((uintptr_t)block % 8, 0);
            assert_zeroed(block, size);
            memset(block, 0xff, size);
        }
        arena_rewind(&arena, mark);
        assert_string_equal(kept, "kept");
    }
    arena_rewind(&arena, empty);
    assert_zeroed(arena_alloc(&arena, 64), 64);
    arena_free(&arena);
}

static void a_map_tells_keys_apart_by_length_and_keeps_its_slots(void **state)
{
    (void)state;
    static char items[5000];
    static const char zeros[16];
    Map map = {0};
    void **first = map_slot(&map, "", 0);
    for (size_t key = 0; key < sizeof items; key++)
        *map_slot(&map, &key, sizeof key) = &items[key];
    for (size_t key = 0; key < sizeof items; key++)
        assert_ptr_equal(map_get(&map, &key, sizeof key), &items[key]);
    assert_ptr_equal(map_slot(&map, NULL, 0), first);
    assert_null(map_get(&map, zeros, 7));
    assert_null(map_get(&map, zeros, 9));
    map_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mark_at_the_end_of_a_block_costs_no_block_for_each_rewind),
        cmocka_unit_test(an_arena_hands_out_zeroed_memory_after_a_rewind),
        cmocka_unit_test(a_map_tells_keys_apart_by_length_and_keeps_its_slots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "plugin/rounds.h"

#include <string.h>

static void drop_skipped(PassRun *run)
{
    size_t kept = 0;
    for (size_t index = 0; index < run->remarks.count; index++)
        if (run->remarks.items[index].kind != OH_SKIPPED)
            run->remarks.items[kept++] = run->remarks.items[index];
    run->remarks.count = kept;
    kept = 0;
    for (size_t index = 0; index < run->tallies.count; index++)
        if (run->tallies.items[index].first.kind != OH_SKIPPED)
            run->tallies.items[kept++] = run->tallies.items[index];
    run->tallies.count = kept;
}

Rounds rounds_begin(PassRun *run)
{
    drop_skipped(run);
    Rounds before = {run->changed, run->effects_used, run->remarks.count, run->tallies.count};
    run->changed = false;
    run->effects_used = 0;
    run->rounds++;
    return before;
}

// Where the map keeps what has this kind, subject and text.
static void **slot_for(Map *map, int32_t kind, const void *subject, const char *text)
{
    Text key = {0};
    text_append(&key, &kind, sizeof kind);
    text_append(&key, (const void *)&subject, sizeof subject);
    text_append_string(&key, text);
    void **slot = map_slot(map, key.data, key.size);
    text_free(&key);
    return slot;
}

// A pass that selects or checks says "applied" of the same nodes each time, and changes nothing.
static bool is_echo(const PassRun *run, const Remark *remark)
{
    return remark->kind == OH_APPLIED && !run->changed;
}

static void merge_remarks(PassRun *run, size_t first_new)
{
    Map notes = {0};
    size_t kept = 0;
    for (size_t index = 0; index < run->remarks.count; index++) {
        const Remark remark = run->remarks.items[index];
        void **note = remark.kind == OH_NOTE ? slot_for(&notes, OH_NOTE, remark.node, remark.message) : NULL;
        if (index >= first_new && (note ? *note != NULL : is_echo(run, &remark)))
            continue;
        if (note && index < first_new)
            *note = run;
        run->remarks.items[kept++] = remark;
    }
    run->remarks.count = kept;
    map_free(&notes);
}

static void merge_tallies(PassRun *run, size_t first_new)
{
    Map earlier = {0};
    size_t kept = 0;
    for (size_t index = 0; index < run->tallies.count; index++) {
        const RemarkTally tally = run->tallies.items[index];
        const Remark *first = &tally.first;
        if (index >= first_new && is_echo(run, first))
            continue;
        bool is_note = first->kind == OH_NOTE;
        void **slot =
            slot_for(&earlier, first->kind, is_note ? NULL : first->op_type, is_note ? first->message : tally.format);
        if (index >= first_new && *slot) {
            ((RemarkTally *)*slot)->count += is_note ? 0 : tally.count;
            continue;
        }
        *slot = &run->tallies.items[kept];
        run->tallies.items[kept++] = tally;
    }
    run->tallies.count = kept;
    map_free(&earlier);
}

void rounds_end(PassRun *run, Rounds before)
{
    if (run->rounds > 1) {
        merge_remarks(run, before.remark_count);
        merge_tallies(run, before.tally_count);
    }
    run->effects_used = before.effects_used | (run->changed ? run->effects_used : 0);
    run->changed |= before.changed;
}

#include "pipeline/stop.h"

#include "pipeline/selection.h"

#include <string.h>

// How many steps there are up to and with the one that the word means.
static bool find_position(const Pipeline *pipeline, const char *word, size_t *position, Error *error)
{
    size_t count = pipeline->steps.count;
    if (selection_is_number(word)) {
        *position = strtoull(word, NULL, 10);
        return *position <= count || FAIL(error, STATUS_USAGE, "--stop-after %s: the pipeline has only %zu %s", word,
                                          count, count == 1 ? "pass" : "passes");
    }
    const Step *last = selection_find_one(pipeline, "--stop-after", word, error);
    for (*position = 0; last && pipeline->steps.items[(*position)++] != last;)
        continue;
    return last != NULL;
}

// Where the round starts in the word, or NULL. An id may itself end like a round.
static const char *find_round(const Pipeline *pipeline, const char *word)
{
    for (size_t index = 0; index < pipeline->steps.count; index++)
        if (strcmp(step_label(pipeline->steps.items[index]), word) == 0)
            return NULL;
    const char *at = strrchr(word, '@');
    return at && selection_is_number(at + 1) ? at + 1 : NULL;
}

static void cut(Pipeline *pipeline, size_t count)
{
    for (size_t index = 0; count < pipeline->steps.count && index < count; index++) {
        Repeat **link = &pipeline->steps.items[index]->repeat;
        while (*link && !step_is_within(pipeline->steps.items[count], *link))
            link = &(*link)->outer;
        *link = NULL;
    }
    pipeline->steps.count = count;
}

bool stop_after(Pipeline *pipeline, const char *word, Error *error)
{
    const char *round = find_round(pipeline, word);
    size_t position = 0;
    if (!find_position(pipeline, round ? arena_copy(&pipeline->arena, word, (size_t)(round - word) - 1) : word,
                       &position, error))
        return false;
    if (round && !position)
        return FAIL(error, STATUS_USAGE, "--stop-after %s: passes count from 1", word);
    if (round) {
        Step *step = pipeline->steps.items[position - 1];
        step->last_round = strtoull(round, NULL, 10);
        if (!step->last_round || step->last_round > step_most_rounds(step))
            return FAIL(error, STATUS_USAGE, "--stop-after %s: the rounds of '%s' count from 1 to at most %zu", word,
                        step_label(step), step_most_rounds(step));
        position = pipeline_entry_end(pipeline, position - 1, NULL);
    }
    cut(pipeline, position);
    return true;
}

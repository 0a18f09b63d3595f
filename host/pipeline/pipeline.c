#include "pipeline/pipeline.h"

Step *pipeline_add_step(Pipeline *pipeline, const char *name, Repeat *repeat, const Place *place, Error *error)
{
    Step *step = ARENA_NEW(&pipeline->arena, Step);
    *step = (Step){.name = name, .repeat = repeat, .place = place, .params_place = place};
    pipeline->most_calls += step_most_rounds(step);
    if (pipeline->steps.count == LIMIT_STEPS) {
        (void)FAIL_AT(place, error, "a pipeline can have at most %d passes", LIMIT_STEPS);
        return NULL;
    }
    if (pipeline->most_calls > LIMIT_CALLS) {
        (void)FAIL_AT(place, error, "over all rounds, a pipeline can run passes at most %d times; lower a \"max\"",
                      LIMIT_CALLS);
        return NULL;
    }
    VECTOR_PUSH(&pipeline->steps, step);
    return step;
}

size_t step_most_rounds(const Step *step)
{
    size_t rounds = 1;
    for (const Repeat *repeat = step->repeat; repeat && rounds <= LIMIT_CALLS; repeat = repeat->outer)
        rounds *= repeat->max;
    return rounds;
}

bool step_is_within(const Step *step, const Repeat *repeat)
{
    const Repeat *around = step->repeat;
    while (around && around != repeat)
        around = around->outer;
    return around == repeat;
}

const Repeat *step_repeat_in(const Step *step, const Repeat *outer)
{
    const Repeat *repeat = step->repeat;
    while (repeat && repeat->outer != outer)
        repeat = repeat->outer;
    return repeat;
}

size_t pipeline_entry_end(const Pipeline *pipeline, size_t index, const Repeat *outer)
{
    const Repeat *repeat = step_repeat_in(pipeline->steps.items[index++], outer);
    while (repeat && index < pipeline->steps.count && step_is_within(pipeline->steps.items[index], repeat))
        index++;
    return index;
}

static void append_entries(Text *text, const Pipeline *pipeline, size_t first, size_t end, const Repeat *outer)
{
    for (size_t index = first, next; index < end; index = next) {
        next = pipeline_entry_end(pipeline, index, outer);
        const Repeat *repeat = step_repeat_in(pipeline->steps.items[index], outer);
        text_format(text, "%s%s", index > first ? ", " : "",
                    repeat ? "repeat [" : step_label(pipeline->steps.items[index]));
        if (repeat) {
            append_entries(text, pipeline, index, next, repeat);
            text_append_string(text, "]");
        }
    }
}

void pipeline_append_order(Text *text, const Pipeline *pipeline)
{
    append_entries(text, pipeline, 0, pipeline->steps.count, NULL);
}

void pipeline_free(Pipeline *pipeline)
{
    for (size_t index = 0; index < pipeline->steps.count; index++)
        pass_free(&pipeline->steps.items[index]->run);
    for (size_t index = 0; index < pipeline->documents.count; index++)
        json_decref(pipeline->documents.items[index]);
    VECTOR_FREE(&pipeline->steps);
    VECTOR_FREE(&pipeline->plugins);
    VECTOR_FREE(&pipeline->documents);
    VECTOR_FREE(&pipeline->files);
    text_files_free(&pipeline->text_files);
    arena_free(&pipeline->arena);
}

#include "driver/schedule.h"

#include "driver/print.h"
#include "driver/vendor_rules.h"
#include "support/clock.h"

#include <string.h>

typedef struct Schedule {
    Job *job;
    Map latest_runs;   // by the name of the pass
    uint64_t *idle_at; // by step: one more than the model's `edit_count` when it last changed nothing; else 0
    Error *error;
} Schedule;

// Each function here returns whether to go on, which it is not after a failure or the round of --stop-after.
static bool run_entries(Schedule *schedule, size_t first, size_t end, const Repeat *outer);

static void call_pass(Schedule *schedule, Step *step)
{
    void **latest = map_slot(&schedule->latest_runs, step->run.info->name, strlen(step->run.info->name));
    step->run.latest_runs = &schedule->latest_runs;
    step->run.earlier = *latest;
    *latest = &step->run;
    double start = clock_now();
    pass_run(&step->run, schedule->job->model, schedule->job->shapes, schedule->error);
    step->seconds += clock_now() - start;
}

static bool only_rewrites(const PassRun *run)
{
    return run->info->effects & OH_REWRITES_NODES && !run->results.count && !run->side_files.count;
}

static bool run_step(Schedule *schedule, size_t index)
{
    Job *job = schedule->job;
    Step *step = job->pipeline.steps.items[index];
    if (job->steps_started == index)
        job->steps_started++;

    // A rewrite that found nothing in this very model is not asked again, and what it said then stands.
    uint64_t edit_count = job->model->edit_count;
    if (schedule->idle_at[index] == edit_count + 1 && only_rewrites(&step->run))
        step->run.rounds++;
    else
        call_pass(schedule, step);
    schedule->idle_at[index] = job->model->edit_count == edit_count ? edit_count + 1 : 0;
    if (job->model->edit_count != edit_count)
        VECTOR_PUSH(&job->changes, (Change){index, step->run.rounds});
    if (job->model->edit_count != edit_count && schedule->error->status == STATUS_OK)
        vendor_rules_add(job, schedule->error);
    step->has_failed = !job_check_stage(job, schedule->error);
    if (step->has_failed || (step->is_printed && !print_after_step(job, index, schedule->error)))
        return false;
    return step->run.rounds != step->last_round;
}

// Names each step that has a change from the `first` on.
static void warn_unsettled(const Job *job, const Repeat *repeat, size_t first)
{
    bool *is_at_work = memory_new(job->pipeline.steps.count, sizeof(bool));
    for (size_t index = first; index < job->changes.count; index++)
        is_at_work[job->changes.items[index].step] = true;
    Error notice = {0};
    error_set(&notice, STATUS_USAGE, "the repeat reached its \"max\" of %zu; still changing the model: ", repeat->max);
    for (size_t index = 0, listed = 0; index < job->pipeline.steps.count; index++)
        if (is_at_work[index])
            text_format(&notice.message, "%s%s", listed++ ? ", " : "", step_label(job->pipeline.steps.items[index]));
    place_locate(repeat->place, &notice);
    warning("%s", text_string(&notice.message));
    error_free(&notice);
    free(is_at_work);
}

// An inner repeat that has not settled is taken up again by the one around it, so only the outermost warns.
static bool run_repeat(Schedule *schedule, size_t first, size_t end, const Repeat *repeat)
{
    const Job *job = schedule->job;
    size_t changes_before = 0;
    for (size_t round = 0; round < repeat->max; round++) {
        changes_before = job->changes.count;
        if (!run_entries(schedule, first, end, repeat))
            return false;
        if (job->changes.count == changes_before)
            return true;
    }
    if (!repeat->outer)
        warn_unsettled(job, repeat, changes_before);
    return true;
}

static bool run_entries(Schedule *schedule, size_t first, size_t end, const Repeat *outer)
{
    const Pipeline *pipeline = &schedule->job->pipeline;
    for (size_t index = first, next; index < end; index = next) {
        next = pipeline_entry_end(pipeline, index, outer);
        const Repeat *repeat = step_repeat_in(pipeline->steps.items[index], outer);
        if (repeat ? !run_repeat(schedule, index, next, repeat) : !run_step(schedule, index))
            return false;
    }
    return true;
}

bool schedule_run(Job *job, Error *error)
{
    Schedule schedule = {.job = job, .error = error};
    schedule.idle_at = memory_new(job->pipeline.steps.count, sizeof *schedule.idle_at);
    run_entries(&schedule, 0, job->pipeline.steps.count, NULL);
    map_free(&schedule.latest_runs);
    free(schedule.idle_at);
    return error->status == STATUS_OK;
}

#include "driver/job.h"

#include "driver/console.h"
#include "driver/destinations.h"
#include "driver/info/screen.h"
#include "driver/info/survey.h"
#include "driver/inputs.h"
#include "driver/print.h"
#include "driver/report.h"
#include "driver/schedule.h"
#include "driver/summary.h"
#include "driver/supervisor.h"
#include "driver/vendor_rules.h"
#include "io/text/parse.h"
#include "io/text/print.h"
#include "ir/verify.h"
#include "pipeline/prepare.h"
#include "support/clock.h"
#include "support/path.h"

#include <string.h>
#include <unistd.h>

// Each round of a repeat would give its warnings again.
static void note_warning(const char *message, void *context)
{
    Job *job = context;
    void **given = map_slot(&job->warnings_given, message, strlen(message));
    if (*given)
        return;
    *given = job;
    VECTOR_PUSH(&job->warnings, arena_copy(&job->pipeline.arena, message, strlen(message)));
    if (!job->request->quiet)
        console_warn(message);
}

bool job_check_stage(Job *job, Error *error)
{
    if (job->fault.status != STATUS_OK) {
        error_free(error);
        *error = job->fault;
        job->fault = (Error){0};
    }
    return error->status == STATUS_OK;
}

static bool read_model(Job *job, Error *error)
{
    double start = clock_now();
    job->model = io_read_model(job->input, error);
    if (!job->model)
        return false;
    if (!verify_model(job->model, error)) {
        error_locate(error, "%s", job->input ? job->input : "standard input");
        return false;
    }
    job->read_seconds = clock_now() - start;
    job->model->output_name = job->output ? path_base(job->output) : NULL;
    if (job->request->report || job->request->info)
        report_count_operators(job, &job->operators_before);
    // Only now are the model's data files known.
    return destinations_check(job, error);
}

// Otherwise the model is written as it was read.
static bool result_needs_inference(const Job *job)
{
    return job->pipeline.steps.count || job->request->print || job->request->value_info == VALUE_INFO_INFER;
}

static bool start_inference(Job *job, Error *error)
{
    if (!result_needs_inference(job) && !job->request->info)
        return true;
    double start = clock_now();
    job->shapes = shape_new(job->model);
    if (!vendor_rules_add(job, error))
        return false;
    if (job->request->trust_value_info)
        shape_trust_declarations(job->shapes);
    shape_start(job->shapes);
    job->infer_seconds = clock_now() - start;
    if (job->request->info)
        job->survey_before = survey_take(job->model, job->shapes);
    return job_check_stage(job, error);
}

static bool finish_model(Job *job, Error *error)
{
    double start = clock_now();
    uint32_t effects = 0;
    for (size_t index = 0; index < job->pipeline.steps.count; index++)
        effects |= job->pipeline.steps.items[index]->run.effects_used;
    if (job->shapes) {
        shape_settle(job->shapes);
        shape_warn_of_branches(job->shapes);
        if (result_needs_inference(job))
            shape_update_outputs(job->shapes,
                                 job->request->value_info != VALUE_INFO_INFER && !(effects & OH_CHANGES_INTERFACE));
    }
    job->infer_seconds += clock_now() - start;
    if (job->request->report || job->request->info)
        report_count_operators(job, &job->operators_after);
    if (job->request->info && job->pipeline.steps.count)
        job->survey_after = survey_take(job->model, job->shapes);
    return job_check_stage(job, error);
}

static bool write_model(Job *job, Error *error)
{
    SideFiles sides = {0};
    for (size_t step = 0; step < job->pipeline.steps.count; step++) {
        const PassRun *run = &job->pipeline.steps.items[step]->run;
        for (size_t index = 0; index < run->side_files.count; index++)
            side_files_put(&sides, run->side_files.items[index]);
    }
    Claims claims = inputs_claim(job);
    WriteOptions options = {.path = job->output,
                            .descriptor = job->request->dry_run ? -1 : console_descriptor(),
                            .value_info = (ValueInfoMode)job->request->value_info,
                            .external = (ExternalMode)job->request->external,
                            .side_files = sides,
                            .claims = &claims,
                            .approve = destinations_approve,
                            .context = job,
                            .is_rehearsal = job->request->dry_run,
                            .show_progress = !job->request->quiet && isatty(STDERR_FILENO)};
    double start = clock_now();
    bool written = io_write_model(job->model, &options, &job->written, error);
    job->write_seconds = clock_now() - start;
    claims_free(&claims);
    VECTOR_FREE(&sides);
    return written;
}

static bool deliver(Job *job, Error *error)
{
    if (job->request->print && parse_is_text_path(job->output) && !print_is_small(job->model))
        warning("%s: the model's weights are left out, so this text cannot be read back", job->output);
    if (job->request->print)
        return print_result(job->model, job->request->dry_run ? NULL : job->output, error);
    if (!job->request->info)
        return write_model(job, error);
    // The report has the same facts, for a program that reads standard output.
    bool has_room = !job->request->report || !console_is_output(job->request->report);
    return (!job->output || write_model(job, error)) && (!has_room || screen_show(job, error));
}

static bool print_plan(const Job *job, bool as_result, Error *error)
{
    Text plan = {0};
    summary_append_plan(&plan, &job->pipeline);
    if (as_result)
        return console_output(&plan, error);
    console_tell(&plan);
    return true;
}

static bool carry_out(Job *job, Error *error)
{
    const Request *request = job->request;
    if (!catalog_open(&job->catalog, request, error) ||
        !pipeline_prepare(&job->pipeline, &job->catalog, request, error) || !destinations_choose(job, error))
        return false;
    if (!request->quiet)
        summary_tell_order(&job->pipeline);
    bool output_is_free = !request->print && !request->info && !(request->report && console_is_output(request->report));
    if (request->dry_run && !print_plan(job, output_is_free, error))
        return false;
    if (!job->input && !request->input && console_has_no_input()) {
        if (request->dry_run)
            return destinations_check(job, error);
        if (job->pipeline.steps.count)
            print_plan(job, false, error);
        return FAIL(error, STATUS_USAGE,
                    "no model was given\n  name one with -i model.onnx -o out.onnx, or pipe it to standard input; "
                    "--help lists the options");
    }
    return destinations_check_terminal(job, error) && read_model(job, error) && start_inference(job, error) &&
           schedule_run(job, error) && finish_model(job, error) && deliver(job, error);
}

Status job_run(const Request *request)
{
    // The system takes a large model back much faster than we could free it. Being static keeps it reachable.
    static Job job;
    job.request = request;
    warning_redirect(note_warning, &job);
    Error error = {0};
    bool done = carry_out(&job, &error);
    summary_tell(&job, done);
    report_write(&job, &error);
    return console_conclude(&error);
}

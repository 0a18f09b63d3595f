// `--report model.onnx` is an easy slip. The report comes last, and even after a failure, so whatever would stop it is
// looked for at each stage, with as much as is known by then.
#include "driver/destinations.h"

#include "driver/console.h"
#include "driver/inputs.h"
#include "io/text/parse.h"
#include "support/path.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool has_report_file(const Job *job)
{
    return !console_is_output(job->request->report);
}

static bool admit_report(const Job *job, Claims *claims, Error *error)
{
    const Request *request = job->request;
    const char *models[] = {request->input, request->output, job->pipeline.input, job->pipeline.output};
    for (size_t index = 0; index < COUNT_OF(models); index++)
        if (path_is_same_file(request->report, models[index]))
            return FAIL(error, STATUS_USAGE, "--report would replace %s", models[index]);
    if (job->model && !job->output && (request->print || !request->dry_run))
        claims_add_descriptor(claims, console_descriptor(), "which takes the model");
    OutputFile report;
    Error ignored = {0};
    Newcomer newcomer = {.subject = "--report", .refusal = STATUS_USAGE, .kind = FILE_REPORT};
    bool is_fit = output_file_find(&report, request->report, LINKS_FOLLOWED, &ignored) &&
                  claims_admit(claims, &report, newcomer, error) && output_file_is_writable(&report);
    if (is_fit)
        claims_add_output(claims, &report, "the report");
    else
        error_set(error, STATUS_MODEL, "%s: cannot write the report: %s", request->report, strerror(errno));
    error_free(&ignored);
    output_file_free(&report);
    return is_fit;
}

static bool admit_result(const Job *job, Claims *claims, Error *error)
{
    OutputFile result;
    Newcomer text = {.subject = "--print", .refusal = STATUS_USAGE, .kind = FILE_TEXT_MODEL};
    bool is_fit = output_file_find(&result, job->output, LINKS_FOLLOWED, error) &&
                  (job->request->print ? claims_admit(claims, &result, text, error)
                                       : claims_admit_model(claims, &result, error)) &&
                  (output_file_is_writable(&result) || output_file_fail(&result, "write", error));
    if (is_fit)
        claims_add_output(claims, &result, "the output");
    output_file_free(&result);
    return is_fit;
}

static bool check(const Job *job, bool with_result, Error *error)
{
    Claims claims = inputs_claim(job);
    bool is_fit = (!with_result || !job->output || admit_result(job, &claims, error)) &&
                  (!has_report_file(job) || admit_report(job, &claims, error));
    claims_free(&claims);
    return is_fit;
}

bool destinations_check(const Job *job, Error *error)
{
    return check(job, true, error);
}

bool destinations_check_report(const Job *job, Error *error)
{
    Claims claims = inputs_claim(job);
    if (!job->model)
        inputs_claim_settings(&claims, job->request);
    bool is_fit = admit_report(job, &claims, error);
    claims_free(&claims);
    return is_fit;
}

bool destinations_approve(Claims *claims, const void *job, Error *error)
{
    if (has_report_file(job) && !admit_report(job, claims, error))
        return false;
    // A log that is named after the output is no leftover of an earlier run.
    claims_add_descriptor(claims, STDERR_FILENO, "which takes standard error");
    return true;
}

static bool check_streams(const Job *job, Error *error)
{
    const Request *request = job->request;
    if (!request->report || has_report_file(job) || request->info ||
        (request->dry_run ? !request->print : job->output != NULL))
        return true;
    return FAIL(error, STATUS_USAGE, "the report and the model cannot both go to standard output");
}

bool destinations_choose(Job *job, Error *error)
{
    const Request *request = job->request;
    job->input = request->input ? request->input : job->pipeline.input;
    // Text must not replace the model that a pipeline file names as its output.
    job->output = request->output || request->print || request->info ? request->output : job->pipeline.output;
    if (job->input && strcmp(job->input, "-") == 0)
        job->input = NULL;
    if (request->info && job->output && console_is_output(job->output))
        return FAIL(error, STATUS_USAGE, "--info and the model cannot both go to standard output");
    if (console_is_output(job->output))
        job->output = NULL;
    if (request->print && path_is_same_file(job->input, job->output))
        return FAIL(error, STATUS_USAGE, "--print would replace the model %s by text", job->input);
    // onnx takes such a name for text, and the text syntax cannot hold every model.
    if (!request->print && parse_is_text_path(job->output))
        return FAIL(error, STATUS_USAGE,
                    "%s: the name stands for text, but a model is written in binary\n"
                    "  name the result .onnx, or add --print for its text",
                    job->output);
    // Whether the output may replace a model depends on which is the input, so that waits until it is read.
    return check_streams(job, error) && check(job, request->print, error);
}

bool destinations_check_terminal(const Job *job, Error *error)
{
    if (job->output || job->request->dry_run || job->request->print || job->request->info ||
        !isatty(console_descriptor()))
        return true;
    return FAIL(error, STATUS_USAGE,
                "standard output is a terminal; name the result with -o FILE, or see it as text with --print");
}

// onnxhost: runs graph passes, which are plugins, on an ONNX model. All that touches a plugin happens in a worker
// process, which this one watches.
#include "driver/console.h"
#include "driver/help.h"
#include "driver/job.h"
#include "driver/options.h"
#include "driver/report.h"
#include "driver/supervisor.h"

static Status print_about(const Request *request)
{
    Text text = {0};
    if (request->version)
        text_format(&text, "onnxhost %s (plugin ABI level %d)\n", ONNXHOST_VERSION, OH_NEWEST_ABI_LEVEL);
    else
        options_append_usage(&text);
    Error error = {0};
    console_output(&text, &error);
    return console_conclude(&error);
}

static Status work(const Request *request)
{
    return request->help || request->list_passes ? help_run(request) : job_run(request);
}

// Ends a job that the worker could not end itself.
static Status fail(const Request *request, Error *error)
{
    report_write(&(Job){.request = request}, error);
    return console_conclude(error);
}

static Status run(const Request *request)
{
    if (request->version || (request->help && !*request->help))
        return print_about(request);
    if (request->no_fork)
        return work(request);
    return supervisor_run(work, fail, request);
}

int main(int count, char **arguments)
{
    console_start();
    Request request = {0};
    Error error = {0};
    Arena arena = {0};
    bool is_understood = options_parse(arguments + (count > 0), &arena, &request, &error);
    Status status = is_understood ? run(&request) : fail(&request, &error);
    options_free(&request);
    arena_free(&arena);
    return (int)status;
}

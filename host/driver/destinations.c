// Text never replaces a binary file. `--report model.onnx` is an easy slip, and a report is written even by a run that
// fails before it knows which files are models or their data.
#include "driver/destinations.h"

#include "driver/console.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    SAMPLE = 4096
};

static bool is_binary_file(const char *path)
{
    struct stat status;
    int descriptor = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    uint8_t sample[SAMPLE];
    ssize_t size = read(descriptor, sample, sizeof sample);
    close(descriptor);
    return size > 0 && !bytes_look_like_text((Bytes){sample, (size_t)size});
}

static bool check_replaceable(const Job *job, const char *flag, const char *path, Error *error)
{
    if (job->model && io_is_data_file(job->model, path))
        return FAIL(error, STATUS_USAGE, "%s would replace the model's external data", flag);
    return !is_binary_file(path) ||
           FAIL(error, STATUS_USAGE, "%s would replace %s, a binary file such as a model, by text; name another file",
                flag, path);
}

// The report comes last, so what would stop it is better found before the model is replaced.
static bool check_writable(const char *path, Error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    int cause = exists || errno == ENOENT ? 0 : errno;
    if (exists ? S_ISDIR(status.st_mode) : !*path_base(path))
        cause = EISDIR;
    else if (exists && access(path, W_OK) != 0)
        cause = errno;
    if (!cause && !exists) {
        char *folder = path_nearest_folder(path);
        cause = access(folder, W_OK) == 0 ? 0 : errno;
        free(folder);
    }
    return !cause || FAIL(error, STATUS_MODEL, "%s: cannot write the report: %s", path, strerror(cause));
}

bool destinations_check_report(const Job *job, Error *error)
{
    const Request *request = job->request;
    const char *used[] = {request->input,      request->output,      request->pipeline,
                          job->pipeline.input, job->pipeline.output, job->pipeline.path};
    for (size_t index = 0; index < COUNT_OF(used); index++)
        if (path_is_same_file(request->report, used[index]))
            return FAIL(error, STATUS_USAGE, "--report would replace %s", used[index]);
    return check_replaceable(job, "--report", request->report, error) && check_writable(request->report, error);
}

bool destinations_check_text(const Job *job, Error *error)
{
    const Request *request = job->request;
    if (request->print && path_is_same_file(job->input, job->output))
        return FAIL(error, STATUS_USAGE, "--print would replace the model %s by text", job->input);
    if (request->print && !request->dry_run && job->output && !check_replaceable(job, "--print", job->output, error))
        return false;
    if (!request->report)
        return true;
    if (!console_is_output(request->report))
        return destinations_check_report(job, error);
    return (request->dry_run ? !request->print : job->output != NULL) ||
           FAIL(error, STATUS_USAGE, "the report and the model cannot both go to standard output");
}

bool destinations_choose(Job *job, Error *error)
{
    const Request *request = job->request;
    job->input = request->input ? request->input : job->pipeline.input;
    // Text must not replace the model that a pipeline file names as its output.
    job->output = request->output || request->print ? request->output : job->pipeline.output;
    if (job->input && strcmp(job->input, "-") == 0)
        job->input = NULL;
    if (console_is_output(job->output))
        job->output = NULL;
    return destinations_check_text(job, error);
}

bool destinations_check_terminal(const Job *job, Error *error)
{
    if (job->output || job->request->dry_run || job->request->print || !isatty(console_descriptor()))
        return true;
    return FAIL(error, STATUS_USAGE,
                "standard output is a terminal; name the result with -o FILE, or see it as text with --print");
}

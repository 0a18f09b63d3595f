// Reads any bytes as a model, infers its shapes, runs one of several pipelines and writes the result. Besides crashes,
// two things count as findings: a bundled pass that breaks a rule of the SDK, and a result that does not read back.
#include "finding.h"
#include "io/io.h"
#include "io/text/print.h"
#include "ir/naming.h"
#include "ir/verify.h"
#include "pipeline/prepare.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

// A few bytes of a sparse tensor can stand for terabytes.
enum {
    LARGEST_OUTPUT = 16 << 20
};

// The size of the input picks one.
static struct {
    const char *name, *passes, *setting;
    Pipeline pipeline;
} jobs[] = {
    {.name = "rocm"},
    {.name = "simplify"},
    {.name = "qnn"},
    {.name = "tensorrt"},
    {.name = "openvino_npu"},
    {.name = "qnn_int8"},
    {.passes = "convert_opset", .setting = "convert_opset.version=7"},
    {.passes = "convert_opset", .setting = "convert_opset.version=12"},
    {.passes = "convert_opset", .setting = "convert_opset.version=23"},
    {.passes = "inline_functions,extract,set_inputs", .setting = "extract.outputs=*@0"},
    {.passes = "quantize_weights,convert_precision", .setting = "convert_precision.to=float16"},
};

static Catalog catalog;
static FILE *nowhere;
static int output;

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer fixes the signature
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    static const Request plain = {0};
    Error error = {0};
    require(catalog_open(&catalog, &plain, &error) && catalog_load(&catalog, "microsoft_shapes", &error), &error);
    for (size_t index = 0; index < COUNT_OF(jobs); index++) {
        Request request = {.pipeline = jobs[index].name,
                           .passes = {.items = &jobs[index].passes, .count = jobs[index].passes != NULL},
                           .settings = {.items = &jobs[index].setting, .count = jobs[index].setting != NULL},
                           .remarks = true};
        require(pipeline_prepare(&jobs[index].pipeline, &catalog, &request, &error), &error);
    }
    warning_redirect(ignore_warning, NULL);
    nowhere = fopen("/dev/null", "w");
    output = memfd_create("output", 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_OUTPUT, LARGEST_OUTPUT});
    return 0;
}

static void read_back(size_t size, Error *error)
{
    uint8_t *bytes = memory_new(size, 1);
    require(pread(output, bytes, size, 0) == (ssize_t)size, error);
    Model *model = io_read_memory((Bytes){bytes, size}, "the result", error);
    require(model && verify_model(model, error), error);
    model_free(model);
    free(bytes);
}

static void write_result(Model *model, Shapes *shapes, Error *error)
{
    shape_update_outputs(shapes, false);
    naming_finish(model);
    print_model(nowhere, model);
    require(ftruncate(output, 0) == 0 && lseek(output, 0, SEEK_SET) == 0, error);
    Written written = {0};
    if (io_write_model(model, &(WriteOptions){.descriptor = output}, &written, error))
        read_back(written.items[0].size, error);
    io_written_free(&written);
}

static void transform(Model *model, const Pipeline *pipeline, Error *error)
{
    Error fault = {0};
    Shapes *shapes = shape_new(model);
    for (size_t index = 0; index < catalog.plugins.count; index++)
        require(pass_add_shape_rules(catalog.plugins.items[index], shapes, &fault, error), error);
    shape_start(shapes);
    PassRun *runs = memory_new(pipeline->steps.count, sizeof *runs);
    for (size_t index = 0; index < pipeline->steps.count && error->status == STATUS_OK; index++) {
        const PassRun *plan = &pipeline->steps.items[index]->run;
        runs[index] = (PassRun){.plugin = plan->plugin,
                                .info = plan->info,
                                .params = plan->params,
                                .folders = plan->folders,
                                .text_files = plan->text_files,
                                .keep_remarks = true};
        pass_run(&runs[index], model, shapes, error);
    }
    if (error->status == STATUS_OK)
        write_result(model, shapes, error);
    require(fault.status == STATUS_OK, &fault);
    // Most of these models could never run, and a right rewrite can bring that to light. The property test, whose
    // models are valid, is the judge of contradictions.
    const char *message = text_string(&error->message);
    bool contradicts = strstr(message, "a node that cannot run") && !strstr(message, "no such operator");
    require(error->status != STATUS_PLUGIN || contradicts, error);
    for (size_t index = 0; index < pipeline->steps.count; index++)
        pass_free(&runs[index]);
    free(runs);
    shape_free(shapes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {0};
    Model *model = io_read_memory((Bytes){data, size}, "the input", &error);
    if (model && verify_model(model, &error))
        transform(model, &jobs[size % COUNT_OF(jobs)].pipeline, &error);
    model_free(model);
    error_free(&error);
    return 0;
}

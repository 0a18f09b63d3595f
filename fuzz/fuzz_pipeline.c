// Reads any bytes as a pipeline file among the bundled ones, binds it to the bundled plugins, checks its parameters
// and orders it. Besides crashes, any failure that is not the user's counts as a finding.
#include "driver/summary.h"
#include "pipeline/file.h"
#include "pipeline/folders.h"
#include "pipeline/prepare.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const Request request;
    static Catalog catalog;
    static const char *path;
    Error error = {0};
    if (!path && catalog_open(&catalog, &request, &error))
        path = folders_join(&catalog.arena, folders_pipelines(&catalog.arena), "fuzzed", ".json");
    Pipeline pipeline = {0};
    Text plan = {0};
    bool is_valid = path && pipeline_parse(&pipeline, path, (Bytes){data, size}, &error);
    // A plugin is trusted code, so none is loaded from a made-up path.
    pipeline.plugins.count = 0;
    is_valid = is_valid && pipeline_prepare(&pipeline, &catalog, &request, &error);
    if (is_valid)
        summary_append_plan(&plan, &pipeline);
    if (!path || error.status != (is_valid ? STATUS_OK : STATUS_USAGE)) {
        fprintf(stderr, "finding: status %d: %s\n", error.status, text_string(&error.message));
        abort();
    }
    text_free(&plan);
    pipeline_free(&pipeline);
    error_free(&error);
    return 0;
}

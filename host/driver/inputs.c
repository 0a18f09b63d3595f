// A path parameter does not say whether its file is read or written. It counts as read, unless its pass asks for a side
// file at that path and no other parameter names the file too.
#include "driver/inputs.h"

#include "driver/console.h"

#include <string.h>

static void claim_paths(Claims *claims, const oh_setting *setting, const char *what, const oh_param_info *param)
{
    if (setting->type == OH_PARAM_PATH)
        claims_add_input(claims, setting->text, what, param);
    for (int32_t index = 0; index < setting->count; index++)
        claim_paths(claims, setting->items[index], what, param);
}

static void claim_parameter(Claims *claims, const PassRun *run, const oh_param_info *param)
{
    Text what = {0};
    text_format(&what, "the file of %s.%s", run->info->name, param->name);
    for (int32_t index = 0; index < run->params->count; index++)
        if (strcmp(run->params->items[index]->key, param->name) == 0)
            claim_paths(claims, run->params->items[index], text_string(&what), param);
    text_free(&what);
}

// Calls `visit` for each parameter that the pass of a step declares.
static void visit_parameters(Claims *claims, const Pipeline *pipeline,
                             void (*visit)(Claims *claims, const PassRun *run, const oh_param_info *param))
{
    for (size_t step = 0; step < pipeline->steps.count; step++) {
        const PassRun *run = &pipeline->steps.items[step]->run;
        for (size_t index = 0; run->params && index < run->info->params.count; index++)
            visit(claims, run, (const oh_param_info *)run->info->params.items + index);
    }
}

static void release_written(Claims *claims, const PassRun *run, const oh_param_info *param)
{
    for (size_t index = 0; index < run->side_files.count; index++)
        claims_release(claims, run->side_files.items[index].path, param);
}

Claims inputs_claim(const Job *job)
{
    Claims claims = {0};
    claims_add_origin(&claims, job->model ? job->model->origin : NULL);
    for (size_t index = 0; index < job->pipeline.files.count; index++)
        claims_add_input(&claims, job->pipeline.files.items[index], "a pipeline file of this run", NULL);
    for (size_t index = 0; index < job->pipeline.text_files.paths.count; index++)
        claims_add_input(&claims, job->pipeline.text_files.paths.items[index], "a file that a pass reads", NULL);
    for (size_t index = 0; index < job->catalog.plugins.count; index++)
        claims_add_input(&claims, job->catalog.plugins.items[index]->path, "a plugin of this run", NULL);
    if (job->request->report && console_is_output(job->request->report))
        claims_add_descriptor(&claims, console_descriptor(), "which takes the report");
    visit_parameters(&claims, &job->pipeline, claim_parameter);
    visit_parameters(&claims, &job->pipeline, release_written);
    return claims;
}

void inputs_claim_settings(Claims *claims, const Request *request)
{
    for (size_t index = 0; index < request->settings.count; index++) {
        char *setting = memory_copy_string(request->settings.items[index]);
        char *rest = setting;
        strsep(&rest, "=");
        while (rest)
            claims_add_input(claims, strsep(&rest, "=,\""), "which --set names", NULL);
        free(setting);
    }
}

#include "pipeline/prepare.h"

#include "pipeline/file.h"
#include "pipeline/order.h"
#include "pipeline/params.h"
#include "pipeline/selection.h"
#include "pipeline/settings.h"
#include "pipeline/stop.h"

#include <string.h>

typedef bool (*WordAction)(Pipeline *pipeline, const char *word, Error *error);

static bool for_each_word(Pipeline *pipeline, const Strings *lists, WordAction act, Error *error)
{
    for (size_t index = 0; index < lists->count; index++) {
        char *rest = arena_copy(&pipeline->arena, lists->items[index], strlen(lists->items[index]));
        while (rest) {
            const char *word = strsep(&rest, ", ");
            if (*word && !act(pipeline, word, error))
                return false;
        }
    }
    return true;
}

static bool add_listed(Pipeline *pipeline, const char *name, Error *error)
{
    static const Place place = {.source = "--passes"};
    return pipeline_add_step(pipeline, name, NULL, &place, error) != NULL;
}

static bool bind(Pipeline *pipeline, Catalog *catalog, Error *error)
{
    for (size_t index = 0; index < pipeline->plugins.count; index++)
        if (!catalog_load(catalog, pipeline->plugins.items[index].word, error))
            return place_locate(pipeline->plugins.items[index].place, error);
    for (size_t index = 0; index < pipeline->steps.count; index++) {
        Step *step = pipeline->steps.items[index];
        step->run.info = catalog_pass(catalog, step->name, &step->run.plugin, error);
        if (!step->run.info)
            return place_locate(step->place, error);
        step->run.params = params_read(&pipeline->arena, step->run.info, step->params, step->params_place, error);
        if (!step->run.params || (step->id && !selection_check_id(pipeline, step, error)))
            return false;
    }
    return true;
}

static bool mark_skipped(Pipeline *pipeline, const char *word, Error *error)
{
    Selection selection;
    if (!selection_find(pipeline, "--skip", word, &selection, error))
        return false;
    for (size_t index = 0; index < pipeline->steps.count; index++)
        pipeline->steps.items[index]->is_skipped |= selection_has(&selection, pipeline->steps.items[index]);
    return true;
}

static bool mark_printed(Pipeline *pipeline, const char *word, Error *error)
{
    bool is_all = strcmp(word, "all") == 0;
    Selection selection;
    if (!is_all && !selection_find(pipeline, "--print-after", word, &selection, error))
        return false;
    for (size_t index = 0; index < pipeline->steps.count; index++)
        pipeline->steps.items[index]->is_printed |= is_all || selection_has(&selection, pipeline->steps.items[index]);
    return true;
}

static void drop_skipped(Pipeline *pipeline)
{
    size_t kept = 0;
    for (size_t index = 0; index < pipeline->steps.count; index++)
        if (!pipeline->steps.items[index]->is_skipped)
            pipeline->steps.items[kept++] = pipeline->steps.items[index];
    pipeline->steps.count = kept;
}

static bool check_steps(Pipeline *pipeline, const Request *request, Error *error)
{
    SearchPath folders = folders_for_pipelines(&pipeline->arena);
    for (size_t index = 0; index < pipeline->steps.count; index++) {
        Step *step = pipeline->steps.items[index];
        step->run.folders = folders;
        step->run.text_files = &pipeline->text_files;
        if (!pass_check(&step->run, error))
            return place_locate(step->place, error);
        step->run.keep_remarks = request->report || request->remarks;
    }
    return true;
}

bool pipeline_prepare(Pipeline *pipeline, Catalog *catalog, const Request *request, Error *error)
{
    if ((request->pipeline && !pipeline_read(pipeline, request->pipeline, error)) ||
        !for_each_word(pipeline, &request->passes, add_listed, error) || !bind(pipeline, catalog, error) ||
        !for_each_word(pipeline, &request->skipped, mark_skipped, error) ||
        !for_each_word(pipeline, &request->printed_after, mark_printed, error) ||
        !settings_apply(pipeline, &request->settings, error))
        return false;
    drop_skipped(pipeline);
    return order_enforce(pipeline, error) &&
           (!request->stop_after || stop_after(pipeline, request->stop_after, error)) &&
           check_steps(pipeline, request, error);
}

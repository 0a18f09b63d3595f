#include "pipeline/prepare.h"

#include "pipeline/file.h"
#include "pipeline/order.h"
#include "pipeline/params.h"
#include "support/suggest.h"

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
    return pipeline_add_step(pipeline, name, &place, error) != NULL;
}

static bool is_number(const char *word)
{
    return *word && !word[strspn(word, "0123456789")];
}

static bool check_id(const Pipeline *pipeline, const Step *step, Error *error)
{
    if (is_number(step->id) || strcmp(step->id, "all") == 0 || strpbrk(step->id, ".,= "))
        return FAIL_AT(step->place, error,
                       "the id '%s' cannot be a number or 'all', or have a space or one of . , =", step->id);
    for (size_t index = 0; index < pipeline->steps.count; index++) {
        const Step *other = pipeline->steps.items[index];
        if (other != step && other->id && strcmp(other->id, step->id) == 0)
            return FAIL_AT(other->place, error, "two runs have the id '%s'", step->id);
        if (strcmp(other->name, step->id) == 0 && strcmp(step->name, step->id) != 0)
            return FAIL_AT(step->place, error, "the id '%s' is the name of another pass", step->id);
    }
    return true;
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
        if (!step->run.params || (step->id && !check_id(pipeline, step, error)))
            return false;
    }
    return true;
}

// The runs that a flag's word means: the one with that id, or else every run of that pass.
typedef struct Selection {
    Step **steps;
    size_t count;
} Selection;

static Selection select_steps(Pipeline *pipeline, const char *flag, const char *word, Error *error)
{
    Selection selection = {ARENA_ARRAY(&pipeline->arena, Step *, pipeline->steps.count), 0};
    for (size_t index = 0; index < pipeline->steps.count; index++) {
        Step *step = pipeline->steps.items[index];
        if (step->id && strcmp(step->id, word) == 0)
            return (Selection){&pipeline->steps.items[index], 1};
        if (strcmp(step->name, word) == 0)
            selection.steps[selection.count++] = step;
    }
    if (selection.count)
        return selection;
    Suggestion suggestion = {.wrong = word};
    for (size_t index = 0; index < pipeline->steps.count; index++)
        suggestion_offer(&suggestion, step_label(pipeline->steps.items[index]));
    error_set(error, STATUS_USAGE, "%s: '%s' is not among the pipeline's passes", flag, word);
    suggestion_finish(&suggestion, &error->message);
    return selection;
}

static Step *select_one(Pipeline *pipeline, const char *flag, const char *word, Error *error)
{
    Selection selection = select_steps(pipeline, flag, word, error);
    if (selection.count <= 1)
        return selection.count ? selection.steps[0] : NULL;
    error_set(error, STATUS_USAGE, "%s: '%s' runs %zu times; name one run by its \"id\" in the pipeline file", flag,
              word, selection.count);
    for (size_t index = 0, listed = 0; index < selection.count; index++)
        if (selection.steps[index]->id)
            text_format(&error->message, "%s%s", listed++ ? ", " : ": ", selection.steps[index]->id);
    return NULL;
}

static bool apply_setting(Pipeline *pipeline, const char *setting, Error *error)
{
    Arena *arena = &pipeline->arena;
    size_t dot = strcspn(setting, ".=");
    size_t equals = strcspn(setting, "=");
    if (setting[dot] != '.' || !setting[equals])
        return FAIL(error, STATUS_USAGE, "--set takes PASS.PARAM=VALUE, not '%s'", setting);
    char *flag = arena_alloc(arena, sizeof "--set " + equals);
    memcpy(stpcpy(flag, "--set "), setting, equals);
    Step *step = select_one(pipeline, flag, arena_copy(arena, setting, dot), error);
    if (!step)
        return false;
    const char *name = arena_copy(arena, setting + dot + 1, equals - dot - 1);
    step->run.params = params_override(arena, step->run.info, step->run.params, name, setting + equals + 1,
                                       &(Place){.source = flag}, error);
    return step->run.params != NULL;
}

static bool mark_skipped(Pipeline *pipeline, const char *word, Error *error)
{
    Selection selection = select_steps(pipeline, "--skip", word, error);
    for (size_t index = 0; index < selection.count; index++)
        selection.steps[index]->is_skipped = true;
    return selection.count > 0;
}

static bool mark_printed(Pipeline *pipeline, const char *word, Error *error)
{
    Selection selection = strcmp(word, "all") == 0 ? (Selection){pipeline->steps.items, pipeline->steps.count}
                                                   : select_steps(pipeline, "--print-after", word, error);
    for (size_t index = 0; index < selection.count; index++)
        selection.steps[index]->is_printed = true;
    return error->status == STATUS_OK;
}

static void drop_skipped(Pipeline *pipeline)
{
    size_t kept = 0;
    for (size_t index = 0; index < pipeline->steps.count; index++)
        if (!pipeline->steps.items[index]->is_skipped)
            pipeline->steps.items[kept++] = pipeline->steps.items[index];
    pipeline->steps.count = kept;
}

static bool stop_after(Pipeline *pipeline, const char *word, Error *error)
{
    unsigned long long count = 0;
    if (is_number(word)) {
        count = strtoull(word, NULL, 10);
    } else {
        const Step *last = select_one(pipeline, "--stop-after", word, error);
        if (!last)
            return false;
        while (pipeline->steps.items[count++] != last)
            continue;
    }
    if (count > pipeline->steps.count)
        return FAIL(error, STATUS_USAGE, "--stop-after %s: the pipeline has only %zu %s", word, pipeline->steps.count,
                    pipeline->steps.count == 1 ? "pass" : "passes");
    pipeline->steps.count = (size_t)count;
    return true;
}

static bool check_steps(Pipeline *pipeline, const Request *request, Error *error)
{
    SearchPath folders = folders_for_pipelines(&pipeline->arena);
    for (size_t index = 0; index < pipeline->steps.count; index++) {
        Step *step = pipeline->steps.items[index];
        step->run.folders = folders;
        if (!pass_check(&step->run, error))
            return place_locate(step->place, error);
        step->run.keep_remarks = request->report || request->remarks;
        for (size_t before = 0; before < index; before++)
            if (pipeline->steps.items[before]->run.info == step->run.info)
                step->run.earlier = &pipeline->steps.items[before]->run;
    }
    return true;
}

bool pipeline_prepare(Pipeline *pipeline, Catalog *catalog, const Request *request, Error *error)
{
    if ((request->pipeline && !pipeline_read(pipeline, request->pipeline, error)) ||
        !for_each_word(pipeline, &request->passes, add_listed, error) || !bind(pipeline, catalog, error) ||
        !for_each_word(pipeline, &request->skipped, mark_skipped, error) ||
        !for_each_word(pipeline, &request->printed_after, mark_printed, error))
        return false;
    for (size_t index = 0; index < request->settings.count; index++)
        if (!apply_setting(pipeline, request->settings.items[index], error))
            return false;
    drop_skipped(pipeline);
    return order_enforce(pipeline, error) &&
           (!request->stop_after || stop_after(pipeline, request->stop_after, error)) &&
           check_steps(pipeline, request, error);
}

// The part of a fixture that runs passes, through the host's own loader, parameter checks and SDK table.
#include "fixture_internal.h"

#include "ir/naming.h"
#include "pipeline/params.h"

#include <string.h>

static void release_arena(void *arena)
{
    arena_free(arena);
    free(arena);
}

const Plugin *fixture_plugin(const char *name)
{
    Arena *arena = memory_new(1, sizeof *arena);
    fixture_at_exit(release_arena, arena);
    Text path = {0};
    text_append_string(&path, BUNDLED_PLUGIN_FOLDER);
    text_format(&path, "/%s.so", name);
    Error error = {0};
    const Plugin *plugin = plugin_load(arena, fixture_keep(&path), &error);
    fixture_require(plugin, &error);
    return plugin;
}

void fixture_add_rules(Fixture *fixture, const Plugin *plugin)
{
    bool added = pass_add_shape_rules(plugin, fixture_shapes(fixture), &fixture->fault, &fixture->error);
    fixture_require(added, &fixture->error);
}

static void release_run(void *run)
{
    pass_free(run);
    free(run);
}

static void release_text_files(void *files)
{
    text_files_free(files);
    free(files);
}

static Status try_run(Fixture *fixture, const Plugin *plugin, const oh_pass_info *info, const char *params)
{
    Model *model = fixture->model;
    Error *error = &fixture->error;
    error_free(error);

    PassRun *run = memory_new(1, sizeof *run);
    fixture_at_exit(release_run, run);
    PassRun **latest = (PassRun **)map_slot(&fixture->runs_by_pass, info->name, strlen(info->name));
    *run = (PassRun){.plugin = plugin, .info = info, .earlier = *latest, .keep_remarks = true};
    run->text_files = memory_new(1, sizeof *run->text_files);
    fixture_at_exit(release_text_files, run->text_files);
    fixture->run = *latest = run;

    run->params = params_parse(&model->arena, info, params, error);
    if (run->params && pass_check(run, error))
        pass_run(run, model, fixture->shapes, error);
    return error->status;
}

Status fixture_try(Fixture *fixture, const char *name, const char *params)
{
    const Plugin *plugin = fixture_plugin(name);
    assert_int_equal(plugin->descriptor.passes.count, 1);
    return try_run(fixture, plugin, plugin->descriptor.passes.items, params);
}

Status fixture_try_pass(Fixture *fixture, const oh_pass_info *info, const char *params)
{
    // The test's descriptor may be a local variable, which the run would outlive.
    const oh_pass_info *copy = arena_copy(&fixture->model->arena, info, sizeof *info);
    Plugin *plugin = ARENA_NEW(&fixture->model->arena, Plugin);
    *plugin = (Plugin){.path = "test.so",
                       .descriptor = {.magic = OH_MAGIC,
                                      .size = sizeof(oh_plugin),
                                      .abi_level = OH_ABI_LEVEL,
                                      .passes = {copy, 1, sizeof *copy}}};
    return try_run(fixture, plugin, copy, params);
}

PassRun *fixture_run(Fixture *fixture, const char *name, const char *params)
{
    fixture_require(fixture_try(fixture, name, params) == STATUS_OK, &fixture->error);
    return fixture->run;
}

PassRun *fixture_run_pass(Fixture *fixture, const oh_pass_info *info, const char *params)
{
    fixture_require(fixture_try_pass(fixture, info, params) == STATUS_OK, &fixture->error);
    return fixture->run;
}

const char *fixture_remarks(Fixture *fixture, int32_t kind)
{
    Text text = {0};
    for (size_t index = 0; index < fixture->run->remarks.count; index++) {
        const Remark *remark = &fixture->run->remarks.items[index];
        if (remark->kind == kind)
            text_format(&text, "%s: %s\n", name_text(remark->node ? naming_node(remark->node) : NULL), remark->message);
    }
    return fixture_keep(&text);
}

const char *fixture_result(Fixture *fixture, const char *key)
{
    for (size_t index = 0; index < fixture->run->results.count; index++)
        if (strcmp(fixture->run->results.items[index].key, key) == 0)
            return fixture->run->results.items[index].json;
    fail_msg("the pass has no result '%s'", key);
    return NULL;
}

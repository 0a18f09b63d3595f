#include "driver/help.h"

#include "driver/console.h"
#include "pipeline/file.h"
#include "pipeline/folders.h"
#include "pipeline/order.h"
#include "pipeline/params.h"

static void append_params(Text *text, oh_list list, int indent)
{
    for (size_t index = 0; index < list.count; index++) {
        const oh_param_info *param = (const oh_param_info *)list.items + index;
        text_format(text, "%*s%s (", indent, "", param->name);
        params_append_type(text, param->type);
        if (param->fallback)
            text_format(text, ", default %s", param->fallback);
        text_append_string(text, ")\n");
        if (param->help)
            text_format(text, "%*s%s\n", indent + 4, "", param->help);
        append_params(text, param->fields, indent + 4);
    }
}

static bool describe_pass(Text *text, Catalog *catalog, const char *name, Error *error)
{
    const Plugin *plugin = NULL;
    const oh_pass_info *pass = catalog_pass(catalog, name, &plugin, error);
    if (!pass)
        return false;
    text_format(text, "%s: %s\n\nPlugin: %s\n", pass->name, pass->summary, plugin->path);
    if (pass->version)
        text_format(text, "Version: %s\n", pass->version);
    text_append_string(text, pass->effects ? "Effects: " : "Effects: none");
    order_append_effects(text, pass->effects, "; ");
    text_append_string(text, pass->params.count ? "\n\nParameters:\n" : "\n\nParameters: none\n");
    append_params(text, pass->params, 2);
    text_append_string(text, pass->order.count ? "\nOrder:\n" : "");
    for (size_t index = 0; index < pass->order.count; index++) {
        const oh_order_info *rule = (const oh_order_info *)pass->order.items + index;
        text_append_string(text, "  ");
        order_append_rule(text, rule);
        text_append_string(text, "\n");
        if (rule->reason)
            text_format(text, "      %s\n", rule->reason);
    }
    return true;
}

// One bad file must not hide the others.
static void load_all(Catalog *catalog)
{
    Strings names = {0};
    catalog_list(catalog, &names);
    for (size_t index = 0; index < names.count; index++) {
        Error error = {0};
        if (!catalog_load(catalog, names.items[index], &error))
            warning("%s", text_string(&error.message));
        error_free(&error);
    }
    VECTOR_FREE(&names);
}

static void list_pipelines(Text *text, Arena *arena)
{
    Strings names = {0};
    folders_list(arena, folders_for_pipelines(arena), ".json", &names);
    text_append_string(text, names.count ? "\nPipelines:\n" : "");
    for (size_t index = 0; index < names.count; index++) {
        Pipeline pipeline = {0};
        Error error = {0};
        if (pipeline_read(&pipeline, names.items[index], &error))
            text_format(text, "  %-20s %s\n", names.items[index], pipeline.description ? pipeline.description : "");
        else
            warning("%s", text_string(&error.message));
        error_free(&error);
        pipeline_free(&pipeline);
    }
    VECTOR_FREE(&names);
}

static void list_passes(Text *text, Catalog *catalog)
{
    load_all(catalog);
    Text rules = {0};
    text_append_string(text, "Passes:\n");
    for (size_t at = 0; at < catalog->plugins.count; at++) {
        const Plugin *plugin = catalog->plugins.items[at];
        for (size_t index = 0; index < plugin->descriptor.passes.count; index++)
            text_format(text, "  %-20s %s\n", plugin_pass(plugin, index)->name, plugin_pass(plugin, index)->summary);
        if (!plugin->descriptor.passes.count)
            text_format(&rules, "  %s\n", plugin->path);
    }
    text_append_string(text, rules.size ? "\nShape rules, for --load:\n" : "");
    text_append_string(text, text_string(&rules));
    text_free(&rules);
    list_pipelines(text, &catalog->arena);
}

// A pipeline's own plugins count too.
static bool load_named(Catalog *catalog, const Request *request, Error *error)
{
    Pipeline pipeline = {0};
    bool done = catalog_open(catalog, request, error) &&
                (!request->pipeline || pipeline_read(&pipeline, request->pipeline, error));
    for (size_t index = 0; done && index < pipeline.plugins.count; index++)
        done = catalog_load(catalog, pipeline.plugins.items[index].word, error) != NULL;
    pipeline_free(&pipeline);
    return done;
}

Status help_run(const Request *request)
{
    Catalog catalog = {0};
    Error error = {0};
    Text text = {0};
    if (load_named(&catalog, request, &error)) {
        if (request->help)
            describe_pass(&text, &catalog, request->help, &error);
        else
            list_passes(&text, &catalog);
    }
    console_output(&text, &error);
    catalog_free(&catalog);
    return console_conclude(&error);
}

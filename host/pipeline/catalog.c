// Only the plugins that a pipeline names are loaded, so start-up does not grow with what is installed. A mistyped name
// runs no code of the others either.
#include "pipeline/catalog.h"

#include "pipeline/params.h"
#include "support/path.h"
#include "support/suggest.h"

#include <string.h>
#include <sys/stat.h>

bool catalog_open(Catalog *catalog, const Request *request, Error *error)
{
    for (size_t index = 0; index < request->plugin_folders.count; index++) {
        const char *folder = request->plugin_folders.items[index];
        struct stat status;
        if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
            return FAIL(error, STATUS_USAGE, "--plugin-dir: '%s' is not a folder", folder);
    }
    catalog->folders = folders_for_plugins(&catalog->arena, &request->plugin_folders);
    for (size_t index = 0; index < request->plugins.count; index++)
        if (!catalog_load(catalog, request->plugins.items[index], error))
            return false;
    return true;
}

void catalog_free(Catalog *catalog)
{
    VECTOR_FREE(&catalog->plugins);
    arena_free(&catalog->arena);
}

static const oh_pass_info *pass_named(const Plugin *plugin, const char *name)
{
    for (size_t index = 0; index < plugin->descriptor.passes.count; index++)
        if (strcmp(plugin_pass(plugin, index)->name, name) == 0)
            return plugin_pass(plugin, index);
    return NULL;
}

static const oh_pass_info *find_loaded(const Catalog *catalog, const char *name, const Plugin **plugin)
{
    const oh_pass_info *pass = NULL;
    for (size_t at = 0; !pass && at < catalog->plugins.count; at++)
        pass = pass_named(*plugin = catalog->plugins.items[at], name);
    return pass;
}

static bool admit(Catalog *catalog, const Plugin *plugin, Error *error)
{
    for (size_t index = 0; index < plugin->descriptor.passes.count; index++) {
        const oh_pass_info *pass = plugin_pass(plugin, index);
        const Plugin *other = NULL;
        if (find_loaded(catalog, pass->name, &other))
            return FAIL(error, STATUS_USAGE, "two passes are named '%s': the other is in %s", pass->name, other->path);
        if (!params_check_defaults(&catalog->arena, pass, error))
            return false;
    }
    VECTOR_PUSH(&catalog->plugins, plugin);
    return true;
}

static const Plugin *find_file(const Catalog *catalog, const char *path)
{
    for (size_t index = 0; index < catalog->plugins.count; index++)
        if (path_is_same_file(catalog->plugins.items[index]->path, path))
            return catalog->plugins.items[index];
    return NULL;
}

static const Plugin *load_file(Catalog *catalog, const char *path, Error *error)
{
    const Plugin *plugin = find_file(catalog, path);
    if (plugin)
        return plugin;
    plugin = plugin_load(&catalog->arena, path, error);
    if (!plugin || admit(catalog, plugin, error))
        return plugin;
    error_locate(error, "%s", path);
    return NULL;
}

// A wheel cannot hold a link, so the file may be a copy of a plugin that is loaded, whose passes would clash.
bool catalog_load_rules(Catalog *catalog, const char *path, Error *error)
{
    if (find_file(catalog, path))
        return true;
    const Plugin *plugin = plugin_load(&catalog->arena, path, error);
    if (!plugin)
        return false;
    Plugin *rules = arena_copy(&catalog->arena, plugin, sizeof *plugin);
    rules->descriptor.passes.count = 0;
    VECTOR_PUSH(&catalog->plugins, rules);
    return true;
}

void catalog_list(Catalog *catalog, Strings *names)
{
    folders_list(&catalog->arena, catalog->folders, ".so", names);
}

// Whether NAME.so is worth offering as a pass that is not yet among those offered.
static bool may_add_pass(Catalog *catalog, const char *name)
{
    const char *path = folders_find(&catalog->arena, catalog->folders, name, ".so");
    return path && !find_file(catalog, path) && !find_loaded(catalog, name, &(const Plugin *){NULL}) &&
           !plugin_has_only_rules(path);
}

static void suggest(Catalog *catalog, bool is_pass, const char *name, Text *message)
{
    Suggestion suggestion = {.wrong = name};
    for (size_t at = 0; is_pass && at < catalog->plugins.count; at++)
        for (size_t index = 0; index < catalog->plugins.items[at]->descriptor.passes.count; index++)
            suggestion_offer(&suggestion, plugin_pass(catalog->plugins.items[at], index)->name);
    Strings files = {0};
    catalog_list(catalog, &files);
    for (size_t index = 0; index < files.count; index++)
        if (!is_pass || may_add_pass(catalog, files.items[index]))
            suggestion_offer(&suggestion, files.items[index]);
    VECTOR_FREE(&files);
    suggestion_finish(&suggestion, message);
}

static void fail_unknown(Catalog *catalog, const char *what, const char *name, Error *error)
{
    error_set(error, STATUS_USAGE, "unknown %s '%s'", what, name);
    suggest(catalog, strcmp(what, "pass") == 0, name, &error->message);
    if (folders_installed_pipeline(&catalog->arena, name)) {
        text_format(&error->message,
                    "\n  '%s' is a pipeline: run it with --pipeline, and add --dry-run to see its plan", name);
        return;
    }
    if (folders_is_path(name, ".so")) {
        text_format(&error->message, "\n  a plugin's file goes after --load, or under \"plugins\" in a pipeline");
        return;
    }
    text_format(&error->message, "\n  looked for %s.so in ", name);
    for (size_t index = 0; catalog->folders[index]; index++)
        text_format(&error->message, "%s%s", index ? ", " : "", catalog->folders[index]);
}

static const Plugin *search(Catalog *catalog, const char *what, const char *name, Error *error)
{
    const char *path = folders_find(&catalog->arena, catalog->folders, name, ".so");
    if (path)
        return load_file(catalog, path, error);
    fail_unknown(catalog, what, name, error);
    return NULL;
}

const Plugin *catalog_load(Catalog *catalog, const char *word, Error *error)
{
    return folders_is_path(word, ".so") ? load_file(catalog, word, error) : search(catalog, "plugin", word, error);
}

const oh_pass_info *catalog_pass(Catalog *catalog, const char *name, const Plugin **plugin, Error *error)
{
    const oh_pass_info *pass = find_loaded(catalog, name, plugin);
    const Plugin *found = pass ? NULL : search(catalog, "pass", name, error);
    if (!found)
        return pass;
    pass = find_loaded(catalog, name, plugin);
    if (pass)
        return pass;
    error_set(error, STATUS_USAGE, "%s has no pass named '%s'", found->path, name);
    for (size_t index = 0; index < found->descriptor.passes.count; index++)
        text_format(&error->message, "%s%s", index ? ", " : "; it has ", plugin_pass(found, index)->name);
    if (!found->descriptor.passes.count)
        text_format(&error->message, "; it has only shape rules: name it after --load, or under \"plugins\"");
    return NULL;
}

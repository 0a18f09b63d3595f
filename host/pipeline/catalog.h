// The plugins that are loaded, and the search for more. Every failure is STATUS_USAGE.
#ifndef HOST_PIPELINE_CATALOG_H
#define HOST_PIPELINE_CATALOG_H

#include "pipeline/folders.h"
#include "plugin/loader.h"

typedef struct Catalog {
    Arena arena;
    SearchPath folders;
    VECTOR(const Plugin *) plugins;
} Catalog;

// Sets up a zeroed catalog, and loads what --load names.
bool catalog_open(Catalog *catalog, const Request *request, Error *error);
void catalog_free(Catalog *catalog);

// Loads a path, or searches for a bare name. A file is loaded once, however often it is named.
const Plugin *catalog_load(Catalog *catalog, const char *word, Error *error);

// Loads a file for its shape rules alone.
bool catalog_load_rules(Catalog *catalog, const char *path, Error *error);

// A pass of a loaded plugin, or else the one in NAME.so.
const oh_pass_info *catalog_pass(Catalog *catalog, const char *name, const Plugin **plugin, Error *error);

// Adds the name of each plugin file in the folders, once.
void catalog_list(Catalog *catalog, Strings *names);

static inline const oh_pass_info *plugin_pass(const Plugin *plugin, size_t index)
{
    return (const oh_pass_info *)plugin->descriptor.passes.items + index;
}

#endif

// Opens plugins and checks their descriptors, before any callback runs.
#ifndef HOST_PLUGIN_LOADER_H
#define HOST_PLUGIN_LOADER_H

#include "support/arena.h"
#include "support/error.h"

#include <onnxhost/abi.h>

// A loaded plugin. Every oh_list under `descriptor` has been copied into this host's layout, with the fields that the
// plugin did not know zeroed, so its items can be indexed directly.
typedef struct Plugin {
    const char *path;
    oh_plugin descriptor;
} Plugin;

// Fails with STATUS_USAGE. The result lives in `arena`; the library stays loaded until the process ends.
const Plugin *plugin_load(Arena *arena, const char *path, Error *error);

// Whether a file is seen to be a plugin with no pass. It runs none of the file's code.
bool plugin_has_only_rules(const char *path);

#endif

// Where plugins, pipelines and the files that go with pipelines are found. Strings live in the arena.
#ifndef HOST_PIPELINE_FOLDERS_H
#define HOST_PIPELINE_FOLDERS_H

#include "pipeline/request.h"
#include "support/arena.h"

// Folders in the order of a search, followed by NULL.
typedef const char *const *SearchPath;

// The folders of --plugin-dir, those of ONNXHOST_PLUGIN_PATH, the host's own, then those under other prefixes.
SearchPath folders_for_plugins(Arena *arena, const Strings *given);

// The folders of ONNXHOST_PIPELINE_PATH, the host's own, then those under other prefixes.
SearchPath folders_for_pipelines(Arena *arena);

// The folder of the bundled pipelines, relative to the real executable.
const char *folders_pipelines(Arena *arena);

// What path_join() makes of the folder and NAMESUFFIX.
const char *folders_join(Arena *arena, const char *folder, const char *name, const char *suffix);

// The path of the first file NAMESUFFIX in the folders, or NULL.
const char *folders_find(Arena *arena, SearchPath folders, const char *name, const char *suffix);

// The same for a pipeline's name.
const char *folders_installed_pipeline(Arena *arena, const char *name);

// Adds the names, less the suffix, of the folders' files that end with it: each once, and sorted within its folder.
void folders_list(Arena *arena, SearchPath folders, const char *suffix, Strings *names);

// Whether a word is a path and not a name to search for: it has a slash or the suffix.
bool folders_is_path(const char *word, const char *suffix);

#endif

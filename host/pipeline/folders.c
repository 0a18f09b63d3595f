#include "pipeline/folders.h"

#include "support/path.h"
#include "support/table.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static const char plugin_folder[] = "lib/onnxhost";
static const char pipeline_folder[] = "share/onnxhost/pipelines";

const char *folders_join(Arena *arena, const char *folder, const char *name, const char *suffix)
{
    char *file = path_with_suffix(name, suffix);
    char *path = path_join(folder, file);
    const char *kept = arena_copy(arena, path, strlen(path));
    free(path);
    free(file);
    return kept;
}

static const char *own_prefix(Arena *arena)
{
    // Unlike /proc/self/exe, this is there in a sandbox that mounts no /proc.
    const char *started_as = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    char path[PATH_MAX];
    if (!realpath(started_as, path))
        error_fatal(STATUS_USAGE, "cannot find onnxhost's own folders: the path that it was started by is gone");
    char *programs = path_folder(path);
    char *prefix = path_folder(programs);
    const char *kept = arena_copy(arena, prefix, strlen(prefix));
    free(prefix);
    free(programs);
    return kept;
}

// An empty entry, which in PATH means the working directory, is ignored.
static void add_entries(Arena *arena, const char *variable, Strings *entries)
{
    const char *list = getenv(variable);
    for (char *rest = list ? arena_copy(arena, list, strlen(list)) : NULL; rest;) {
        const char *entry = strsep(&rest, ":");
        if (*entry)
            VECTOR_PUSH(entries, entry);
    }
}

static void add_if_installed(Arena *arena, const char *base, const char *step, const char *tail, Strings *folders)
{
    char path[PATH_MAX];
    if (!base || *base != '/' || !realpath(folders_join(arena, base, step, tail), path))
        return;
    for (size_t index = 0; index < folders->count; index++)
        if (strcmp(folders->items[index], path) == 0)
            return;
    VECTOR_PUSH(folders, arena_copy(arena, path, strlen(path)));
}

// A vendor's package lands under its installer's prefix, which need not be the host's. An active environment has its
// bin/ on the PATH, whose programs the user trusts already.
static void add_other_prefixes(Arena *arena, const char *name, Strings *folders)
{
    Strings programs = {0};
    add_entries(arena, "PATH", &programs);
    for (size_t index = 0; index < programs.count; index++)
        add_if_installed(arena, programs.items[index], "../", name, folders);
    VECTOR_FREE(&programs);
    add_if_installed(arena, getenv("HOME"), ".local/", name, folders);
    add_if_installed(arena, "/usr", "local/", name, folders);
    add_if_installed(arena, "/usr", "", name, folders);
}

static SearchPath search_path(Arena *arena, const Strings *given, const char *variable, const char *name)
{
    Strings folders = {0};
    for (size_t index = 0; index < given->count; index++)
        VECTOR_PUSH(&folders, given->items[index]);
    add_entries(arena, variable, &folders);
    VECTOR_PUSH(&folders, folders_join(arena, own_prefix(arena), name, ""));
    add_other_prefixes(arena, name, &folders);
    VECTOR_PUSH(&folders, NULL);
    SearchPath kept = (SearchPath)arena_copy(arena, (const void *)folders.items, folders.count * sizeof(char *));
    VECTOR_FREE(&folders);
    return kept;
}

SearchPath folders_for_plugins(Arena *arena, const Strings *given)
{
    return search_path(arena, given, "ONNXHOST_PLUGIN_PATH", plugin_folder);
}

SearchPath folders_for_pipelines(Arena *arena)
{
    return search_path(arena, &(Strings){0}, "ONNXHOST_PIPELINE_PATH", pipeline_folder);
}

const char *folders_pipelines(Arena *arena)
{
    return folders_join(arena, own_prefix(arena), pipeline_folder, "");
}

const char *folders_find(Arena *arena, SearchPath folders, const char *name, const char *suffix)
{
    for (; *folders && !strchr(name, '/'); folders++) {
        const char *path = folders_join(arena, *folders, name, suffix);
        if (access(path, F_OK) == 0)
            return path;
    }
    return NULL;
}

const char *folders_installed_pipeline(Arena *arena, const char *name)
{
    return folders_find(arena, folders_for_pipelines(arena), name, ".json");
}

static bool ends_with(const char *word, const char *suffix)
{
    return strlen(word) > strlen(suffix) && strcmp(word + strlen(word) - strlen(suffix), suffix) == 0;
}

void folders_list(Arena *arena, SearchPath folders, const char *suffix, Strings *names)
{
    Map seen = {0};
    for (; *folders; folders++) {
        struct dirent **entries = NULL;
        int count = scandir(*folders, &entries, NULL, alphasort);
        for (int index = 0; index < count; index++) {
            const char *file = entries[index]->d_name;
            void **name = map_slot(&seen, file, strlen(file));
            if (!*name && file[0] != '.' && ends_with(file, suffix)) {
                *name = arena_copy(arena, file, strlen(file) - strlen(suffix));
                VECTOR_PUSH(names, *name);
            }
            free(entries[index]);
        }
        free((void *)entries);
    }
    map_free(&seen);
}

bool folders_is_path(const char *word, const char *suffix)
{
    return strchr(word, '/') || ends_with(word, suffix);
}

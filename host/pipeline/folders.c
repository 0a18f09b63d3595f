#include "pipeline/folders.h"

#include "support/path.h"
#include "support/table.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

static const char plugin_folder[] = "lib/onnxhost";
static const char pipeline_folder[] = "share/onnxhost/pipelines";
static const char prefix_variable[] = "ONNXHOST_PREFIX_PATH";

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

// Whoever has a program in PREFIX/bin on the PATH is trusted already. That says nothing of the parent of any other
// folder, nor of one like /tmp, where anybody could add lib/.
static void add_prefix_of(Arena *arena, const char *programs, Strings *prefixes)
{
    char path[PATH_MAX];
    if (*programs != '/' || !realpath(programs, path) || strcmp(path_base(path), "bin") != 0)
        return;
    const char *prefix = folders_join(arena, path, "..", "");
    struct stat status;
    if (stat(prefix, &status) == 0 && !(status.st_mode & S_IWOTH))
        VECTOR_PUSH(prefixes, prefix);
}

// A vendor's package lands under its installer's prefix, which need not be the host's. An active environment has its
// bin/ on the PATH.
static void add_usual_prefixes(Arena *arena, Strings *prefixes)
{
    Strings programs = {0};
    add_entries(arena, "PATH", &programs);
    for (size_t index = 0; index < programs.count; index++)
        add_prefix_of(arena, programs.items[index], prefixes);
    VECTOR_FREE(&programs);
    const char *home = getenv("HOME");
    if (home && *home == '/')
        VECTOR_PUSH(prefixes, folders_join(arena, home, ".local", ""));
    VECTOR_PUSH(prefixes, "/usr/local");
    VECTOR_PUSH(prefixes, "/usr");
}

static void add_if_present(Arena *arena, const char *folder, Strings *folders)
{
    char path[PATH_MAX];
    if (!realpath(folder, path))
        return;
    for (size_t index = 0; index < folders->count; index++)
        if (strcmp(folders->items[index], path) == 0)
            return;
    VECTOR_PUSH(folders, arena_copy(arena, path, strlen(path)));
}

static void add_other_prefixes(Arena *arena, const char *name, Strings *folders)
{
    Strings prefixes = {0};
    if (getenv(prefix_variable))
        add_entries(arena, prefix_variable, &prefixes);
    else
        add_usual_prefixes(arena, &prefixes);
    for (size_t index = 0; index < prefixes.count; index++)
        add_if_present(arena, folders_join(arena, prefixes.items[index], name, ""), folders);
    VECTOR_FREE(&prefixes);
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

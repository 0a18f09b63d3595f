#include "pipeline/folders.h"

#include "support/path.h"
#include "support/table.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

const char *folders_join(Arena *arena, const char *folder, const char *name, const char *suffix)
{
    char *file = path_with_suffix(name, suffix);
    char *path = path_join(folder, file);
    const char *kept = arena_copy(arena, path, strlen(path));
    free(path);
    free(file);
    return kept;
}

static const char *under_prefix(Arena *arena, const char *name)
{
    // Unlike /proc/self/exe, this is there in a sandbox that mounts no /proc.
    const char *started_as = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    char path[PATH_MAX];
    if (!realpath(started_as, path))
        error_fatal(STATUS_USAGE, "cannot find onnxhost's own folders: the path that it was started by is gone");
    char *programs = path_folder(path);
    char *prefix = path_folder(programs);
    const char *folder = folders_join(arena, prefix, name, "");
    free(prefix);
    free(programs);
    return folder;
}

const char *folders_pipelines(Arena *arena)
{
    return under_prefix(arena, "share/onnxhost/pipelines");
}

// An empty entry of the variable, which in PATH means the working directory, is ignored.
static SearchPath search_path(Arena *arena, const Strings *given, const char *variable, const char *own)
{
    const char *list = getenv(variable);
    size_t size = list ? strlen(list) : 0;
    const char **folders = ARENA_ARRAY(arena, const char *, given->count + size + 2);
    size_t count = 0;
    for (; count < given->count; count++)
        folders[count] = given->items[count];
    for (char *rest = arena_copy(arena, list, size); rest;) {
        const char *folder = strsep(&rest, ":");
        if (*folder)
            folders[count++] = folder;
    }
    folders[count] = own;
    return folders;
}

SearchPath folders_for_plugins(Arena *arena, const Strings *given)
{
    return search_path(arena, given, "ONNXHOST_PLUGIN_PATH", under_prefix(arena, "lib/onnxhost"));
}

SearchPath folders_for_pipelines(Arena *arena)
{
    return search_path(arena, &(Strings){0}, "ONNXHOST_PIPELINE_PATH", folders_pipelines(arena));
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

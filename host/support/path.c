#include "support/path.h"

#include "support/memory.h"
#include "support/text.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    size_t size = (size_t)(path_base(path) - path);
    char *folder = memory_copy_string(size ? path : ".");
    if (size)
        folder[size > 1 ? size - 1 : 1] = '\0';
    return folder;
}

char *path_with_suffix(const char *path, const char *suffix)
{
    Text joined = {0};
    text_append_string(&joined, path);
    text_append_string(&joined, suffix);
    return joined.data ? joined.data : memory_copy_string("");
}

char *path_join(const char *folder, const char *name)
{
    if (name[0] == '/' || strcmp(folder, ".") == 0)
        return memory_copy_string(name);
    char *prefix = path_with_suffix(folder, *path_base(folder) ? "/" : "");
    char *joined = path_with_suffix(prefix, name);
    free(prefix);
    return joined;
}

bool path_is_within(const char *path, const char *folder)
{
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (path[size] == '/' || size == 1);
}

char *path_resolve_folder(const char *folder)
{
    if (strlen(folder) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    char *resolved = realpath(folder, NULL);
    if (resolved || errno != ENOENT || strcmp(folder, ".") == 0)
        return resolved;
    char *parent = path_folder(folder);
    char *above = path_resolve_folder(parent);
    free(parent);
    const char *base = path_base(folder);
    if (!above || !*base || strcmp(base, ".") == 0)
        return above;
    char *joined = strcmp(base, "..") == 0 ? path_folder(above) : path_join(above, base);
    free(above);
    // After a "..", the rest may exist again.
    resolved = realpath(joined, NULL);
    if (!resolved)
        return joined;
    free(joined);
    return resolved;
}

char *path_nearest_folder(const char *path)
{
    char *folder = path_folder(path);
    while (access(folder, F_OK) != 0 && errno == ENOENT && folder[1]) {
        char *parent = path_folder(folder);
        free(folder);
        folder = parent;
    }
    return folder;
}

bool path_is_same_file(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    struct stat first;
    struct stat second;
    if (stat(a, &first) == 0)
        return S_ISREG(first.st_mode) && stat(b, &second) == 0 && same_file(&first, &second);
    char *resolved[] = {path_resolve_folder(a), path_resolve_folder(b)};
    bool is_same = resolved[0] && resolved[1] && strcmp(resolved[0], resolved[1]) == 0;
    free(resolved[0]);
    free(resolved[1]);
    return is_same;
}

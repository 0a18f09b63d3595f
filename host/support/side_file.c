#include "support/side_file.h"

#include <string.h>

static bool is_same_destination(const SideFile *a, const SideFile *b)
{
    if (a->path || b->path)
        return a->path && b->path && strcmp(a->path, b->path) == 0;
    return strcmp(a->suffix, b->suffix) == 0;
}

void side_files_put(SideFiles *files, SideFile file)
{
    for (size_t index = 0; index < files->count; index++) {
        if (is_same_destination(&files->items[index], &file)) {
            files->items[index] = file;
            return;
        }
    }
    VECTOR_PUSH(files, file);
}

#include "driver/argument_file.h"

#include "support/text_file.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_BYTES = 64 << 20
};

static bool load(const char *path, Text *contents, Error *error)
{
    if (!text_file_load(path, MOST_BYTES, contents))
        error_set(error, STATUS_USAGE, "%s: cannot read the arguments: %s", path, strerror(errno));
    else if (contents->size > MOST_BYTES)
        error_set(error, STATUS_USAGE, "%s: a file of arguments can have at most %d MiB", path, MOST_BYTES >> 20);
    else if (contents->size && contents->data[contents->size - 1])
        error_set(error, STATUS_USAGE, "%s: each argument must end with a NUL byte, as printf '%%s\\0' writes them",
                  path);
    return error->status == STATUS_OK;
}

char **argument_file_read(Arena *arena, const char *path, Error *error)
{
    Text contents = {0};
    char **arguments = NULL;
    if (load(path, &contents, error)) {
        size_t count = 0;
        for (size_t index = 0; index < contents.size; index++)
            count += !contents.data[index];
        arguments = ARENA_ARRAY(arena, char *, count + 1);
        char *next = arena_copy(arena, text_string(&contents), contents.size);
        for (size_t index = 0; index < count; index++, next += strlen(next) + 1)
            arguments[index] = next;
    }
    text_free(&contents);
    return arguments;
}

// Arguments in a file, for a program that has more than a command line holds: Linux takes 128 KiB in one argument, and
// about 2 MiB in all. Each ends with a NUL byte, as for `xargs -0`, so none needs quoting.
#ifndef HOST_DRIVER_ARGUMENT_FILE_H
#define HOST_DRIVER_ARGUMENT_FILE_H

#include "support/arena.h"
#include "support/error.h"

// The arguments, followed by NULL, in the arena. Fails with STATUS_USAGE.
char **argument_file_read(Arena *arena, const char *path, Error *error);

#endif

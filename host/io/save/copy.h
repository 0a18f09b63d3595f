// Plain copying, for a file that can be neither linked nor renamed into its place. Safe in a signal handler.
#ifndef HOST_IO_SAVE_COPY_H
#define HOST_IO_SAVE_COPY_H

#include <stdbool.h>

// fsync(), which a file system need not have.
bool sync_file(int descriptor);

// Writes all of `source` to `target`, which it syncs and closes. A target of -1 fails with errno as it is.
bool copy_and_close(int source, int target);

#endif

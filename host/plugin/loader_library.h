// Opens a shared library with care: dlopen() kills the process on a truncated file, and its messages mislead.
#ifndef HOST_PLUGIN_LOADER_LIBRARY_H
#define HOST_PLUGIN_LOADER_LIBRARY_H

#include "support/error.h"

// The data that the library at `path` exports under `symbol`, with its true size. The library is never closed. Fails
// with STATUS_USAGE; the caller adds the file's name.
bool library_open(const char *path, const char *symbol, Bytes *data, Error *error);

// Copies the first bytes of that data as the file stores them, so with no valid pointer, and without loading it. False
// if the file does not show them.
bool library_peek(const char *path, const char *symbol, void *data, size_t size);

#endif

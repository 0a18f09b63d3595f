// Says what a file is when it is not a model.
#ifndef HOST_IO_READ_IDENTIFY_H
#define HOST_IO_READ_IDENTIFY_H

#include "support/error.h"

// Replaces the reader's message if the file is something else, is empty or is cut short.
void identify_file(Bytes file, Error *error);

// Whether a file is to be read as ONNX's text syntax. `path` may be NULL.
bool identify_as_text(Bytes file, const char *path);

#endif

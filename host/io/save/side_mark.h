// A side file's contents are the pass's business, so the host leaves its own mark in an extended attribute. The mark
// is what proves a file to be ours. A file system without such attributes has no marks, and then nothing is proved.
#ifndef HOST_IO_SAVE_SIDE_MARK_H
#define HOST_IO_SAVE_SIDE_MARK_H

#include "support/text.h"

// `model` is the path that the file is named after, or NULL if the user chose its name.
void side_mark_put(int descriptor, const char *path, const char *model, Bytes contents);

bool side_mark_is_present(const char *path);

// Whether the file was written under this name for a model of that name, and has not been edited since.
bool side_mark_is_intact(const char *path, const char *model);

#endif

// A small file that is written together with the model: all of them appear, or none.
#ifndef HOST_SUPPORT_SIDE_FILE_H
#define HOST_SUPPORT_SIDE_FILE_H

#include "support/memory.h"
#include "support/text.h"

typedef struct SideFile {
    const char *path; // or NULL for the output's path followed by `suffix`
    const char *suffix;
    Bytes contents;
} SideFile;

typedef VECTOR(SideFile) SideFiles;

// Adds a file, in the place of one with the same destination if there is one.
void side_files_put(SideFiles *files, SideFile file);

#endif

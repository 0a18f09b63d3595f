// Which data files the other models in a folder use, so that writing one model leaves those alone. A model is looked
// for in each file that has ".onnx" in its name.
#ifndef HOST_IO_SAVE_NEIGHBOURS_H
#define HOST_IO_SAVE_NEIGHBOURS_H

#include "support/table.h"

#include <sys/stat.h>

// A zeroed Neighbours has searched no folder yet.
typedef struct Neighbours {
    const char *replaced; // the resolved path of a model that does not count, or NULL
    Map folders;          // those that were searched, each with what could not be examined there, or ""
    Map users;            // by the FileKey of a data file
} Neighbours;

typedef struct Neighbour {
    const char *path; // NULL if there is none
    bool is_unexamined;
} Neighbour;

// A model in the folder that uses the file. Failing that, whatever could not be examined there, since it may be one.
Neighbour neighbours_find_user(Neighbours *neighbours, const char *folder, const struct stat *file);
void neighbours_free(Neighbours *neighbours);

#endif

// Which data files the other models in a folder use, so that writing one model leaves those alone.
#ifndef HOST_IO_SAVE_NEIGHBOURS_H
#define HOST_IO_SAVE_NEIGHBOURS_H

#include "support/table.h"

#include <sys/stat.h>

typedef struct Neighbours {
    Map files;
    bool is_known;  // whether the folder has been searched
    bool is_unsure; // if a model could not be read, any file may be in use
} Neighbours;

// Looks into every model in the folder that has ".onnx" in its name, but `model`.
Neighbours neighbours_find(const char *folder, const struct stat *model);
bool neighbours_use(const Neighbours *neighbours, const struct stat *file);
void neighbours_free(Neighbours *neighbours);

#endif

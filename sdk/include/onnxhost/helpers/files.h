// Data files that are installed beside the pipelines, such as rules and tables.
#ifndef ONNXHOST_HELPERS_FILES_H
#define ONNXHOST_HELPERS_FILES_H

#include "messages.h"

#if OH_ABI_LEVEL >= 2

#include <unistd.h>

// The path of `name`, such as "rules/fusions.rules", in the first oh_data_folder() that has it; NULL if none does.
// Level: 2.
static inline const char *oh_find_data_file(oh_pass *pass, const char *name)
{
    for (int32_t index = 0; oh_data_folder(pass, index); index++) {
        const char *path = oh_format(pass, "%s/%s", oh_data_folder(pass, index), name);
        if (access(path, F_OK) == 0)
            return path;
    }
    return NULL;
}

#endif

#endif

// Finding a file that a parameter gives by its path, or by the name of an installed one.
#ifndef LIB_DATA_FILES_H
#define LIB_DATA_FILES_H

#include <onnxhost/plugin.h>

// The path of a file in a data folder or in its `subfolder`; NULL if there is none.
const char *data_file_installed(oh_pass *pass, const char *subfolder, const char *file);

// An installed file is NAME and `suffix`, in a data folder or in its `subfolder`. If there is none, the result is NULL,
// and the pass fails with a list of the installed files, calling one a `kind`.
const char *data_file_find(oh_pass *pass, const oh_setting *file, const char *subfolder, const char *suffix,
                           const char *kind);

#endif

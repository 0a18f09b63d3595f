// The last lines of --info: the flags that would make a model's inputs static, ready for a shell.
#ifndef HOST_DRIVER_INFO_FLAGS_H
#define HOST_DRIVER_INFO_FLAGS_H

#include "driver/info/survey.h"

// `after` is NULL if there were no passes. Without `lists_all` the flags take a few lines at most.
void flags_append(Text *text, const Survey *before, const Survey *after, bool lists_all, size_t width);

#endif

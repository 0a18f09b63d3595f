// --list-passes and --help PASS, from the plugins' own declarations.
#ifndef HOST_DRIVER_HELP_H
#define HOST_DRIVER_HELP_H

#include "pipeline/request.h"

// It prints its own errors.
Status help_run(const Request *request);

#endif

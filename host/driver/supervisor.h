// Runs the work in a forked process and watches it, so that a plugin that crashes, hangs or exits is named and costs
// the user no file.
#ifndef HOST_DRIVER_SUPERVISOR_H
#define HOST_DRIVER_SUPERVISOR_H

#include "pipeline/request.h"

// Returns what `work` returned. If it never did, its files are taken back and `fail` gets the reason. After an
// interruption, or a crash that is no plugin's, the process then ends by the same signal.
Status supervisor_run(Status (*work)(const Request *request), Status (*fail)(const Request *request, Error *error),
                      const Request *request);

#endif

// The JSON report. docs/command-line.md has its format.
#ifndef HOST_DRIVER_REPORT_H
#define HOST_DRIVER_REPORT_H

#include "driver/job.h"

// The model's operators as they stand, in every graph, sorted by name.
void report_count_operators(Job *job, OperatorCounts *counts);

// Writes the report, if one was asked for, with `error` in it. A failure to do so is added to `error`. It names nodes,
// so call it once the model has been written.
void report_write(const Job *job, Error *error);

#endif

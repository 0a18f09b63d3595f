// What people read on standard error.
#ifndef HOST_DRIVER_SUMMARY_H
#define HOST_DRIVER_SUMMARY_H

#include "driver/job.h"

// Appends each run with its parameters.
void summary_append_plan(Text *text, const Pipeline *pipeline);

// Says so if the pipeline was reordered.
void summary_tell_order(const Pipeline *pipeline);

// A line for each pass and each file written. After a failure, only what --remarks and -v ask for.
void summary_tell(const Job *job, bool succeeded);

// Appends a number of bytes, such as "1.5 MiB".
void summary_append_size(Text *text, double size);

// "applied", "skipped", "note" or "problem".
const char *summary_kind_name(int32_t kind);

#endif

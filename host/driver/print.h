// The model as text, for --print and --print-after.
#ifndef HOST_DRIVER_PRINT_H
#define HOST_DRIVER_PRINT_H

#include "driver/job.h"

// Writes a finished model to a file, or to standard output for NULL.
bool print_result(const Model *model, const char *path, Error *error);

// Prints the model on standard error in the middle of a pipeline, and leaves it exactly as it was.
bool print_after_step(Job *job, size_t index, Error *error);

#endif

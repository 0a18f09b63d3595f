// A job is one invocation of the program: prepare the pipeline, read the model, run each step, write the result, and
// tell of it.
#ifndef HOST_DRIVER_JOB_H
#define HOST_DRIVER_JOB_H

#include "io/io.h"
#include "pipeline/pipeline.h"

typedef struct OperatorCount {
    const char *name; // with its domain, unless that is the default one
    size_t count;
} OperatorCount;

typedef VECTOR(OperatorCount) OperatorCounts;

typedef struct Job {
    const Request *request;
    Catalog catalog;
    Pipeline pipeline;
    const char *input, *output; // NULL for the standard streams
    Model *model;
    Shapes *shapes; // NULL where nothing needs inference
    Error fault;    // of a plugin's shape rule
    size_t steps_started, steps_finished;
    Written written;
    Strings warnings;
    OperatorCounts operators_before, operators_after; // only for a report
    double read_seconds, infer_seconds, write_seconds;
} Job;

// Once in a process. It prints its own errors.
Status job_run(const Request *request);

#endif

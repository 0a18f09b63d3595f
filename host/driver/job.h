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

// A call of a pass that changed the model.
typedef struct Change {
    size_t step;  // its index
    size_t round; // how often the step had then run
} Change;

typedef struct Job {
    const Request *request;
    Catalog catalog;
    Pipeline pipeline;
    const char *input, *output; // NULL for the standard streams
    Model *model;
    Shapes *shapes; // NULL where nothing needs inference
    Error fault;    // of a plugin's shape rule
    Map domains_seen;
    size_t plugins_with_rules_added;
    size_t steps_started;
    VECTOR(Change) changes;
    Written written;
    Strings warnings;
    Map warnings_given;
    OperatorCounts operators_before, operators_after; // only for a report or --info
    struct Survey *survey_before, *survey_after;      // only for --info, and the second only if there are passes
    double read_seconds, infer_seconds, write_seconds;
} Job;

// Once in a process. It prints its own errors.
Status job_run(const Request *request);

// Whether all is well after a stage of the job. A shape rule's fault explains whatever else went wrong in that stage.
bool job_check_stage(Job *job, Error *error);

#endif

// A pipeline: the runs of passes, in order. It is read from a file or from --passes, bound to plugins, adjusted by the
// other flags and checked in full, all before a model is opened. Failures are STATUS_USAGE unless a plugin misbehaves.
#ifndef HOST_PIPELINE_PIPELINE_H
#define HOST_PIPELINE_PIPELINE_H

#include "pipeline/catalog.h"
#include "pipeline/document.h"
#include "plugin/pass.h"

enum {
    LIMIT_PIPELINE_BYTES = 16 << 20, // all of its files together
    LIMIT_INCLUDE_DEPTH = 16,
    LIMIT_INCLUDES = 256,
    LIMIT_STEPS = 1000,
};

// One run of a pass.
typedef struct Step {
    const char *name;
    const char *id, *description; // may be NULL
    const Place *place;
    json_t *params; // as the file has them, or NULL
    const Place *params_place;
    bool is_skipped, is_printed;
    PassRun run;
    double seconds;
} Step;

typedef struct PluginEntry {
    const char *word; // for catalog_load()
    const Place *place;
} PluginEntry;

// A zeroed Pipeline is empty.
typedef struct Pipeline {
    Arena arena;
    const char *path, *description, *input, *output; // each may be NULL
    bool may_reorder, was_reordered;
    VECTOR(Step *) steps;
    VECTOR(PluginEntry) plugins;
    VECTOR(json_t *) documents;
} Pipeline;

// NULL past LIMIT_STEPS.
Step *pipeline_add_step(Pipeline *pipeline, const char *name, const Place *place, Error *error);

void pipeline_free(Pipeline *pipeline);

static inline const char *step_label(const Step *step)
{
    return step->id ? step->id : step->name;
}

#endif

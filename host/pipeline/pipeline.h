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
    LIMIT_REPEAT_DEPTH = 16,
    LIMIT_CALLS = UINT16_MAX, // of passes, if every repeat reaches its `max`; each takes one of the model's epochs
};

// Steps that run in rounds until one changes nothing. They are neighbours in the pipeline's list.
typedef struct Repeat {
    struct Repeat *outer; // the repeat around it, or NULL
    size_t max;
    const char *description; // may be NULL
    const Place *place;
} Repeat;

// One run of a pass.
typedef struct Step {
    const char *name;
    const char *id, *description; // may be NULL
    Repeat *repeat;               // the innermost that it is in, or NULL
    size_t depth;                 // of its file among the includes
    const Place *place;
    json_t *params; // as the file has them, or NULL
    const Place *params_place;
    bool is_skipped, is_printed, has_failed;
    size_t last_round; // the one after which the whole pipeline stops, or 0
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
    size_t most_calls;
    VECTOR(PluginEntry) plugins;
    VECTOR(json_t *) documents;
    Strings files; // the pipeline's own, and all that it includes
    TextFiles text_files;
} Pipeline;

// NULL past LIMIT_STEPS or LIMIT_CALLS.
Step *pipeline_add_step(Pipeline *pipeline, const char *name, Repeat *repeat, const Place *place, Error *error);

// How often it can run.
size_t step_most_rounds(const Step *step);

// Whether it is in the repeat, at any depth.
bool step_is_within(const Step *step, const Repeat *repeat);

// The entries of a repeat, or for NULL of the whole pipeline, are steps and further repeats. For a step within `outer`,
// these give the repeat among those entries that holds it, or NULL, and the index of the first step after its entry.
const Repeat *step_repeat_in(const Step *step, const Repeat *outer);
size_t pipeline_entry_end(const Pipeline *pipeline, size_t index, const Repeat *outer);

// Appends "a, repeat [b, c], d".
void pipeline_append_order(Text *text, const Pipeline *pipeline);

void pipeline_free(Pipeline *pipeline);

static inline const char *step_label(const Step *step)
{
    return step->id ? step->id : step->name;
}

#endif

// Runs one pass of a plugin on a model, and collects what it reports.
#ifndef HOST_PLUGIN_PASS_H
#define HOST_PLUGIN_PASS_H

#include "plugin/loader.h"
#include "shape/shape.h"
#include "support/side_file.h"
#include "support/text_file.h"

typedef struct Remark {
    int32_t kind;        // OH_APPLIED, OH_SKIPPED, OH_NOTE or OH_PROBLEM
    Node *node;          // NULL, or perhaps erased; naming_node() gives its name
    const Name *op_type; // the node's at the time
    const char *message; // escaped
} Remark;

// How many remarks of one kind had the same format string and operator, with the first of them.
typedef struct RemarkTally {
    Remark first;
    size_t count;
    const char *format;
} RemarkTally;

typedef struct PassResult {
    const char *key;
    const char *json; // valid JSON
} PassResult;

// One run of a pass. The caller zeroes it and sets the first group of fields. Keep it, at the same address, until the
// model has been written: it owns the pass's producers.
typedef struct PassRun {
    const Plugin *plugin;
    const oh_pass_info *info;
    const oh_setting *params;      // a record with every declared parameter that has a value
    const struct PassRun *earlier; // the run of the same pass that was called last, perhaps this one; or NULL
    const Map *latest_runs;        // of each pass so far, by its name; may be NULL
    const char *const *folders;    // where pipelines and their files are searched for, followed by NULL; may be NULL
    TextFiles *text_files;         // shared by all runs of a job
    bool keep_remarks;             // without it only `tallies` are kept

    size_t rounds; // how often it was called; plugin/rounds.h says how the rest adds up
    bool changed;
    uint32_t effects_used;
    VECTOR(Remark) remarks;
    VECTOR(RemarkTally) tallies;
    VECTOR(PassResult) results;
    SideFiles side_files; // they replace an earlier round's or run's with the same path and suffix

    uint16_t walked_at; // when the first complete walk over changes began, in the last call that had one; else 0
    Bytes kept;
    Arena arena;
} PassRun;

// Lets the pass check its parameters. Fails with STATUS_USAGE, or STATUS_PLUGIN; the caller adds the place.
bool pass_check(PassRun *run, Error *error);

// Runs the pass after shape_start(), then sorts and verifies the model. Fails with STATUS_MODEL if the pass gave up,
// and with STATUS_PLUGIN if it misbehaved. The message names the pass. A repeat calls it again for each round.
bool pass_run(PassRun *run, Model *model, Shapes *shapes, Error *error);
void pass_free(PassRun *run);

// Adds a plugin's shape rules, before shape_start(). A rule that is there already stays. Fails with STATUS_USAGE if the
// plugin itself has two for one version. When one of them misbehaves later on, it is recorded in `fault` as
// STATUS_PLUGIN: check that after each stage.
bool pass_add_shape_rules(const Plugin *plugin, Shapes *shapes, Error *fault, Error *error);

#endif

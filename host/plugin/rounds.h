// One account of a pass that is called in several rounds. Rewrites add up, and a note is kept once. Skipped nodes are
// those of the last round, since the others were either rewritten after all or are reported again.
#ifndef HOST_PLUGIN_ROUNDS_H
#define HOST_PLUGIN_ROUNDS_H

#include "plugin/pass.h"

// What the rounds so far have left in a PassRun.
typedef struct Rounds {
    bool changed;
    uint32_t effects_used;
    size_t remark_count, tally_count;
} Rounds;

// These bracket a round, during which `changed` and `effects_used` are that round's alone.
Rounds rounds_begin(PassRun *run);
void rounds_end(PassRun *run, Rounds before);

#endif

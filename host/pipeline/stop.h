// --stop-after PASS|N[@ROUND]. The model that it leaves is always one that the whole pipeline passes through.
#ifndef HOST_PIPELINE_STOP_H
#define HOST_PIPELINE_STOP_H

#include "pipeline/pipeline.h"

// Drops the steps after that one; what is left of a repeat runs once. With a round, it drops only those behind the
// step's repeats, and sets the step's `last_round`.
bool stop_after(Pipeline *pipeline, const char *word, Error *error);

#endif

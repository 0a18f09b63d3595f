// Which steps a word on the command line means: those with that id, or else those of that pass. Files that are written
// apart may have the same id, which then belongs to the file nearest the user, so that a bundled pipeline can gain
// runs.
#ifndef HOST_PIPELINE_SELECTION_H
#define HOST_PIPELINE_SELECTION_H

#include "pipeline/pipeline.h"

typedef struct Selection {
    const char *word;
    bool is_id;
    size_t depth; // of the files whose id it is
} Selection;

// Fails, in the name of `flag`, if the word means no step.
bool selection_find(const Pipeline *pipeline, const char *flag, const char *word, Selection *selection, Error *error);
bool selection_has(const Selection *selection, const Step *step);

// For a flag that takes one step. Of several runs of a pass, that is the one without an id, or if all have one
// the one in the outermost file.
Step *selection_find_one(const Pipeline *pipeline, const char *flag, const char *word, Error *error);

// Whether a flag can tell the step's id from the other words of its file.
bool selection_check_id(const Pipeline *pipeline, const Step *step, Error *error);

// Whether a word is digits alone, which is a position.
bool selection_is_number(const char *word);

#endif

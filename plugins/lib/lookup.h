// Finds the tensors of the main graph that a user means.
#ifndef LIB_LOOKUP_H
#define LIB_LOOKUP_H

#include "names.h"

#include <stdbool.h>

typedef struct Matches {
    const oh_value *values;
    size_t count;
} Matches;

// What the globs match, found in one walk over the graph.
typedef struct Lookup {
    oh_pass *pass;
    const char *pass_name;
    bool globs_match_inputs; // those of the model too, which then come first
    Names *matches;          // from a glob to an oh_buffer of values
    oh_buffer globs;         // each once
} Lookup;

// Call the first for all that will be looked up, and then the second.
void lookup_want(Lookup *lookup, const char *wanted);
void lookup_search(Lookup *lookup);

// The tensor of exactly that name; else the outputs of nodes that match it as a glob, in the graph's order. GLOB@N is
// the Nth of those, counted from 0, or from the end if N is negative.
Matches lookup_tensors(Lookup *lookup, const char *wanted);

// Fails the pass for something that matches nothing, with the likeliest cause.
void lookup_fail(Lookup *lookup, const char *wanted);

// The names of the model's inputs for an error: "a, b", cut short if they are many, or "none".
const char *lookup_list_inputs(oh_pass *pass);

#endif

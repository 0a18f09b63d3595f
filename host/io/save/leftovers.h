// Files that are named after the output, as OUTPUT.quant.json is, but that this run does not write. They describe an
// earlier model, and a tool that finds them beside the new one would believe them.
#ifndef HOST_IO_SAVE_LEFTOVERS_H
#define HOST_IO_SAVE_LEFTOVERS_H

#include "io/save/claims.h"
#include "support/memory.h"

typedef struct Leftover {
    OutputFile file;
    bool goes; // together with the model that it was written for
} Leftover;

typedef VECTOR(Leftover) Leftovers;

// The claims must hold every output.
Leftovers leftovers_find(const Claims *claims, const OutputFile *model, bool is_in_place);

// Enters those that go in the undo log.
void leftovers_note(const Leftovers *leftovers);

// For after the commit.
void leftovers_warn(const Leftovers *leftovers, const char *model);
void leftovers_free(Leftovers *leftovers);

#endif

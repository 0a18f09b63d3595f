// What an output may replace. A file that the run reads or writes is claimed, and no other output takes its place. Any
// other file may be replaced by one of its own kind, unless a model in its folder uses it as data.
#ifndef HOST_IO_SAVE_CLAIMS_H
#define HOST_IO_SAVE_CLAIMS_H

#include "io/save/file_kind.h"
#include "io/save/neighbours.h"
#include "io/save/output_file.h"

typedef struct Claim {
    const char *description; // ends the sentence "... would replace"; NULL once the claim is given up
    bool is_input_model;     // which the output model may replace
    bool is_part_of_model;   // so that even appending to it does harm
    const void *holder;      // the only one that has claimed the file, or NULL
} Claim;

// A zeroed Claims is empty.
typedef struct Claims {
    Map by_identity, by_path;
    Neighbours neighbours;
} Claims;

// Claims an existing regular file as `what`, such as "a plugin". `holder` may be NULL.
void claims_add_input(Claims *claims, const char *path, const char *what, const void *holder);
void claims_add_descriptor(Claims *claims, int descriptor, const char *what);

// Gives up a claim, unless the file was also claimed for another holder. `path` may be NULL.
void claims_release(Claims *claims, const char *path, const void *holder);

// Claims a model's own file and its data files. `origin` may be NULL.
struct ModelOrigin;
void claims_add_origin(Claims *claims, const struct ModelOrigin *origin);

// Claims a file that need not exist yet. Returns the claim on the file that is there now, or NULL.
Claim *claims_add_output(Claims *claims, const OutputFile *output, const char *what);

// The claim on the output's file, or NULL.
const Claim *claims_find(const Claims *claims, const OutputFile *output);

// A model beside the output that needs its file.
Neighbour claims_find_user(Claims *claims, const OutputFile *output);

// What is to be written.
typedef struct Newcomer {
    const char *subject; // starts the sentence "... would replace"
    Status refusal;
    FileKind kind;
    bool is_side_file;
    bool is_named_by_host; // after the model, so what is there is most likely an earlier result
} Newcomer;

// Fails if the output would replace a file that it must not.
bool claims_admit(Claims *claims, const OutputFile *output, Newcomer newcomer, Error *error);
bool claims_admit_model(Claims *claims, const OutputFile *output, Error *error);

void claims_free(Claims *claims);

#endif

// The state of one run of fold_into_layers, and its rewrites.
#ifndef FOLD_INTO_LAYERS_FOLDER_H
#define FOLD_INTO_LAYERS_FOLDER_H

#include "chain.h"

// The bytes by which the model may yet grow. They last for the job, over all rounds.
typedef struct Allowance {
    int64_t copies;  // of weights that have other readers
    int64_t vectors; // biases and coefficients
} Allowance;

typedef struct Folder {
    oh_pass *pass;
    Chain chain;
    Allowance allowance;
    Vector bias, new_bias, scratch;
    oh_buffer unneeded; // scratch
} Folder;

// Takes the room for some vectors that replace the chain's constants. False, with nothing taken, if there is too
// little.
bool folder_affords(Folder *folder, int64_t elements);

// Each does nothing for a node of another kind.
void fold_pad(Folder *folder, oh_node node);
bool fold_around_layer(Folder *folder, oh_node node); // whether it took in any steps
void collapse_chain(Folder *folder, oh_node first);

#endif

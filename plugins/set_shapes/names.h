// The names of the inputs' dimensions, and the sizes that they get during this run.
#ifndef SET_SHAPES_NAMES_H
#define SET_SHAPES_NAMES_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

typedef struct DimName {
    const char *text;
    oh_dim size;         // unknown until the user gives one
    const char *source;  // who gave it
    bool is_placeholder; // such as "?" or "None", which says nothing of other dimensions
    bool is_set_by_name; // in `dims`
    bool has_two_sizes;  // in the shapes that the user gave, so it says nothing of other dimensions either
    oh_value last_input; // the last whose given shape had a size for it
} DimName;

// Enters each name once, and returns the list of them, as DimName pointers in the order of the inputs.
oh_buffer names_collect(oh_pass *pass);

// NULL if no input has it.
DimName *names_find(oh_pass *pass, const char *text, size_t length);

// Learns what the names in an input's declared type stand for from the sizes that the user gave it.
void names_learn(oh_pass *pass, oh_value input, int32_t rank, const oh_dim *given);

#endif

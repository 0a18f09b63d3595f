// What folding may add to the model. One result may be `max_growth` bytes larger than what it replaces, and all of them
// together 1 MiB or 2% of the weights, over every run of the pass in a pipeline.
#ifndef FOLD_CONSTANTS_GROWTH_H
#define FOLD_CONSTANTS_GROWTH_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// Small and large growth have an allowance each, so that a few large results cannot crowd out the many small ones.
enum {
    GROWTH_CLASSES = 2
};

int32_t growth_class(uint64_t growth);

// By how many bytes results of that size exceed the node, and the constants that go with it.
uint64_t growth_of(oh_pass *pass, oh_node node, uint64_t size);

// Takes from a class's allowance. False, with nothing taken, if too little is left.
bool growth_allow(oh_pass *pass, uint64_t spent[GROWTH_CLASSES], int32_t class, uint64_t growth);

#endif

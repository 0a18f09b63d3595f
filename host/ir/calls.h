#ifndef HOST_IR_CALLS_H
#define HOST_IR_CALLS_H

#include "ir/model.h"

// Refuses, with STATUS_MODEL, recursion and calls that nest or expand past the limits.
bool calls_verify(Model *model, Error *error);

#endif

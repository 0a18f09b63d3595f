// How many multiply-adds one run of a model takes, from the shapes alone.
#ifndef HOST_DRIVER_INFO_COST_H
#define HOST_DRIVER_INFO_COST_H

#include "shape/shape.h"

typedef struct Cost {
    Dim total;        // of the fixed and the dynamic nodes; unknown if that is too long an expression
    double fixed;     // of the nodes whose sizes are all numbers
    size_t dynamic;   // nodes whose sizes are not
    size_t uncounted; // loops and calls that hold products, and operators of other domains
} Cost;

// Inference must be settled.
Cost cost_of_model(const Model *model, Shapes *shapes);

#endif

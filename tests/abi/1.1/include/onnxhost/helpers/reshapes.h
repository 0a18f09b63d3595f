// Targets for Reshape.
#ifndef ONNXHOST_HELPERS_RESHAPES_H
#define ONNXHOST_HELPERS_RESHAPES_H

#include "building.h"
#include "shapes.h"

// A constant target that reshapes to `type` at every opset, whatever the input's shape and even if it is empty: it has
// no 0, which would copy a dimension, and -1 for the one dimension that may be dynamic or 0. NULL if there is none.
static inline oh_value oh_constant_target(oh_pass *pass, oh_graph graph, oh_type type)
{
    int32_t rank = oh_type_rank(pass, type), open = 0;
    int64_t few[8] = {0};
    int64_t *sizes = rank <= 8 ? few : (int64_t *)oh_alloc(pass, (uint64_t)rank * sizeof *sizes);
    for (int32_t axis = 0; axis < rank; axis++) {
        oh_dim dim = oh_type_dim(pass, type, axis);
        sizes[axis] = oh_is_number(dim) && dim.number > 0 ? dim.number : -1;
        open += sizes[axis] < 0;
    }
    return rank >= 0 && open <= 1 ? oh_constant_ints(pass, graph, rank, sizes) : NULL;
}

#endif

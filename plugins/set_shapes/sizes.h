// What follows for a declaration from the sizes that names have been given.
#ifndef SET_SHAPES_SIZES_H
#define SET_SHAPES_SIZES_H

#include "names.h"

// A number if the dimension's name has a size, or is an expression over such names. An unknown if its name has turned
// out to have two. Else `dim` itself.
oh_dim sizes_apply_to_dim(oh_pass *pass, oh_dim dim);

// The same for each dimension of a type. `type` itself if none changes.
oh_type sizes_apply(oh_pass *pass, oh_type type);

#endif

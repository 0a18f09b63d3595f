// Constants that are made from others.
#ifndef LIB_CONSTANTS_H
#define LIB_CONSTANTS_H

#include <onnxhost/plugin.h>

// A constant's elements under another shape, as NAME_reshaped in the constant's own graph. It is made once for all that
// want it so, and copies no data.
oh_value constant_reshaped(oh_pass *pass, oh_value constant, int32_t rank, const int64_t *sizes);

#endif

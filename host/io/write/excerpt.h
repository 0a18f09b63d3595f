// A graph as the bytes of an ONNX model, for a pass to hand to a compiler.
#ifndef HOST_IO_WRITE_EXCERPT_H
#define HOST_IO_WRITE_EXCERPT_H

#include "ir/excerpt.h"

// A vector of uint8 with STORAGE_RAW, or NULL on failure. The graphs must be sorted and their types current.
const Tensor *excerpt_encode(const Excerpt *excerpt, Error *error);

#endif

#ifndef HOST_IO_TEXT_PRINT_H
#define HOST_IO_TEXT_PRINT_H

#include "ir/model.h"

#include <stdio.h>

// Prints the model in ONNX's text syntax, with each value's `type`. Only a small model has its weights shown. Call
// shape_settle() and naming_finish() first. The caller checks the stream for errors.
void print_model(FILE *stream, const Model *model);

// Whether a model has so few weights that it is printed whole.
bool print_is_small(const Model *model);

#endif

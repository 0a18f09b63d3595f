// The header in front of a model or a function. Only that of a whole model has the doc string, producer and metadata.
#ifndef HOST_IO_TEXT_PRINT_HEADER_H
#define HOST_IO_TEXT_PRINT_HEADER_H

#include "ir/model.h"

void print_model_header(Text *text, const Model *model, bool is_whole);
void print_function_header(Text *text, const Function *function, bool is_whole);

#endif

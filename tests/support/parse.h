#ifndef TESTS_SUPPORT_PARSE_H
#define TESTS_SUPPORT_PARSE_H

#include "ir/model.h"

// Fills a new model from the text that fixture.h describes. `opset` holds unless the text has imports.
void parse_dialect(Model *model, const char *text, int32_t opset);

#endif

// Which data a print shows, and the elements of a tensor.
#ifndef HOST_IO_TEXT_PRINT_TENSOR_H
#define HOST_IO_TEXT_PRINT_TENSOR_H

#include "ir/model.h"

// What is longer than these is a weight, also in an attribute, such as a tree ensemble's.
enum {
    PRINT_LONGEST_TENSOR = 64,
    PRINT_LONGEST_LIST = 256,
    PRINT_LONGEST_STRING = 1024,
};

// The elements in braces, as parse_tensor.c reads them; `{}` if they cannot be read, or for a weight unless `is_whole`.
void print_elements(Text *text, const Tensor *tensor, bool is_whole);

#endif

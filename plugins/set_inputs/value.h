// The tensor that a user's text stands for, given the type that it must have.
#ifndef SET_INPUTS_VALUE_H
#define SET_INPUTS_VALUE_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

typedef struct Given {
    oh_tensor tensor; // NULL if the pass has failed
    const char *json; // for the report
} Given;

Given value_read(oh_pass *pass, const char *name, const char *text, oh_type type);

// Whether two tensors of one type hold the same bits.
bool value_is_same(oh_pass *pass, oh_tensor a, oh_tensor b);

#endif

// What a rewrite must know of the model's functions. Each answer is worked out once, when it is first asked for.
#ifndef LIB_CALLS_H
#define LIB_CALLS_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// Whether a value is a function's input that some call leaves out. Only an optional input of a node may read it.
bool value_may_be_left_out(oh_pass *pass, oh_value value);

// Whether the model has a function of that domain and name.
bool function_exists(oh_pass *pass, const char *domain, const char *name);

#endif

// A quantization annotation gives the scale of a tensor by its name. The host keeps such a tensor, but that is of no
// use if its readers are led around it, or to a copy, which has no annotation.
#ifndef LIB_ANNOTATIONS_H
#define LIB_ANNOTATIONS_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// Whether an annotation, or training information, names a value that is no output of a graph. False for NULL.
bool value_is_annotated(oh_pass *pass, oh_value value);

#endif

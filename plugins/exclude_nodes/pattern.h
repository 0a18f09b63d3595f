// The blocks of nodes that together compute a known function, whether spelled out or fused.
#ifndef EXCLUDE_NODES_PATTERN_H
#define EXCLUDE_NODES_PATTERN_H

#include <onnxhost/plugin.h>

// The name of a pattern; NULL past the last.
const char *pattern_name(size_t index);

// The nodes of every block of the pattern with that name, perhaps with repeats.
oh_buffer pattern_find(oh_pass *pass, const char *name);

#endif

// Inlining one call of a function.
#ifndef LIB_INLINING_H
#define LIB_INLINING_H

#include <onnxhost/plugin.h>

// Replaces a call by its function's body, with the imports that this takes. Returns NULL, or why the call stays.
// Needs: OH_REWRITES_NODES and OH_CHANGES_OPSET.
const char *call_inline(oh_pass *pass, oh_node call);

#endif

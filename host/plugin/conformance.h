// Whether nodes have only the attributes and the element types that the operator table allows. A runtime may take more
// than the specification does, so a node that does not conform is a warning, and only if a pass brought that in.
#ifndef HOST_PLUGIN_CONFORMANCE_H
#define HOST_PLUGIN_CONFORMANCE_H

#include "ir/model.h"

// Notes the nodes that the model came with and that do not conform. Its types must be settled, as for the next.
void conformance_start(Model *model);

// Warns if a node that this epoch made or changed no longer conforms.
void conformance_check(Model *model, const char *pass);

#endif

// Operators, and newer forms of operators, spelled out as others for an opset that lacks them.
#ifndef LIB_SPELLINGS_SPELLINGS_H
#define LIB_SPELLINGS_SPELLINGS_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// Replaces a node that cannot reach its opset as it is. The node is written for oh_node_opset(). Its graph
// comes to import the newest opset, and whatever is made is written for that; the caller converts it in turn,
// and spells it out again if need be. The node ends erased, or written for the newest opset by oh_set_operator().
// False, with no edit, if there is no exact spelling; `*why` may then be set to a clause that says what is in the way.
// The tags of nodes, of functions and of their inputs belong to the caller.
// Needs: OH_REWRITES_NODES, OH_CHANGES_OPSET and OH_CHANGES_METADATA.
bool spell_out(oh_pass *pass, oh_node node, const char **why);

#endif

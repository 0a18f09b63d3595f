// A rule's right side. It is first rehearsed, with no edit, since an edit that is taken back still counts as a change.
#ifndef LIB_RULES_BUILD_H
#define LIB_RULES_BUILD_H

#include "match.h"

// Whether the opset has each operator for its operands' types, and each computed value is known and fits its place.
bool build_is_possible(Match *match);

// Makes the right side and returns its result. Where that is an operator's, the root becomes that operator, and so
// keeps its name, its metadata and its output. The nodes that it makes or changes are pushed onto `nodes`, inner ones
// first.
// `elements` gets the types that the result may have, which are none if that is not known.
oh_value build(Match *match, oh_buffer *nodes, uint64_t *elements);

// Makes a node another operator with these inputs and no attributes. It keeps its name, its metadata and its first
// output.
void build_in_place(oh_pass *pass, oh_node node, const char *domain, const char *op_type, int32_t input_count,
                    const oh_value *inputs);

#endif

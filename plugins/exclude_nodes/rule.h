// A rule selects the nodes that meet all of its conditions.
#ifndef EXCLUDE_NODES_RULE_H
#define EXCLUDE_NODES_RULE_H

#include "sets.h"

// Fails the pass if a rule, the record at `index` of the parameter, is not valid.
void rule_check(oh_pass *pass, const oh_setting *rule, int32_t index);

// The rule as text for a remark.
const char *rule_text(oh_pass *pass, const oh_setting *rule);

// The nodes that a rule selects, each once, as a list of oh_node.
oh_buffer rule_select(Sets *sets, oh_pass *pass, const oh_setting *rule);

#endif

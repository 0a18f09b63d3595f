// The parsed rules as JSON, so that a tool which tests them needs no parser of its own.
#ifndef REWRITE_DESCRIBE_H
#define REWRITE_DESCRIBE_H

#include "lib/rules/rules.h"

const char *describe_rules(oh_pass *pass, const RuleSet *rules);

#endif

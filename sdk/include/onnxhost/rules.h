// The engine of the `rewrite` pass, for a plugin that carries its own rules. This is the one part of the SDK that has
// something to link: libonnxhost_rules.a and libm, which CMake knows as onnxhost::rules and pkg-config as
// onnxhost-rules. The engine becomes part of the plugin, so a later host does not change what the rules do.
#ifndef ONNXHOST_RULES_H
#define ONNXHOST_RULES_H

#include "plugin.h"

#if OH_ABI_LEVEL < 2
#error "rules need OH_ABI_LEVEL 2 or later"
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Applies the rules in `text` to every graph until none matches, with remarks on each rewrite and each near miss.
// `name` stands for their file in messages. It leaves the pass's tags as they are. O(size of the model).
// Level: 2.
// Needs: OH_REWRITES_NODES, and OH_CHANGES_OPSET if a right side has an operator of another domain.
// Fails: on NULL, or outside `run`. A mistake in a rule fails the pass as oh_fail() does, with its line and column.
void oh_apply_rules(oh_pass *pass, const char *name, const char *text);

#ifdef __cplusplus
}
#endif

#endif

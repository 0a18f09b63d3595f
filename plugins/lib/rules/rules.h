// Rewrites as text: the rule language of docs/rules.md, and what runs it.
//
//     files.c                      finding and reading a file
//     scan.c, parse.c, resolve.c   text to a checked tree (syntax.h)
//     datum.c                      the numbers, lists and strings that rules match and make
//     slots.c                      where an operand lives at a node's opset, and what an absent one means
//     meanings.c                   what an operator meant at an older opset
//     index.c, sieve.c             which rules are worth trying at a node
//     match.c, group.c             the one matcher (match.h), and lenient.c for finding rather than rewriting
//     elements.c                   the element types that a match implies
//     evaluate.c, functions.c      conditions and computed attributes
//     build.c, draft.c             a rule's right side, and each of its nodes as the opset has it
//     replace.c                    putting it in the left side's place
//     apply.c                      the sweeps and the worklists
#ifndef LIB_RULES_RULES_H
#define LIB_RULES_RULES_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// Rules in the order that they were added. A zeroed one is empty. It lasts until the callback returns.
typedef struct RuleSet {
    bool only_patterns; // its rules have no right side
    bool is_quiet;      // near misses get no remark
    bool is_sole;       // the pass does nothing but apply it, so oh_next_changed_node() may serve
    struct Rule *first, *last;
    struct Index *index; // by operator; made when it is first needed
} RuleSet;

// Adds the rules of a text. If it is wrong, the pass fails with `file`, the line, the column and the cause.
bool rules_parse(oh_pass *pass, RuleSet *rules, const char *file, const char *text);

// The same for a file.
bool rules_read(oh_pass *pass, RuleSet *rules, const char *path);

// Rewrites every graph of the model until no rule matches.
// Needs: OH_REWRITES_NODES, and OH_CHANGES_OPSET if a right side has an operator of another domain.
void rules_apply(oh_pass *pass, RuleSet *rules);

#endif

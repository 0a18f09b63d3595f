// Putting a rule's right side in the place of what it matched.
#ifndef LIB_RULES_REPLACE_H
#define LIB_RULES_REPLACE_H

#include "match.h"

// The matched nodes that a rewrite does away with, each once and the root first. The others make what the right side
// reads.
typedef struct Doomed {
    int32_t count;
    oh_node nodes[MOST_MATCHED];
} Doomed;

void replace_find_doomed(const Match *match, Doomed *doomed);

// An inner value that something else reads, so that the rewrite would compute it twice; NULL if there is none.
oh_value replace_shared_value(const Match *match, const Doomed *doomed);

// Whether the right side can be made, and would be a change.
bool replace_is_possible(Match *match);

// Pushes the nodes that it makes or changes onto `made`, and the values that lost a reader onto `released`; the caller
// erases those that nothing needs now. Fails the pass if the result's type is not what it was.
void replace(Match *match, const Doomed *doomed, oh_buffer *made, oh_buffer *released);

#endif

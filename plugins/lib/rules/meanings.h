// A rule is written for the newest opset, but a few operators once meant something else, which the operator table does
// not tell. Each side of a rule collects the old meanings that it would rest on, as a set of bits. If the sets are
// equal, as in Log(Softmax(x)) => LogSoftmax(x), the difference cancels out.
#ifndef LIB_RULES_MEANINGS_H
#define LIB_RULES_MEANINGS_H

#include "slots.h"

// Whether a version is a Softmax or the like that takes all axes from its `axis` on.
bool meaning_flattens(const Schema *schema);

// The old meanings of a call in one version. `axis` and `rank`, which may be -1, matter only if it flattens.
uint64_t meanings_of(const Term *call, const Schema *schema, int64_t axis, int32_t rank);

// What one of a set's members is, as a clause.
const char *meanings_text(uint64_t meanings);

// What a version that lacks an operand behaves as. False if that is not known.
bool meaning_of_missing(const Term *call, const Schema *schema, const char *name, Datum *datum);

// Whether an opset knows a word as the value of a string attribute.
bool meaning_has_word(const Schema *schema, int32_t opset, const char *word);

#endif

// The functions and signs of conditions and computed attributes: one row for each, with what it takes and gives.
#ifndef LIB_RULES_FUNCTIONS_H
#define LIB_RULES_FUNCTIONS_H

#include "syntax.h"

struct Match;

typedef struct Function {
    const char *name;
    // A letter for each operand and one for the result: Tensor, Number, List of numbers, Boolean. With n and b it may
    // be one or a list of them, and the result is a list if such an operand is. With l and s it may be one or a list,
    // of numbers or of truths, and counts as a list.
    const char *takes;
    char gives;
    Number (*item)(struct Match *match, const Term *term, int64_t index);
    int64_t (*length)(struct Match *match, const Term *term); // of a list; NULL where it is that of the operands
} Function;

// Ends in a row with no name.
extern const Function functions[];

// NULL if there is none.
const Function *function_named(const char *name);

#endif

// Where many rules end in one operator, a sieve spares most of them the matcher. It holds what a pattern is sure to
// need close to its root: some operators, and one number. A node's surroundings are looked at once for all its rules.
#ifndef LIB_RULES_SIEVE_H
#define LIB_RULES_SIEVE_H

#include "syntax.h"

enum {
    SIEVE_DEPTH = 4, // the root's inputs are at depth 1
    SIEVE_NUMBERS = 16,
};

// A set of operators, in which several share a bit.
typedef struct Operators {
    uint64_t bits[2];
} Operators;

typedef struct Sieve {
    Operators operators;
    double low, high; // the number lies between them; `low` is above `high` if none is needed
} Sieve;

typedef struct Surroundings {
    Operators operators;
    double numbers[SIEVE_NUMBERS];
    int32_t number_count, value_count;
    bool is_partial; // there was too much to look at
} Surroundings;

Sieve sieve_of(const Rule *rule);
void sieve_look(oh_pass *pass, oh_node node, Surroundings *around);

static inline bool sieve_passes_operators(const Sieve *sieve, const Surroundings *around)
{
    const uint64_t *needed = sieve->operators.bits, *found = around->operators.bits;
    return !((needed[0] & ~found[0]) | (needed[1] & ~found[1])) || around->is_partial;
}

static inline bool sieve_passes_number(const Sieve *sieve, const Surroundings *around)
{
    for (int32_t index = 0; index < around->number_count; index++)
        if (around->numbers[index] >= sieve->low && around->numbers[index] <= sieve->high)
            return true;
    return sieve->low > sieve->high || around->is_partial;
}

#endif

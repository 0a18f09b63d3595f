// The one matcher. It works back from a node through the producers of its inputs, and backtracks over alternatives and
// over the orders and groupings of commutative operators, within a fixed number of steps.
#ifndef LIB_RULES_MATCH_H
#define LIB_RULES_MATCH_H

#include "slots.h"

enum {
    MOST_MATCHED = 128,          // nodes in one match
    MOST_MATCH_STEPS = 20000,    // for one rule at one node
    MOST_ITEM_STEPS = 1 << 20,   // likewise, in its conditions
    MOST_FORGIVEN_MISMATCHES = 2 // in a near miss
};

// What backtracking takes back.
typedef struct Trail {
    uint64_t bound, meanings; // see meanings.h
    int32_t node_count, mismatches;
} Trail;

// Set `pass`, `accept`, and perhaps `context` and `is_lenient`; zero the rest. It is large, so keep one.
typedef struct Match {
    oh_pass *pass;
    // Has the last word on a match whose conditions hold. To say why it refuses, it returns MISMATCH(...).
    bool (*accept)(struct Match *match);
    void *context;
    // Finds what a block of nodes is, rather than proves it: see lenient.c.
    bool is_lenient;

    const Rule *rule;
    oh_node root;
    Trail trail;
    oh_node nodes[MOST_MATCHED]; // the root first; one may be there twice
    oh_value values[MOST_NAMES]; // by a name's index
    Datum data[MOST_NAMES];
    int32_t steps, item_steps;

    bool came_close; // whether an attempt failed for another reason than an operator
    bool is_explaining;
    // Mismatches are numbered as they are met. Words take memory, so only the one that is told gets any, in a last try.
    int32_t mismatch_count, first_mismatch, told_mismatch;
    const char *why;
    struct NearMiss {
        int32_t first; // its first mismatch; 0 if there is no near miss
        int32_t mismatches, node_count;
    } miss;

    Datum found, wanted; // scratch
    struct Window {
        oh_tensor tensor;
        uint64_t start, size;
        unsigned char bytes[512];
    } window; // the part of a constant that a condition read last
} Match;

// Tries the rules that can begin at a node, in their order. If one matches, `match` holds it.
bool match_node(Match *match, RuleSet *rules, oh_node node);

// False if every rule needs an operator that the model lacks.
bool match_is_possible(Match *match, RuleSet *rules);

// Tells of a node that was made since the last match_node(), as its operator may be new to the model.
void match_admit(Match *match, RuleSet *rules, oh_node node);

// The rule that came nearest to matching at a node, with `match->why` the first mismatch; NULL if none came near.
const Rule *match_explain(Match *match, RuleSet *rules, oh_node node);

// The tensor that a name of the rule stands for; NULL if it has no such name or the match does not include it.
oh_value match_value(const Match *match, const char *name);

// Notes a mismatch that leaves the operators right. It is false, unless the match goes on to explain a near miss.
#define FORGIVE(match, ...)                                                                                            \
    (match_forgives(match) &&                                                                                          \
     ((match)->mismatch_count != (match)->told_mismatch || ((match)->why = oh_format((match)->pass, __VA_ARGS__))))
#define MISMATCH(match, ...) ((void)FORGIVE(match, __VA_ARGS__), false)
bool match_forgives(Match *match);

// elements.c: sets of element types, with a bit for each and bit 0 for what is no tensor. The types that a value may
// have, given the nodes of the match; those that an operand takes; and a set's only member, or 0.
#define ELEMENT(element) (UINT64_C(1) << (element))
#define NO_TENSOR ELEMENT(0)
uint64_t match_elements(const Match *match, oh_value value);
uint64_t elements_of_operand(const SchemaOperand *operand);
int32_t only_element(uint64_t elements);

// evaluate.c: how many items a term has, or -1 if that is not known; one of them; and all of them, if they are few and
// fixed. A number is its own item at any index.
int64_t evaluate_length(Match *match, const Term *term);
Number evaluate_item(Match *match, const Term *term, int64_t index);
bool evaluate_datum(Match *match, const Term *term, Datum *datum);
const char *evaluate_text(const Match *match, const Term *term); // of a string, or a name for one

// lenient.c: whether a node hands on the numbers of its first input; the value whose numbers this one has; and the
// number in a constant of one element, or in a cast or the square root of one.
bool lenient_is_transparent(oh_pass *pass, oh_node node);
oh_value lenient_origin(oh_pass *pass, oh_value value);
bool lenient_scalar(oh_pass *pass, oh_value value, double *number);
bool lenient_is_close(double number, double expected);

#endif

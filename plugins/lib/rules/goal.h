// What the files of the matcher share. The work that remains is a list of goals on the C stack. A step succeeds only if
// all that follows it does, so returning false is backtracking; the step that made a choice puts the trail back.
#ifndef LIB_RULES_GOAL_H
#define LIB_RULES_GOAL_H

#include "match.h"

typedef struct Goal {
    bool (*step)(Match *match, const struct Goal *goal);
    const struct Goal *next;
} Goal;

// An operand of a node.
typedef struct Place {
    oh_value value; // NULL for an attribute, or an input that is left out
    oh_node node;   // NULL where there is only the value
    const Term *call;
    Slot slot;
    const oh_value *peers; // the operands that it is broadcast with, itself included; NULL if it is not broadcast
    int32_t peer_count;
} Place;

static inline bool proceed(Match *match, const Goal *goal)
{
    return ++match->steps <= MOST_MATCH_STEPS && goal->step(match, goal);
}

bool match_term(Match *match, const Term *term, const Place *place, const Goal *next);

// One rule at one node.
bool match_rule(Match *match, const Rule *rule, oh_node node);

// Adds a node to the match; false if there is no room.
bool match_add(Match *match, oh_node node);

// In a lenient match, adds the nodes that hand a value on, and returns its origin; else returns the value.
oh_value match_look_through(Match *match, oh_value value);

// data.c: a literal or a parameter that is no tensor; and all that a call does not mention.
bool match_data(Match *match, const Term *term, const Place *place);
bool match_defaults(Match *match, const Term *call, oh_node node);

// group.c: a commutative operator, and whether a node can be its top.
bool match_group(Match *match, const Term *call, oh_node node, const Goal *next);
bool group_takes(Match *match, const Term *call, oh_node node);

#endif

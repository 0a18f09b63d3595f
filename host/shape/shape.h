// Shape inference as the rest of the host sees it. Answers are always current: each question first catches up with the
// model's dirty lists, as far as the answer depends on it.
#ifndef HOST_SHAPE_SHAPE_H
#define HOST_SHAPE_SHAPE_H

#include "shape/rule.h"

typedef struct Shapes Shapes;

// How far inference goes where it can prove nothing: for an operator that has no rule, or may be newer than its rule.
typedef enum Belief {
    BELIEF_PROVED,   // nowhere: for a pass that rewrites nodes, and for judging any pass
    BELIEF_DECLARED, // as far as the model declares, less what looks stale: for what is written, and between passes
    BELIEF_LIKELY,   // all that is declared, and the newest rule: for a pass that only reports
} Belief;

Shapes *shape_new(Model *model);
void shape_free(Shapes *shapes);
Facts *shape_facts(Shapes *shapes);

// Memory that lasts as long as `shapes`.
Arena *shape_arena(Shapes *shapes);

// Adds a rule, which must outlive `shapes`. False if the operator has one for that version.
bool shape_add_rule(Shapes *shapes, const char *domain, const ShapeRule *rule);

// Makes the rules count that were added after shape_start(). The contradictions that they find are warnings.
void shape_apply_new_rules(Shapes *shapes);

// Whether an operator exists at that version of its domain, as far as the rules tell.
bool shape_has_operator(const Shapes *shapes, const Name *domain, const Name *op_type, int32_t version);

// Whether a node is an operator of the default domain that a pass may take at its word: it calls no function, was read
// with the inputs and outputs that it needs, and has no opset or attribute that is newer than the rules.
bool shape_is_standard(const Shapes *shapes, const Node *node);

// The user says that the model's declarations are current, so no belief is weaker than BELIEF_DECLARED. Call it before
// shape_start().
void shape_trust_declarations(Shapes *shapes);

// Infers a verified model for the first time, and warns of its contradictions and of an opset newer than the rules.
void shape_start(Shapes *shapes);

// Holds for the questions that follow. It costs nothing if every operator has a rule.
void shape_believe(Shapes *shapes, Belief belief);

// Says that the running pass has declared a value's type. That counts as proved if the pass has seen only what is.
void shape_vouch(Shapes *shapes, Value *value);

// Says that the running pass has read a value's declaration, which may be stale.
void shape_note_reading(Shapes *shapes, const Value *value);

Fact shape_fact_of(Shapes *shapes, Value *value);

static inline const Type *shape_type_of(Shapes *shapes, Value *value)
{
    return shape_fact_of(shapes, value).type;
}

// A declared dimension as one that arithmetic takes: unknown unless its name is one that the model's inputs have.
Dim shape_adopt_dim(Shapes *shapes, Dim dim);
const Type *shape_adopt_type(Shapes *shapes, const Type *declared);

// Changes the opset that a node is written for.
void shape_set_node_opset(Shapes *shapes, Node *node, int32_t version);

// Brings every value's `type` up to date.
void shape_settle(Shapes *shapes);

// Settles a verified model after a pass, with BELIEF_PROVED. Fails with STATUS_MODEL if it has a contradiction that it
// did not have before.
bool shape_check(Shapes *shapes, Error *error);

// A node for which shape_check() would fail as things stand, with `why` its description and the cause; else NULL.
Node *shape_broken_node(Shapes *shapes, Text *why);

// Warns of a branch that the passes have left unable to run. Call it after the last one.
void shape_warn_of_branches(Shapes *shapes);

// The type that a pass must leave a value: NULL if it comes from a node that could not run when the model was read, or
// from one behind it.
const Type *shape_type_to_keep(Shapes *shapes, Value *value);

// Completes and corrects the declared types of the graphs' outputs. With `only_new`, just those that declare nothing.
void shape_update_outputs(Shapes *shapes, bool only_new);

#endif

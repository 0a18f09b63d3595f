// Shape inference as the rest of the host sees it. Answers are always current: each question first catches up with the
// model's dirty lists, as far as the answer depends on it.
#ifndef HOST_SHAPE_SHAPE_H
#define HOST_SHAPE_SHAPE_H

#include "shape/rule.h"

typedef struct Shapes Shapes;

Shapes *shape_new(Model *model);
void shape_free(Shapes *shapes);
Facts *shape_facts(Shapes *shapes);

// Memory that lasts as long as `shapes`.
Arena *shape_arena(Shapes *shapes);

// Adds a rule, which must outlive `shapes`, before shape_start(). False if the operator has one for that version.
bool shape_add_rule(Shapes *shapes, const char *domain, const ShapeRule *rule);

// Whether an operator exists at that version of its domain, as far as the rules tell.
bool shape_has_operator(const Shapes *shapes, const Name *domain, const Name *op_type, int32_t version);

// Infers a verified model for the first time, and warns of its contradictions and of an opset newer than the rules.
void shape_start(Shapes *shapes);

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

// Settles a verified model after a pass. Fails with STATUS_MODEL if it has a contradiction that it did not have before.
bool shape_check(Shapes *shapes, Error *error);

// Warns of a branch that the passes have left unable to run. Call it after the last one.
void shape_warn_of_branches(Shapes *shapes);

// Whether a value comes from a node that could not run when the model was read, or from one behind it.
bool shape_is_in_doubt(const Value *value);

// Completes and corrects the declared types of the graphs' outputs. With `only_new`, just those that declare nothing.
void shape_update_outputs(Shapes *shapes, bool only_new);

#endif

// A plan computes a list of sizes anew from what the walk has passed, as pieces that a Concat joins.
#ifndef PLUGINS_SIMPLIFY_SHAPES_PLAN_H
#define PLUGINS_SIMPLIFY_SHAPES_PLAN_H

#include "known.h"

typedef enum PieceKind {
    PIECE_VALUE,    // `source` itself
    PIECE_CONSTANT, // `numbers`
    PIECE_GATHER,   // the elements of `source` at `numbers`
    PIECE_RAISED,   // the scalar `source` as a list
} PieceKind;

typedef struct Piece {
    PieceKind kind;
    oh_value source;
    bool takes_shape; // `source` stands for its Shape, which has yet to be made
    int32_t length;
    Sizes numbers;
} Piece;

typedef struct Plan {
    int32_t count;
    Piece pieces[MOST_SIZES];
} Plan;

// False if some element cannot be had. Values that exist cost nothing, but keep alive what computes them, so it is
// worth asking both with and without `reuses`.
bool plan_make(const Scope *scope, const List *list, bool reuses, Plan *plan);

// How many fewer nodes there are if a plan takes the place of `node`.
int32_t plan_gain(oh_pass *pass, const Plan *plan, oh_node node);

// Adds the plan's nodes before `node`, and returns their result.
oh_value plan_build(const Scope *scope, const Plan *plan, const List *list, oh_node node);

#endif

// The plan of a conversion. A *site* is a part of the model that has one precision: a node, or a place where values
// pass into a subgraph or a function. A *flow* is a value, which is made at one site and read at others. A Cast goes
// wherever the two ends of a flow differ.
//
//     flows.c      the values, with their element types, which inference leaves open inside functions
//     sites.c      the sites, and those that ONNX holds to their type
//     keep.c       the nodes that the user holds to theirs
//     hazards.c    the sites that 16 bits would compute wrongly, with marks.c and constants.c
//     choose.c     the sites that only move data, which take the type that needs fewer Casts
//     remarks.c    what the user is told
//     rewrite.c    the edits
#ifndef CONVERT_PRECISION_PLAN_H
#define CONVERT_PRECISION_PLAN_H

#include "lib/kernels/weights.h"

#include <onnxhost/plugin.h>

#include <stdbool.h>

// Of two sites that are joined, the choice that is later in this list holds.
typedef enum Choice {
    CHOICE_OPEN,
    CHOICE_CONVERTED,
    CHOICE_KEPT,
} Choice;

typedef enum Reason {
    REASON_NONE,
    REASON_INTERFACE, // it must fit something that stays
    REASON_ASKED,
    REASON_UNKNOWN_OPERATOR,
    REASON_UNKNOWN_TYPE,
    REASON_OPSET,
    REASON_SENSITIVE,
    REASON_SIZE,
    REASON_POSITION,
    REASON_NORM,
    REASON_CONSTANT,
    REASON_LARGE,
    REASON_FLOOR,
    REASON_CRASH,
    REASON_CASTS,
} Reason;

typedef struct Flow Flow;
typedef struct Reading Reading;

// Joined sites form a tree, whose root speaks for all.
typedef struct Site {
    struct Site *parent;
    Choice choice;
    Reason reason;
    const Flow *culprit;   // for REASON_CONSTANT
    Reading *first, *last; // what it reads
    uint8_t traced;        // for hazards.c
    bool is_in_norm;       // for marks.c
    struct Tally *tally;   // for choose.c
} Site;

// One input of a node, or with no node a value's being the output of a graph.
struct Reading {
    Flow *flow;
    Site *site;
    oh_node node;
    int32_t index;
    bool takes_any; // as Shape does, so it needs no Cast
    Reading *next_of_flow, *next_of_site;
};

// What is known of one part of a type; 0 for nothing. One that may still learn has a `same`, which leads to the root of
// its set, and there to itself.
typedef struct Guess {
    struct Guess *same;
    int32_t value;
} Guess;

struct Flow {
    oh_value value;
    int32_t element;   // of the tensors in it; 0 if that is unknown
    bool is_container; // or anything else that Cast does not take
    bool is_subject;   // it is floating, but neither double nor of the target type
    oh_tensor constant;
    Site made, *shown; // the latter where it is a graph's output
    Reading *first, *last;
    Flow *next;

    Guess element_guess, kind_guess; // for flows.c
    uint32_t marks;                  // those of hazards.h
    bool is_mask;                    // for constants.c, as are the next two
    bool has_extent;
    Extent extent;
};

typedef struct Plan {
    oh_pass *pass;
    int32_t target;
    const char *target_name;
    bool keeps_interface;
    Flow *first, *last;
} Plan;

// How the values of an If, a Loop, a Scan, a SequenceMap or a call pass into its graphs and out again.
typedef struct Passage {
    oh_graph graphs[2];
    int32_t graph_count;
    int32_t input_shift;   // a graph's input i is the node's input i + input_shift
    int32_t output_shift;  // the node's output i is a graph's output i + output_shift
    int32_t carried;       // so many of the node's outputs also feed the graph's inputs,
    int32_t first_carried; // from this one on
} Passage;

// flows.c

// Finds every value's element type.
void flows_find(Plan *plan);

// NULL for NULL.
Flow *flow_of(const Plan *plan, oh_value value);

// For any other node the result has no graphs.
Passage passage_of(oh_pass *pass, oh_node node);

// Whether a subgraph or a function is run only by nodes with a passage, so that its inputs and outputs may change type.
bool graph_is_enclosed(oh_pass *pass, oh_graph graph);

// Whether a node is one of the operators in a list that has a space before and after each.
bool node_is_in(oh_pass *pass, oh_node node, const char *list);

// Operators whose result has elements of their operands and no others.
#define MOVERS                                                                                                         \
    " CastLike CenterCropPad Compress Concat ConcatFromSequence ConstantOfShape DepthToSpace Expand Flatten Gather "   \
    "GatherElements GatherND Identity Optional OptionalGetElement Reshape ReverseSequence SequenceAt "                 \
    "SequenceConstruct SequenceEmpty SequenceErase SequenceInsert Slice SpaceToDepth Split SplitToSequence Squeeze "   \
    "Tile Transpose Trilu Unsqueeze Cast "

// sites.c

void sites_find(Plan *plan);
Site *site_root(Site *site);
void site_join(Site *a, Site *b);

// A site that is kept already keeps its reason.
void site_keep(Site *site, Reason reason);

// NULL for NULL, for a constant and for a node with a passage.
Site *site_of(const Plan *plan, oh_node node);

// Keeps a node at the user's wish, with all that is in its subgraphs or its function.
void sites_keep_node(const Plan *plan, oh_node node);

// keep.c

void keep_what_is_asked(const Plan *plan, const oh_setting *list);

// hazards.c

void hazards_find(Plan *plan);

// constants.c

// Whether a constant is what a layer has learned, rather than a setting.
bool flow_is_weight(oh_pass *pass, const Flow *flow);

// Whether a constant has a number that is too large for the target type, or only numbers that are too small.
bool flow_overflows(const Plan *plan, Flow *flow);
bool flow_vanishes(const Plan *plan, Flow *flow);

// The tensor of a constant or of a ConstantOfShape, in the target type.
oh_tensor constant_converted(const Plan *plan, const Flow *flow, oh_tensor tensor);

// choose.c

void choose_open_sites(Plan *plan);

// The element type that a flow has at a site, once all are chosen.
int32_t element_at(const Plan *plan, const Flow *flow, Site *site);

// remarks.c and rewrite.c

void remark_on_nodes(const Plan *plan);
void rewrite_model(Plan *plan);

#endif

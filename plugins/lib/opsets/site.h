// A way takes one node across one change of its operator, up or down.
//
// While a model is converted its graphs import the newest opset. So a way writes the nodes that it adds for that one,
// whatever the target, and they come down through the same rows.
#ifndef LIB_OPSETS_SITE_H
#define LIB_OPSETS_SITE_H

#include "lib/nodes.h"
#include "opsets.h"

enum {
    FIRST_CAST_LIKE = 15,
    NO_TENSOR = 1 // in a set of element types, whose bit 0 is free
};

typedef enum Presence {
    ALWAYS_GIVEN = 1,
    NEVER_GIVEN = 2,
    SOMETIMES_GIVEN = ALWAYS_GIVEN | NEVER_GIVEN,
} Presence;

// A node on its way. For the model's own nodes the types are read before the first edit, so that they do not suffer
// from a rewrite upstream.
typedef struct Site {
    oh_pass *pass;
    Conversion *conversion;
    oh_node node;
    oh_graph graph;
    oh_type input_types[2]; // of the first two inputs
    int32_t from, to;       // opsets
    Presence sizes;         // of a Resize
    const char *why;        // it was refused
    int32_t limit;          // and the last opset that it can reach
    const char *label;      // what to call it then, if it has no name and is gone
} Site;

typedef enum Outcome {
    UNCHANGED,
    ADAPTED,  // it is now right on the other side of the change
    RESTATED, // it starts again as what it now is, from the opset that it is now written for
    REFUSED,  // it is still right on this side, since it may yet be spelled out
} Outcome;

typedef Outcome Way(Site *site);

// site.c: what the ways share.

Outcome site_refuse(Site *site, const char *reason);

// Refuses a node because of one attribute: `reason` goes on from "its attribute 'NAME'".
Outcome site_refuse_attribute(Site *site, const char *name, const char *reason);

// Makes the node another operator of the newest opset, with up to two inputs and no attributes.
Outcome site_become(Site *site, const char *op_type, oh_value a, oh_value b);

// Puts a value in the place of the node's only result, and erases the node.
Outcome site_replace(Site *site, oh_value value);

oh_value site_input(const Site *site, int32_t index);

// Whether an input is an argument of a function, which some call leaves out.
bool site_may_lack_input(const Site *site, int32_t index);

// Replaces an input, or with NULL leaves it out, and erases what only that needed.
void site_set_input(const Site *site, int32_t index, oh_value value);

// Removes an attribute if it is there.
Outcome site_drop(const Site *site, const char *name);

// Whether a string attribute is known to be `text`.
bool site_has_word(const Site *site, const char *name, const char *fallback, const char *text);

// Refuses the node unless a string attribute is known not to be `word`.
Outcome site_forbid(Site *site, const char *name, const char *word);

// Whether an integer attribute is known to be `number`.
bool site_has_int(const Site *site, const char *name, int64_t fallback, int64_t number);

// The element type of the first input, or 0.
int32_t site_element(const Site *site);

// The rank of the first input, or -1.
int32_t site_rank(const Site *site);

// Adds a node beside this one, and returns its result.
oh_value site_compute(const Site *site, const char *op_type, oh_value a, oh_value b);

// The same for an operator with an `axis`.
oh_value site_along(const Site *site, const char *op_type, int64_t axis, oh_value a, oh_value b);

// A value in another element type. With 0 that is the first input's, which takes opset 15.
oh_value site_cast(const Site *site, oh_value value, int32_t element);

// A constant scalar of any numeric type, or with 0 as in site_cast().
oh_value site_scalar(const Site *site, int32_t element, float number);

// A list of one int64.
oh_value site_int(const Site *site, int64_t number);

// One size of a tensor as such a list. It is a constant where it is known.
oh_value site_size(const Site *site, oh_value value, int64_t axis);

// Makes an input a constant if it is small and comes from constants, and returns its tensor; else NULL.
oh_tensor site_constant(const Site *site, int32_t index);

// The items of such an input of integers. NULL if they are not known.
int64_t *site_ints(const Site *site, int32_t index, int32_t *count);

// Removes an attribute and gives its contents as a value, which stays NULL where the attribute is absent or, unless it
// is `required`, an empty list. A float becomes a scalar of the type `element`. False, with the node refused, if that
// cannot be done.
bool site_take(Site *site, const char *name, int32_t kind, bool required, int32_t element, oh_value *value);

// Moves a list of integers from an attribute to an input.
Outcome site_move_to_input(Site *site, const char *name, bool required, int32_t index);

// Refuses the node because an input must become an attribute.
Outcome site_refuse_variable(Site *site, const char *name);

// references.c: what a function's callers give and leave out.

// Records a node that calls a function.
void references_add_call(oh_pass *pass, oh_graph function, oh_node call);

// Whether the calls of a function give an attribute a value. An empty list counts as none.
Presence references_presence(oh_pass *pass, oh_graph function, const char *name);

// The same, where an integer below `least` counts as none too.
Presence references_at_least(oh_pass *pass, oh_graph function, const char *name, int64_t least);

// The same for an input that is a list, and may be NULL or an argument of its function.
Presence references_list_presence(oh_pass *pass, oh_value list);

// The element types that a value in a function has over all calls, as bits; all of them where that cannot be traced.
// Outside a function an unknown type gives none.
uint64_t references_possible_types(oh_pass *pass, oh_value value);

#endif

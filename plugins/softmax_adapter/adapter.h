// An adapter rewrites a node of an old opset so that it means the same in the new one. Each operator that changed has a
// row in the table of its family. A node goes through every row that lies on its way, in the table's order.
#ifndef SOFTMAX_ADAPTER_ADAPTER_H
#define SOFTMAX_ADAPTER_ADAPTER_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

typedef enum Presence {
    ALWAYS_GIVEN = 1,
    NEVER_GIVEN = 2,
    SOMETIMES_GIVEN = ALWAYS_GIVEN | NEVER_GIVEN,
} Presence;

// A node to adapt. Types are read before the first edit, so that inference runs once and never sees half a rewrite.
typedef struct Site {
    oh_pass *pass;
    oh_node node;
    oh_graph graph;
    oh_type input_types[2]; // of the first two inputs
    int32_t from, to;       // opsets
    Presence sizes;         // of a Resize
    bool *needs_allowzero;  // set by an adapter whose result cannot take every empty tensor
} Site;

typedef enum Outcome {
    UNCHANGED,
    ADAPTED,
    REFUSED,
} Outcome;

typedef struct Adapter {
    const char *op_type; // NULL ends a table
    int32_t changed_in;  // the row is for nodes below this opset that go to it or past it
    Outcome (*adapt)(const Site *site);
    int32_t since;      // where it is not 0, the first opset that has the operator, whatever the host knows of it
    const char *domain; // of an operator outside the default domain whose meaning follows that domain's opset
} Adapter;

extern const Adapter attribute_adapters[], experimental_adapters[], flattening_adapters[], resize_adapters[];

// adapter.c: what the families share.

// Records why the node cannot be adapted.
Outcome adapter_refuse(const Site *site, const char *reason);

// The element type of the first input, or 0.
int32_t adapter_element(const Site *site);

// A value of floats in another element type.
oh_value adapter_cast(const Site *site, oh_value value, int32_t element);

// A constant scalar of any numeric type.
oh_value adapter_scalar(const Site *site, int32_t element, float number);

// Removes an attribute and gives its contents as a value, which stays NULL where the attribute is absent or, unless it
// is `required`, an empty list. A float becomes a scalar of the type `element`. False, with the node refused, if that
// cannot be done.
bool adapter_take(const Site *site, const char *name, int32_t kind, bool required, int32_t element, oh_value *value);

// references.c: what a function's callers leave out.

// Records a node that calls a function.
void references_add_call(oh_pass *pass, oh_graph function, oh_node call);

// Whether the calls of a function give an attribute a value. An empty list counts as none.
Presence references_presence(oh_pass *pass, oh_graph function, const char *name);

// The same, where an integer below `least` counts as none too.
Presence references_at_least(oh_pass *pass, oh_graph function, const char *name, int64_t least);

// The same for an input that is a list, and may be NULL or an argument of its function.
Presence references_list_presence(oh_pass *pass, oh_value list);

#endif

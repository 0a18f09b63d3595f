// What an operator's shape rule sees and may do. A rule states only what holds on every run that succeeds; an output
// that it does not set is unknown. The engine gives each unknown dimension of an output a symbol of its own.
#ifndef HOST_SHAPE_RULE_H
#define HOST_SHAPE_RULE_H

#include "shape/fact.h"

// One evaluation of one node.
typedef struct Infer {
    Facts *facts;
    Model *model;
    Algebra *algebra;
    Arena *scratch; // taken back when the rule returns
    const struct ShapeRule *rule;
    Node *node;
    Attributes attributes; // the node's, with references resolved
    int32_t input_count, output_count;
    const Fact *inputs; // zeroed for one that is left out
    Fact *outputs;
    struct Evaluation *evaluation; // the engine's
} Infer;

enum {
    ARITY_ANY = INT32_MAX,
    NEWEST_OPSET = 29,
    NEWEST_ML_OPSET = 5,
};

typedef struct Arity {
    int32_t least, most;
} Arity;

// A row holds from `since` until the operator's next row. One with no function says that the operator was withdrawn.
// The engine checks the arity first, and that the first `inputs.least` inputs are there unless `most` is ARITY_ANY.
typedef struct ShapeRule {
    const char *op_type;
    int32_t since;
    Arity inputs, outputs;
    void (*infer)(Infer *infer);
} ShapeRule;

typedef struct RuleFamily {
    const char *domain;
    const ShapeRule *rules;
    size_t count;
} RuleFamily;

#define RULE_FAMILY(name, domain, rules) const RuleFamily name = {domain, rules, COUNT_OF(rules)}

// Every built-in family, ending in NULL.
extern const RuleFamily *const rule_families[];

// The version of its domain that the node is written for. A node whose rule does not ask is not inferred again when
// that changes within one row.
int32_t infer_opset(const Infer *infer);

// Whether that version is at least `since`. If it is, raising it cannot matter.
bool infer_is_since(const Infer *infer, int32_t since);

// Inputs. Any index is allowed, and one that is left out has nothing known.

bool input_is_given(const Infer *infer, int32_t index);
const Type *input_type(const Infer *infer, int32_t index);
int32_t input_element(const Infer *infer, int32_t index);
int32_t input_rank(const Infer *infer, int32_t index);

// A negative axis counts from the end. Unknown if the rank is, or if the axis is out of range.
Dim input_dim(const Infer *infer, int32_t index, int64_t axis);

// The elements of an integer tensor whose count is known and small, as unknowns where they are not tracked; else NULL.
const Dim *input_values(const Infer *infer, int32_t index, int32_t *count);

// Likewise, but NULL unless every element is a number.
const int64_t *input_ints(const Infer *infer, int32_t index, int32_t *count);
const double *input_reals(const Infer *infer, int32_t index, int32_t *count);

// The one element of an integer tensor, or unknown.
Dim input_scalar(const Infer *infer, int32_t index);

// Attributes. One of the wrong kind is a contradiction.

const Attribute *attribute_of(Infer *infer, const char *name, AttributeKind kind);
int64_t attribute_int(Infer *infer, const char *name, int64_t fallback);
float attribute_float(Infer *infer, const char *name, float fallback);
const char *attribute_string(Infer *infer, const char *name, const char *fallback);

// Whether it is absent, 0 or 1. Runtimes differ on whether another number is true.
bool attribute_is_flag(Infer *infer, const char *name);

// NULL, with a count of 0, if it is absent.
const int64_t *attribute_ints(Infer *infer, const char *name, int32_t *count);

// Outputs. An index that the node lacks is ignored.

// Scratch space for `count` dimensions, all unknown.
Dim *infer_dims(const Infer *infer, int32_t count);
void output_type(Infer *infer, int32_t index, const Type *type);

// `rank` may be RANK_UNKNOWN, and `dims` NULL for all unknown.
void output_tensor(Infer *infer, int32_t index, int32_t element, int32_t rank, const Dim *dims);

// The shape of an input with another element type.
void output_like(Infer *infer, int32_t index, int32_t element, int32_t input);

// The elements of an output whose type is already set. The engine drops them unless the type has that count.
void output_values(Infer *infer, int32_t index, int32_t count, const Dim *values);

// Says that the node cannot run on these inputs. The engine then keeps only the outputs' element types.
void infer_contradiction(Infer *infer, const char *format, ...) PRINTF_LIKE(2, 3);

// Turns a negative axis into one from the front. False if the rank is unknown, and with a contradiction if the axis is
// out of range.
bool infer_axis(Infer *infer, int64_t *axis, int32_t rank);

// The more telling of two sizes that the operator requires to be equal; a contradiction if they are different numbers.
Dim infer_equal(Infer *infer, Dim a, Dim b);

// The same for two element types.
int32_t infer_same_element(Infer *infer, int32_t a, int32_t b);

// Broadcasts two shapes into scratch space of the larger rank; a contradiction if they cannot be.
Dim *infer_broadcast(Infer *infer, int32_t rank_a, const Dim *a, int32_t rank_b, const Dim *b);

Dim infer_product(const Infer *infer, int32_t count, const Dim *dims);

// Infers a subgraph of the node from one fact for each of its inputs, and returns one for each of its outputs, in
// scratch space. Unknown dimensions of the inputs get symbols, and no symbol made inside comes out. A rule may call it
// again with wider facts; the last call decides what is known inside, so it must hold on every iteration. A subgraph
// that the rule does not infer is inferred with nothing known of its inputs but their declared element types.
const Fact *infer_subgraph(Infer *infer, Graph *subgraph, const Fact *inputs);

// Whether an input is left out, by the node itself or by the call of the function whose argument it reads.
bool infer_input_is_absent(const Infer *infer, int32_t index);

// How many subgraphs with inputs enclose the node. A rule that iterates must not do so when this is more than a few,
// or the work would double with each level.
uint32_t infer_loop_depth(const Infer *infer);

#endif

// What is known about a value: its type, and for a small tensor its elements.
#ifndef HOST_SHAPE_FACT_H
#define HOST_SHAPE_FACT_H

#include "ir/model.h"
#include "shape/dim.h"

// The most elements that are tracked.
enum {
    CONTENTS_LIMIT = 256
};

// A floating-point element that is computed from sizes.
typedef struct Fraction {
    Dim numerator;
    int64_t denominator; // 1 or more
} Fraction;

// Immutable and interned. Exactly one of the arrays is set.
typedef struct Contents {
    uint32_t count;
    uint32_t level;            // the highest of its symbols'
    const Dim *values;         // the elements in row-major order, as integers; each may be unknown
    const double *reals;       // the elements of a floating-point tensor, all known
    const Type *const *items;  // the type of each item of a sequence
    const Fraction *fractions; // the elements of a floating-point tensor, not all known
    bool has_only_sizes;       // no expression among `values` is negative, even if its bounds allow it
} Contents;

// A zeroed Fact says nothing. Equal facts have equal pointers.
typedef struct Fact {
    const Type *type;
    const Contents *contents;
} Fact;

static inline bool fact_same(Fact a, Fact b)
{
    return a.type == b.type && a.contents == b.contents;
}

// Where facts are made.
typedef struct Facts {
    Model *model;
    Algebra *algebra;
    Table contents;
} Facts;

// Whether the elements of such a tensor are tracked as `values`, or as `reals` and `fractions`.
bool element_is_integer(int32_t element);
bool element_is_real(int32_t element);

// The number that an integer type keeps of these bits; unknown for a uint64 past INT64_MAX.
Dim element_wrap(int32_t element, uint64_t bits);

// These copy the array. They return NULL if it is longer than CONTENTS_LIMIT or tells nothing.
const Contents *contents_of_values(Facts *facts, size_t count, const Dim *values);
const Contents *contents_of_sizes(Facts *facts, size_t count, const Dim *values); // sets `has_only_sizes`
const Contents *contents_of_fractions(Facts *facts, size_t count, const Fraction *fractions);
const Contents *contents_of_reals(Facts *facts, size_t count, const double *reals);
const Contents *contents_of_items(Facts *facts, size_t count, const Type *const *items);

// The type of a stored tensor, and its elements if it is of a kind that shapes are computed from.
Fact fact_of_tensor(Facts *facts, const Tensor *tensor);

// The tensor that a fact describes, if every element is known exactly; else NULL.
const Tensor *fact_to_tensor(Facts *facts, Fact fact);

// What holds of a value that is one of the two.
const Type *type_join(Facts *facts, const Type *a, const Type *b);
Fact fact_join(Facts *facts, Fact a, Fact b);

// The fact with every symbol of this level or deeper made unknown.
Fact fact_below_level(Facts *facts, Fact fact, uint32_t level);

#endif

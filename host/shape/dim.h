// Arithmetic on dimensions. Results are canonical and interned, so dim_same() recognises equal expressions. An unknown
// operand, an overflow, a division by zero or an expression past the size limit gives dim_unknown().
#ifndef HOST_SHAPE_DIM_H
#define HOST_SHAPE_DIM_H

#include "ir/type.h"

typedef struct Algebra Algebra;

Algebra *algebra_new(Model *model);
void algebra_free(Algebra *algebra);

// Whether the name, such as "", "?" or "None", stands for any size and not for one.
bool dim_name_is_placeholder(const Name *name);

// The size, 0 or more, that a model's inputs call `name`. The name is opaque even if it reads as an expression.
// dim_unknown() for a placeholder.
Dim dim_named(Algebra *algebra, const Name *name);

// A nameless size, 0 or more, that equals only itself. The same arguments give the same symbol.
Dim dim_fresh(Algebra *algebra, const Object *owner, uint32_t index, uint32_t level);

Dim dim_add(Algebra *algebra, Dim a, Dim b);
Dim dim_subtract(Algebra *algebra, Dim a, Dim b);
Dim dim_multiply(Algebra *algebra, Dim a, Dim b);
Dim dim_floor_divide(Algebra *algebra, Dim a, Dim b); // as Python's //
Dim dim_ceil_divide(Algebra *algebra, Dim a, Dim b);
Dim dim_modulo(Algebra *algebra, Dim a, Dim b); // as Python's %
Dim dim_min(Algebra *algebra, Dim a, Dim b);
Dim dim_max(Algebra *algebra, Dim a, Dim b);

// The size that two sizes broadcast to, given that they do. A number other than 1 wins even against an unknown.
Dim dim_broadcast(Algebra *algebra, Dim a, Dim b);

// INT64_MIN and INT64_MAX stand for no bound.
typedef struct Bounds {
    int64_t low, high;
} Bounds;

Bounds dim_bounds(Dim dim);

// Whether a <= b can be proved.
bool dim_at_most(Algebra *algebra, Dim a, Dim b);

// Whether it can be proved never to equal the number.
bool dim_is_never(Algebra *algebra, Dim dim, int64_t number);

// Whether `dim` is `divisor` times an expression and a fraction, and so is 0 whenever `divisor` is.
bool dim_has_factor(Dim dim, Dim divisor);

// Whether some symbol occurs in both.
bool dim_shares_symbol(Dim a, Dim b);

// What `dim` comes to on the runs where `known` equals `number`.
Dim dim_given(Algebra *algebra, Dim dim, Dim known, int64_t number);

// How much it takes to write: 0 for a number, and more for one that has no text than for any that has.
uint32_t dim_complexity(Dim dim);

// The largest magnitude among its coefficients and its constant.
uint64_t dim_largest_coefficient(Dim dim);

// Whether it is one name of the model's inputs and no more.
bool dim_is_named(Dim dim);

#endif

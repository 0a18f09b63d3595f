// The inside of the algebra. A dimension that is not a number is a polynomial with integer coefficients over atoms, and
// an atom is a symbol or an operation that no polynomial can express. Polynomials are worked on in a fixed-size form on
// the stack, and only results are interned.
#ifndef HOST_SHAPE_ALGEBRA_EXPRESSION_H
#define HOST_SHAPE_ALGEBRA_EXPRESSION_H

#include "shape/dim.h"
#include "support/table.h"

enum {
    DEGREE_LIMIT = 8,  // atoms in a term
    TERM_LIMIT = 32,   // terms in a polynomial
    OPERAND_LIMIT = 8, // of an atom
    SIZE_LIMIT = 160,  // symbols, numbers and operations in an expression as it is written
    MEMO_COUNT = 1024,
};

// In the order in which they are written.
typedef enum Form {
    FORM_NAMED,
    FORM_FRESH,
    FORM_QUOTIENT,
    FORM_REMAINDER,
    FORM_MIN,
    FORM_MAX,
    FORM_BROADCAST,
    FORM_SUM, // the one that is not an atom
} Form;

typedef struct Expression Expression;

typedef struct Term {
    int64_t coefficient; // never 0 or INT64_MIN
    uint32_t degree;
    const Expression *atoms[DEGREE_LIMIT]; // sorted
} Term;

struct Expression {
    Symbol symbol;
    Form form;
    uint32_t size;
    uint32_t count;   // of operands or terms
    bool is_writable; // as a part of a larger expression
    Bounds bounds;
    union {
        const Name *name;
        uint64_t identity; // of a fresh symbol
        const Dim *operands;
        const Term *terms;
    };
};

// Terms are sorted by falling degree and then by their atoms, an order that multiplication keeps.
typedef struct Polynomial {
    bool failed; // by an unknown, an overflow or a limit; it sticks
    uint32_t count;
    Term terms[TERM_LIMIT];
} Polynomial;

typedef Dim (*Operation)(Algebra *algebra, Dim a, Dim b);

typedef struct Memo {
    Operation operation;
    Dim a, b, result;
} Memo;

struct Algebra {
    Model *model;
    Table expressions;
    Map by_text; // the expression that each Name stands for
    Text text;
    Memo memos[MEMO_COUNT];
};

// NULL for a number, an unknown, or a name that a model only declared.
static inline const Expression *expression_of(Dim dim)
{
    return dim.symbol && dim.symbol->is_expression ? (const Expression *)dim.symbol : NULL;
}

static inline Dim expression_dim(const Expression *expression)
{
    return (Dim){0, &expression->symbol};
}

static inline bool dim_is_opaque(Dim dim)
{
    return dim.symbol && !dim.symbol->is_expression;
}

static inline uint64_t number_magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

// Python's // and %. The divisor is not 0, nor -1 under INT64_MIN.
static inline int64_t number_floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline int64_t number_modulo(int64_t a, int64_t b)
{
    int64_t rest = a % b;
    return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}

// The greatest common divisor of the magnitudes, neither of which is INT64_MIN's.
int64_t number_gcd(int64_t a, int64_t b);

// expression.c

// The layers of a model repeat the same few operations, so recent results are remembered. Unknown if an operand is.
Dim algebra_apply(Algebra *algebra, Operation operation, Dim a, Dim b);

// These intern what they are given without simplifying it.
Dim expression_atom(Algebra *algebra, Form form, uint32_t count, const Dim *operands);
Dim expression_sum(Algebra *algebra, const Polynomial *polynomial);

// Total orders by structure alone, so that a shape is written the same way whatever was inferred before it.
int expression_compare(Dim a, Dim b);
int term_compare(const Term *a, const Term *b); // ignores the coefficients

// polynomial.c

void polynomial_clear(Polynomial *polynomial);
void polynomial_set(Polynomial *polynomial, Dim dim);
void polynomial_add_term(Polynomial *sum, const Term *term);
void polynomial_add_number(Polynomial *sum, int64_t number);
void polynomial_add(Polynomial *sum, Dim dim, int64_t factor);
void polynomial_add_product(Polynomial *sum, const Polynomial *polynomial, const Term *factor);
void polynomial_scale(Polynomial *polynomial, int64_t factor);
int64_t polynomial_constant(const Polynomial *polynomial);

// The greatest common divisor of the coefficients but the constant; 0 if there are none.
int64_t polynomial_stride(const Polynomial *polynomial);

// The greatest term that divides every term, with a positive coefficient. The polynomial is not 0.
Term polynomial_common_factor(const Polynomial *polynomial);

// False unless there is no remainder.
bool polynomial_divide(const Polynomial *dividend, const Polynomial *divisor, Polynomial *quotient);
bool term_divide(const Term *dividend, const Term *divisor, Term *quotient);
Term term_gcd(const Term *a, const Term *b);
Term term_without(const Term *term, uint32_t index);

// bounds.c

Bounds bounds_of_terms(uint32_t count, const Term *terms);
Bounds bounds_of_atom(Form form, uint32_t count, const Dim *operands);

// spelling.c

// Whether the name can stand in an expression without being read as something else.
bool spelling_can_hold(const Name *name);
void spelling_append(Text *text, Dim dim);

#endif

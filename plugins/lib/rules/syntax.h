// A rule as a tree. Patterns, conditions and results share one grammar; resolve.c checks what each of them may hold.
#ifndef LIB_RULES_SYNTAX_H
#define LIB_RULES_SYNTAX_H

#include "lib/operators/operators.h"
#include "number.h"
#include "rules.h"

// A rule file is not trusted. These bound the stack and the time that one rule can take.
enum {
    MOST_NESTING = 32,
    MOST_TERMS = 512,   // in one rule
    MOST_NAMES = 64,    // in one rule; a set of them is a uint64_t
    MOST_OPERANDS = 16, // of one call, inputs and attributes each
    MOST_ITEMS = 64,    // of a list that a name stands for
    MOST_NAME_LENGTH = 100,
};

typedef struct Source {
    oh_pass *pass;
    const char *file, *text;
} Source;

// What a term stands for.
typedef enum Sort {
    SORT_TENSOR,
    SORT_NUMBER,
    SORT_NUMBERS,
    SORT_TEXT,
    SORT_TRUTH,
    SORT_TRUTHS,
} Sort;

typedef enum NameKind {
    NAME_ANY,
    NAME_FLOATING,
    NAME_INTEGER,
    NAME_CONST,
    NAME_COMPUTED,
    NAME_INT,
    NAME_INTS,
    NAME_FLOAT,
    NAME_FLOATS,
    NAME_STRING,
    NAME_MATCHED, // a statement of the left side
    NAME_MADE,    // a statement of the right side
} NameKind;

// How the kinds of parameter are written, by NameKind.
extern const char *const kind_words[NAME_MATCHED];

typedef struct Variable {
    const char *name;
    NameKind kind;
    int32_t index;
    const char *at;
    struct Term *definition; // of a statement
    uint64_t binds;          // the names that every match of the definition gives a meaning
    int32_t height;          // the most nodes in a row that the definition matches
} Variable;

typedef enum TermKind {
    TERM_NUMBER,
    TERM_TEXT,
    TERM_LIST,
    TERM_NAME,
    TERM_CALL,
    TERM_CHOICE,
    TERM_FUNCTION, // a sign such as + is one too
} TermKind;

typedef struct Term {
    TermKind kind;
    Sort sort;
    const char *at, *end;         // in the source
    const char *label, *label_at; // the attribute that it is given as, between < and >
    Number number;
    const char *text; // a string's, an operator's name, a function's name
    const Variable *variable;
    const struct Function *function;
    const char *domain;
    const Schema *oldest, *newest; // NULL for an operator that is not ONNX's
    struct Term **operands;        // a call's inputs come before its attributes
    int32_t count, input_count;
    bool is_group; // a pattern whose inputs match in any order
} Term;

typedef struct Rule {
    const char *name, *at, *end;
    const char *remark_format; // "NAME: %s"
    const Source *source;
    Variable *variables[MOST_NAMES];
    int32_t variable_count;
    const Variable *matched, *made; // the last statement of each side
    Term **conditions;
    int32_t condition_count;
    bool reads_opset;
    uint64_t kept; // the tensors of the left side that the right side reads
    struct Rule *next;
} Rule;

// Fails the pass at a place in the text, unless it has failed already. Returns false.
OH_PRINTF(3) bool source_fail(const Source *source, const char *at, const char *format, ...);

// A term as it was written, on one line.
const char *term_text(oh_pass *pass, const Term *term);

// Checks a rule that has been parsed, and fills in what follows from it.
bool rule_resolve(Rule *rule);

// The valid name that is nearest to a wrong one.
typedef struct Nearest {
    oh_pass *pass;
    const char *wrong, *best;
    int32_t distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *valid);

// "; did you mean 'BEST'?", or "" if nothing is near.
const char *nearest_hint(const Nearest *nearest);

static inline uint64_t variable_bit(const Variable *variable)
{
    return UINT64_C(1) << variable->index;
}

static inline bool term_is_list(const Term *term)
{
    return term->sort == SORT_NUMBERS || term->sort == SORT_TRUTHS;
}

// "" stands for an operand that is left out.
static inline bool term_is_absent(const Term *term)
{
    return term->kind == TERM_TEXT && !*term->text;
}

// The version of a call's operator that an opset has; NULL if it has none.
static inline const Schema *term_schema(const Term *call, int32_t opset)
{
    for (const Schema *row = call->newest; row; row = row > call->oldest ? row - 1 : NULL)
        if (row->since <= opset)
            return opset <= schema_newest_opset(call->domain) ? row : NULL;
    return NULL;
}

#endif

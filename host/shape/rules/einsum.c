// Einsum. Each letter of the equation names a size, and "..." the axes that a term does not name. Between operands both
// broadcast, as they do in NumPy and onnxruntime. onnx's inference takes a letter's size from its first use, so a 1
// there that a later operand enlarges leaves the size unknown.
#include "shape/rules/operands.h"

#include <string.h>

enum {
    LETTERS = 'z' + 1
};

// One operand's part of the equation, or the result's.
typedef struct Term {
    const char *letters;
    int32_t count;
    int32_t ellipsis; // how many letters precede "...", or -1 if it has none
} Term;

typedef struct Sizes {
    Dim of_letter[LETTERS];
    int32_t uses[LETTERS];
    bool is_first_one[LETTERS];
    int32_t ellipsis_rank; // RANK_UNKNOWN once an operand of unknown rank has "..."
    const Dim *ellipsis;
} Sizes;

static bool is_letter(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

static char *without_spaces(const Infer *infer, const char *equation)
{
    char *copy = arena_alloc(infer->scratch, strlen(equation) + 1);
    for (char *end = copy; *equation; equation++)
        if (*equation != ' ')
            *end++ = *equation;
    return copy;
}

// Reads as much as can be a term, and gathers its letters in place.
static Term read_term(char **cursor)
{
    char *letters = *cursor;
    Term term = {letters, 0, -1};
    while (term.count <= LIMIT_RANK) {
        if (is_letter(**cursor)) {
            letters[term.count++] = *(*cursor)++;
        } else if (term.ellipsis < 0 && strncmp(*cursor, "...", 3) == 0) {
            term.ellipsis = term.count;
            *cursor += 3;
        } else {
            break;
        }
    }
    return term;
}

static bool add_operand(Infer *infer, Sizes *sizes, Term term, int32_t index)
{
    if (!input_rank_within(infer, index, term.count, term.ellipsis < 0 ? term.count : LIMIT_RANK))
        return false;
    for (int32_t at = 0; at < term.count; at++) {
        unsigned char letter = (unsigned char)term.letters[at];
        Dim size = input_dim(infer, index, term.ellipsis >= 0 && at >= term.ellipsis ? at - term.count : at);
        if (sizes->uses[letter])
            size = *infer_broadcast(infer, 1, &sizes->of_letter[letter], 1, &size);
        else
            sizes->is_first_one[letter] = dim_is(size, 1);
        sizes->of_letter[letter] = size;
        sizes->uses[letter] = sizes->uses[letter] ? 2 : 1;
    }
    if (term.ellipsis < 0 || sizes->ellipsis_rank == RANK_UNKNOWN)
        return true;
    if (input_rank(infer, index) == RANK_UNKNOWN) {
        sizes->ellipsis_rank = RANK_UNKNOWN;
        return true;
    }
    int32_t rank = input_rank(infer, index) - term.count;
    sizes->ellipsis = infer_broadcast(infer, sizes->ellipsis_rank, sizes->ellipsis, rank,
                                      input_type(infer, index)->dims + term.ellipsis);
    if (rank > sizes->ellipsis_rank)
        sizes->ellipsis_rank = rank;
    return true;
}

// With no "->" the result has the unnamed axes, then the letters that occur once, in the order of their codes.
static Term implicit_result(const Infer *infer, const Sizes *sizes)
{
    char *letters = arena_alloc(infer->scratch, LETTERS);
    Term term = {letters, 0, 0};
    for (int32_t letter = 0; letter < LETTERS; letter++)
        if (sizes->uses[letter] == 1)
            letters[term.count++] = (char)letter;
    return term;
}

static bool state_result(Infer *infer, const Sizes *sizes, Term term)
{
    int32_t unnamed = term.ellipsis < 0 ? 0 : sizes->ellipsis_rank;
    if (unnamed == RANK_UNKNOWN)
        return true;
    Dim *dims = infer_dims(infer, term.count + unnamed);
    for (int32_t at = 0; at < unnamed; at++)
        if (infer->input_count == 1 || !dim_is(sizes->ellipsis[at], 0)) // onnx's inference broadcasts 0 and 1 to 1
            dims[term.ellipsis + at] = sizes->ellipsis[at];
    for (int32_t at = 0; at < term.count; at++) {
        unsigned char letter = (unsigned char)term.letters[at];
        if (!sizes->uses[letter])
            return false;
        Dim size = sizes->of_letter[letter];
        dims[at < term.ellipsis ? at : at + unnamed] =
            sizes->is_first_one[letter] ? dim_agreed(size, dim_number(1)) : size;
    }
    output_tensor(infer, 0, input_element(infer, 0), term.count + unnamed, dims);
    return true;
}

static bool follow_equation(Infer *infer, char *cursor)
{
    Sizes *sizes = ARENA_NEW(infer->scratch, Sizes);
    for (int32_t index = 0; index < infer->input_count; index++) {
        if (index > 0 && *cursor++ != ',')
            return false;
        if (!add_operand(infer, sizes, read_term(&cursor), index))
            return false;
    }
    if (!*cursor)
        return state_result(infer, sizes, implicit_result(infer, sizes));
    if (strncmp(cursor, "->", 2) != 0)
        return false;
    cursor += 2;
    Term result = read_term(&cursor);
    return !*cursor && state_result(infer, sizes, result);
}

static void einsum(Infer *infer)
{
    const char *equation = attribute_string(infer, "equation", "");
    output_tensor(infer, 0, input_element(infer, 0), RANK_UNKNOWN, NULL);
    if (!follow_equation(infer, without_spaces(infer, equation)))
        infer_contradiction(infer, "the equation '%s' does not fit its inputs", equation);
}

static const ShapeRule rules[] = {
    {"Einsum", 12, {1, ARITY_ANY}, {1, 1}, einsum},
};

RULE_FAMILY(einsum_rules, "", rules);

// Inference knows no types for a function's inputs, yet the matched nodes often tell them: an operator takes only some
// element types, and ties some of its operands to one another.
#include "lib/nodes.h"
#include "match.h"

// Values that must all have one type.
typedef struct Tie {
    oh_pass *pass;
    oh_value values[MOST_MATCHED];
    int32_t count;
    uint64_t elements;
} Tie;

uint64_t elements_of_operand(const SchemaOperand *operand)
{
    return operand->elements | (operand->flags & OPERAND_CONTAINER ? NO_TENSOR : 0);
}

int32_t only_element(uint64_t elements)
{
    return elements && !(elements & (elements - 1)) ? __builtin_ctzll(elements) : 0;
}

static uint64_t inferred_elements(oh_pass *pass, oh_value value)
{
    int32_t element = oh_element_of(pass, value);
    if (oh_type_kind(pass, oh_type_of(pass, value)) > OH_TENSOR_TYPE)
        return NO_TENSOR;
    return element > 0 && element < 64 ? ELEMENT(element) : UINT64_MAX;
}

// A node's first output at -1, and then its inputs.
static const SchemaOperand *operand_at(oh_pass *pass, oh_node node, const Schema *schema, int32_t at, oh_value *value)
{
    *value = at < 0 ? oh_output(pass, node, 0) : oh_input(pass, node, at);
    return !*value ? NULL : at < 0 ? schema_output(schema, 0) : schema_input(schema, at);
}

static void tie_to(Tie *tie, oh_value value)
{
    for (int32_t index = 0; index < tie->count; index++)
        if (tie->values[index] == value)
            return;
    if (tie->count < MOST_MATCHED)
        tie->values[tie->count++] = value;
    tie->elements &= inferred_elements(tie->pass, value);
}

static void learn_from(Tie *tie, oh_node node, oh_value value)
{
    const Schema *schema = node_schema(tie->pass, node);
    int32_t count = schema ? oh_input_count(tie->pass, node) : -1;
    for (int32_t at = -1; at < count; at++) {
        oh_value own = NULL, other = NULL;
        const SchemaOperand *operand = operand_at(tie->pass, node, schema, at, &own);
        if (!operand || own != value)
            continue;
        tie->elements &= elements_of_operand(operand);
        for (int32_t peer = -1; operand->variable && !(operand->flags & OPERAND_MIXED) && peer < count; peer++) {
            const SchemaOperand *tied = operand_at(tie->pass, node, schema, peer, &other);
            if (tied && tied->variable == operand->variable)
                tie_to(tie, other);
        }
    }
}

uint64_t match_elements(const Match *match, oh_value value)
{
    Tie tie = {.pass = match->pass, .elements = UINT64_MAX};
    tie_to(&tie, value);
    for (int32_t next = 0; next < tie.count && tie.elements & (tie.elements - 1); next++)
        for (int32_t index = 0; index < match->trail.node_count; index++)
            learn_from(&tie, match->nodes[index], tie.values[next]);
    return tie.elements ? tie.elements : UINT64_MAX; // no type fits: the model is wrong, and nothing is claimed
}

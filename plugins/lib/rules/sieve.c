#include "sieve.h"

#include "lib/numbers.h"
#include "slots.h"

#include <math.h>

enum {
    MOST_VALUES = 64 // around one node
};

// More than any type's rounding, but for the smallest numbers.
static const double rounding = 1.0 / 128, least_approximate = 1e-4;

static void add_operator(Operators *operators, const char *op_type)
{
    uint32_t hash = 0;
    for (const char *at = strcmp(op_type, "Sum") == 0 ? "Add" : op_type; *at; at++)
        hash = (hash + (unsigned char)*at) * 0x9E3779B1U;
    operators->bits[hash >> 31] |= UINT64_C(1) << (hash >> 25 & 63);
}

static void need_number(Sieve *sieve, Number number)
{
    double real = number_as_double(number), margin = number.is_approximate ? fabs(real) * rounding : 0;
    // Small numbers such as 0 and 1 recur in many rules, so the largest tells the most.
    if (isfinite(real) && (!number.is_approximate || fabs(real) > least_approximate) &&
        (sieve->low > sieve->high || fabs(real) > fabs(sieve->low))) {
        sieve->low = real - margin;
        sieve->high = real + margin;
    }
}

// `depth` is the deepest that the term can lie. Nothing in an alternative is sure to be needed.
static void add_needs(Sieve *sieve, const Term *term, int32_t depth)
{
    while (term->kind == TERM_NAME && term->variable->definition)
        term = term->variable->definition;
    if (term->kind != TERM_CALL)
        return;
    add_operator(&sieve->operators, term->text);
    depth += term->is_group && term->count > 2 ? term->count - 1 : 1;
    for (int32_t index = 0; depth <= SIEVE_DEPTH && index < term->input_count; index++) {
        const Term *operand = term->operands[index];
        // Elsewhere a number may be an attribute, or a default.
        bool is_input = term->is_group || (term->newest && term->newest->traits & SCHEMA_ELEMENTWISE &&
                                           !slot_of_input(term, term->newest, index).was_attribute);
        if (operand->kind == TERM_NUMBER && is_input)
            need_number(sieve, operand->number);
        add_needs(sieve, operand, depth);
    }
}

Sieve sieve_of(const Rule *rule)
{
    Sieve sieve = {.low = 1, .high = 0};
    add_needs(&sieve, rule->matched->definition, 0);
    return sieve;
}

static void look_at_number(oh_pass *pass, oh_value value, Surroundings *around)
{
    oh_tensor tensor = known_tensor(pass, value);
    int32_t element = tensor ? oh_element_of(pass, tensor) : 0;
    uint64_t data = 0;
    if (!element_size(element) || oh_tensor_size(pass, tensor) != element_size(element))
        return;
    oh_read_tensor(pass, tensor, 0, element_size(element), &data);
    around->is_partial |= around->number_count == SIEVE_NUMBERS;
    if (!around->is_partial)
        around->numbers[around->number_count++] = number_as_double(number_from(element, &data, 0));
}

static void look_from(oh_pass *pass, oh_node node, int32_t depth, Surroundings *around)
{
    const char *op_type = oh_op_type(pass, node);
    int32_t count = oh_input_count(pass, node);
    add_operator(&around->operators, op_type);
    // A Sum, a Max or a Min of one input puts a group's operands deeper than its pattern tells.
    around->is_partial |= count == 1 && (!strcmp(op_type, "Sum") || !strcmp(op_type, "Max") || !strcmp(op_type, "Min"));
    for (int32_t index = 0; depth < SIEVE_DEPTH && index < count && !around->is_partial; index++) {
        oh_value value = oh_input(pass, node, index);
        around->is_partial = ++around->value_count > MOST_VALUES;
        if (!value)
            continue;
        look_at_number(pass, value, around);
        if (oh_producer(pass, value))
            look_from(pass, oh_producer(pass, value), depth + 1, around);
    }
}

void sieve_look(oh_pass *pass, oh_node node, Surroundings *around)
{
    *around = (Surroundings){0};
    look_from(pass, node, 0, around);
}

// Finds the types of a node that another version of its operator does not take.
#include "misfits.h"

#include "lib/numbers.h"

int32_t operand_count(const Site *site)
{
    return oh_input_count(site->pass, site->node) + oh_output_count(site->pass, site->node);
}

Operand operand_at(const Site *site, const Schema *own, const Schema *other, int32_t place)
{
    int32_t inputs = oh_input_count(site->pass, site->node), index = place < inputs ? place : place - inputs;
    Operand operand = {site_input(site, index), index, false, schema_input(own, index), schema_input(other, index)};
    if (place >= inputs)
        operand = (Operand){oh_output(site->pass, site->node, index), index, true, schema_output(own, index),
                            schema_output(other, index)};
    // Some slots were given to another operand, and Dropout's mask became bool.
    bool is_replaced = strcmp(own->op_type, "Scan") == 0 ? own->input_count != other->input_count
                       : strcmp(own->op_type, "Resize") == 0 || strcmp(own->op_type, "Dropout") == 0 ? index > 0
                                                                                                     : false;
    if (!operand.value || !operand.own || is_replaced)
        operand.other = NULL;
    return operand;
}

int32_t operand_variable(const SchemaOperand *operand)
{
    return operand->flags & OPERAND_MIXED ? 0 : operand->variable % MOST_VARIABLES;
}

int32_t operand_element(const Site *site, const Operand *operand)
{
    int32_t element = operand->other ? oh_element_of(site->pass, operand->value) : 0;
    return element && operand_takes(operand->own, element) ? element : 0;
}

static const char *element_name(oh_pass *pass, int32_t element)
{
    const char *text = oh_type_text(pass, oh_tensor_type(pass, element, -1, NULL));
    return oh_format(pass, "%.*s", (int)strcspn(text, "["), text);
}

const char *types_misfit(const Site *site, const Schema *own, const Schema *other)
{
    oh_pass *pass = site->pass;
    const char *opsets = other < own ? "older opsets" : "later opsets";
    int32_t shared[MOST_VARIABLES] = {0};
    for (int32_t place = 0, count = operand_count(site); place < count; place++) {
        Operand operand = operand_at(site, own, other, place);
        int32_t kind = operand.other ? oh_type_kind(pass, oh_type_of(pass, operand.value)) : 0;
        if (kind > OH_SPARSE_TENSOR_TYPE && operand.own->flags & ~operand.other->flags & OPERAND_CONTAINER)
            return oh_format(pass, "in %s its '%s' must be a tensor", opsets, operand.own->name);
        int32_t element = operand_element(site, &operand);
        // Whether a tensor may stand for an optional is for the way to say.
        if (!element || !operand.other->elements)
            continue;
        if (!operand_takes(operand.other, element))
            return oh_format(pass, "%s take no %s%s for its '%s'", opsets,
                             element_is_integral(element) && other > own ? "integers such as " : "",
                             element_name(pass, element), operand.own->name);
        int32_t *first = &shared[operand_variable(operand.other)];
        if (first != shared && *first && *first != element)
            return oh_format(pass, "%s cannot mix %s and %s", opsets, element_name(pass, *first),
                             element_name(pass, element));
        *first = element;
    }
    return NULL;
}

bool types_may_misfit(const Site *site, const Schema *own, const Schema *other)
{
    if (!site->conversion->inlines || !oh_function_of(site->pass, site->graph))
        return false;
    uint64_t shared[MOST_VARIABLES] = {0};
    const SchemaOperand *first[MOST_VARIABLES] = {0};
    for (int32_t place = 0, count = operand_count(site); place < count; place++) {
        Operand operand = operand_at(site, own, other, place);
        if (!operand.other)
            continue;
        uint64_t types = references_possible_types(site->pass, operand.value);
        if (types & NO_TENSOR && operand.own->flags & ~operand.other->flags & OPERAND_CONTAINER)
            return true;
        types &= operand.own->elements;
        if (operand.other->elements && types & ~operand.other->elements)
            return true;
        int32_t variable = operand_variable(operand.other);
        first[variable] = first[variable] ? first[variable] : operand.own;
        types = shared[variable] |= types;
        if (variable && first[variable]->variable != operand.own->variable && types & (types - 1))
            return true;
    }
    return false;
}

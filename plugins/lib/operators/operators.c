// The operator table, and the searches in it.
#include "operators.h"

#include <stdatomic.h>
#include <string.h>

#define LIST(type, ...) (const type[]){__VA_ARGS__}, (int32_t)(sizeof((const type[]){__VA_ARGS__}) / sizeof(type))
#define OPERANDS(...) LIST(SchemaOperand, __VA_ARGS__)
#define ATTRIBUTES(...) LIST(SchemaAttribute, __VA_ARGS__)
#define NONE NULL, 0

typedef struct Domain {
    const char *name;
    int32_t newest;
} Domain;

#include "table.inc"

const size_t schema_count = sizeof schemas / sizeof *schemas;

int32_t schema_newest_opset(const char *domain)
{
    for (size_t index = 0; index < sizeof domains / sizeof *domains; index++)
        if (strcmp(domains[index].name, domain) == 0)
            return domains[index].newest;
    return 0;
}

const Schema *schema_first(const char *op_type)
{
    size_t low = 0, high = schema_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(schemas[middle].op_type, op_type) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < schema_count && strcmp(schemas[low].op_type, op_type) == 0 ? &schemas[low] : NULL;
}

const Schema *schema_next(const Schema *schema)
{
    const Schema *next = schema + 1;
    return next < schemas + schema_count && strcmp(next->op_type, schema->op_type) == 0 ? next : NULL;
}

const Schema *schema_previous(const Schema *schema)
{
    return schema > schemas && strcmp(schema[-1].op_type, schema->op_type) == 0 ? schema - 1 : NULL;
}

static const Schema *search(const char *op_type, int32_t opset)
{
    const Schema *found = NULL;
    for (const Schema *row = schema_first(op_type); row && row->since <= opset; row = schema_next(row))
        found = row;
    return found;
}

// A model has few operators and many nodes, so the last answer for a string's address is tried first.
const Schema *schema_find(const char *domain, const char *op_type, int32_t opset)
{
    static _Atomic uint64_t answers[256]; // an opset, and below it the index of a row
    _Atomic uint64_t *slot = &answers[(uintptr_t)op_type / 8 % (sizeof answers / sizeof *answers)];
    uint64_t answer = atomic_load_explicit(slot, memory_order_relaxed);
    const Schema *found = &schemas[(uint32_t)answer];
    if (opset <= 0 || answer >> 32 != (uint64_t)opset || strcmp(found->op_type, op_type) != 0) {
        found = search(op_type, opset);
        if (!found || opset > schema_newest_opset(found->domain))
            return NULL;
        atomic_store_explicit(slot, (uint64_t)opset << 32 | (uint64_t)(found - schemas), memory_order_relaxed);
    }
    return !(*domain | *found->domain) || strcmp(found->domain, domain) == 0 ? found : NULL;
}

static const SchemaOperand *operand_at(const SchemaOperand *operands, int32_t count, int32_t index)
{
    if (index < count)
        return &operands[index];
    return count && operands[count - 1].flags & OPERAND_VARIADIC ? &operands[count - 1] : NULL;
}

const SchemaOperand *schema_input(const Schema *schema, int32_t index)
{
    return operand_at(schema->inputs, schema->input_count, index);
}

const SchemaOperand *schema_output(const Schema *schema, int32_t index)
{
    return operand_at(schema->outputs, schema->output_count, index);
}

const SchemaAttribute *schema_attribute(const Schema *schema, const char *name)
{
    for (int32_t index = 0; index < schema->attribute_count; index++)
        if (strcmp(schema->attributes[index].fallback.name, name) == 0)
            return &schema->attributes[index];
    return NULL;
}

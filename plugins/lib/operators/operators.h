// The one table of ONNX's operators: each version's operands, element types, attributes with their defaults, and what
// a rewrite may assume of it. generate.py makes the rows from onnx's schemas. The table is plain data that needs no
// pass, so the host links it too.
#ifndef LIB_OPERATORS_OPERATORS_H
#define LIB_OPERATORS_OPERATORS_H

#include <onnxhost/abi.h>

#include <stdbool.h>

typedef enum SchemaTrait {
    // Its outputs depend on its inputs and attributes alone: it is not random, and runs no subgraph.
    SCHEMA_PURE = 1,
    // Each element of its one output comes from the elements at that place of its inputs, after NumPy's broadcasting.
    SCHEMA_ELEMENTWISE = 2,
    SCHEMA_COMMUTATIVE = 4,
    SCHEMA_ASSOCIATIVE = 8, // in real arithmetic
    SCHEMA_DEPRECATED = 16,
} SchemaTrait;

typedef enum OperandFlag {
    OPERAND_OPTIONAL = 1,
    OPERAND_VARIADIC = 2,  // it stands for all slots from its own on
    OPERAND_MIXED = 4,     // and those need not have one type
    OPERAND_CONTAINER = 8, // it may be a sequence, an optional or a map
    OPERAND_SCALAR = 16,   // it must have rank 0, although the operator is element-wise
} OperandFlag;

// An input or an output.
typedef struct SchemaOperand {
    const char *name;
    uint64_t elements; // bit N is set if it may be a tensor of element type N
    uint8_t variable;  // the operands that share a number other than 0 have one type
    uint8_t flags;
} SchemaOperand;

typedef struct SchemaAttribute {
    oh_attribute fallback; // its name and kind, with the default's items if it has one
    bool has_default, required;
} SchemaAttribute;

// One version of an operator. The default domain is "".
typedef struct Schema {
    const char *op_type, *domain;
    int32_t since;
    uint32_t traits;
    int32_t least_inputs, least_outputs;
    const SchemaOperand *inputs;
    int32_t input_count;
    const SchemaOperand *outputs;
    int32_t output_count;
    const SchemaAttribute *attributes;
    int32_t attribute_count;
} Schema;

// All rows, in the order of strcmp() by operator, and oldest first. No two domains share an operator's name.
extern const Schema schemas[];
extern const size_t schema_count;

// The newest version of a domain that the table knows; 0 if the domain is not ONNX's.
int32_t schema_newest_opset(const char *domain);

// The operator as that opset has it. NULL if the opset lacks it, or is newer than the table.
const Schema *schema_find(const char *domain, const char *op_type, int32_t opset);

// An operator's oldest version, in whichever domain; NULL if ONNX never had it.
const Schema *schema_first(const char *op_type);

// The next version of the same operator; NULL after the newest.
const Schema *schema_next(const Schema *schema);

// The one before it; NULL for the oldest.
const Schema *schema_previous(const Schema *schema);

// What fills a slot; NULL past the last.
const SchemaOperand *schema_input(const Schema *schema, int32_t index);
const SchemaOperand *schema_output(const Schema *schema, int32_t index);

// NULL if this version has no such attribute.
const SchemaAttribute *schema_attribute(const Schema *schema, const char *name);

// Whether an operand may be a tensor of that element type.
static inline bool operand_takes(const SchemaOperand *operand, int32_t element)
{
    return element > 0 && element < 64 && (operand->elements >> element & 1);
}

#endif

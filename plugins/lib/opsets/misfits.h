// A node's operands as two versions of its operator see them.
#ifndef LIB_OPSETS_MISFITS_H
#define LIB_OPSETS_MISFITS_H

#include "changes.h"

enum {
    MOST_VARIABLES = 16
};

// A node's inputs and then its outputs, as one list.
typedef struct Operand {
    oh_value value;
    int32_t index;
    bool is_output;
    const SchemaOperand *own, *other; // `other` is NULL where a way must see to it
} Operand;

int32_t operand_count(const Site *site);
Operand operand_at(const Site *site, const Schema *own, const Schema *other, int32_t place);

// The type variable that it shares with others; 0 if it shares none.
int32_t operand_variable(const SchemaOperand *operand);

// 0 if it is unknown, or the node's own version does not take it either.
int32_t operand_element(const Site *site, const Operand *operand);

#endif

// ONNX moves operands from attributes to inputs, and adds some, as opsets pass. A rule names each as the newest version
// does, or by any attribute's name; this finds it in the version at hand, and says what it means where it is absent.
#ifndef LIB_RULES_SLOTS_H
#define LIB_RULES_SLOTS_H

#include "datum.h"

// Where an operand is in one version of an operator. It may be nowhere.
typedef struct Slot {
    const char *name;
    int32_t input; // -1 unless it is an input
    bool is_attribute;
    bool was_attribute; // whether it is an attribute in any version, and so is read as one whatever its rank
} Slot;

// The slot of one of a call's operands. `schema` is NULL for an operator that is not ONNX's.
Slot slot_of(const Term *call, const Schema *schema, int32_t operand);
Slot slot_of_input(const Term *call, const Schema *schema, int32_t input);
Slot slot_named(const Schema *schema, const char *name);

// The attribute of that name in the newest version that has one; NULL if none does.
const SchemaAttribute *call_attribute(const Term *call, const char *name);

// Whether an operator's axes are those of its result, and not of its first input.
bool call_inserts_axes(const Term *call);

// Whether a node has something in a slot.
bool slot_is_filled(oh_pass *pass, oh_node node, Slot slot);

// What a node has in a slot, or what the slot means while it is empty. False if that is not known.
bool slot_read(oh_pass *pass, const Term *call, oh_node node, Slot slot, Datum *datum);
bool slot_default(oh_pass *pass, const Term *call, oh_node node, Slot slot, Datum *datum);

// If a slot holds axes, counts them from the front, and sorts them where their order means nothing. False if that needs
// a rank which is not known.
bool slot_resolve_axes(oh_pass *pass, const Term *call, oh_node node, Slot slot, Datum *datum);

#endif

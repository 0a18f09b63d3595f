// What the rows of a table can ask of a node. docs/target-tables.md lists the facts.
#ifndef CHECK_TARGET_FACTS_H
#define CHECK_TARGET_FACTS_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// NAME=VALUE, or NAME.ASPECT=VALUE
typedef struct Fact {
    const char *name, *aspect; // the aspect may be ""
    const char *text;          // NULL if the value is the number
    int64_t number;
} Fact;

// Finds out which values depend on the data of the model's inputs. It uses the tags of values and nodes, and comes
// before the functions below.
void facts_prepare(oh_pass *pass);

// Whether a node reads only constants and shapes, so that a compiler can evaluate it.
bool facts_is_fixed(oh_pass *pass, oh_node node);

// The facts that have this name and aspect, or all for NULL, in a list that ends in a fact with no name.
// It is kept in `memory`, which the next call uses again.
// What is not known is left out. A name occurs once for each slot of a variadic operand.
const Fact *facts_of(oh_pass *pass, oh_node node, const char *name, const char *aspect, oh_buffer *memory);

// As in Relu or com.microsoft.Gelu.
const char *full_operator_name(oh_pass *pass, oh_node node);

#endif

// What the files of simplify_variadic share. Each function takes a node of the operator that it is named for.
#ifndef SIMPLIFY_VARIADIC_VARIADIC_H
#define SIMPLIFY_VARIADIC_VARIADIC_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

typedef struct Simplifier {
    oh_pass *pass;
    oh_buffer released;       // values that may have lost their last reader
    oh_buffer list, unopened; // scratch
} Simplifier;

// simplify_variadic.c

// The node of that operator which makes a value, if its reader may be led around it; else NULL.
oh_node variadic_maker(oh_pass *pass, oh_value value, const char *op_type);

// Whether the readers of each of a node's results may be led to other values.
bool variadic_is_replaceable(oh_pass *pass, oh_node node);

// Replaces a node of one result by a value, if it may be.
void variadic_bypass(Simplifier *simplifier, oh_node node, oh_value source);

// Gives a node the inputs in `list`.
void variadic_set_inputs(Simplifier *simplifier, oh_node node);

// concats.c
void simplify_concat(Simplifier *simplifier, oh_node node);
void simplify_split(Simplifier *simplifier, oh_node node);

// containers.c
void simplify_sequence_insert(Simplifier *simplifier, oh_node node);
void simplify_sequence_at(Simplifier *simplifier, oh_node node);
void simplify_sequence_length(Simplifier *simplifier, oh_node node);
void simplify_concat_from_sequence(Simplifier *simplifier, oh_node node);
void simplify_split_to_sequence(Simplifier *simplifier, oh_node node);
void simplify_optional_has_element(Simplifier *simplifier, oh_node node);
void simplify_optional_get_element(Simplifier *simplifier, oh_node node);

// einsum.c
void simplify_einsum(Simplifier *simplifier, oh_node node);

#endif

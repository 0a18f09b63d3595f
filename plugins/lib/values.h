// Questions about a value that several rewrites ask.
#ifndef LIB_VALUES_H
#define LIB_VALUES_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// The node that reads a value, if it lies in the same graph and nothing else needs the value; else NULL, as for NULL.
oh_node value_private_reader(oh_pass *pass, oh_value value);

// Whether the rank is known and every size is 1.
bool value_has_one_element(oh_pass *pass, oh_value value);

// Copies a list of integers, and returns its length; -1 if it is longer than `capacity` or inference lacks a number.
int32_t value_read_integers(oh_pass *pass, oh_value value, int64_t *items, int32_t capacity);

#endif

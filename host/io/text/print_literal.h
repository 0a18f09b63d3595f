// The words of ONNX's text syntax: names, strings, numbers, types and the elements of small tensors. Whatever bytes a
// model has in them, what is appended is one token of plain text.
#ifndef HOST_IO_TEXT_PRINT_LITERAL_H
#define HOST_IO_TEXT_PRINT_LITERAL_H

#include "ir/model.h"

// Whether a name can stand without quotes: it is an identifier, and not one of the syntax's own words.
bool print_is_bare(const Name *name);

void print_name(Text *text, const Name *name);
void print_string(Text *text, const void *data, size_t size);
void print_float(Text *text, float number);

// The node's domain, operator and overload.
void print_operator(Text *text, const Node *node);

// Appends nothing and returns false if the syntax cannot spell the type.
bool print_type(Text *text, const Type *type);

// A scalar's or a short vector's elements in braces; `{}` for any other tensor.
void print_elements(Text *text, const Tensor *tensor);

// How an AttributeKind is spelled; NULL for a number that is none.
const char *print_attribute_kind(int32_t kind);

#endif

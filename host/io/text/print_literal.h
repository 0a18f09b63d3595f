// The words of ONNX's text syntax: names, strings, numbers and types. Whatever bytes a model has in them,
// what is appended is one token of plain text.
#ifndef HOST_IO_TEXT_PRINT_LITERAL_H
#define HOST_IO_TEXT_PRINT_LITERAL_H

#include "ir/model.h"

bool print_is_identifier(Bytes word);

// There a quoted name would be a string to onnx's parser.
bool print_can_name_subgraph(const Name *name);

void print_name(Text *text, const Name *name);
void print_string(Text *text, const void *data, size_t size);

// A string that is data, not a name. Its line ends and tabs stay, since onnx's parser has no escape for them.
void print_lines(Text *text, Bytes string);

// Never in the form of an integer.
void print_real(Text *text, double number, bool is_single);

// The node's domain, operator and overload.
void print_operator(Text *text, const Node *node);

// Appends nothing and returns false if the syntax cannot spell the type. `encoded` is its TypeProto, or absent.
bool print_type(Text *text, const Type *type, Bytes encoded);

// How an AttributeKind is spelled; NULL for a number that is none.
const char *print_attribute_kind(int32_t kind);

#endif

// The tokens, types and tensors of the fixtures' ONNX text. A mistake fails the test and shows the place.
#ifndef TESTS_SUPPORT_SCAN_H
#define TESTS_SUPPORT_SCAN_H

#include "ir/model.h"

typedef struct Scanner {
    Model *model;
    const char *at;
} Scanner;

_Noreturn void old_scan_fail(const Scanner *scanner, const char *expected);

// The next character after spaces and comments.
char old_scan_peek(Scanner *scanner);
bool old_scan_accept(Scanner *scanner, const char *token);
void old_scan_expect(Scanner *scanner, const char *token);

// Whether another item of a list follows, where `index` items have been read. It takes the comma, or else `close`.
bool old_scan_more(Scanner *scanner, size_t index, const char *close);

// An identifier or a quoted string.
bool old_scan_at_name(Scanner *scanner);
Name *old_scan_name(Scanner *scanner);

// Whether a number follows that is not written as an integer.
bool old_scan_at_real(Scanner *scanner);
int64_t old_scan_integer(Scanner *scanner);
double old_scan_real(Scanner *scanner);
Bytes old_scan_string(Scanner *scanner);

// NULL, with nothing taken, unless a type follows.
const Type *old_scan_type(Scanner *scanner);

// A tensor from its elements in braces.
const Tensor *old_scan_tensor(Scanner *scanner, const Type *type);

// A tensor that holds 0, 1, 2 and so on, or zeros if it is large.
const Tensor *old_scan_counting_tensor(Scanner *scanner, const Type *type);

#endif

// What the unit tests share: a model from a few lines of ONNX text, a way to run passes on it, and assertions.
//
//     Fixture *f = fixture_new("g (float[2,2] x) => (y) <float[2,1] w = {1, 2}> { [fc] y = MatMul(x, w) }");
//     fixture_run(f, "matmul_gemm", "{\"max_rows\": 8}");
//     assert_ops(f, "Gemm");
//     assert_type(f, "y", "float[2,1]");
//
// The host's own reader reads the text. A text with no header gets one, with IR version 8 and opset 13, which also
// imports the domains "local" and "acme" if a node is of them.
//
// A mistake in the text fails the test. Fixtures, and the strings that these functions return, last until the program
// ends.
#ifndef TESTS_SUPPORT_FIXTURE_H
#define TESTS_SUPPORT_FIXTURE_H

#include "plugin/pass.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

// The header of a function that is called as `local.NAME`.
#define LOCAL " <domain: \"local\", opset_import: [\"\": 13, \"local\": 1]> "

typedef struct Fixture {
    Model *model;
    Shapes *shapes; // NULL until fixture_infer()
    PassRun *run;   // the last one, with its remarks
    Error error;    // why the last fixture_try() failed
    Error fault;    // set when a plugin's shape rule misbehaves
    Text warnings;  // a line for each warning() while this was the newest fixture
    Map runs_by_pass;
} Fixture;

// A verified model with its shapes inferred.
Fixture *fixture_new(const char *text);

// The same from a format, and with another default opset.
Fixture *fixture_at(int32_t opset, const char *format, ...) PRINTF_LIKE(2, 3);

// The steps of fixture_new(), for a test that acts in between. The first neither sorts nor verifies the model.
Fixture *fixture_parse(const char *text);
void fixture_infer(Fixture *fixture);

// The value or the node of that name, in any graph. It must exist.
Value *fixture_value(Fixture *fixture, const char *name);
Node *fixture_node(Fixture *fixture, const char *name);

// The first node of an operator, in the order of assert_ops(). It must exist.
Node *fixture_first(Fixture *fixture, const char *op_type);

// Runs the pass of the bundled plugin with that name, which must succeed. `params` is a JSON object, or NULL.
PassRun *fixture_run(Fixture *fixture, const char *name, const char *params);

// The same where it may fail: in its parameters, its check, its run or the check of shapes afterwards.
Status fixture_try(Fixture *fixture, const char *name, const char *params);

// The same two for a pass that the test defines.
PassRun *fixture_run_pass(Fixture *fixture, const oh_pass_info *info, const char *params);
Status fixture_try_pass(Fixture *fixture, const oh_pass_info *info, const char *params);

// The bundled plugin with that name.
const Plugin *fixture_plugin(const char *name);

// Adds a plugin's shape rules, between fixture_parse() and fixture_infer().
void fixture_add_rules(Fixture *fixture, const Plugin *plugin);

// The inferred type as type_format() writes it.
const char *fixture_type(Fixture *fixture, const char *value);

// The operators of all nodes with spaces between: the main graph's in order, then those of each other graph.
const char *fixture_ops(Fixture *fixture);
size_t fixture_count(Fixture *fixture, const char *op_type);

// The whole model as print_model() writes it, with nodes such as `[fc] y = Gemm <transB = 1> (x, w)  # float[2,3]`
// and small constants such as `int64[2] sizes = {-1, 4}`.
const char *fixture_print(Fixture *fixture);

// The last run's remarks of one kind (OH_APPLIED, OH_SKIPPED, ...), a line of "NODE: MESSAGE" for each.
const char *fixture_remarks(Fixture *fixture, int32_t kind);

// The JSON of one of the last run's results. It must exist.
const char *fixture_result(Fixture *fixture, const char *key);

void fixture_check_text(const char *text, const char *part, bool expected, const char *file, int line);

#define assert_contains(text, part) fixture_check_text(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) fixture_check_text(text, part, false, __FILE__, __LINE__)
#define assert_type(fixture, value, expected) assert_string_equal(fixture_type(fixture, value), expected)
#define assert_ops(fixture, expected) assert_string_equal(fixture_ops(fixture), expected)
#define assert_count(fixture, op_type, expected) assert_int_equal(fixture_count(fixture, op_type), expected)
#define assert_printed(fixture, part) assert_contains(fixture_print(fixture), part)
#define assert_remark(fixture, kind, part) assert_contains(fixture_remarks(fixture, kind), part)
#define assert_error(fixture, part) assert_contains(text_string(&(fixture)->error.message), part)
#define assert_warning(fixture, part) assert_contains(text_string(&(fixture)->warnings), part)

#endif

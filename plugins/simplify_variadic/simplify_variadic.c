// Simplifies the operators that take or give any number of values, which a rule cannot match. One walk in the graph's
// order visits each node of such an operator, so a node sees what became of its inputs.
#include "lib/annotations.h"
#include "lib/nodes.h"
#include "variadic.h"

#include <stdlib.h>

oh_node variadic_maker(oh_pass *pass, oh_value value, const char *op_type)
{
    oh_node node = oh_made_by(pass, value, op_type);
    return node && !oh_has_references(pass, node) && !value_is_annotated(pass, value) ? node : NULL;
}

bool variadic_is_replaceable(oh_pass *pass, oh_node node)
{
    for (int32_t index = 0, count = oh_output_count(pass, node); index < count; index++)
        if (value_is_annotated(pass, oh_output(pass, node, index)))
            return false;
    return true;
}

void variadic_bypass(Simplifier *simplifier, oh_node node, oh_value source)
{
    oh_pass *pass = simplifier->pass;
    if (!source || !variadic_is_replaceable(pass, node))
        return;
    oh_applied(pass, node, "removed, as its result is known");
    oh_replace_uses(pass, oh_output(pass, node, 0), source);
    oh_erase_with_operands(pass, node, &simplifier->released);
}

void variadic_set_inputs(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    const oh_value *inputs = simplifier->list.data;
    int32_t count = (int32_t)(simplifier->list.size / sizeof *inputs);
    oh_push_operands(pass, &simplifier->released, node);
    for (int32_t index = oh_input_count(pass, node) - 1; index >= count; index--)
        oh_set_input(pass, node, index, NULL);
    for (int32_t index = 0; index < count; index++)
        oh_set_input(pass, node, index, inputs[index]);
    oh_erase_unneeded(pass, &simplifier->released);
}

static void bypass_lone_input(Simplifier *simplifier, oh_node node)
{
    if (oh_input_count(simplifier->pass, node) == 1)
        variadic_bypass(simplifier, node, oh_input(simplifier->pass, node, 0));
}

// For operators whose outputs after the first are optional and select no mode. Only the last ones go, so that no
// runtime meets a gap.
static void omit_last_outputs(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    for (int32_t index = oh_output_count(pass, node) - 1; index > 0 && !oh_is_unread(pass, node); index--) {
        oh_value output = oh_output(pass, node, index);
        if (oh_is_needed(pass, output))
            return;
        if (output) {
            oh_applied(pass, node, "no longer makes '%s', which nothing reads", oh_name(pass, output));
            oh_set_output(pass, node, index, NULL);
        }
    }
}

static bool is_optional(oh_pass *pass, oh_value value)
{
    return oh_type_kind(pass, oh_type_of(pass, value)) == OH_OPTIONAL_TYPE;
}

// What a Loop that never runs has scanned is empty, in a shape that runtimes do not agree on.
static void simplify_loop(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    oh_dim trips = oh_known_element(pass, oh_input(pass, node, 0), 0);
    oh_dim condition = oh_known_element(pass, oh_input(pass, node, 1), 0);
    if (!(oh_same_dim(trips, oh_number(0)) || oh_same_dim(condition, oh_number(0))) ||
        !variadic_is_replaceable(pass, node))
        return;
    int32_t count = oh_output_count(pass, node);
    for (int32_t index = 0; index < count; index++) {
        oh_value initial = oh_input(pass, node, 2 + index), result = oh_output(pass, node, index);
        if (!oh_is_needed(pass, result))
            continue;
        if (is_optional(pass, initial) != is_optional(pass, result)) {
            oh_skipped(pass, node, "it never runs, but a value is optional on only one of its sides");
            return;
        }
        if (!initial) {
            oh_skipped(pass, node, "it never runs, but the shape of an empty scan output is not defined");
            return;
        }
    }
    oh_applied(pass, node, "removed, as it never runs");
    for (int32_t index = 0; index < count; index++)
        if (oh_is_needed(pass, oh_output(pass, node, index)))
            oh_replace_uses(pass, oh_output(pass, node, index), oh_input(pass, node, 2 + index));
    oh_erase_with_operands(pass, node, &simplifier->released);
}

typedef struct Row {
    const char *op_type;
    void (*simplify)(Simplifier *simplifier, oh_node node);
} Row;

// In the order of strcmp().
static const Row rows[] = {
    {"Concat", simplify_concat},
    {"ConcatFromSequence", simplify_concat_from_sequence},
    {"Dropout", omit_last_outputs},
    {"Einsum", simplify_einsum},
    {"GRU", omit_last_outputs},
    {"LSTM", omit_last_outputs},
    {"LayerNormalization", omit_last_outputs},
    {"Loop", simplify_loop},
    {"Max", bypass_lone_input},
    {"MaxPool", omit_last_outputs},
    {"Mean", bypass_lone_input},
    {"Min", bypass_lone_input},
    {"OptionalGetElement", simplify_optional_get_element},
    {"OptionalHasElement", simplify_optional_has_element},
    {"RNN", omit_last_outputs},
    {"SequenceAt", simplify_sequence_at},
    {"SequenceInsert", simplify_sequence_insert},
    {"SequenceLength", simplify_sequence_length},
    {"Split", simplify_split},
    {"SplitToSequence", simplify_split_to_sequence},
    {"Sum", bypass_lone_input},
    {"Unique", omit_last_outputs},
};

static int compare_with_row(const void *op_type, const void *row)
{
    return strcmp(op_type, ((const Row *)row)->op_type);
}

static void run(oh_pass *pass)
{
    Simplifier simplifier = {.pass = pass};
    OH_FOR_EACH_NODE (pass, node, NULL) {
        const Row *row =
            bsearch(oh_op_type(pass, node), rows, sizeof rows / sizeof *rows, sizeof *rows, compare_with_row);
        if (row && node_schema(pass, node) && !oh_has_references(pass, node))
            row->simplify(&simplifier, node);
    }
    // By now each Concat has its last readers, so it is known which of them nest.
    OH_FOR_EACH_NODE (pass, node, "Concat")
        if (!oh_has_references(pass, node))
            simplify_concat(&simplifier, node);
}

OH_PLUGIN(.name = "simplify_variadic", .summary = "Simplify Concat, Split, Einsum, sequences and optional values",
          .version = "1.0", .effects = OH_REWRITES_NODES, .run = run)

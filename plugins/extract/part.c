// One search back from the outputs finds the part. If it reaches an input of the model that the part lacks, that input
// is seldom what the user forgot: more often a second tensor crosses the cut, such as a residual. So a walk forward
// finds where what follows the part's inputs meets what does not.
#include "part.h"

#include <ctype.h>

Marks *marks_of(oh_pass *pass, oh_object object)
{
    Marks *marks = oh_tag(pass, object);
    if (!marks) {
        marks = oh_alloc(pass, sizeof *marks);
        oh_set_tag(pass, object, marks);
    }
    return marks;
}

// The next of the main graph's values on a stack of operands; NULL at its end.
static oh_value next_operand(oh_pass *pass, oh_buffer *stack)
{
    while (stack->size) {
        oh_value value = oh_pop(stack);
        if (value && oh_graph_of(pass, value) == oh_main_graph(pass))
            return value;
    }
    return NULL;
}

// Whether all that is needed has a source.
static bool mark_needed(oh_pass *pass, Ends outputs)
{
    bool is_whole = true;
    oh_buffer stack = {0};
    oh_append(pass, &stack, (const void *)outputs.values, (size_t)outputs.count * sizeof(oh_value));
    for (oh_value value; (value = next_operand(pass, &stack));) {
        Marks *marks = marks_of(pass, value);
        marks->is_needed = true;
        marks->follows_input = marks->is_input;
        if (marks->is_input)
            continue;
        oh_node node = oh_producer(pass, value);
        if (node && !marks_of(pass, node)->is_needed) {
            marks_of(pass, node)->is_needed = true;
            oh_push_operands(pass, &stack, node);
        } else if (!node && !oh_initializer(pass, value)) {
            marks->lacks = value;
            is_whole = false;
        }
    }
    return is_whole;
}

// Whether neither a shell nor --set gives any of its characters a meaning.
static bool is_plain(const char *name)
{
    while (*name && (isalnum((unsigned char)*name) || strchr("_./:-", *name)))
        name++;
    return !*name;
}

// A flag that can be pasted into a shell: a,b if it can be, else JSON in single quotes. JSON can spell a quote without
// one.
static const char *flag_to_add(oh_pass *pass, const oh_buffer *list)
{
    const oh_value *values = (const oh_value *)list->data;
    size_t count = list->size / sizeof(oh_value);
    bool are_plain = true;
    for (size_t index = 0; index < count; index++)
        are_plain &= is_plain(oh_name(pass, values[index]));
    oh_buffer text = {0};
    for (size_t index = 0; index < count; index++) {
        const char *name = oh_name(pass, values[index]);
        oh_append_text(pass, &text, ",", "");
        for (const char *at = are_plain ? name : oh_json_string(pass, name); *at; at++)
            oh_append(pass, &text, *at == '\'' ? "\\u0027" : at, *at == '\'' ? strlen("\\u0027") : 1);
    }
    return oh_format(pass, "--set extract.inputs+=%s%s%s", are_plain ? "" : "'[", oh_buffer_text(&text),
                     are_plain ? "" : "]'");
}

static void report_stranded(oh_pass *pass, oh_node reader, oh_value value, oh_buffer *stranded)
{
    Marks *marks = marks_of(pass, value);
    if (!marks->lacks || marks->follows_input || marks->is_reported)
        return;
    marks->is_reported = true;
    const char *cause = marks->lacks == value ? "it is an input of the model that 'inputs' leaves out"
                                              : oh_format(pass, "it is computed from the model's input '%s'",
                                                          oh_name(pass, marks->lacks));
    oh_problem(pass, reader, "'%s' has no source: %s%s", oh_name(pass, value), cause,
               reader ? "" : "; to do without this output, name the others in 'outputs'");
    if (reader) {
        marks->is_supplied = true;
        oh_push(pass, stranded, value);
    }
}

// An output is of no use as an input, so for one that follows no input of the part the cure is the model's own.
static void supply_output(oh_pass *pass, oh_value output, oh_buffer *stack, oh_buffer *stranded)
{
    oh_push(pass, stack, output);
    for (oh_value value; (value = next_operand(pass, stack));) {
        Marks *marks = marks_of(pass, value);
        if (!marks->lacks || marks->follows_input || marks->is_supplied)
            continue;
        marks->is_supplied = true;
        oh_node node = oh_producer(pass, value);
        if (!node) {
            oh_push(pass, stranded, value);
        } else if (!marks_of(pass, node)->is_supplied) {
            marks_of(pass, node)->is_supplied = true;
            oh_push_operands(pass, stack, node);
        }
    }
}

static void follow_node(oh_pass *pass, oh_node node, oh_buffer *stack, oh_buffer *stranded)
{
    bool follows_input = false;
    oh_value lacks = NULL;
    oh_push_operands(pass, stack, node);
    for (oh_value value; (value = next_operand(pass, stack));) {
        follows_input |= marks_of(pass, value)->follows_input;
        lacks = lacks ? lacks : marks_of(pass, value)->lacks;
    }
    if (follows_input)
        oh_push_operands(pass, stack, node);
    // From the bottom, so that the inputs to add come in the node's order.
    const oh_value *operands = (const oh_value *)stack->data;
    for (size_t index = 0; index < stack->size / sizeof(oh_value); index++)
        if (operands[index])
            report_stranded(pass, node, operands[index], stranded);
    stack->size = 0;
    for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
        Marks *marks = oh_output(pass, node, index) ? marks_of(pass, oh_output(pass, node, index)) : NULL;
        if (marks && !marks->is_input) {
            marks->follows_input = follows_input;
            marks->lacks = lacks;
        }
    }
}

static bool are_all_inputs(oh_pass *pass, const oh_buffer *list)
{
    for (size_t index = 0; index < list->size / sizeof(oh_value); index++)
        if (!oh_is_graph_input(pass, ((const oh_value *)list->data)[index]))
            return false;
    return true;
}

void part_trace(oh_pass *pass, Ends outputs)
{
    if (mark_needed(pass, outputs))
        return;
    oh_graph graph = oh_main_graph(pass);
    oh_buffer stranded = {0}, lacking = {0}, stack = {0};
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL)
        if (marks_of(pass, node)->is_needed)
            follow_node(pass, node, &stack, &stranded);
    for (int32_t index = 0; index < outputs.count; index++) {
        report_stranded(pass, NULL, outputs.values[index], &stranded);
        supply_output(pass, outputs.values[index], &stack, &stranded);
    }
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++)
        if (marks_of(pass, oh_graph_input(pass, graph, index))->lacks)
            oh_push(pass, &lacking, oh_graph_input(pass, graph, index));
    const char *nearest = flag_to_add(pass, &stranded), *furthest = flag_to_add(pass, &lacking);
    if (are_all_inputs(pass, &stranded))
        oh_fail(pass, "the part needs more inputs: add %s", nearest);
    else
        oh_fail(pass, "the part needs more inputs: add %s\n  or, to compute those within it, %s", nearest, furthest);
}

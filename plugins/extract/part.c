// One search back from the outputs finds the part. If it reaches an input of the model that the part lacks, that input
// is seldom what the user forgot: more often a second tensor crosses the cut, such as a residual. So a walk forward
// finds where what follows the part's inputs meets what does not.
#include "part.h"

enum {
    MOST_LISTED = 100
};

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

typedef struct Listing {
    oh_buffer text;
    size_t count;
} Listing;

static void list_name(oh_pass *pass, Listing *listing, oh_value value)
{
    if (listing->count++ <= MOST_LISTED)
        oh_append_text(pass, &listing->text, ",", listing->count <= MOST_LISTED ? oh_name(pass, value) : "...");
}

static void report_stranded(oh_pass *pass, oh_node reader, oh_value value, Listing *stranded)
{
    Marks *marks = marks_of(pass, value);
    if (!marks->lacks || marks->follows_input || marks->is_reported)
        return;
    marks->is_reported = true;
    const char *name = oh_name(pass, value);
    if (marks->lacks == value)
        oh_problem(pass, reader, "'%s' has no source: it is an input of the model that 'inputs' leaves out", name);
    else
        oh_problem(pass, reader, "'%s' has no source: it is computed from the model's input '%s'", name,
                   oh_name(pass, marks->lacks));
    // An output is of no use as an input.
    oh_value cure = reader ? value : marks->lacks;
    if (cure == value || !marks_of(pass, cure)->is_reported)
        list_name(pass, stranded, cure);
    marks_of(pass, cure)->is_reported = true;
}

static void follow_node(oh_pass *pass, oh_node node, oh_buffer *stack, Listing *stranded)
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
    for (oh_value value; (value = next_operand(pass, stack));)
        report_stranded(pass, node, value, stranded);
    for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
        Marks *marks = oh_output(pass, node, index) ? marks_of(pass, oh_output(pass, node, index)) : NULL;
        if (marks && !marks->is_input) {
            marks->follows_input = follows_input;
            marks->lacks = lacks;
        }
    }
}

void part_trace(oh_pass *pass, Ends outputs)
{
    if (mark_needed(pass, outputs))
        return;
    oh_graph graph = oh_main_graph(pass);
    Listing stranded = {0}, lacking = {0};
    oh_buffer stack = {0};
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL)
        if (marks_of(pass, node)->is_needed)
            follow_node(pass, node, &stack, &stranded);
    for (int32_t index = 0; index < outputs.count; index++)
        report_stranded(pass, NULL, outputs.values[index], &stranded);
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++)
        if (marks_of(pass, oh_graph_input(pass, graph, index))->lacks)
            list_name(pass, &lacking, oh_graph_input(pass, graph, index));
    const char *nearest = oh_buffer_text(&stranded.text), *furthest = oh_buffer_text(&lacking.text);
    if (strcmp(nearest, furthest) == 0)
        oh_fail(pass, "the part needs more inputs: add --set extract.inputs+=%s", nearest);
    else
        oh_fail(pass,
                "the part needs more inputs: add --set extract.inputs+=%s\n  or, to compute those within it, --set "
                "extract.inputs+=%s",
                nearest, furthest);
}

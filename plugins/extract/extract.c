// Keeps the part of the model between some tensors, which become its inputs and outputs under their own names. It
// touches no weight: those that the part does not read are simply not written.
#include "interface.h"

#include "lib/annotations.h"
#include "lib/lookup.h"
#include "lib/unused.h"

static void add_end(oh_pass *pass, oh_buffer *list, oh_value value, bool as_input)
{
    Marks *marks = marks_of(pass, value);
    bool *is_listed = as_input ? &marks->is_input : &marks->is_output;
    if (!*is_listed)
        oh_push(pass, list, value);
    *is_listed = true;
}

static Ends ends_in(const oh_buffer *list)
{
    return (Ends){(oh_value *)list->data, (int32_t)(list->size / sizeof(oh_value))};
}

static oh_buffer find_ends(oh_pass *pass, const oh_setting *names, bool as_input)
{
    Lookup lookup = {.pass = pass, .pass_name = "extract", .globs_match_inputs = as_input, .matches = names_new(pass)};
    for (int32_t index = 0; index < oh_count(names); index++)
        lookup_want(&lookup, names->items[index]->text);
    lookup_search(&lookup);
    oh_buffer list = {0};
    for (int32_t index = 0; index < oh_count(names) && !oh_failed(pass); index++) {
        Matches matches = lookup_tensors(&lookup, names->items[index]->text);
        for (size_t match = 0; match < matches.count; match++)
            add_end(pass, &list, matches.values[match], as_input);
        if (!matches.count)
            lookup_fail(&lookup, names->items[index]->text);
    }
    return list;
}

// An input with a default is a weight as much as an input: it stays if the part reads it, and only then.
static void add_own_inputs(oh_pass *pass, oh_buffer *list, bool with_required)
{
    oh_graph graph = oh_main_graph(pass);
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++) {
        oh_value input = oh_graph_input(pass, graph, index);
        if (!oh_initializer(pass, input) ? with_required : marks_of(pass, input)->is_needed)
            add_end(pass, list, input, true);
    }
}

static Ends find_part(oh_pass *pass, Ends outputs)
{
    oh_buffer inputs = find_ends(pass, oh_param(pass, "inputs"), true);
    bool are_own = !inputs.size;
    if (are_own)
        add_own_inputs(pass, &inputs, true);
    part_trace(pass, outputs);
    // The model's own keep their order, among those with defaults.
    while (are_own && inputs.size)
        marks_of(pass, oh_pop(&inputs))->is_input = false;
    add_own_inputs(pass, &inputs, are_own);
    return ends_in(&inputs);
}

static void refuse_annotated(oh_pass *pass, oh_value value)
{
    if (value_is_annotated(pass, value))
        oh_fail(pass, "'%s' cannot be cut away: training information or a quantization annotation refers to it",
                oh_name(pass, value));
}

static void check_annotations(oh_pass *pass)
{
    oh_graph graph = oh_main_graph(pass);
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++) {
        oh_value input = oh_graph_input(pass, graph, index);
        if (!marks_of(pass, input)->is_input && !oh_initializer(pass, input))
            refuse_annotated(pass, input);
    }
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL)
        for (int32_t index = 0; !marks_of(pass, node)->is_needed && index < oh_output_count(pass, node); index++)
            refuse_annotated(pass, oh_output(pass, node, index));
}

static void erase_the_rest(oh_pass *pass)
{
    oh_graph graph = oh_main_graph(pass);
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        if (marks_of(pass, node)->is_needed)
            continue;
        oh_applied(pass, node, "removed");
        oh_erase(pass, node);
    }
    OH_FOR_EACH_INITIALIZER (pass, graph, value)
        if (!oh_is_needed(pass, value) && !oh_is_graph_input(pass, value))
            oh_erase(pass, value);
    unused_remove(pass);
}

static void report_names(oh_pass *pass, const char *key, Ends ends)
{
    oh_buffer list = {0};
    for (int32_t index = 0; index < ends.count; index++)
        oh_append_text(pass, &list, ", ", oh_json_string(pass, oh_name(pass, ends.values[index])));
    oh_set_result(pass, key, oh_format(pass, "[%s]", oh_buffer_text(&list)));
}

static void tell_of_unread(oh_pass *pass, Ends inputs)
{
    int32_t count = 0;
    const char *first = NULL;
    for (int32_t index = 0; index < inputs.count; index++)
        if (!marks_of(pass, inputs.values[index])->is_needed && !count++)
            first = oh_name(pass, inputs.values[index]);
    if (count)
        oh_note(pass, "the part does not read its input '%s'%s; set_inputs with remove_unused=true drops such inputs",
                first, count > 1 ? oh_format(pass, " and %d more", count - 1) : "");
}

static void run(oh_pass *pass)
{
    const oh_setting *names = oh_param(pass, "outputs");
    if (!oh_count(names) && !oh_count(oh_param(pass, "inputs"))) {
        oh_note(pass, "the part is the whole model; name its ends with --set extract.inputs=A or extract.outputs=B");
        return;
    }
    oh_graph graph = oh_main_graph(pass);
    oh_buffer list = find_ends(pass, names, false);
    for (int32_t index = 0; !oh_count(names) && index < oh_graph_output_count(pass, graph); index++)
        add_end(pass, &list, oh_graph_output(pass, graph, index), false);
    Ends outputs = ends_in(&list), inputs = find_part(pass, outputs);
    check_annotations(pass);
    if (oh_failed(pass))
        return;
    report_names(pass, "inputs", inputs);
    report_names(pass, "outputs", outputs);
    tell_of_unread(pass, inputs);
    interface_replace(pass, inputs, outputs);
    erase_the_rest(pass);
    const char *why = NULL;
    if (oh_broken_node(pass, &why))
        oh_fail(pass, "the part cannot run on inputs of the declared types: %s", why);
}

static void check(oh_pass *pass)
{
    static const char *const lists[] = {"inputs", "outputs"};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++)
        for (int32_t index = 0; index < oh_count(oh_param(pass, lists[list])); index++)
            if (!*oh_param(pass, lists[list])->items[index]->text)
                oh_fail(pass, "%s[%d] is empty", lists[list], index);
}

static const oh_param_info params[] = {
    {"inputs", OH_PARAM_STRING | OH_PARAM_LIST, "[]",
     .help = "tensors at which the part starts: names, globs or GLOB@N; with none, the model's inputs"},
    {"outputs", OH_PARAM_STRING | OH_PARAM_LIST, "[]",
     .help = "tensors at which it ends, given likewise; with none, the model's outputs"},
};

OH_PLUGIN(.name = "extract", .summary = "Keep the part of the model between some tensors", .version = "1.0",
          .effects = OH_REWRITES_NODES | OH_CHANGES_INTERFACE | OH_CHANGES_OPSET | OH_CHANGES_METADATA,
          .params = OH_LIST(params), .check = check, .run = run)

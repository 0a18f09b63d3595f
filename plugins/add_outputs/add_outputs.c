// Appends tensors of the main graph to its outputs, and gives some of them new names. It rewrites no node, so it may
// stand anywhere in a pipeline. At the front, no other pass has removed the tensor yet, and none will.
#include "lib/lookup.h"

#include <stdbool.h>

static void expose(oh_pass *pass, oh_value value)
{
    // The tag marks the outputs: oh_is_graph_output() is also true of values that an annotation names.
    if (oh_tag(pass, value))
        return;
    oh_type type = oh_type_of(pass, value);
    int32_t kind = oh_type_kind(pass, type);
    bool is_tensor = kind == 0 || kind == OH_TENSOR_TYPE || kind == OH_SPARSE_TENSOR_TYPE;
    bool has_rank = oh_type_rank(pass, type) >= 0;
    if (is_tensor && !(has_rank && oh_type_element(pass, type)) && !oh_param_int(pass, "allow_unknown_rank")) {
        oh_fail(pass,
                "the %s of '%s' is unknown, and ONNX's checker refuses such an output; to add it anyway: "
                "--set add_outputs.allow_unknown_rank=true",
                has_rank ? "element type" : "rank", oh_name(pass, value));
        return;
    }
    oh_add_graph_output(pass, oh_main_graph(pass), value);
    oh_set_tag(pass, value, value);
    oh_applied(pass, oh_producer(pass, value), "exposed '%s' as %s", oh_name(pass, value), oh_type_text(pass, type));
}

// The one tensor that is to have the new name, which may have it already; NULL after a failure.
static oh_value tensor_to_rename(oh_pass *pass, Lookup *lookup, const char *wanted, const char *new_name)
{
    Matches matches = lookup_tensors(lookup, wanted);
    oh_value holder = oh_find_value(pass, new_name);
    // After an earlier run the old name is gone, and a glob would match other tensors than it did then.
    if (holder && (!matches.count || (!oh_find_value(pass, wanted) && oh_tag(pass, holder)))) {
        oh_note(pass, "the model already has a tensor named '%s', which is used in place of '%s'", new_name, wanted);
        return holder;
    }
    if (matches.count == 1) {
        if (!oh_find_value(pass, wanted))
            oh_note(pass, "'%s' is the tensor '%s'", new_name, oh_name(pass, matches.values[0]));
        return matches.values[0];
    }
    if (matches.count)
        oh_fail(pass,
                "'%s' matches %zu tensors, from '%s' to '%s', but only one can be named '%s': end it in @0 or @-1",
                wanted, matches.count, oh_name(pass, matches.values[0]),
                oh_name(pass, matches.values[matches.count - 1]), new_name);
    else
        lookup_fail(lookup, wanted);
    return NULL;
}

static void rename_output(oh_pass *pass, oh_value value, const char *new_name)
{
    const char *old_name = oh_name(pass, value);
    if (strcmp(old_name, new_name) == 0)
        return;
    if (oh_is_graph_input(pass, value))
        oh_fail(pass, "'%s' cannot be renamed, because it is an input of the model", old_name);
    else if (strcmp(oh_set_name(pass, value, new_name), new_name) != 0)
        oh_fail(pass, "'%s' cannot be renamed to '%s': the model already uses that name", old_name, new_name);
    else
        oh_applied(pass, oh_producer(pass, value), "renamed '%s' to '%s'", old_name, new_name);
}

static void expose_named(oh_pass *pass, Lookup *lookup, Names *old_names, const char *wanted)
{
    Matches matches = lookup_tensors(lookup, wanted);
    for (size_t index = 0; index < matches.count; index++)
        expose(pass, matches.values[index]);
    // What `rename` has as well may go by its new name already.
    if (!matches.count && !names_get(old_names, wanted))
        lookup_fail(lookup, wanted);
}

// The tensor for each entry of `rename`.
static oh_value *tensors_to_rename(oh_pass *pass, Lookup *lookup, const oh_setting *rename)
{
    Names *taken = names_new(pass);
    oh_value *values = oh_alloc(pass, (uint64_t)oh_count(rename) * sizeof *values);
    for (int32_t index = 0; index < oh_count(rename) && !oh_failed(pass); index++) {
        values[index] = tensor_to_rename(pass, lookup, rename->items[index]->key, rename->items[index]->text);
        const char *name = values[index] ? oh_name(pass, values[index]) : "";
        if (names_get(taken, name))
            oh_fail(pass, "'rename' gives '%s' two names", name);
        names_set(taken, name, name);
    }
    return values;
}

static void run(oh_pass *pass)
{
    oh_graph graph = oh_main_graph(pass);
    for (int32_t index = 0; index < oh_graph_output_count(pass, graph); index++)
        oh_set_tag(pass, oh_graph_output(pass, graph, index), oh_graph_output(pass, graph, index));

    // Every name means the model as the pass found it, so the renaming comes last.
    const oh_setting *names = oh_param(pass, "names"), *rename = oh_param(pass, "rename");
    Lookup lookup = {.pass = pass, .pass_name = "add_outputs", .matches = names_new(pass)};
    Names *old_names = names_new(pass);
    for (int32_t index = 0; index < oh_count(names); index++)
        lookup_want(&lookup, names->items[index]->text);
    for (int32_t index = 0; index < oh_count(rename); index++) {
        lookup_want(&lookup, rename->items[index]->key);
        names_set(old_names, rename->items[index]->key, rename);
    }
    lookup_search(&lookup);
    oh_value *renamed = tensors_to_rename(pass, &lookup, rename);
    for (int32_t index = 0; index < oh_count(names) && !oh_failed(pass); index++)
        expose_named(pass, &lookup, old_names, names->items[index]->text);
    for (int32_t index = 0; index < oh_count(rename) && !oh_failed(pass); index++) {
        expose(pass, renamed[index]);
        rename_output(pass, renamed[index], rename->items[index]->text);
    }
}

static void check(oh_pass *pass)
{
    const oh_setting *names = oh_param(pass, "names"), *rename = oh_param(pass, "rename");
    for (int32_t index = 0; index < oh_count(names); index++)
        if (!*names->items[index]->text)
            oh_fail(pass, "names[%d] is empty", index);
    Names *new_names = names_new(pass);
    for (int32_t index = 0; index < oh_count(rename); index++) {
        const oh_setting *entry = rename->items[index];
        if (!*entry->key || !*entry->text)
            oh_fail(pass, "'rename' has an empty name in '%s=%s'", entry->key, entry->text);
        if (names_get(new_names, entry->text))
            oh_fail(pass, "'rename' gives the name '%s' twice", entry->text);
        names_set(new_names, entry->text, entry);
    }
}

static const oh_param_info params[] = {
    {"names", OH_PARAM_STRING | OH_PARAM_LIST, "[]",
     .help = "tensors to expose, in order: names, globs, or GLOB@N for one match (@-1 is the last)"},
    {"rename", OH_PARAM_STRING | OH_PARAM_MAP, "{}",
     .help = "TENSOR=NAME exposes one tensor, given as in 'names', under a new name"},
    {"allow_unknown_rank", OH_PARAM_BOOL, "false",
     .help = "expose a tensor of unknown rank too, though ONNX's checker then refuses the model"},
};

OH_PLUGIN(.name = "add_outputs", .summary = "Expose inner tensors as outputs of the model", .version = "1.0",
          .effects = OH_CHANGES_INTERFACE, .params = OH_LIST(params), .check = check, .run = run)

// Makes inputs of the model constants, renames inputs, and removes those that nothing reads. Every name means the model
// as the pass found it. What is already as it was asked for is no error, so a second run changes nothing.
//
// A tag marks an input that has got its value.
#include "value.h"

#include "lib/lookup.h"

static void fail_for_name(oh_pass *pass, const char *name)
{
    oh_fail(pass, "no input is named '%s'; the model's are: %s", name, lookup_list_inputs(pass));
}

static void add_entry(oh_pass *pass, oh_buffer *object, const char *key, const char *json)
{
    oh_append_text(pass, object, ", ", oh_format(pass, "%s: %s", oh_json_string(pass, key), json));
}

static void give_value(oh_pass *pass, const oh_setting *entry, oh_buffer *report)
{
    oh_value input = oh_find_value(pass, entry->key);
    oh_tensor constant = oh_constant(pass, input);
    if (!input || !(constant || oh_is_graph_input(pass, input))) {
        fail_for_name(pass, entry->key);
        return;
    }
    Given given = value_read(pass, entry->key, entry->text,
                             constant ? oh_type_of(pass, constant) : oh_declared_type(pass, input));
    if (!given.tensor)
        return;
    if (constant) {
        if (!value_is_same(pass, constant, given.tensor))
            oh_fail(pass, "'%s' is no input, but a constant with another value", entry->key);
        return;
    }
    oh_set_default(pass, input, given.tensor);
    oh_set_tag(pass, input, input);
    add_entry(pass, report, entry->key, given.json);
    oh_applied(pass, NULL, "made the input '%s' a constant %s", entry->key,
               oh_type_text(pass, oh_type_of(pass, given.tensor)));
}

static bool is_to_go(oh_pass *pass, oh_value input)
{
    return oh_param_int(pass, "remove_unused") && !oh_is_needed(pass, input);
}

static void rename_input(oh_pass *pass, const oh_setting *entry, oh_buffer *report)
{
    oh_value input = oh_find_value(pass, entry->key), holder = oh_find_value(pass, entry->text);
    if (holder && oh_is_graph_input(pass, holder) && (!input || input == holder))
        return;
    if (!input || !oh_is_graph_input(pass, input)) {
        fail_for_name(pass, entry->key);
    } else if (holder) {
        oh_fail(pass, "'%s' cannot be renamed to '%s': the model already uses that name", entry->key, entry->text);
    } else if (oh_is_graph_output(pass, input)) {
        oh_fail(pass, "'%s' cannot be renamed: it is also an output, or an annotation refers to it", entry->key);
    } else {
        oh_set_name(pass, input, entry->text);
        add_entry(pass, report, entry->key, oh_json_string(pass, entry->text));
        oh_applied(pass, NULL, "renamed the input '%s' to '%s'", entry->key, entry->text);
    }
}

// An input that has an initializer becomes a constant by its removal.
static void remove_inputs(oh_pass *pass, Names *renamed, oh_buffer *report)
{
    oh_graph graph = oh_main_graph(pass);
    int32_t count = oh_graph_input_count(pass, graph);
    bool *goes = oh_alloc(pass, (uint64_t)count * sizeof *goes);
    for (int32_t index = 0; index < count; index++) {
        oh_value input = oh_graph_input(pass, graph, index);
        const char *name = oh_name(pass, input);
        goes[index] = oh_tag(pass, input) || (is_to_go(pass, input) && !names_get(renamed, name));
        if (goes[index] && !oh_tag(pass, input)) {
            oh_append_text(pass, report, ", ", oh_json_string(pass, name));
            oh_applied(pass, NULL, "removed the input '%s', which nothing reads", name);
        }
    }
    while (count--) {
        oh_value input = oh_graph_input(pass, graph, count);
        if (!goes[count])
            continue;
        oh_remove_graph_input(pass, graph, count);
        if (!oh_tag(pass, input) && oh_initializer(pass, input))
            oh_erase(pass, input);
    }
}

static void run(oh_pass *pass)
{
    const oh_setting *values = oh_param(pass, "values"), *rename = oh_param(pass, "rename");
    if (!oh_count(values) && !oh_count(rename) && !oh_param_int(pass, "remove_unused"))
        return;
    oh_buffer fixed = {0}, renamed = {0}, removed = {0};
    Names *new_names = names_new(pass);
    for (int32_t index = 0; index < oh_count(values) && !oh_failed(pass); index++)
        give_value(pass, values->items[index], &fixed);
    for (int32_t index = 0; index < oh_count(rename) && !oh_failed(pass); index++) {
        rename_input(pass, rename->items[index], &renamed);
        names_set(new_names, rename->items[index]->text, rename);
    }
    remove_inputs(pass, new_names, &removed);
    oh_set_result(pass, "values", oh_format(pass, "{%s}", oh_buffer_text(&fixed)));
    oh_set_result(pass, "renamed", oh_format(pass, "{%s}", oh_buffer_text(&renamed)));
    oh_set_result(pass, "removed", oh_format(pass, "[%s]", oh_buffer_text(&removed)));
    const char *why = NULL;
    if (oh_broken_node(pass, &why))
        oh_fail(pass, "the model cannot run on those values: %s", why);
}

static void check(oh_pass *pass)
{
    const oh_setting *values = oh_param(pass, "values"), *rename = oh_param(pass, "rename");
    Names *fixed = names_new(pass), *old_names = names_new(pass), *new_names = names_new(pass);
    for (int32_t index = 0; index < oh_count(values); index++)
        names_set(fixed, values->items[index]->key, values);
    for (int32_t index = 0; index < oh_count(rename); index++)
        names_set(old_names, rename->items[index]->key, rename->items[index]);
    for (int32_t index = 0; index < oh_count(rename); index++) {
        const oh_setting *entry = rename->items[index], *other = names_get(old_names, entry->text);
        if (!*entry->key || !*entry->text)
            oh_fail(pass, "'rename' has an empty name in '%s=%s'", entry->key, entry->text);
        else if (names_get(new_names, entry->text))
            oh_fail(pass, "'rename' gives the name '%s' twice", entry->text);
        else if (other && other != entry)
            oh_fail(pass, "'rename' has '%s' as an old name and as a new one; that takes two runs", entry->text);
        else if (names_get(fixed, entry->key) || names_get(fixed, entry->text))
            oh_fail(pass, "'%s=%s' in 'rename' names an input that 'values' makes a constant", entry->key, entry->text);
        names_set(new_names, entry->text, entry);
    }
}

static const oh_param_info params[] = {
    {"values", OH_PARAM_STRING | OH_PARAM_MAP, "{}",
     .help = "inputs to make constants, as in sr=16000,scales=[0.5,1]; one element fills a static shape"},
    {"rename", OH_PARAM_STRING | OH_PARAM_MAP, "{}", .help = "new names for inputs, as in input.1=images"},
    {"remove_unused", OH_PARAM_BOOL, "false", .help = "remove the inputs that nothing reads"},
};

OH_PLUGIN(.name = "set_inputs", .summary = "Make inputs constants, rename them, or remove unused ones",
          .version = "1.0", .effects = OH_REWRITES_NODES | OH_CHANGES_INTERFACE, .params = OH_LIST(params),
          .check = check, .run = run)

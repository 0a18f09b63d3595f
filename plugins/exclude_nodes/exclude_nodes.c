// Chooses nodes to keep out of quantization, and lists their names for onnxruntime's quantizers. The model changes only
// where a chosen node needs a name of its own. Each run of the pass adds to the list of the runs before it.
#include "rule.h"

#include <stdbool.h>
#include <stdlib.h>

// What a run leaves for the next is the count of nodes, the nodes, and the side files' paths, each ending in NUL.
typedef struct Selection {
    oh_buffer nodes; // of oh_node, perhaps with repeats
    oh_buffer paths; // "" is the default place
} Selection;

static Selection recall_selection(oh_pass *pass)
{
    Selection selection = {0};
    oh_bytes kept = oh_kept(pass);
    if (!kept.size)
        return selection;
    uint64_t count = *(const uint64_t *)kept.data;
    const oh_node *nodes = (const void *)((const uint64_t *)kept.data + 1);
    for (uint64_t index = 0; index < count; index++)
        if (oh_is_alive(pass, nodes[index]))
            oh_append(pass, &selection.nodes, &nodes[index], sizeof *nodes);
    oh_append(pass, &selection.paths, nodes + count, kept.size - sizeof count - count * sizeof *nodes);
    return selection;
}

static void keep_selection(oh_pass *pass, const Selection *selection)
{
    oh_buffer kept = {0};
    uint64_t count = selection->nodes.size / sizeof(oh_node);
    oh_append(pass, &kept, &count, sizeof count);
    oh_append(pass, &kept, selection->nodes.data, selection->nodes.size);
    oh_append(pass, &kept, selection->paths.data, selection->paths.size);
    oh_keep(pass, kept.data, kept.size);
}

// How many nodes a rule selects. One that was given before adds none.
static size_t add_selected(oh_pass *pass, Sets *sets, const oh_setting *rule, Selection *selection)
{
    oh_buffer key = {0};
    for (int32_t index = 0; index < rule->count; index++)
        oh_push(pass, &key, sets_find(sets, rule->items[index]));
    oh_push(pass, &key, NULL);
    size_t *count = oh_recall(pass, key.data, key.size);
    if (!count) {
        oh_buffer selected = rule_select(sets, pass, rule);
        oh_append(pass, &selection->nodes, selected.data, selected.size);
        count = oh_alloc(pass, sizeof *count);
        *count = selected.size / sizeof(oh_node);
        oh_remember(pass, key.data, key.size, count);
    }
    return *count;
}

static void apply_rule(oh_pass *pass, Sets *sets, const oh_setting *rule, Selection *selection)
{
    size_t count = add_selected(pass, sets, rule, selection);
    if (count)
        oh_applied(pass, NULL, "the rule {%s} selects %zu %s", rule_text(pass, rule), count,
                   count == 1 ? "node" : "nodes");
    else
        oh_skipped(pass, NULL, "the rule {%s} selects nothing", rule_text(pass, rule));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// Sorts a list of names and drops the repeats.
static void sort_names(oh_buffer *list)
{
    const char **names = list->data;
    size_t count = list->size / sizeof *names, kept = 0;
    if (count)
        qsort(list->data, count, sizeof *names, compare_names);
    for (size_t index = 0; index < count; index++)
        if (!kept || strcmp(names[kept - 1], names[index]) != 0)
            names[kept++] = names[index];
    list->size = kept * sizeof *names;
}

// A list of names as a sorted JSON array, with a line for each.
static const char *json_array(oh_pass *pass, oh_buffer *list)
{
    sort_names(list);
    const char **names = list->data;
    oh_buffer json = {0};
    oh_append_text(pass, &json, "", "[");
    for (size_t index = 0; index < list->size / sizeof *names; index++)
        oh_append_text(pass, &json, index ? ",\n  " : "\n  ", oh_json_string(pass, names[index]));
    oh_append_text(pass, &json, "", "]");
    return oh_buffer_text(&json);
}

static void publish(oh_pass *pass, const Selection *selection)
{
    const oh_node *nodes = selection->nodes.data;
    oh_buffer names = {0}, aliases = {0};
    for (size_t index = 0; index < selection->nodes.size / sizeof *nodes; index++) {
        const char *name = oh_set_name(pass, nodes[index], NULL);
        oh_append(pass, &names, &name, sizeof name);
        // quantize_dynamic makes a Gemm a MatMul of this name before it reads the list.
        if (oh_is_op(pass, nodes[index], "Gemm")) {
            const char *alias = oh_format(pass, "%s_MatMul", name);
            oh_append(pass, &aliases, &alias, sizeof alias);
        }
    }
    if (oh_failed(pass))
        return;
    const char *list = json_array(pass, &names);
    oh_set_result(pass, "nodes_to_exclude", list);
    oh_note(pass, "nodes to keep out of quantization: %zu", names.size / sizeof(const char *));
    if (aliases.size) {
        oh_append(pass, &names, aliases.data, aliases.size);
        list = json_array(pass, &names);
    }
    const char *file = oh_format(pass, "{\"nodes_to_exclude\": %s}\n", list), *paths = selection->paths.data;
    for (const char *path = paths; path < paths + selection->paths.size; path += strlen(path) + 1)
        oh_side_file(pass, path, ".quant.json", file, strlen(file));
}

static void run(oh_pass *pass)
{
    Selection selection = recall_selection(pass);
    const oh_setting *rules = oh_param(pass, "rules");
    Sets *sets = sets_new(pass, rules, oh_param(pass, "through"));
    for (int32_t index = 0; index < oh_count(rules); index++)
        apply_rule(pass, sets, rules->items[index], &selection);
    const char *path = oh_param(pass, "file") ? oh_param_string(pass, "file") : "";
    oh_append(pass, &selection.paths, path, strlen(path) + 1);
    publish(pass, &selection);
    keep_selection(pass, &selection);
}

static void check(oh_pass *pass)
{
    const oh_setting *rules = oh_param(pass, "rules");
    for (int32_t index = 0; index < oh_count(rules); index++)
        rule_check(pass, rules->items[index], index);
}

static const oh_param_info rule_fields[] = {
    {"op", OH_PARAM_STRING, .help = "the node is this operator, such as Add or com.microsoft.Attention"},
    {"name", OH_PARAM_STRING, .help = "the node has this name, or one that matches it as a glob"},
    {"pattern", OH_PARAM_STRING, .help = "the node is part of a 'gelu' or a 'layernorm', spelled out or fused"},
    {"followed_by", OH_PARAM_STRING, .help = "this operator reads one of the node's outputs"},
    {"after", OH_PARAM_STRING, .help = "the node reads an output of this operator"},
};

static const oh_param_info params[] = {
    {"rules", OH_PARAM_RECORD | OH_PARAM_LIST, "[]", "each selects the nodes that meet all of its fields",
     OH_LIST(rule_fields)},
    {"through", OH_PARAM_STRING | OH_PARAM_LIST, "[]", .help = "operators that 'after' and 'followed_by' look through"},
    {"file", OH_PARAM_PATH, .help = "where to write the list, in place of OUTPUT.quant.json"},
};

static const oh_order_info order[] = {
    {OH_AFTER, .effects = OH_REWRITES_NODES, .reason = "a later rewrite would make its list stale"},
    {OH_AFTER, .effects = OH_RENAMES_NODES, .reason = "a later renaming would make its list stale"},
};

OH_PLUGIN(.name = "exclude_nodes", .summary = "List the nodes to keep out of quantization", .version = "1.0",
          .effects = OH_RENAMES_NODES, .params = OH_LIST(params), .order = OH_LIST(order), .check = check, .run = run)

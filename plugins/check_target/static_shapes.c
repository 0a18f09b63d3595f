// One dynamic dimension makes most of a graph dynamic, so only the causes are listed: the model's inputs, or once those
// are fixed, the nodes that make a dynamic shape out of static ones.
#include "static_shapes.h"

// A sequence or an optional is as static as what it holds.
static oh_type held_type(oh_pass *pass, oh_value value)
{
    oh_type type = oh_type_of(pass, value);
    while (oh_type_inner(pass, type))
        type = oh_type_inner(pass, type);
    return type;
}

static bool is_dynamic(oh_pass *pass, oh_value value)
{
    return value && !oh_is_static(pass, held_type(pass, value));
}

// A map for --set, in both of its spellings. Only JSON can hold every key.
typedef struct Map {
    oh_buffer plain, json;
    bool needs_json;
} Map;

static void map_add(oh_pass *pass, Map *map, const char *key, const char *text, const char *json)
{
    map->needs_json |= strpbrk(key, ",={[") != NULL || *key == ' ' || (*key && key[strlen(key) - 1] == ' ');
    oh_append_text(pass, &map->plain, ",", oh_format(pass, "%s=%s", key, text));
    oh_append_text(pass, &map->json, ",", oh_format(pass, "%s:%s", oh_json_string(pass, key), json));
}

static const char *quoted_for_shell(oh_pass *pass, const char *word)
{
    if (!word[strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.,:=/+-")])
        return word;
    oh_buffer inside = {0};
    for (const char *at = word; *at; at++)
        oh_append(pass, &inside, *at == '\'' ? "'\"'\"'" : at, *at == '\'' ? 5 : 1);
    return oh_format(pass, "'%s'", oh_buffer_text(&inside));
}

static void append_flag(oh_pass *pass, oh_buffer *flags, const char *parameter, const Map *map)
{
    if (!map->plain.size)
        return;
    const char *value =
        map->needs_json ? oh_format(pass, "{%s}", oh_buffer_text(&map->json)) : oh_buffer_text(&map->plain);
    oh_append_text(pass, flags, " ", "--set");
    oh_append_text(pass, flags, " ", quoted_for_shell(pass, oh_format(pass, "set_shapes.%s=%s", parameter, value)));
}

// Names go into `dims`. An input with a dimension that has none needs its whole shape in `inputs`.
static void suggest_sizes(oh_pass *pass, oh_value input, Map *dims, Map *inputs)
{
    oh_type type = held_type(pass, input);
    oh_buffer shape = {0};
    bool needs_shape = oh_type_rank(pass, type) < 0;
    for (int32_t axis = 0; axis < oh_type_rank(pass, type); axis++) {
        oh_dim dim = oh_type_dim(pass, type, axis);
        const char *name = oh_dim_text(pass, dim);
        oh_append_text(pass, &shape, "x", oh_is_number(dim) ? oh_format(pass, "%lld", (long long)dim.number) : "1");
        needs_shape |= !name && !oh_is_number(dim);
        if (name && !oh_recall(pass, name, strlen(name))) {
            oh_remember(pass, name, strlen(name), dims);
            map_add(pass, dims, name, "1", "1");
        }
    }
    const char *text = shape.size ? oh_buffer_text(&shape) : "1x1";
    if (needs_shape && type == oh_type_of(pass, input))
        map_add(pass, inputs, oh_name(pass, input), text, oh_json_string(pass, text));
}

static bool check_inputs(oh_pass *pass, oh_buffer *flags)
{
    oh_graph graph = oh_main_graph(pass);
    Map dims = {0}, inputs = {0};
    bool passed = true;
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++) {
        oh_value input = oh_graph_input(pass, graph, index);
        if (!is_dynamic(pass, input))
            continue;
        oh_use first = {0};
        oh_get_uses(pass, input, &first, 1);
        oh_problem(pass, first.node, "the input '%s' has a dynamic shape: %s", oh_name(pass, input),
                   oh_type_text(pass, oh_type_of(pass, input)));
        suggest_sizes(pass, input, &dims, &inputs);
        passed = false;
    }
    append_flag(pass, flags, "dims", &dims);
    append_flag(pass, flags, "inputs", &inputs);
    return passed;
}

// Whether an earlier node is to blame.
static bool reads_dynamic_result(oh_pass *pass, oh_node node)
{
    for (int32_t index = 0; index < oh_input_count(pass, node); index++) {
        oh_value input = oh_input(pass, node, index);
        if (oh_producer(pass, input) && is_dynamic(pass, input))
            return true;
    }
    return false;
}

static const char *cause_and_cure(oh_pass *pass, oh_node node)
{
    if (oh_callee(pass, node))
        return "a node in the function that it calls has no shape rule, or a result whose size depends on data";
    if (!oh_is_understood(pass, node))
        return "its operator has no shape rule, so declare the shape in the model's value_info, or --load a plugin "
               "that has a rule";
    if (*oh_domain(pass, node) && strcmp(oh_domain(pass, node), "ai.onnx.ml") != 0)
        return "its shape rule cannot tell, so declare the shape in the model's value_info";
    return "it depends on data, or runtimes differ on it, so make what decides it a constant, or replace the node";
}

static bool check_node(oh_pass *pass, oh_node node)
{
    for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
        oh_value output = oh_output(pass, node, index);
        if (!is_dynamic(pass, output) || !oh_use_count(pass, output))
            continue;
        if (!reads_dynamic_result(pass, node))
            oh_problem(pass, node, "the shape of its output '%s' is not known to be static: %s; %s",
                       oh_name(pass, output), oh_type_text(pass, oh_type_of(pass, output)), cause_and_cure(pass, node));
        return false;
    }
    return true;
}

bool static_shapes_check(oh_pass *pass, oh_buffer *flags)
{
    if (!check_inputs(pass, flags))
        return false;
    bool passed = true;
    // A function's body has no shapes of its own, so it is judged by the results of its calls.
    OH_FOR_EACH_GRAPH (pass, graph) {
        if (oh_function_of(pass, graph))
            continue;
        OH_FOR_EACH_NODE_IN (pass, graph, node, NULL)
            passed &= check_node(pass, node);
    }
    return passed;
}

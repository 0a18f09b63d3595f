// Replaces a Loop or a Scan by a copy of its body for each turn. Whether a Loop goes on is asked of inference after
// each copy, so one that counts by itself, as TensorFlow's do, is unrolled too.
#include "lowering.h"

enum {
    SCAN_OPSET = 9, // the Scan of opset 8 has a batch axis
    AXES_INPUT_OPSET = 13
};

typedef struct Unrolling {
    Lowering lowering;
    oh_graph body;
    int32_t state_count, scanned_count;
    oh_value *arguments, *results; // of the body, in the turn at hand
    oh_buffer *scanned;            // for each scan output, what each turn gave
} Unrolling;

static Unrolling begin(oh_pass *pass, oh_node node, oh_graph body, int32_t state_count)
{
    int32_t scanned_count = oh_output_count(pass, node) - state_count;
    return (Unrolling){
        .lowering = {.pass = pass, .node = node},
        .body = body,
        .state_count = state_count,
        .scanned_count = scanned_count,
        .arguments = (oh_value *)oh_alloc(pass, (size_t)oh_graph_input_count(pass, body) * sizeof(oh_value)),
        .results = (oh_value *)oh_alloc(pass, (size_t)oh_graph_output_count(pass, body) * sizeof(oh_value)),
        .scanned = oh_alloc(pass, (size_t)scanned_count * sizeof(oh_buffer)),
    };
}

// `states` lies among the arguments and `next` among the results.
static void turn(Unrolling *unrolling, oh_value *states, const oh_value *next)
{
    copy_graph(&unrolling->lowering, unrolling->body, unrolling->arguments, unrolling->results);
    for (int32_t index = 0; index < unrolling->state_count; index++)
        states[index] = next[index];
    for (int32_t index = 0; index < unrolling->scanned_count; index++)
        oh_push(unrolling->lowering.pass, &unrolling->scanned[index], next[unrolling->state_count + index]);
}

// One item of a Scan's list of axes or directions, which are 0 by default. A Loop has none.
static int64_t listed(oh_pass *pass, oh_node node, const char *name, int32_t index)
{
    int32_t count = 0;
    const int64_t *items = oh_attribute_ints(pass, node, name, &count);
    return index < count ? items[index] : 0;
}

static oh_value stack(oh_pass *pass, oh_node node, const oh_buffer *turns, int64_t axis, bool is_reversed)
{
    int32_t count = (int32_t)(turns->size / sizeof(oh_value));
    oh_value *parts = (oh_value *)oh_alloc(pass, turns->size);
    bool is_input = oh_node_opset(pass, node) >= AXES_INPUT_OPSET;
    for (int32_t index = 0; index < count; index++) {
        oh_value part = ((const oh_value *)turns->data)[is_reversed ? count - 1 - index : index];
        oh_value axes = is_input ? oh_constant_ints(pass, oh_graph_of(pass, node), 1, &axis) : NULL;
        oh_node unsqueeze = oh_add_op(pass, node, "Unsqueeze", part, axes, NULL);
        if (!is_input)
            oh_set_ints(pass, unsqueeze, "axes", 1, &axis);
        parts[index] = oh_output(pass, unsqueeze, 0);
    }
    oh_node concat = oh_add_node(pass, node, "", "Concat", count, parts, 1);
    oh_set_int(pass, concat, "axis", axis);
    return oh_output(pass, concat, 0);
}

static const char *finish(Unrolling *unrolling, const oh_value *states, const char *obstacle)
{
    oh_pass *pass = unrolling->lowering.pass;
    oh_node node = unrolling->lowering.node;
    const char *why = NULL;
    if (!obstacle && oh_broken_node(pass, &why))
        obstacle = "one of its turns cannot run";
    if (obstacle) {
        copy_abandon(&unrolling->lowering);
        return obstacle;
    }
    oh_value *results = (oh_value *)oh_alloc(pass, (size_t)oh_output_count(pass, node) * sizeof(oh_value));
    for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
        int32_t scanned = index - unrolling->state_count;
        if (scanned < 0)
            results[index] = states[index];
        else if (oh_is_needed(pass, oh_output(pass, node, index)))
            results[index] =
                stack(pass, node, &unrolling->scanned[scanned], listed(pass, node, "scan_output_axes", scanned),
                      listed(pass, node, "scan_output_directions", scanned));
    }
    oh_applied(pass, node, "unrolled");
    copy_commit(&unrolling->lowering, results);
    return NULL;
}

static const char *body_obstacle(oh_pass *pass, oh_node node, oh_graph body, int32_t state_count, int32_t more_outputs)
{
    if (!body || oh_has_references(pass, node) || state_count < 0 || state_count > oh_output_count(pass, node) ||
        oh_graph_input_count(pass, body) != oh_input_count(pass, node) ||
        oh_graph_output_count(pass, body) != oh_output_count(pass, node) + more_outputs)
        return "its body does not fit it";
    for (int32_t index = 2 * more_outputs; index < oh_input_count(pass, node); index++)
        if (!oh_input(pass, node, index))
            return "one of its states is left out";
    return copy_obstacle(pass, body);
}

static const char too_large[] = "unrolled, it would have more than 'max_nodes' nodes";
static const char unknown_length[] = "its number of turns is not known, or is 0";

// The nodes that one turn makes. An empty body costs one too.
static int64_t turn_size(oh_pass *pass, oh_graph body, int32_t more)
{
    int64_t size = 1 + more;
    OH_FOR_EACH_NODE_IN (pass, body, node, NULL)
        size++;
    return size;
}

static bool is_known(oh_pass *pass, oh_value value)
{
    return oh_is_number(oh_known_element(pass, value, 0)) || oh_constant(pass, value);
}

// Whether a Loop's condition follows from constants and shapes alone. Asking first spares the others a trial, which
// would count as a change of the model. The tags mark what was visited, until copy_graph() sets them.
static bool counts_by_itself(oh_pass *pass, oh_node loop, oh_graph body)
{
    for (int32_t index = 0; index < oh_graph_input_count(pass, body); index++) {
        int32_t *position = oh_alloc(pass, sizeof *position);
        *position = index;
        oh_set_tag(pass, oh_graph_input(pass, body, index), position);
    }
    oh_buffer values = {0};
    oh_push(pass, &values, oh_graph_output(pass, body, 0));
    while (values.size) {
        oh_value value = oh_pop(&values);
        if (!value || is_known(pass, value))
            continue;
        if (oh_graph_of(pass, value) != body)
            return false;
        oh_node producer = oh_producer(pass, value);
        int32_t *position = producer ? NULL : oh_tag(pass, value);
        if (position && *position >= 2) {
            oh_push(pass, &values, oh_input(pass, loop, *position));
            oh_push(pass, &values, oh_graph_output(pass, body, *position - 1));
            *position = 0;
        } else if (producer && !oh_tag(pass, producer) && !oh_is_op(pass, producer, "Shape")) {
            oh_set_tag(pass, producer, producer);
            oh_push_operands(pass, &values, producer);
        }
    }
    return true;
}

static bool never_stops_early(oh_pass *pass, oh_graph body)
{
    oh_value condition = oh_graph_output(pass, body, 0);
    while (oh_is_op(pass, oh_producer(pass, condition), "Identity"))
        condition = oh_input(pass, oh_producer(pass, condition), 0);
    return condition == oh_graph_input(pass, body, 1) ||
           oh_same_dim(oh_known_element(pass, condition, 0), oh_number(1));
}

// The turn's number or its condition, which a body may take as a list of one.
static oh_value counter(const Unrolling *unrolling, int32_t index, int32_t element, const void *data, size_t size)
{
    oh_pass *pass = unrolling->lowering.pass;
    oh_value input = oh_graph_input(pass, unrolling->body, index);
    bool is_list = oh_type_rank(pass, oh_declared_type(pass, input)) > 0;
    if (!oh_use_count(pass, input))
        return NULL;
    return oh_small_constant(pass, oh_graph_of(pass, unrolling->lowering.node), element, is_list ? 1 : -1, data, size);
}

const char *unroll_loop(oh_pass *pass, oh_node node, int64_t most_nodes, int64_t *made)
{
    oh_graph body = graph_attribute(pass, node, "body");
    oh_value limit = oh_input(pass, node, 0), condition = oh_input(pass, node, 1);
    oh_dim turns = limit ? oh_known_element(pass, limit, 0) : oh_number(INT64_MAX);
    oh_dim goes_on = condition ? oh_known_element(pass, condition, 0) : oh_number(1);
    int32_t state_count = oh_input_count(pass, node) - 2;
    const char *obstacle = body_obstacle(pass, node, body, state_count, 1);
    if (!oh_is_number(turns) || turns.number <= 0 || !oh_is_number(goes_on) || !goes_on.number)
        return unknown_length;
    if (obstacle)
        return obstacle;
    if (turns.number > 1 && !counts_by_itself(pass, node, body))
        return unknown_length;
    int64_t size = turn_size(pass, body, oh_output_count(pass, node) - state_count);
    if ((never_stops_early(pass, body) ? turns.number : 1) > most_nodes / size)
        return too_large;

    Unrolling unrolling = begin(pass, node, body, state_count);
    oh_value *states = unrolling.arguments + 2;
    for (int32_t index = 0; index < state_count; index++)
        states[index] = oh_input(pass, node, 2 + index);
    for (int64_t index = 0; index < turns.number && !obstacle && goes_on.number; index++) {
        unrolling.arguments[0] = counter(&unrolling, 0, OH_INT64, &index, sizeof index);
        unrolling.arguments[1] = counter(&unrolling, 1, OH_BOOL, &(uint8_t){1}, 1);
        turn(&unrolling, states, unrolling.results + 1);
        *made += size;
        goes_on = oh_known_element(pass, unrolling.results[0], 0);
        // With no condition among its inputs, ONNX ignores the body's and onnxruntime does not.
        if (index + 1 < turns.number && (!oh_is_number(goes_on) || (!condition && !goes_on.number)))
            obstacle = unknown_length;
        else if (index >= most_nodes / size)
            obstacle = too_large;
    }
    return finish(&unrolling, states, obstacle);
}

static oh_dim scan_length(oh_pass *pass, oh_node node, int32_t state_count, int32_t index)
{
    return oh_dim_of(pass, oh_input(pass, node, state_count + index),
                     (int32_t)listed(pass, node, "scan_input_axes", index));
}

static oh_value scan_slice(Unrolling *unrolling, int32_t index, int64_t at, int64_t turns)
{
    oh_pass *pass = unrolling->lowering.pass;
    oh_node node = unrolling->lowering.node;
    if (!oh_use_count(pass, oh_graph_input(pass, unrolling->body, unrolling->state_count + index)))
        return NULL;
    at = listed(pass, node, "scan_input_directions", index) ? turns - 1 - at : at;
    oh_value place = oh_small_constant(pass, oh_graph_of(pass, node), OH_INT64, -1, &at, sizeof at);
    oh_node gather = oh_add_op(pass, node, "Gather", oh_input(pass, node, unrolling->state_count + index), place, NULL);
    oh_set_int(pass, gather, "axis", listed(pass, node, "scan_input_axes", index));
    return oh_output(pass, gather, 0);
}

const char *unroll_scan(oh_pass *pass, oh_node node, int64_t most_nodes, int64_t *made)
{
    oh_graph body = graph_attribute(pass, node, "body");
    int64_t input_count = oh_has_references(pass, node) ? 0 : oh_attribute_int(pass, node, "num_scan_inputs", 0);
    if (oh_node_opset(pass, node) < SCAN_OPSET || input_count < 1 || input_count > oh_input_count(pass, node))
        return "it is of opset 8, or its inputs are not known";
    int32_t state_count = oh_input_count(pass, node) - (int32_t)input_count;
    const char *obstacle = body_obstacle(pass, node, body, state_count, 0);
    if (obstacle)
        return obstacle;
    oh_dim turns = scan_length(pass, node, state_count, 0);
    for (int32_t index = 0; index < input_count; index++)
        if (!oh_is_number(turns) || !turns.number || !oh_same_dim(turns, scan_length(pass, node, state_count, index)))
            return unknown_length;
    int32_t slice_count = (int32_t)input_count + oh_output_count(pass, node) - state_count;
    int64_t size = turn_size(pass, body, slice_count);
    if (turns.number > most_nodes / size)
        return too_large;
    *made += turns.number * size;

    Unrolling unrolling = begin(pass, node, body, state_count);
    for (int32_t index = 0; index < state_count; index++)
        unrolling.arguments[index] = oh_input(pass, node, index);
    for (int64_t at = 0; at < turns.number && !oh_failed(pass); at++) {
        for (int32_t index = 0; index < input_count; index++)
            unrolling.arguments[state_count + index] = scan_slice(&unrolling, index, at, turns.number);
        turn(&unrolling, unrolling.arguments, unrolling.results);
    }
    return finish(&unrolling, unrolling.arguments, NULL);
}

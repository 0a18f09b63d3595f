// Inputs and outputs can only be appended. So those that already stand in the wanted order stay untouched, with all
// that the model says about them, and the others are made anew behind them.
#include "interface.h"

// An input's dimension is only a name, also where inference had an expression.
static oh_type with_plain_names(oh_pass *pass, oh_type type)
{
    int32_t rank = oh_type_rank(pass, type);
    if (!type || !oh_type_kind(pass, type) || oh_type_kind(pass, type) == OH_OPAQUE_TYPE)
        return type;
    oh_dim *dims = oh_alloc(pass, rank > 0 ? (uint64_t)rank * sizeof *dims : 0);
    for (int32_t axis = 0; axis < rank; axis++) {
        oh_dim dim = oh_type_dim(pass, type, axis);
        const char *text = oh_dim_text(pass, dim);
        dims[axis] = text ? oh_dim_named(pass, text) : oh_is_number(dim) ? dim : oh_unknown();
    }
    return oh_make_type(pass, oh_type_kind(pass, type), oh_type_element(pass, type), rank, dims,
                        with_plain_names(pass, oh_type_inner(pass, type)));
}

static bool is_complete(oh_pass *pass, oh_type type)
{
    return oh_type_kind(pass, type) > OH_SPARSE_TENSOR_TYPE ||
           (oh_type_rank(pass, type) >= 0 && oh_type_element(pass, type));
}

// What the interface said already; else what inference proves; else what the model declares.
static oh_type type_for(oh_pass *pass, oh_value value, bool as_input)
{
    const char *name = oh_name(pass, value);
    oh_type declared = oh_declared_type(pass, value), type = oh_type_of(pass, value);
    if (declared && (oh_is_graph_input(pass, value) || (!as_input && oh_is_graph_output(pass, value))))
        return declared;
    if (is_complete(pass, type))
        return with_plain_names(pass, type);
    if (is_complete(pass, declared)) {
        oh_note(pass, "'%s' is %s only by the model's declaration, which inference cannot confirm", name,
                oh_type_text(pass, declared));
        return declared;
    }
    type = oh_type_element(pass, type) ? type : declared;
    if (as_input && !oh_type_element(pass, type))
        oh_fail(pass, "'%s' cannot be an input, because its element type is unknown; cut at another tensor", name);
    else if (as_input)
        oh_warn(pass, NULL,
                "the rank of the input '%s' is unknown, which ONNX's checker refuses; set_shapes can give it one after "
                "this pass",
                name);
    else
        oh_warn(pass, NULL, "the %s of the output '%s' is unknown, which ONNX's checker refuses",
                oh_type_element(pass, type) ? "rank" : "type", name);
    return oh_type_element(pass, type) ? type : NULL;
}

typedef struct Side {
    Ends wanted;
    bool is_inputs;
    int32_t standing; // how many of `wanted` are in place
    bool *stays;      // for each that the graph has now
    int32_t old_count;
    oh_type *types; // for each of `wanted` that is not in place
} Side;

static Side plan_side(oh_pass *pass, Ends wanted, bool is_inputs)
{
    oh_graph graph = oh_main_graph(pass);
    Side side = {.wanted = wanted, .is_inputs = is_inputs};
    side.old_count = is_inputs ? oh_graph_input_count(pass, graph) : oh_graph_output_count(pass, graph);
    side.stays = oh_alloc(pass, (uint64_t)side.old_count * sizeof *side.stays);
    for (int32_t index = 0; index < side.old_count && side.standing < wanted.count; index++) {
        oh_value value = is_inputs ? oh_graph_input(pass, graph, index) : oh_graph_output(pass, graph, index);
        side.stays[index] = value == wanted.values[side.standing] && (is_inputs || !marks_of(pass, value)->is_replaced);
        side.standing += side.stays[index];
    }
    side.types = (oh_type *)oh_alloc(pass, (uint64_t)wanted.count * sizeof(oh_type));
    for (int32_t index = side.standing; index < wanted.count; index++) {
        side.types[index] = type_for(pass, wanted.values[index], is_inputs);
        marks_of(pass, wanted.values[index])->is_replaced |= is_inputs;
    }
    return side;
}

static void remove_others(oh_pass *pass, const Side *side)
{
    oh_graph graph = oh_main_graph(pass);
    for (int32_t index = side->old_count; index--;) {
        if (side->stays[index])
            continue;
        oh_value value = side->is_inputs ? oh_graph_input(pass, graph, index) : oh_graph_output(pass, graph, index);
        if (!(side->is_inputs ? marks_of(pass, value)->is_input : marks_of(pass, value)->is_output))
            oh_applied(pass, NULL, "removed the %s '%s'", side->is_inputs ? "input" : "output", oh_name(pass, value));
        (side->is_inputs ? oh_remove_graph_input : oh_remove_graph_output)(pass, graph, index);
    }
}

static void copy_metadata(oh_pass *pass, oh_value from, oh_value to)
{
    if (oh_metadata(pass, from, OH_DOC_STRING))
        oh_set_metadata(pass, to, OH_DOC_STRING, oh_metadata(pass, from, OH_DOC_STRING));
    const char *key = NULL;
    for (int32_t index = 0; (key = oh_metadata_key(pass, from, index)); index++)
        oh_set_metadata(pass, to, key, oh_metadata(pass, from, key));
}

// The old value gives its name up. It lasts only if its node has another output that is needed.
static void add_input(oh_pass *pass, oh_value old, oh_type type)
{
    const char *name = oh_name(pass, old);
    oh_set_name(pass, old, oh_format(pass, "%s_before_cut", name));
    oh_value input = oh_add_graph_input(pass, oh_main_graph(pass), name, type);
    if (!input)
        return;
    copy_metadata(pass, old, input);
    if (oh_is_graph_input(pass, old) && oh_initializer(pass, old))
        oh_set_default(pass, input, oh_initializer(pass, old));
    oh_replace_uses(pass, old, input);
    marks_of(pass, old)->replacement = input;
    oh_applied(pass, NULL, "made '%s' an input, as %s", name, oh_type_text(pass, type));
}

static void add_output(oh_pass *pass, oh_value value, oh_type type)
{
    oh_value replacement = marks_of(pass, value)->replacement;
    value = replacement ? replacement : value;
    oh_add_graph_output(pass, oh_main_graph(pass), value);
    if (!oh_is_graph_input(pass, value)) {
        // A type that the value is declared with already would not reach the new entry.
        oh_declare_type(pass, value, NULL);
        oh_declare_type(pass, value, type);
    }
    oh_applied(pass, NULL, "made '%s' an output, as %s", oh_name(pass, value), oh_type_text(pass, type));
}

void interface_replace(oh_pass *pass, Ends inputs, Ends outputs)
{
    // The types are those of the whole model, where inference knows most.
    Side in = plan_side(pass, inputs, true), out = plan_side(pass, outputs, false);
    remove_others(pass, &out);
    for (int32_t index = in.standing; index < inputs.count; index++)
        add_input(pass, inputs.values[index], in.types[index]);
    remove_others(pass, &in);
    for (int32_t index = out.standing; index < outputs.count; index++)
        add_output(pass, outputs.values[index], out.types[index]);
}

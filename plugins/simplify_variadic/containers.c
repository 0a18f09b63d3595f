// Sequences and optional values whose contents the graph shows give way to those contents. Few back ends have either.
#include "lib/calls.h"
#include "lib/nodes.h"
#include "lib/values.h"
#include "variadic.h"

enum {
    MOST_PARTS = 1024, // of a Split that is made here
    MOST_COPIED = 64   // items of a sequence that has other readers
};

// The position that a SequenceAt reads among `count` items; -1 if it is not known, or not among them.
static int64_t position_of(oh_pass *pass, oh_node node, int64_t count)
{
    oh_dim position = oh_known_element(pass, oh_input(pass, node, 1), 0);
    if (!oh_is_number(position) || position.number < -count || position.number >= count)
        return -1;
    return position.number < 0 ? position.number + count : position.number;
}

static oh_node construct_of(oh_pass *pass, oh_node reader)
{
    return variadic_maker(pass, oh_input(pass, reader, 0), "SequenceConstruct");
}

static oh_value scalar_int64(oh_pass *pass, oh_node near, int64_t number)
{
    return oh_small_constant(pass, oh_graph_of(pass, near), OH_INT64, -1, &number, sizeof number);
}

// Appending grows the SequenceConstruct in place, so a chain of them takes linear time.
void simplify_sequence_insert(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    oh_value sequence = oh_input(pass, node, 0), item = oh_input(pass, node, 1);
    oh_node construct = construct_of(pass, node);
    int32_t count = construct ? oh_input_count(pass, construct) : 0;
    if (oh_input(pass, node, 2) && !oh_same_dim(oh_known_element(pass, oh_input(pass, node, 2), 0), oh_number(count)))
        return;
    if (construct && value_private_reader(pass, sequence)) {
        oh_applied(pass, node, "merged into the SequenceConstruct before it");
        oh_set_input(pass, construct, count, item);
        oh_set_output(pass, construct, 0, oh_output(pass, node, 0));
        oh_erase_with_operands(pass, node, &simplifier->released);
    } else if (construct ? count <= MOST_COPIED : variadic_maker(pass, sequence, "SequenceEmpty") != NULL) {
        oh_applied(pass, node, "became a SequenceConstruct");
        oh_set_operator(pass, node, "", "SequenceConstruct", NULL);
        simplifier->list.size = 0;
        for (int32_t index = 0; index < count; index++)
            oh_push(pass, &simplifier->list, oh_input(pass, construct, index));
        oh_push(pass, &simplifier->list, item);
        variadic_set_inputs(simplifier, node);
    }
}

void simplify_sequence_at(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    oh_node construct = construct_of(pass, node);
    int64_t position = construct ? position_of(pass, node, oh_input_count(pass, construct)) : -1;
    if (position >= 0)
        variadic_bypass(simplifier, node, oh_input(pass, construct, (int32_t)position));
}

void simplify_sequence_length(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    oh_node construct = construct_of(pass, node);
    if ((construct || variadic_maker(pass, oh_input(pass, node, 0), "SequenceEmpty")) &&
        variadic_is_replaceable(pass, node))
        variadic_bypass(simplifier, node, scalar_int64(pass, node, construct ? oh_input_count(pass, construct) : 0));
}

// A new axis takes an Unsqueeze for each item. That is more nodes, but ones that every back end has.
void simplify_concat_from_sequence(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    oh_node construct = construct_of(pass, node);
    if (!construct || !oh_has_attribute(pass, node, "axis"))
        return;
    int64_t axis = oh_attribute_int(pass, node, "axis", 0);
    bool adds_axis = oh_attribute_int(pass, node, "new_axis", 0);
    simplifier->list.size = 0;
    for (int32_t index = 0, count = oh_input_count(pass, construct); index < count; index++) {
        oh_value item = oh_input(pass, construct, index);
        if (adds_axis) {
            oh_node unsqueeze = oh_add_node(pass, node, "", "Unsqueeze", 1, &item, 1);
            node_set_list(pass, unsqueeze, "axes", 1, &axis);
            item = oh_output(pass, unsqueeze, 0);
        }
        oh_push(pass, &simplifier->list, item);
    }
    oh_applied(pass, node, "became a Concat");
    oh_remove_attribute(pass, node, "new_axis");
    oh_set_operator(pass, node, "", "Concat", NULL);
    variadic_set_inputs(simplifier, node);
}

// The lengths of the parts of a SplitToSequence. Returns their count, which is 0 if they are not known.
static int32_t find_parts(oh_pass *pass, oh_node node, int64_t axis, int64_t *lengths)
{
    oh_value data = oh_input(pass, node, 0), split = oh_input(pass, node, 1);
    int32_t count = 0, rank = oh_rank_of(pass, data);
    if (split && oh_rank_of(pass, split) == 1) {
        oh_dim given = oh_dim_of(pass, split, 0);
        for (; oh_is_number(given) && count < given.number; count++) {
            oh_dim length = oh_known_element(pass, split, count);
            if (!oh_is_number(length) || length.number < 0 || count == MOST_PARTS)
                return 0;
            lengths[count] = length.number;
        }
        return count;
    }
    oh_dim whole = axis >= -rank && axis < rank ? oh_dim_of(pass, data, (int32_t)axis) : oh_unknown();
    oh_dim step = !split ? oh_number(1) : oh_rank_of(pass, split) ? oh_unknown() : oh_known_element(pass, split, 0);
    if (!oh_is_number(whole) || !oh_is_number(step) || step.number < 1 || whole.number / step.number >= MOST_PARTS)
        return 0;
    for (int64_t rest = whole.number; rest > 0; rest -= step.number)
        lengths[count++] = rest < step.number ? rest : step.number;
    return count;
}

// Whether all that reads a sequence of `count` items can read the items themselves.
static bool is_only_unpacked(oh_pass *pass, oh_value sequence, int32_t count)
{
    OH_FOR_EACH_USE (pass, sequence, use)
        if (!(oh_is_op(pass, use->node, "SequenceAt") && position_of(pass, use->node, count) >= 0) &&
            !oh_is_op(pass, use->node, "SequenceLength") && !oh_is_op(pass, use->node, "ConcatFromSequence"))
            return false;
    return oh_use_count(pass, sequence) && !oh_is_graph_output(pass, sequence);
}

// The node becomes a SequenceConstruct of the parts, which its readers then see through.
void simplify_split_to_sequence(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    int64_t lengths[MOST_PARTS], axis = oh_attribute_int(pass, node, "axis", 0);
    int32_t count = find_parts(pass, node, axis, lengths);
    bool has_lengths = oh_input(pass, node, 1), keeps_axis = oh_attribute_int(pass, node, "keepdims", 1);
    // The specification ignores keepdims beside lengths, but onnxruntime does not if they are one number.
    if (!count || (has_lengths && !keeps_axis) || !is_only_unpacked(pass, oh_output(pass, node, 0), count))
        return;
    oh_value data = oh_input(pass, node, 0);
    oh_node part = keeps_axis ? oh_add_node(pass, node, "", "Split", 1, &data, count) : NULL;
    if (part) {
        oh_set_int(pass, part, "axis", axis);
        node_set_list(pass, part, "split", count, lengths);
    }
    simplifier->list.size = 0;
    for (int32_t index = 0; index < count; index++) {
        if (!keeps_axis) {
            part = oh_add_node(pass, node, "", "Gather", 2, (oh_value[]){data, scalar_int64(pass, node, index)}, 1);
            oh_set_int(pass, part, "axis", axis);
        }
        oh_push(pass, &simplifier->list, oh_output(pass, part, keeps_axis ? index : 0));
    }
    oh_applied(pass, node, "replaced by its parts");
    oh_remove_attribute(pass, node, "axis");
    oh_remove_attribute(pass, node, "keepdims");
    oh_set_operator(pass, node, "", "SequenceConstruct", NULL);
    variadic_set_inputs(simplifier, node);
    if (keeps_axis)
        simplify_split(simplifier, part);
}

// From opset 18 on, the readers of an optional value also take a tensor or a sequence. False if it is not known whether
// there is something; else `content` is that, or NULL.
static bool find_content(oh_pass *pass, oh_node reader, oh_value *content)
{
    oh_value value = oh_input(pass, reader, 0);
    oh_node optional = variadic_maker(pass, value, "Optional");
    int32_t kind = oh_type_kind(pass, oh_type_of(pass, value));
    *content = optional ? oh_input(pass, optional, 0) : value;
    if (*content && value_may_be_left_out(pass, *content))
        return false;
    return optional || !value || kind == OH_TENSOR_TYPE || kind == OH_SEQUENCE_TYPE;
}

void simplify_optional_has_element(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    oh_value content = NULL;
    if (!find_content(pass, node, &content) || !variadic_is_replaceable(pass, node))
        return;
    uint8_t truth = content != NULL;
    variadic_bypass(simplifier, node, oh_small_constant(pass, oh_graph_of(pass, node), OH_BOOL, -1, &truth, 1));
}

void simplify_optional_get_element(Simplifier *simplifier, oh_node node)
{
    oh_value content = NULL;
    if (find_content(simplifier->pass, node, &content))
        variadic_bypass(simplifier, node, content);
}

// A Concat takes the inputs of the Concats that only it reads, drops empty inputs, and joins again what a Split has
// parted. A Split in turn parts what a Concat has joined.
#include "lib/values.h"
#include "variadic.h"

// It stays negative where the rank is not known.
static int64_t axis_of(oh_pass *pass, oh_node node)
{
    int64_t axis = oh_attribute_int(pass, node, "axis", 0);
    int32_t rank = oh_rank_of(pass, oh_output(pass, node, 0));
    return axis < 0 && rank > 0 ? axis + rank : axis;
}

// The first versions have other defaults and inputs.
static bool is_modern(oh_pass *pass, oh_node node)
{
    return oh_node_opset(pass, node) >= 4;
}

static oh_dim length_along(oh_pass *pass, oh_value value, int64_t axis)
{
    return axis >= 0 && axis < oh_rank_of(pass, value) ? oh_dim_of(pass, value, (int32_t)axis) : oh_unknown();
}

// The Concat that takes in this one, or NULL.
static oh_node outer_concat(oh_pass *pass, oh_node inner)
{
    oh_node outer = value_private_reader(pass, oh_output(pass, inner, 0));
    bool is_concat = oh_is_op(pass, outer, "Concat") && !oh_has_references(pass, outer);
    return is_concat && axis_of(pass, outer) == axis_of(pass, inner) ? outer : NULL;
}

static void push_inputs_backwards(oh_pass *pass, oh_buffer *stack, oh_node node)
{
    for (int32_t index = oh_input_count(pass, node) - 1; index >= 0; index--)
        if (oh_input(pass, node, index))
            oh_push(pass, stack, oh_input(pass, node, index));
}

// If the list ends in all the parts of a Split, in order, its input takes their place.
static bool rejoin(Simplifier *simplifier, int64_t axis)
{
    oh_pass *pass = simplifier->pass;
    oh_value *end = (oh_value *)simplifier->list.data + simplifier->list.size / sizeof(oh_value);
    oh_node split = variadic_maker(pass, end[-1], "Split");
    int32_t count = split ? oh_output_count(pass, split) : 0;
    if (!split || simplifier->list.size < count * sizeof *end || axis_of(pass, split) != axis)
        return false;
    for (int32_t back = 1; back <= count; back++)
        if (end[-back] != oh_output(pass, split, count - back) || !variadic_maker(pass, end[-back], "Split"))
            return false;
    simplifier->list.size -= count * sizeof *end;
    oh_push(pass, &simplifier->unopened, oh_input(pass, split, 0));
    return true;
}

// Only the outermost Concat of a nest gathers the inputs, so each is moved once.
void simplify_concat(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    if (!is_modern(pass, node) || outer_concat(pass, node))
        return;
    int64_t axis = axis_of(pass, node);
    bool changed = false;
    oh_value empty = NULL;
    simplifier->list.size = 0;
    push_inputs_backwards(pass, &simplifier->unopened, node);
    while (simplifier->unopened.size) {
        oh_value value = oh_pop(&simplifier->unopened);
        oh_node inner = variadic_maker(pass, value, "Concat");
        if (inner && outer_concat(pass, inner)) {
            push_inputs_backwards(pass, &simplifier->unopened, inner);
            changed = true;
        } else if (oh_same_dim(length_along(pass, value, axis), oh_number(0))) {
            empty = value;
        } else {
            oh_push(pass, &simplifier->list, value);
            changed |= rejoin(simplifier, axis);
        }
    }
    if (simplifier->list.size <= sizeof(oh_value)) {
        variadic_bypass(simplifier, node, simplifier->list.size ? oh_pop(&simplifier->list) : empty);
    } else if (changed || empty) {
        oh_applied(pass, node, "reads its parts directly, and none that is empty");
        variadic_set_inputs(simplifier, node);
    }
}

static bool undoes(oh_pass *pass, oh_node split, oh_node concat)
{
    int64_t axis = axis_of(pass, split);
    int32_t count = oh_output_count(pass, split);
    if (!concat || oh_input_count(pass, concat) != count || axis_of(pass, concat) != axis)
        return false;
    for (int32_t index = 0; index < count; index++)
        if (!oh_same_dim(length_along(pass, oh_output(pass, split, index), axis),
                         length_along(pass, oh_input(pass, concat, index), axis)))
            return false;
    return variadic_is_replaceable(pass, split);
}

void simplify_split(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    oh_node concat = variadic_maker(pass, oh_input(pass, node, 0), "Concat");
    int32_t count = oh_output_count(pass, node);
    if (count == 1 && oh_output(pass, node, 0)) {
        variadic_bypass(simplifier, node, oh_input(pass, node, 0));
    } else if (is_modern(pass, node) && undoes(pass, node, concat)) {
        oh_applied(pass, node, "removed, as it parts what a Concat joined");
        for (int32_t index = 0; index < count; index++)
            if (oh_is_needed(pass, oh_output(pass, node, index)))
                oh_replace_uses(pass, oh_output(pass, node, index), oh_input(pass, concat, index));
        oh_erase_with_operands(pass, node, &simplifier->released);
    }
}

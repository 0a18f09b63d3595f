#include "slots.h"

#include "meanings.h"

#include <stdlib.h>

static bool is(const char *a, const char *b)
{
    return *a == *b && strcmp(a, b) == 0;
}

// An input that took an attribute's place has its name, but for these.
static bool is_same_operand(const char *op_type, const char *input, const char *attribute)
{
    return is(input, attribute) || (is(op_type, "TopK") && is(input, "K") && is(attribute, "k")) ||
           (is(op_type, "Pad") && is(input, "constant_value") && is(attribute, "value"));
}

static const SchemaAttribute *attribute_for(const Schema *schema, const char *name)
{
    for (int32_t index = 0; index < schema->attribute_count; index++)
        if (is_same_operand(schema->op_type, name, schema->attributes[index].fallback.name))
            return &schema->attributes[index];
    return NULL;
}

static int32_t input_for(const Schema *schema, const char *name)
{
    for (int32_t index = 0; index < schema->input_count; index++)
        if (is_same_operand(schema->op_type, schema->inputs[index].name, name))
            return index;
    return -1;
}

const SchemaAttribute *call_attribute(const Term *call, const char *name)
{
    const SchemaAttribute *found = NULL;
    for (const Schema *row = call->newest; row && !found; row = schema_previous(row))
        found = attribute_for(row, name);
    return found;
}

bool call_inserts_axes(const Term *call)
{
    return is(call->text, "Unsqueeze") || is(call->text, "OneHot") || is(call->text, "ConcatFromSequence");
}

Slot slot_named(const Schema *schema, const char *name)
{
    const SchemaAttribute *attribute = schema ? attribute_for(schema, name) : NULL;
    if (!schema || attribute)
        return (Slot){attribute ? attribute->fallback.name : name, -1, true, true};
    return (Slot){name, input_for(schema, name), false, true};
}

Slot slot_of_input(const Term *call, const Schema *schema, int32_t input)
{
    const SchemaOperand *operand = schema ? schema_input(schema, input) : NULL;
    if (!operand)
        return (Slot){"", input, false, false};
    return (Slot){operand->name, input, false, input > 0 && call_attribute(call, operand->name)};
}

Slot slot_of(const Term *call, const Schema *schema, int32_t operand)
{
    if (operand >= call->input_count)
        return slot_named(schema, call->operands[operand]->label);
    if (!schema || !operand || schema == call->newest)
        return slot_of_input(call, schema, operand);
    const SchemaOperand *newest = schema_input(call->newest, operand), *own = schema_input(schema, operand);
    if (own && (own->flags & OPERAND_VARIADIC || input_for(call->newest, own->name) < 0) &&
        input_for(schema, newest->name) < 0)
        return slot_of_input(call, schema, operand); // it was only renamed since
    if (newest->flags & OPERAND_VARIADIC)
        return slot_of_input(call, schema, operand);
    Slot slot = slot_named(schema, newest->name);
    slot.was_attribute = call_attribute(call, newest->name);
    return slot;
}

bool slot_is_filled(oh_pass *pass, oh_node node, Slot slot)
{
    if (slot.is_attribute)
        return oh_has_attribute(pass, node, slot.name);
    oh_value value = oh_input(pass, node, slot.input);
    if (!value || !slot.input || !oh_is_op(pass, node, "Resize"))
        return value != NULL;
    oh_type type = oh_type_of(pass, value); // an empty tensor stands for none
    return oh_type_rank(pass, type) != 1 || !oh_same_dim(oh_type_dim(pass, type, 0), oh_number(0));
}

// The list first, first + step and so on. A negative count is an unknown one.
static bool count_up(Datum *datum, int64_t count, int64_t first, int64_t step)
{
    datum->sort = SORT_NUMBERS;
    datum->count = count < 0 || count > MOST_ITEMS ? 0 : (int32_t)count;
    for (int32_t index = 0; index < datum->count; index++)
        datum->items[index] = number_whole(first + index * step);
    return datum->count == count;
}

static bool single(Datum *datum, Number number)
{
    datum->sort = SORT_NUMBER;
    datum->count = 1;
    datum->items[0] = number;
    return true;
}

static bool read_named(oh_pass *pass, const Term *call, oh_node node, const char *name, Datum *datum)
{
    return slot_read(pass, call, node, slot_named(term_schema(call, oh_node_opset(pass, node)), name), datum);
}

static bool is_reduction(const Term *call)
{
    return call->newest && strncmp(call->text, "Reduce", strlen("Reduce")) == 0;
}

static bool unit_axes(oh_pass *pass, oh_type type, Datum *datum)
{
    count_up(datum, 0, 0, 0);
    if (!oh_is_static(pass, type) || oh_type_rank(pass, type) > MOST_ITEMS)
        return false;
    for (int32_t axis = 0; axis < oh_type_rank(pass, type); axis++)
        if (oh_type_dim(pass, type, axis).number == 1)
            datum->items[datum->count++] = number_whole(axis);
    return true;
}

static bool kernel_of_weight(oh_pass *pass, oh_type weight, Datum *datum)
{
    if (!count_up(datum, oh_type_rank(pass, weight) - 2, 0, 0))
        return false;
    bool is_fixed = true;
    for (int32_t axis = 0; axis < datum->count; axis++) {
        datum->items[axis].whole = oh_type_dim(pass, weight, axis + 2);
        is_fixed &= number_is_fixed(datum->items[axis]);
    }
    return is_fixed;
}

static bool window_default(oh_pass *pass, const Term *call, oh_node node, const char *name, Datum *datum)
{
    oh_value weight = oh_input(pass, node, is(call->text, "QLinearConv") ? 3 : 1);
    int64_t spatial = oh_rank_of(pass, oh_input(pass, node, 0)) - 2;
    if (spatial < 0 && oh_has_attribute(pass, node, "kernel_shape"))
        spatial = oh_get_attribute(pass, node, "kernel_shape").count;
    if (spatial <= 0)
        spatial = oh_rank_of(pass, weight) - 2;
    if (is(name, "strides") || is(name, "dilations") || is(name, "output_padding"))
        return count_up(datum, spatial, !is(name, "output_padding"), 0);
    if (is(name, "pads"))
        return (!call_attribute(call, "auto_pad") ||
                (read_named(pass, call, node, "auto_pad", datum) && is(datum->text, "NOTSET"))) &&
               count_up(datum, 2 * spatial, 0, 0);
    return is(name, "kernel_shape") && kernel_of_weight(pass, oh_type_of(pass, weight), datum);
}

// The defaults that the schemas give only in words.
static bool worded_default(oh_pass *pass, const Term *call, oh_node node, const char *name, Datum *datum)
{
    oh_type data = oh_type_of(pass, oh_input(pass, node, 0));
    int32_t rank = oh_type_rank(pass, data);
    if (is(call->text, "Transpose"))
        return count_up(datum, rank, rank - 1, -1);
    if (is(call->text, "Squeeze"))
        return unit_axes(pass, data, datum);
    if (is(call->text, "Slice") && (is(name, "axes") || is(name, "steps")))
        return read_named(pass, call, node, "starts", datum) &&
               count_up(datum, datum->count, is(name, "steps"), is(name, "axes"));
    if (is_reduction(call) && is(name, "axes"))
        return read_named(pass, call, node, "noop_with_empty_axes", datum) &&
               count_up(datum, number_is(datum->items[0], 0) ? rank : 0, 0, 1);
    if ((is(call->text, "Pad") || is(call->text, "Resize")) && is(name, "axes"))
        return count_up(datum, rank, 0, 1);
    if (is(call->text, "Shape") && is(name, "end"))
        return rank >= 0 && single(datum, number_whole(rank));
    if (is(call->text, "Trilu") || is(name, "training_mode"))
        return single(datum, number_whole(0));
    return call_attribute(call, "kernel_shape") && window_default(pass, call, node, name, datum);
}

bool slot_default(oh_pass *pass, const Term *call, oh_node node, Slot slot, Datum *datum)
{
    const Schema *schema = term_schema(call, oh_node_opset(pass, node));
    if (!schema)
        return false;
    // Clip's attributes end at the largest float, but its inputs at the largest number of their own type.
    if (is(call->text, "Clip") && !slot.is_attribute)
        return false;
    if (is(call->text, "DFT") && is(slot.name, "axis") && !slot.is_attribute)
        return single(datum, number_whole(-2)); // it changed as it became an input
    const SchemaAttribute *attribute = slot.is_attribute ? schema_attribute(schema, slot.name) : NULL;
    if (attribute && attribute->has_default)
        return datum_of_attribute(&attribute->fallback, datum);
    if (!slot.is_attribute && meaning_of_missing(call, schema, slot.name, datum))
        return true;
    return worded_default(pass, call, node, slot.name, datum);
}

static bool read_filled(oh_pass *pass, oh_node node, Slot slot, Datum *datum)
{
    if (!slot.is_attribute)
        return datum_of_value(pass, oh_input(pass, node, slot.input), datum);
    oh_attribute attribute = oh_get_attribute(pass, node, slot.name);
    return datum_of_attribute(&attribute, datum);
}

bool slot_read(oh_pass *pass, const Term *call, oh_node node, Slot slot, Datum *datum)
{
    if (!slot_is_filled(pass, node, slot))
        return slot_default(pass, call, node, slot, datum);
    if (is_reduction(call) && is(slot.name, "noop_with_empty_axes") &&
        datum_of_value(pass, oh_input(pass, node, 1), datum) && datum->count)
        return single(datum, number_whole(0)); // it says nothing about a node that has axes
    if (!read_filled(pass, node, slot, datum))
        return false;
    if (datum->sort == SORT_NUMBERS && !datum->count && is(slot.name, "axes"))
        return is_reduction(call) && slot_default(pass, call, node, slot, datum); // runtimes differ on the others
    if (datum->sort == SORT_NUMBER && is(call->text, "Gemm") && (is(slot.name, "transA") || is(slot.name, "transB")))
        return single(datum, number_whole(!number_is(datum->items[0], 0))); // any number but 0 transposes
    return true;
}

static int compare_axes(const void *a, const void *b)
{
    int64_t first = ((const Number *)a)->whole.number, second = ((const Number *)b)->whole.number;
    return (first > second) - (first < second);
}

bool slot_resolve_axes(oh_pass *pass, const Term *call, oh_node node, Slot slot, Datum *datum)
{
    if (!call->newest || !(is(slot.name, "axis") || is(slot.name, "axes")))
        return true;
    bool inserts = call_inserts_axes(call);
    int32_t rank = oh_rank_of(pass, inserts ? oh_output(pass, node, 0) : oh_input(pass, node, 0));
    bool resolved = true;
    for (Number *axis = datum->items; axis < datum->items + datum->count; axis++) {
        resolved &= axis->whole.number >= 0 || rank >= 0;
        axis->whole.number += axis->whole.number < 0 && rank >= 0 ? rank : 0;
    }
    if (is_reduction(call) || inserts || is(call->text, "Squeeze"))
        qsort(datum->items, (size_t)datum->count, sizeof *datum->items, compare_axes);
    return resolved;
}

#include "writer.h"

#include "lib/numbers.h"
#include "lib/operators/operators.h"

bool cannot_spell(Writer *writer, const char *why)
{
    writer->why = why;
    return false;
}

oh_value given(const Writer *writer, int32_t index)
{
    return oh_input(writer->pass, writer->node, index);
}

int64_t given_int(const Writer *writer, const char *name, int64_t fallback)
{
    return oh_attribute_int(writer->pass, writer->node, name, fallback);
}

bool is_wanted(const Writer *writer, int32_t output)
{
    return oh_is_needed(writer->pass, oh_output(writer->pass, writer->node, output));
}

void import_newest(const Writer *writer)
{
    oh_set_opset(writer->pass, oh_graph_of(writer->pass, writer->node), "", schema_newest_opset(""));
}

oh_value write_node(Writer *writer, const char *op_type, int32_t count, const oh_value *inputs)
{
    import_newest(writer);
    return oh_output(writer->pass, oh_add_node(writer->pass, writer->node, "", op_type, count, inputs, 1), 0);
}

oh_value write_ints(Writer *writer, int32_t count, const int64_t *numbers)
{
    return oh_constant_ints(writer->pass, oh_graph_of(writer->pass, writer->node), count, numbers);
}

oh_value ascending(Writer *writer, int64_t first, int64_t count)
{
    int64_t *numbers = oh_alloc(writer->pass, count * sizeof *numbers);
    for (int64_t index = 0; index < count; index++)
        numbers[index] = first + index;
    return write_ints(writer, (int32_t)count, numbers);
}

oh_value whole(Writer *writer, int64_t number)
{
    return oh_small_constant(writer->pass, oh_graph_of(writer->pass, writer->node), OH_INT64, -1, &number,
                             sizeof number);
}

oh_value write_scalar(Writer *writer, int32_t element, double number)
{
    uint64_t data = 0;
    number_store(element, &data, 0, number);
    return oh_small_constant(writer->pass, oh_graph_of(writer->pass, writer->node), element, -1, &data,
                             element_size(element));
}

oh_value with_int(Writer *writer, const char *name, int64_t number, oh_value value)
{
    oh_set_int(writer->pass, oh_producer(writer->pass, value), name, number);
    return value;
}

oh_value transposed(Writer *writer, oh_value value, int32_t rank, const int64_t *order)
{
    oh_value result = OP(writer, "Transpose", value);
    oh_set_ints(writer->pass, oh_producer(writer->pass, result), "perm", rank, order);
    return result;
}

oh_value cast(Writer *writer, oh_value value, int32_t from, int32_t to)
{
    return from == to ? value : with_int(writer, "to", to, OP(writer, "Cast", value));
}

int32_t widened(int32_t element)
{
    return element == OH_FLOAT16 || element == OH_BFLOAT16 ? OH_FLOAT : element;
}

oh_value size_of(Writer *writer, oh_value value, int32_t axis)
{
    oh_dim size = oh_dim_of(writer->pass, value, axis);
    if (oh_is_number(size))
        return whole(writer, size.number);
    return OP(writer, "Squeeze", size_list(writer, value, axis), INTS(writer, 0));
}

oh_value size_list(Writer *writer, oh_value value, int32_t axis)
{
    oh_dim size = oh_dim_of(writer->pass, value, axis);
    if (oh_is_number(size))
        return INTS(writer, size.number);
    oh_value shape = OP(writer, "Shape", value), start = INTS(writer, axis);
    return OP(writer, "Slice", shape, start, INTS(writer, axis == -1 ? INT64_MAX : axis + 1));
}

oh_value count_to(Writer *writer, oh_value end)
{
    oh_value start = whole(writer, 0);
    return OP(writer, "Range", start, end, whole(writer, 1));
}

oh_value sizes_between(Writer *writer, oh_value value, int64_t start, int64_t end)
{
    oh_value shape = OP(writer, "Shape", value), first = INTS(writer, start);
    return OP(writer, "Slice", shape, first, INTS(writer, end));
}

oh_value with_sizes(Writer *writer, oh_value value, oh_value sizes)
{
    return with_int(writer, "allowzero", 1, OP(writer, "Reshape", value, sizes));
}

// A -1 cannot be worked out for an empty tensor, so this and the next give every size.
oh_value split_heads(Writer *writer, oh_value value, int64_t heads)
{
    oh_dim hidden = oh_dim_of(writer->pass, value, 2);
    if (oh_is_number(hidden) && hidden.number >= heads)
        return OP(writer, "Reshape", value, INTS(writer, 0, 0, heads, hidden.number / heads));
    oh_value count = INTS(writer, heads), size = OP(writer, "Div", size_list(writer, value, 2), count);
    return OP(writer, "Reshape", value, CONCAT(writer, 0, INTS(writer, 0, 0, heads), size));
}

oh_value size_product(Writer *writer, oh_value value, int32_t start, int32_t end)
{
    oh_dim known = oh_dim_product(writer->pass, oh_type_of(writer->pass, value), start, end);
    if (oh_is_number(known))
        return INTS(writer, known.number);
    oh_value product = size_list(writer, value, start);
    while (++start < end)
        product = OP(writer, "Mul", product, size_list(writer, value, start));
    return product;
}

oh_value join_last_axes(Writer *writer, oh_value value, int32_t kept, int32_t rank)
{
    oh_dim product = oh_dim_product(writer->pass, oh_type_of(writer->pass, value), kept, rank);
    if (!oh_is_number(product) || !product.number) {
        oh_value outer = sizes_between(writer, value, 0, kept);
        return with_sizes(writer, value, CONCAT(writer, 0, outer, size_product(writer, value, kept, rank)));
    }
    int64_t *target = oh_alloc(writer->pass, (kept + 1) * sizeof *target);
    target[kept] = product.number;
    return OP(writer, "Reshape", value, write_ints(writer, kept + 1, target));
}

void deliver(Writer *writer, int32_t output, oh_value value)
{
    if (is_wanted(writer, output))
        oh_replace_uses(writer->pass, oh_output(writer->pass, writer->node, output), value);
}

bool finish(Writer *writer, oh_value value)
{
    oh_pass *pass = writer->pass;
    oh_node node = writer->node, heir = oh_producer(pass, value);
    const char *name = oh_format(pass, "%s", oh_name(pass, node)), *key = NULL;
    for (int32_t index = 0; (key = oh_metadata_key(pass, node, index)); index++)
        oh_set_metadata(pass, heir, key, oh_metadata(pass, node, key));
    oh_replace_uses(pass, oh_output(pass, node, 0), value);
    oh_erase_with_operands(pass, node, &(oh_buffer){0});
    if (*name)
        oh_set_name(pass, heir, name);
    return true;
}

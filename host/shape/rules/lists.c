// Reads lists of integers from inputs and attributes alike.
#include "shape/rules/lists.h"

List list_of_input(const Infer *infer, int32_t index)
{
    List list = {.is_given = input_is_given(infer, index)};
    list.cells = input_cells(infer, index, &list.count);
    if (!list.cells)
        list.count = -1;
    return list;
}

List list_of_attribute(Infer *infer, const char *name)
{
    int32_t count;
    const int64_t *numbers = attribute_ints(infer, name, &count);
    if (!numbers)
        return (List){.count = -1};
    Cell *cells = ARENA_ARRAY(infer->scratch, Cell, (size_t)count);
    for (int32_t at = 0; at < count; at++)
        cells[at] = cell_integer(dim_number(numbers[at]));
    return (List){true, count, cells};
}

List list_of_either(Infer *infer, int32_t index, const char *name)
{
    return index < infer->rule->inputs.most ? list_of_input(infer, index) : list_of_attribute(infer, name);
}

bool list_has_count(Infer *infer, List list, int32_t count, const char *what)
{
    if (list.cells && list.count != count)
        infer_contradiction(infer, "it has %d %s where %d are needed", list.count, what, count);
    return list.cells && list.count == count;
}

bool list_has_negative(List list)
{
    for (int32_t at = 0; at < list.count; at++)
        if (list.cells[at].value.number < 0)
            return true;
    return false;
}

const int64_t *list_axes(Infer *infer, List *list, int32_t rank)
{
    if (rank == RANK_UNKNOWN || (list->is_given && !list->cells))
        return NULL;
    if (!list->is_given)
        list->count = rank;
    int64_t *axes = ARENA_ARRAY(infer->scratch, int64_t, (size_t)list->count);
    for (int32_t at = 0; at < list->count; at++) {
        Dim axis = list->is_given ? list->cells[at].value : dim_number(at);
        axes[at] = axis.number;
        if (!dim_is_number(axis) || !infer_axis(infer, &axes[at], rank))
            return NULL;
    }
    return axes;
}

const bool *list_axis_flags(Infer *infer, List list, int32_t rank)
{
    const int64_t *axes = list_axes(infer, &list, rank);
    if (!axes)
        return NULL;
    bool *flags = ARENA_ARRAY(infer->scratch, bool, (size_t)rank);
    for (int32_t at = 0; at < list.count; at++)
        flags[axes[at]] = true;
    return flags;
}

Dim *list_dims(const Infer *infer, List list)
{
    Dim *dims = infer_dims(infer, list.count);
    for (int32_t at = 0; at < list.count; at++)
        dims[at] = list.cells[at].value;
    return dims;
}

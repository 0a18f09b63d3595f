// Operators that move, repeat, join or part whole axes: Transpose, Expand, Tile, Concat, Split and Pad.
#include "shape/rules/lists.h"

static void transpose(Infer *infer)
{
    List order = list_of_attribute(infer, "perm");
    int32_t rank = order.is_given && order.count <= LIMIT_RANK ? order.count : input_rank(infer, 0);
    const int64_t *axes = input_rank_is(infer, 0, rank) ? list_axes(infer, &order, rank) : NULL;
    if (!axes) {
        output_tensor(infer, 0, input_element(infer, 0), RANK_UNKNOWN, NULL);
        return;
    }
    Dim *dims = infer_dims(infer, rank);
    for (int32_t at = 0; at < rank; at++)
        dims[at] = input_dim(infer, 0, axes[order.is_given ? at : rank - 1 - at]);
    output_tensor(infer, 0, input_element(infer, 0), rank, dims);
    if (!input_has_contents(infer, 0))
        return;
    View before = view_of(infer, input_type(infer, 0), rank);
    View after = view_of(infer, input_type(infer, 0), rank);
    for (int32_t at = 0; at < rank; at++)
        after.strides[at] = before.strides[axes[order.is_given ? at : rank - 1 - at]];
    output_view(infer, 0, after);
}

static void expand(Infer *infer)
{
    const Type *input = input_type(infer, 0);
    List shape = list_of_input(infer, 1);
    if (type_rank(input) == RANK_UNKNOWN || !shape.cells) {
        output_tensor(infer, 0, type_element(input), RANK_UNKNOWN, NULL);
        return;
    }
    int32_t rank = input->rank > shape.count ? input->rank : shape.count;
    output_tensor(infer, 0, input->element, rank,
                  infer_broadcast(infer, input->rank, input->dims, shape.count, list_dims(infer, shape)));
    if (input_has_contents(infer, 0))
        output_view(infer, 0, view_of(infer, input, rank));
}

static void tile_elements(Infer *infer)
{
    int32_t count;
    int32_t source_count;
    const Cell *source = input_cells(infer, 0, &source_count);
    Cell *cells = output_cells_new(infer, 0, &count);
    if (!cells || !source_count || input_rank(infer, 0) != 1)
        return;
    for (int32_t at = 0; at < count; at++)
        cells[at] = source[at % source_count];
    output_cells(infer, 0, cells);
}

static void tile(Infer *infer)
{
    List repeats = list_of_input(infer, 1);
    int32_t rank = input_rank(infer, 0) == RANK_UNKNOWN ? repeats.count : input_rank(infer, 0);
    Dim *dims = infer_dims(infer, rank);
    if (list_has_count(infer, repeats, rank, "repeats"))
        for (int32_t axis = 0; axis < rank; axis++)
            dims[axis] = dim_multiply(infer->algebra, input_dim(infer, 0, axis), repeats.cells[axis].value);
    output_tensor(infer, 0, input_element(infer, 0), rank, dims);
    if (input_has_contents(infer, 0))
        tile_elements(infer);
}

static void tile_one_axis(Infer *infer)
{
    Cell tiles = input_cell(infer, 1);
    Cell axis = input_cell(infer, 2);
    if (dim_is_number(axis.value) && axis.denominator == 1 && tiles.denominator == 1)
        output_resized(infer, 0, input_element(infer, 0), axis.value.number,
                       dim_multiply(infer->algebra, input_dim(infer, 0, axis.value.number), tiles.value));
    else
        output_tensor(infer, 0, input_element(infer, 0), input_rank(infer, 0), NULL);
}

static void concat_elements(Infer *infer, int32_t axis)
{
    int32_t count;
    Cell *cells = output_cells_new(infer, 0, &count);
    if (!cells)
        return;
    int64_t rows = count ? infer_product(infer, axis, infer->outputs[0].type->dims).number : 0;
    int64_t column = 0;
    for (int32_t index = 0; rows && index < infer->input_count; index++) {
        int32_t part_count;
        const Cell *part = input_cells(infer, index, &part_count);
        int64_t width = part_count / rows;
        if (!part || part_count % rows || column + width > count / rows)
            return;
        for (int32_t at = 0; at < part_count; at++)
            cells[at / width * (count / rows) + column + at % width] = part[at];
        column += width;
    }
    output_cells(infer, 0, cells);
}

static bool is_empty(const Infer *infer, int32_t index)
{
    for (int32_t axis = 0; axis < input_rank(infer, index); axis++)
        if (dim_is(input_dim(infer, index, axis), 0))
            return true;
    return false;
}

// onnxruntime lets the other sizes of an empty operand differ, so they tell nothing unless all operands are empty.
static void concat(Infer *infer)
{
    int32_t element = ELEMENT_UNKNOWN;
    int32_t rank = RANK_UNKNOWN;
    bool has_contents = false, are_all_empty = true;
    for (int32_t index = 0; index < infer->input_count; index++) {
        element = infer_same_element(infer, element, input_element(infer, index));
        has_contents |= input_has_contents(infer, index);
        are_all_empty &= is_empty(infer, index);
        if (rank == RANK_UNKNOWN)
            rank = input_rank(infer, index);
    }
    int64_t axis = attribute_int(infer, "axis", 1);
    if (!infer_axis(infer, &axis, rank)) {
        output_tensor(infer, 0, element, RANK_UNKNOWN, NULL);
        return;
    }
    Dim *dims = infer_dims(infer, rank), *required = infer_dims(infer, rank);
    dims[axis] = dim_number(0);
    for (int32_t index = 0; index < infer->input_count && input_rank_is(infer, index, rank); index++) {
        bool tells = are_all_empty || !is_empty(infer, index);
        for (int32_t at = 0; at < rank; at++) {
            Dim size = input_dim(infer, index, at);
            if (at == axis) {
                dims[at] = dim_add(infer->algebra, dims[at], size);
                continue;
            }
            required[at] = infer_equal(infer, required[at], size);
            if (tells)
                dims[at] = infer_equal(infer, dims[at], size);
        }
    }
    output_tensor(infer, 0, element, rank, dims);
    if (has_contents)
        concat_elements(infer, (int32_t)axis);
}

// From opset 18 the last part may be shorter.
static Dim *even_parts(Infer *infer, Dim whole)
{
    Algebra *algebra = infer->algebra;
    int32_t count = infer->output_count;
    Dim *parts = infer_dims(infer, count);
    bool may_be_uneven = attribute_of(infer, "num_outputs", ATTRIBUTE_INT);
    if (attribute_int(infer, "num_outputs", count) != count)
        return parts;
    Dim part = (may_be_uneven ? dim_ceil_divide : dim_floor_divide)(algebra, whole, dim_number(count));
    for (int32_t at = 0; at < count; at++)
        parts[at] = part;
    if (may_be_uneven)
        parts[count - 1] = dim_subtract(algebra, whole, dim_multiply(algebra, part, dim_number(count - 1)));
    return parts;
}

static void split(Infer *infer)
{
    const Type *input = input_type(infer, 0);
    int64_t axis = attribute_int(infer, "axis", 0);
    List sizes = input_is_given(infer, 1) ? list_of_input(infer, 1) : list_of_attribute(infer, "split");
    Dim whole = input_dim(infer, 0, axis);
    const Dim *parts = infer_dims(infer, infer->output_count);
    if (!sizes.is_given || !sizes.count)
        parts = even_parts(infer, whole);
    else if (list_has_count(infer, sizes, infer->output_count, "sizes"))
        parts = list_dims(infer, sizes);

    bool has_contents = input_has_contents(infer, 0) && infer_axis(infer, &axis, input->rank);
    Dim offset = dim_number(0);
    for (int32_t index = 0; index < infer->output_count; index++) {
        output_resized(infer, index, type_element(input), axis, parts[index]);
        if (has_contents && dim_is_number(offset) && offset.number >= 0 && offset.number <= whole.number) {
            View view = view_of(infer, input, input->rank);
            view.start = offset.number * view.strides[axis];
            output_view(infer, index, view);
        }
        offset = dim_add(infer->algebra, offset, parts[index]);
    }
    infer_equal(infer, whole, offset);
}

// Exporters pad a list of pads to its full length.
static void pad_elements(Infer *infer, Dim before)
{
    int32_t count;
    int32_t source_count;
    const Cell *source = input_cells(infer, 0, &source_count);
    Cell *cells = output_cells_new(infer, 0, &count);
    if (!cells || !element_is_integer(input_element(infer, 0)) || before.symbol || before.number < 0 ||
        before.number > count - source_count || !attribute_says(infer, "mode", "constant", "constant"))
        return;
    Cell fill = input_is_given(infer, 2) ? input_cell(infer, 2) : cell_integer(dim_number(0));
    for (int32_t at = 0; at < count; at++)
        cells[at] = at >= before.number && at - before.number < source_count ? source[at - before.number] : fill;
    output_cells(infer, 0, cells);
}

static void pad(Infer *infer)
{
    int32_t rank = input_rank(infer, 0);
    List pads = list_of_either(infer, 1, infer_opset(infer) < 2 ? "paddings" : "pads");
    List listed = list_of_input(infer, 3);
    const int64_t *axes = list_axes(infer, &listed, rank);
    if (!axes) {
        output_tensor(infer, 0, input_element(infer, 0), rank, NULL);
        return;
    }
    bool has_pads = list_has_count(infer, pads, 2 * listed.count, "pads");
    Dim *dims = input_leading_dims(infer, 0, rank);
    for (int32_t at = 0; at < listed.count; at++) {
        Dim added = has_pads ? dim_add(infer->algebra, pads.cells[at].value, pads.cells[listed.count + at].value)
                             : dim_unknown();
        dims[axes[at]] = dim_add(infer->algebra, input_dim(infer, 0, axes[at]), added);
    }
    output_tensor(infer, 0, input_element(infer, 0), rank, dims);
    if (has_pads && rank == 1 && listed.count == 1 && infer_is_since(infer, 11) && input_has_contents(infer, 0))
        pad_elements(infer, pads.cells[0].value);
}

static const ShapeRule rules[] = {
    {"Concat", 1, {1, ARITY_ANY}, {1, 1}, concat},
    {"Expand", 8, {2, 2}, {1, 1}, expand},
    {"Pad", 1, {1, 1}, {1, 1}, pad},
    {"Pad", 11, {2, 3}, {1, 1}, pad},
    {"Pad", 18, {2, 4}, {1, 1}, pad},
    {"Split", 1, {1, 2}, {1, ARITY_ANY}, split},
    {"Split", 2, {1, 1}, {1, ARITY_ANY}, split},
    {"Split", 13, {1, 2}, {1, ARITY_ANY}, split},
    {"Tile", 1, {3, 3}, {1, 1}, tile_one_axis},
    {"Tile", 6, {2, 2}, {1, 1}, tile},
    {"Transpose", 1, {1, 1}, {1, 1}, transpose},
    {"Trilu", 14, {1, 2}, {1, 1}, rule_like_input},
};

RULE_FAMILY(layout_rules, "", rules);

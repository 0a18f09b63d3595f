// Operators that rearrange elements by their attributes and shapes alone.
#include "kernel.h"

static oh_tensor same_elements(Evaluation *e)
{
    return e->element == OH_STRING ? refuse(e, "there is no kernel for its element type") : input(e, 0);
}

static oh_tensor transpose(Evaluation *e)
{
    Shape order = integers(e, "perm", 1);
    if (!oh_has_attribute(e->pass, e->node, "perm"))
        for (; order.rank < e->shape.rank; order.rank++)
            order.sizes[order.rank] = e->shape.rank - 1 - order.rank;
    return resolve_axes(e, &order, e->shape.rank) ? permuted(e, input(e, 0), &order) : NULL;
}

static oh_tensor expand(Evaluation *e)
{
    return broadcast(e, input(e, 0), &e->shape);
}

static oh_tensor tile(Evaluation *e)
{
    Shape shape = shape_of(e, input(e, 0));
    View from = view_of_shape(&shape), to = {.shape.rank = 2 * shape.rank};
    for (size_t axis = 0; axis < (size_t)shape.rank; axis++) {
        to.shape.sizes[2 * axis] = shape.sizes[axis] ? e->shape.sizes[axis] / shape.sizes[axis] : 0;
        to.shape.sizes[2 * axis + 1] = shape.sizes[axis];
        to.strides[2 * axis + 1] = from.strides[axis];
    }
    return e->opset < 6 ? refuse(e, "there is no kernel for its opset") : viewed(e, input(e, 0), &to);
}

// The result's shape says where each axis ends.
static oh_tensor slice(Evaluation *e)
{
    Shape shape = shape_of(e, input(e, 0));
    Shape starts = integers(e, "starts", 1), axes = integers(e, "axes", 3), steps = integers(e, "steps", 4);
    View view = view_of_shape(&shape);
    for (bool is_absent = !axes.rank; is_absent && axes.rank < starts.rank; axes.rank++)
        axes.sizes[axes.rank] = axes.rank;
    resolve_axes(e, &axes, shape.rank);
    view.shape = e->shape;
    for (int32_t index = 0; index < axes.rank; index++) {
        int64_t axis = axes.sizes[index], size = shape.sizes[axis], start = starts.sizes[index];
        start += start < 0 ? size : 0;
        view.first += view.strides[axis] * (start < 0 || !size ? 0 : start < size ? start : size - 1);
        view.strides[axis] *= steps.rank && e->shape.sizes[axis] > 1 ? steps.sizes[index] : 1;
    }
    return viewed(e, input(e, 0), &view);
}

static oh_tensor split(Evaluation *e)
{
    Shape shape = shape_of(e, input(e, 0));
    View view = view_of_shape(&shape);
    int32_t axis = axis_of(e, 0, shape.rank);
    view.shape = e->shape;
    view.first = e->carried * view.strides[axis];
    e->carried += e->shape.sizes[axis];
    return e->carried > shape.sizes[axis] ? refuse(e, "its shapes do not fit") : viewed(e, input(e, 0), &view);
}

// Each row of the result is a row of each part in turn.
typedef struct Joint {
    Locator locator;
    size_t count;
    uint64_t starts[]; // of each part in a row, and then the row's length
} Joint;

static Piece locate_in_joint(const oh_request *request, uint64_t index)
{
    const Joint *joint = request->context;
    uint64_t row = index / joint->starts[joint->count], column = index % joint->starts[joint->count];
    size_t part = 0;
    for (size_t end = joint->count; end - part > 1;) {
        size_t middle = part + (end - part) / 2;
        *(joint->starts[middle] <= column ? &part : &end) = middle;
    }
    uint64_t start = joint->starts[part], end = joint->starts[part + 1];
    return (Piece){part, row * (end - start) + column - start, 1, end - column};
}

static oh_tensor concat(Evaluation *e)
{
    size_t count = (size_t)oh_input_count(e->pass, e->node), size = sizeof(Joint) + (count + 1) * sizeof(uint64_t);
    Joint *joint = oh_alloc(e->pass, size);
    oh_tensor *parts = oh_alloc(e->pass, (count + 1) * sizeof *parts);
    int32_t axis = axis_of(e, 1, e->shape.rank);
    uint64_t rows = shape_count(&e->shape, 0, axis);
    joint->locator.locate = locate_in_joint;
    joint->count = count;
    for (size_t index = 0; index < count; index++) {
        parts[index] = input(e, (int32_t)index);
        joint->starts[index + 1] = joint->starts[index] + (rows ? count_of(e, parts[index]) / rows : 0);
        if (element_of(e, parts[index]) != e->element)
            return refuse(e, "its types do not fit");
    }
    if (rows * joint->starts[count] != shape_count(&e->shape, 0, e->shape.rank))
        return refuse(e, "its shapes do not fit");
    return produce_pieces(e, &e->shape, &joint->locator, size, parts, count);
}

typedef enum PadMode {
    PAD_CONSTANT,
    PAD_EDGE,
    PAD_REFLECT,
    PAD_WRAP,
    PAD_MODES
} PadMode;

typedef struct Padding {
    Locator locator;
    PadMode mode;
    View data;
    Shape result;
    int64_t before[MOST_AXES];
} Padding;

static int64_t padded_from(PadMode mode, int64_t at, int64_t size)
{
    if (mode == PAD_EDGE)
        return at < 0 ? 0 : size - 1;
    if (mode == PAD_REFLECT)
        return at < 0 ? -at : 2 * (size - 1) - at;
    return (at % size + size) % size;
}

static Piece locate_in_padding(const oh_request *request, uint64_t index)
{
    const Padding *padding = request->context;
    Piece piece = {0, 0, 1, 1};
    for (int32_t axis = padding->result.rank - 1; axis >= 0; index /= (uint64_t)padding->result.sizes[axis--]) {
        int64_t size = padding->data.shape.sizes[axis],
                place = (int64_t)(index % (uint64_t)padding->result.sizes[axis]);
        int64_t at = place - padding->before[axis], rest = padding->result.sizes[axis] - place;
        bool is_inside = at >= 0 && at < size;
        if (is_inside && axis == padding->result.rank - 1)
            piece.length = (uint64_t)(size - at < rest ? size - at : rest);
        if (!is_inside && padding->mode == PAD_CONSTANT)
            return (Piece){1, 0, 0, piece.length};
        piece.first +=
            (uint64_t)((is_inside ? at : padded_from(padding->mode, at, size)) * padding->data.strides[axis]);
    }
    return piece;
}

static oh_tensor pad(Evaluation *e)
{
    static const char *const modes[] = {"constant", "edge", "reflect", "wrap"};
    Shape shape = shape_of(e, input(e, 0)), pads = integers(e, "pads", 1), axes = integers(e, "axes", 3);
    Padding padding = {.locator.locate = locate_in_padding, .data = view_of_shape(&shape), .result = e->shape};
    const char *mode = oh_attribute_string(e->pass, e->node, "mode", "constant");
    while (padding.mode < PAD_MODES && strcmp(modes[padding.mode], mode) != 0)
        padding.mode++;
    for (bool is_absent = !input(e, 3); is_absent && axes.rank < shape.rank; axes.rank++)
        axes.sizes[axes.rank] = axes.rank;
    if (padding.mode == PAD_MODES || !resolve_axes(e, &axes, shape.rank) || pads.rank != 2 * axes.rank)
        return refuse(e, "it cannot run");
    for (int32_t index = 0; index < pads.rank; index++) {
        int64_t amount = pads.sizes[index], size = shape.sizes[axes.sizes[index % axes.rank]];
        int64_t most = padding.mode == PAD_REFLECT ? size - 1 : size || padding.mode == PAD_CONSTANT ? INT32_MAX : 0;
        if (amount < (padding.mode == PAD_CONSTANT ? -size : 0) || (amount > 0 && amount > most))
            return refuse(e, "runtimes differ on such pads");
        if (index < axes.rank)
            padding.before[axes.sizes[index]] = amount;
    }
    oh_tensor sources[] = {input(e, 0), input(e, 2)};
    if (!sources[1])
        sources[1] = scalar(e, e->element, oh_attribute_float(e->pass, e->node, "value", 0));
    if (count_of(e, sources[1]) != 1 || element_of(e, sources[1]) != e->element)
        return refuse(e, "it cannot run");
    return produce_pieces(e, &e->shape, &padding.locator, sizeof padding, sources, 2);
}

const Kernel layout_kernels[] = {
    {"Identity", same_elements, 0},
    {"Reshape", same_elements, 0},
    {"Flatten", same_elements, 0},
    {"Squeeze", same_elements, 0},
    {"Unsqueeze", same_elements, 0},
    {"Transpose", transpose, 0},
    {"Expand", expand, 0},
    {"Tile", tile, 0},
    {"Slice", slice, 0},
    {"Split", split, 0},
    {"Concat", concat, 0},
    {"Pad", pad, 0},
    {0},
};

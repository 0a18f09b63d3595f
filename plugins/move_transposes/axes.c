#include "axes.h"

#include "lib/nodes.h"
#include "lib/values.h"

typedef enum Form {
    ONE_AXIS,
    SOME_AXES,
    PER_AXIS // one number for each axis, or two such lists in a row
} Form;

// Where an operator names its axes: in an attribute if the node's opset has that, and else in an input.
typedef struct Naming {
    const char *op_type, *attribute;
    int32_t since, input;
    Form form;
} Naming;

static const Naming namings[] = {
    {"ArgMax", "axis", 1, 0, ONE_AXIS},      {"ArgMin", "axis", 1, 0, ONE_AXIS},
    {"Concat", "axis", 4, 0, ONE_AXIS},      {"DequantizeLinear", "axis", 10, 0, ONE_AXIS},
    {"Gather", "axis", 1, 0, ONE_AXIS},      {"Hardmax", "axis", 13, 0, ONE_AXIS},
    {"LogSoftmax", "axis", 13, 0, ONE_AXIS}, {"LpNormalization", "axis", 1, 0, ONE_AXIS},
    {"Pad", "pads", 2, 1, PER_AXIS},         {"QuantizeLinear", "axis", 10, 0, ONE_AXIS},
    {"Reduce", "axes", 1, 1, SOME_AXES},     {"Slice", "axes", 1, 3, SOME_AXES},
    {"Softmax", "axis", 13, 0, ONE_AXIS},    {"Split", "axis", 2, 0, ONE_AXIS},
    {"Squeeze", "axes", 1, 1, SOME_AXES},    {"Tile", "repeats", 6, 1, PER_AXIS},
    {"Unsqueeze", "axes", 1, 1, SOME_AXES},
};

static const Naming pad_with_axes = {"Pad", "axes", 18, 3, SOME_AXES};

// What one node says.
typedef struct Axes {
    const Naming *naming;
    bool is_attribute;
    int32_t count; // 0 where it treats all axes alike
    int64_t items[2 * MOST_AXES];
} Axes;

static const Naming *naming_of(oh_pass *pass, oh_node node, const Schema *schema)
{
    if (!schema || *schema->domain || oh_has_references(pass, node))
        return NULL;
    if (oh_is_op(pass, node, "Pad") && oh_input(pass, node, pad_with_axes.input))
        return &pad_with_axes;
    const char *family = strncmp(schema->op_type, "Reduce", strlen("Reduce")) == 0 ? "Reduce" : schema->op_type;
    for (const Naming *naming = namings; naming < namings + sizeof namings / sizeof *namings; naming++)
        if (strcmp(naming->op_type, family) == 0 && schema->since >= naming->since)
            return naming;
    return NULL;
}

static bool is_a(const Axes *axes, const char *op_type)
{
    return strcmp(axes->naming->op_type, op_type) == 0;
}

static bool read_attribute(oh_pass *pass, oh_node node, const SchemaAttribute *declared, Axes *axes)
{
    const char *name = declared->fallback.name;
    oh_attribute given = oh_has_attribute(pass, node, name) ? oh_get_attribute(pass, node, name) : declared->fallback;
    if (given.kind != declared->fallback.kind || given.count > 2 * MOST_AXES)
        return false;
    for (; axes->count < given.count; axes->count++)
        axes->items[axes->count] = ((const int64_t *)given.items)[axes->count];
    return true;
}

static bool read_input(oh_pass *pass, oh_value list, Axes *axes)
{
    axes->count = value_read_integers(pass, list, axes->items, 2 * MOST_AXES);
    return axes->count >= 0;
}

// A Slice with no axes takes the first few.
static bool count_slices(oh_pass *pass, oh_node node, int32_t rank, Axes *axes)
{
    oh_value starts = oh_input(pass, node, 1);
    oh_dim count = !starts                         ? oh_number(oh_get_attribute(pass, node, "starts").count)
                   : oh_rank_of(pass, starts) == 1 ? oh_dim_of(pass, starts, 0)
                                                   : oh_unknown();
    for (; oh_is_number(count) && axes->count < count.number && count.number <= rank; axes->count++)
        axes->items[axes->count] = axes->count;
    return axes->count > 0;
}

static bool count_from_front(Axes *axes, int32_t rank)
{
    for (int64_t *axis = axes->items; axis < axes->items + axes->count; axis++) {
        if (*axis < -rank || *axis >= rank)
            return false;
        *axis += *axis < 0 ? rank : 0;
    }
    return axes->count > 0 || is_a(axes, "Reduce");
}

static bool read_axes(oh_pass *pass, oh_node node, int32_t rank, Axes *axes)
{
    const Schema *schema = node_schema(pass, node);
    *axes = (Axes){.naming = naming_of(pass, node, schema)};
    if (!axes->naming || rank > MOST_AXES)
        return false;
    if (is_a(axes, "QuantizeLinear") || is_a(axes, "DequantizeLinear")) {
        oh_type scale = oh_type_of(pass, oh_input(pass, node, 1));
        int32_t scale_rank = oh_type_rank(pass, scale);
        if (scale_rank < 0 || scale_rank > 1 || oh_attribute_int(pass, node, "block_size", 0))
            return false;
        if (oh_same_dim(oh_dim_product(pass, scale, 0, scale_rank), oh_number(1)))
            return true;
    }
    const SchemaAttribute *attribute = schema_attribute(schema, axes->naming->attribute);
    oh_value list = axes->naming->input ? oh_input(pass, node, axes->naming->input) : NULL;
    axes->is_attribute = attribute != NULL;
    if (attribute ? !read_attribute(pass, node, attribute, axes) : list && !read_input(pass, list, axes))
        return false;
    if (axes->naming->form == PER_AXIS)
        return axes->count == (is_a(axes, "Pad") ? 2 * rank : rank);
    if (is_a(axes, "Slice") && !list && !oh_has_attribute(pass, node, "axes"))
        return count_slices(pass, node, rank, axes);
    return count_from_front(axes, rank);
}

static AxisSet as_set(const Axes *axes)
{
    AxisSet set = 0;
    for (int32_t index = 0; index < axes->count; index++)
        set |= 1U << axes->items[index];
    return __builtin_popcount(set) == axes->count ? set : 0;
}

static bool drops_axes(oh_pass *pass, oh_node node, const Axes *axes)
{
    return is_a(axes, "Squeeze") || !oh_attribute_int(pass, node, "keepdims", 1) ||
           (is_a(axes, "Gather") && oh_rank_of(pass, oh_input(pass, node, 1)) == 0);
}

bool axes_pass_through(oh_pass *pass, oh_node node, int32_t rank)
{
    if (node_has_traits(pass, node, SCHEMA_ELEMENTWISE))
        return oh_rank_of(pass, oh_output(pass, node, 0)) == rank;
    Axes axes;
    return read_axes(pass, node, rank, &axes) && !drops_axes(pass, node, &axes) && !is_a(&axes, "Unsqueeze") &&
           oh_rank_of(pass, oh_input(pass, node, 0)) == rank && oh_rank_of(pass, oh_output(pass, node, 0)) == rank;
}

oh_value axes_data_input(oh_pass *pass, oh_node node, int32_t index)
{
    if (!index || oh_is_op(pass, node, "Concat"))
        return oh_input(pass, node, index);
    const Schema *schema = node_schema(pass, node);
    const SchemaOperand *operand = schema->traits & SCHEMA_ELEMENTWISE ? schema_input(schema, index) : NULL;
    return operand && !(operand->flags & OPERAND_SCALAR) ? oh_input(pass, node, index) : NULL;
}

AxisSet axes_dropped(oh_pass *pass, oh_node node, int32_t rank)
{
    Axes axes;
    return read_axes(pass, node, rank, &axes) && drops_axes(pass, node, &axes) ? as_set(&axes) : 0;
}

AxisSet axes_added(oh_pass *pass, oh_node node, int32_t rank)
{
    Axes axes;
    return oh_is_op(pass, node, "Unsqueeze") && read_axes(pass, node, rank, &axes) ? as_set(&axes) : 0;
}

// Slice's axes have the type of its starts.
static oh_value list_for(oh_pass *pass, oh_node node, const Axes *axes)
{
    bool is_narrow = is_a(axes, "Slice") && oh_element_of(pass, oh_input(pass, node, 1)) == OH_INT32;
    if (!is_narrow)
        return oh_constant_ints(pass, oh_graph_of(pass, node), axes->count, axes->items);
    int32_t items[2 * MOST_AXES];
    for (int32_t index = 0; index < axes->count; index++)
        items[index] = (int32_t)axes->items[index];
    return oh_small_constant(pass, oh_graph_of(pass, node), OH_INT32, axes->count, items, axes->count * sizeof *items);
}

void axes_renumber(oh_pass *pass, oh_node node, const Permutation *order, oh_buffer *released)
{
    Axes old;
    if (!read_axes(pass, node, order->rank, &old) || !old.count)
        return;
    Axes axes = old;
    for (int32_t index = 0; index < old.count; index++) {
        int32_t axis = index % order->rank;
        if (old.naming->form == PER_AXIS)
            axes.items[index - axis + order->from[axis]] = old.items[index];
        else
            axes.items[index] = order->from[old.items[index]];
    }
    // Some runtimes take the axes of these only in rising order.
    if (is_a(&axes, "Squeeze") || is_a(&axes, "Unsqueeze") || is_a(&axes, "Reduce")) {
        int64_t *item = axes.items;
        for (AxisSet rest = as_set(&axes); rest; rest &= rest - 1)
            *item++ = __builtin_ctz(rest);
    }
    if (axes.naming->form == ONE_AXIS) {
        oh_set_int(pass, node, axes.naming->attribute, axes.items[0]);
    } else if (axes.is_attribute) {
        oh_set_ints(pass, node, axes.naming->attribute, axes.count, axes.items);
    } else {
        oh_push(pass, released, oh_input(pass, node, axes.naming->input));
        oh_set_input(pass, node, axes.naming->input, list_for(pass, node, &axes));
    }
}

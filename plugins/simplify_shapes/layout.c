// Which nodes only show their input under another shape. Reshape and its kin always do. Many others do when the shapes
// prove that they take, repeat, move or reduce nothing.
#include "simplify_shapes.h"

#include <string.h>

// Each test may assume that input and result differ only in axes of size 1.
typedef bool (*Test)(oh_pass *pass, oh_node node, const Sizes *from);

static bool always(oh_pass *pass, oh_node node, const Sizes *from)
{
    (void)pass, (void)node, (void)from;
    return true;
}

static bool keeps_order(oh_pass *pass, oh_node transpose, const Sizes *from)
{
    Sizes perm;
    if (!sizes_of_operand(pass, transpose, 1, "perm", &perm) || (perm.count && perm.count != from->count))
        return false;
    int64_t last = -1;
    for (int32_t at = 0; at < from->count; at++) {
        int64_t axis = perm.count ? perm.at[at].number : from->count - 1 - at;
        if (axis < 0 || axis >= from->count)
            return false;
        if (dim_is(from->at[axis], 1))
            continue;
        if (axis < last)
            return false;
        last = axis;
    }
    return true;
}

static bool has_same_shape(oh_pass *pass, oh_node node)
{
    return oh_same_shape(pass, oh_type_of(pass, oh_input(pass, node, 0)), oh_type_of(pass, oh_output(pass, node, 0)));
}

static bool steps_forwards(oh_pass *pass, oh_node slice, const Sizes *from)
{
    (void)from;
    Sizes steps;
    if (!sizes_of_operand(pass, slice, 4, "steps", &steps))
        return false;
    for (int32_t at = 0; at < steps.count; at++)
        if (steps.at[at].number <= 0)
            return false;
    return true;
}

// Pads of 1 and -1 keep the shape too.
static bool pads_nothing(oh_pass *pass, oh_node pad, const Sizes *from)
{
    (void)from;
    Sizes pads;
    if (!sizes_of_operand(pass, pad, 1, "pads", &pads))
        return false;
    for (int32_t at = 0; at < pads.count; at++)
        if (pads.at[at].number)
            return false;
    return pads.count > 0;
}

// Whether a value is 0, 1, 2 and so on.
static bool counts_from_zero(oh_pass *pass, oh_value indices)
{
    oh_node range = oh_made_by(pass, indices, "Range");
    if (range)
        return dim_is(oh_known_element(pass, oh_input(pass, range, 0), 0), 0) &&
               dim_is(oh_known_element(pass, oh_input(pass, range, 2), 0), 1);
    oh_type type = oh_type_of(pass, indices);
    oh_dim count = oh_dim_product(pass, type, 0, oh_type_rank(pass, type));
    for (int64_t at = 0; at < count.number; at++)
        if (!dim_is(oh_known_element(pass, indices, at), at))
            return false;
    return oh_is_static(pass, type) && oh_is_number(count);
}

static bool picks_rows_in_order(oh_pass *pass, oh_node gather, const Sizes *from)
{
    int64_t axis = oh_attribute_int(pass, gather, "axis", 0);
    return axis >= -from->count && axis < from->count &&
           (dim_is(from->at[axis < 0 ? axis + from->count : axis], 1) ||
            counts_from_zero(pass, oh_input(pass, gather, 1)));
}

static bool are_all_one(oh_pass *pass, oh_tensor scales)
{
    float numbers[MOST_SIZES] = {0};
    uint64_t size = oh_element_of(pass, scales) == OH_FLOAT ? oh_tensor_size(pass, scales) : 0;
    if (!size || size > sizeof numbers)
        return false;
    oh_read_tensor(pass, scales, 0, size, numbers);
    for (size_t at = 0; at < size / sizeof *numbers; at++)
        if (numbers[at] != 1)
            return false;
    return true;
}

// A scale of 1.1 may keep the shape and still move the samples, and so do the modes that begin with "tf_".
static bool samples_in_place(oh_pass *pass, oh_node resize, const Sizes *from)
{
    (void)from;
    if (!has_same_shape(pass, resize) ||
        strncmp(oh_attribute_string(pass, resize, "coordinate_transformation_mode", ""), "tf_", 3) == 0)
        return false;
    if (are_all_one(pass, oh_constant(pass, oh_input(pass, resize, oh_node_opset(pass, resize) < 11 ? 1 : 2))))
        return true;
    Sizes sizes;
    return sizes_of_list(pass, oh_input(pass, resize, 3), &sizes) && sizes.count &&
           strcmp(oh_attribute_string(pass, resize, "keep_aspect_ratio_policy", "stretch"), "stretch") == 0;
}

static bool is_idle_tile(oh_pass *pass, oh_node tile, const Sizes *from)
{
    (void)from;
    return has_same_shape(pass, tile);
}

static const struct {
    const char *op_type;
    Test test; // NULL if the operator never does more, whatever the shapes
} operators[] = {
    {"Reshape", NULL},          {"Flatten", NULL},
    {"Squeeze", NULL},          {"Unsqueeze", NULL},
    {"Expand", always},         {"ReduceSum", always},
    {"ReduceMean", always},     {"ReduceMax", always},
    {"ReduceMin", always},      {"ReduceProd", always},
    {"Transpose", keeps_order}, {"Slice", steps_forwards},
    {"Pad", pads_nothing},      {"Gather", picks_rows_in_order},
    {"Tile", is_idle_tile},     {"Resize", samples_in_place},
};

static bool passes_test(oh_pass *pass, oh_node node, Test test)
{
    Sizes from, to;
    if (!sizes_of_shape(pass, oh_input(pass, node, 0), &from) || !sizes_of_shape(pass, oh_output(pass, node, 0), &to))
        return false;
    Sizes before = sizes_without_ones(&from), after = sizes_without_ones(&to);
    return sizes_equal(&before, &after) && !oh_has_references(pass, node) && test(pass, node, &from);
}

bool layout_is_kept(oh_pass *pass, oh_node node)
{
    const char *op_type = node ? oh_op_type(pass, node) : "";
    for (size_t row = 0; row < sizeof operators / sizeof *operators; row++)
        if (op_type_is(op_type, operators[row].op_type))
            return oh_is_op(pass, node, op_type) &&
                   (!operators[row].test || passes_test(pass, node, operators[row].test));
    return false;
}

// Moves a Pad into the `pads` of the window that reads it, where that pads with the same number:
//
//     Conv          0
//     ConvInteger   the input's zero point
//     AveragePool   0, with count_include_pad
//     MaxPool       anything that is no larger than the input: minus infinity, or 0 behind a Relu
#include "folder.h"
#include "view.h"

#include "lib/annotations.h"
#include "lib/values.h"

#include <math.h>

enum {
    LARGEST_PAD = 1 << 30
};

typedef struct Padding {
    oh_value source;
    View view; // between the Pad and the window
    int32_t rank;
    int64_t amounts[2][MOST_AXES]; // at the start and at the end of the window's axes
    oh_dim sizes[MOST_AXES];       // of those that are padded, without the padding
    double value;
} Padding;

static bool read_padding(oh_pass *pass, oh_node pad, Padding *padding)
{
    int64_t listed[2 * MOST_AXES], axes[MOST_AXES] = {0, 1, 2, 3, 4, 5, 6, 7};
    const int64_t *amounts = listed;
    int32_t count = 0, rank = padding->view.from_rank, axis_count = rank;
    if (oh_has_references(pass, pad) || strcmp(oh_attribute_string(pass, pad, "mode", "constant"), "constant") != 0)
        return false;
    if (oh_node_opset(pass, pad) < 11) {
        amounts = oh_attribute_ints(pass, pad, "pads", &count);
        padding->value = oh_attribute_float(pass, pad, "value", 0);
    } else {
        count = value_read_integers(pass, oh_input(pass, pad, 1), listed, 2 * MOST_AXES);
        if (oh_input(pass, pad, 2) && !oh_read_scalar(pass, oh_constant(pass, oh_input(pass, pad, 2)), &padding->value))
            return false;
        if (oh_input(pass, pad, 3))
            axis_count = value_read_integers(pass, oh_input(pass, pad, 3), axes, MOST_AXES);
    }
    if (count != 2 * axis_count)
        return false;
    for (int32_t index = 0; index < count; index++) {
        int64_t axis = axes[index % axis_count];
        axis += axis < 0 ? rank : 0;
        if (axis < 0 || axis >= rank || amounts[index] < 0 || amounts[index] > LARGEST_PAD)
            return false;
        int32_t place = padding->view.places[axis];
        if (place >= 2) {
            padding->amounts[index / axis_count][place] = amounts[index];
            padding->sizes[place] = oh_dim_of(pass, padding->source, (int32_t)axis);
        } else if (amounts[index]) {
            return false;
        }
    }
    return true;
}

static int64_t item_of(oh_pass *pass, oh_node node, const char *name, int32_t index, int64_t fallback)
{
    int32_t count = 0;
    const int64_t *items = oh_attribute_ints(pass, node, name, &count);
    return index < count && items[index] >= 0 && items[index] <= LARGEST_PAD ? items[index] : fallback;
}

static bool pads_alike(oh_pass *pass, oh_node node, const Padding *padding)
{
    if (oh_is_op(pass, node, "MaxPool"))
        return !oh_output(pass, node, 1) && // its indices count the padding
               (padding->value == -INFINITY || (padding->value <= 0 && oh_made_by(pass, padding->source, "Relu")));
    double own = 0;
    oh_value zero_point = oh_is_op(pass, node, "ConvInteger") ? oh_input(pass, node, 2) : NULL;
    if ((zero_point && !oh_read_scalar(pass, oh_constant(pass, zero_point), &own)) || padding->value != own)
        return false;
    if (!oh_is_op(pass, node, "AveragePool") || oh_attribute_int(pass, node, "count_include_pad", 0))
        return true;
    for (int32_t index = 0; index < 2 * (padding->rank - 2); index++)
        if (item_of(pass, node, "pads", index, 0))
            return false;
    return oh_node_opset(pass, node) >= 7;
}

// Fills `pads` with the sums. A pool's window must always hold a real element, and runtimes refuse an empty input that
// only the padding made large enough.
static bool add_pads(oh_pass *pass, oh_node node, bool is_pool, const Padding *padding, int64_t *pads)
{
    int32_t count = padding->rank - 2;
    for (int32_t axis = 0; axis < count; axis++) {
        int64_t kernel = is_pool ? item_of(pass, node, "kernel_shape", axis, 0)
                                 : oh_dim_of(pass, oh_input(pass, node, 1), axis + 2).number;
        int64_t dilation = item_of(pass, node, "dilations", axis, 1);
        int64_t start = pads[axis] = padding->amounts[0][axis + 2] + item_of(pass, node, "pads", axis, 0);
        int64_t end = pads[count + axis] = padding->amounts[1][axis + 2] + item_of(pass, node, "pads", count + axis, 0);
        if (kernel > LARGEST_PAD || (is_pool && (start >= kernel || end >= kernel || dilation != 1)))
            return false;
        bool is_padded = padding->amounts[0][axis + 2] || padding->amounts[1][axis + 2];
        if (is_padded && start + end > (kernel - 1) * dilation &&
            !oh_dim_at_most(pass, oh_number(1), padding->sizes[axis + 2]))
            return false;
    }
    return true;
}

// The Pad before a node, perhaps with a view between them, or NULL.
static oh_node find_pad(oh_pass *pass, oh_node node, Padding *padding)
{
    oh_value padded = oh_input(pass, node, 0);
    oh_node pad = oh_producer(pass, padded);
    if (pad && !oh_is_op(pass, pad, "Pad") && value_private_reader(pass, padded) == node) {
        padding->view.node = pad;
        padded = oh_input(pass, pad, 0);
    }
    pad = oh_made_by(pass, padded, "Pad");
    if (!pad || value_is_annotated(pass, padded))
        return NULL;
    padding->source = oh_input(pass, pad, 0);
    padding->view.to_rank = padding->rank;
    return padding->rank >= 3 && padding->rank <= MOST_AXES && view_describe(pass, &padding->view, padding->source)
               ? pad
               : NULL;
}

// Returns whether it did.
static bool fold_one(oh_pass *pass, oh_node node, bool is_pool, oh_buffer *unneeded)
{
    Padding padding = {0};
    padding.rank =
        is_pool ? oh_get_attribute(pass, node, "kernel_shape").count + 2 : oh_rank_of(pass, oh_input(pass, node, 1));
    oh_node pad = find_pad(pass, node, &padding);
    if (!pad || oh_has_references(pass, node))
        return false;
    const char *mode = oh_attribute_string(pass, node, "auto_pad", "NOTSET");
    int64_t pads[2 * MOST_AXES];
    if (!read_padding(pass, pad, &padding) || !pads_alike(pass, node, &padding)) {
        oh_skipped(pass, node, "the Pad before it is not known to pad as it does");
        return false;
    }
    if ((strcmp(mode, "NOTSET") != 0 && (strcmp(mode, "VALID") != 0 || oh_has_attribute(pass, node, "pads"))) ||
        oh_attribute_int(pass, node, "ceil_mode", 0) || !add_pads(pass, node, is_pool, &padding, pads)) {
        oh_skipped(pass, node, "its windows could lie differently without the Pad before it");
        return false;
    }
    oh_applied(pass, node, "took in the Pad before it");
    oh_remove_attribute(pass, node, "auto_pad");
    oh_set_ints(pass, node, "pads", 2 * (padding.rank - 2), pads);
    if (oh_is_op(pass, node, "AveragePool"))
        oh_set_int(pass, node, "count_include_pad", 1);
    if (padding.view.node)
        oh_push_operands(pass, unneeded, padding.view.node);
    oh_push(pass, unneeded, oh_output(pass, pad, 0));
    oh_set_input(pass, node, 0, view_redirect(pass, &padding.view, padding.source));
    oh_erase_unneeded(pass, unneeded);
    return true;
}

void fold_pad(Folder *folder, oh_node node)
{
    oh_pass *pass = folder->pass;
    bool is_pool = oh_is_op(pass, node, "MaxPool") || oh_is_op(pass, node, "AveragePool");
    if (is_pool || oh_is_op(pass, node, "Conv") || oh_is_op(pass, node, "ConvInteger"))
        while (fold_one(pass, node, is_pool, &folder->unneeded))
            continue;
}

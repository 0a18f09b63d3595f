// A recurrent layer starts from zeros if it is given no state. PyTorch spells those zeros out, with a computation of
// their shape.
#include "simplify_shapes.h"

#include "lib/numbers.h"

enum {
    FIRST_STATE = 5 // initial_h, which an LSTM's initial_c follows
};

static bool has_only_zero_bytes(oh_pass *pass, oh_tensor tensor)
{
    unsigned char bytes[1024] = {0};
    if (!element_is_floating(oh_element_of(pass, tensor)))
        return false;
    for (uint64_t offset = 0, size = oh_tensor_size(pass, tensor); offset < size; offset += sizeof bytes) {
        size_t length = size - offset < sizeof bytes ? (size_t)(size - offset) : sizeof bytes;
        oh_read_tensor(pass, tensor, offset, length, bytes);
        for (size_t at = 0; at < length; at++)
            if (bytes[at])
                return false;
    }
    return true;
}

// Whether each element of a node's results is one of its first input's.
static bool only_selects(oh_pass *pass, oh_node node)
{
    static const char *const operators[] = {"Expand", "Gather", "Slice", "Split", "Tile", "Transpose"};
    return node_is_among(pass, node, operators, sizeof operators / sizeof *operators) || layout_is_kept(pass, node);
}

static bool is_all_zeros(oh_pass *pass, oh_value value)
{
    for (int32_t link = 0; value && link < MOST_LINKS && !value_is_annotated(pass, value); link++) {
        oh_node maker = oh_producer(pass, value);
        if (oh_constant(pass, value))
            return has_only_zero_bytes(pass, oh_constant(pass, value));
        if (oh_is_op(pass, maker, "ConstantOfShape")) {
            oh_attribute filling = oh_get_attribute(pass, maker, "value");
            return !filling.name || (filling.kind == OH_ATTRIBUTE_TENSOR && !filling.reference &&
                                     has_only_zero_bytes(pass, *(const oh_tensor *)filling.items));
        }
        value = only_selects(pass, maker) ? oh_input(pass, maker, 0) : NULL;
    }
    return false;
}

void states_simplify(Simplifier *simplifier, oh_node layer)
{
    oh_pass *pass = simplifier->pass;
    if (!oh_is_op(pass, layer, "LSTM") && !oh_is_op(pass, layer, "GRU") && !oh_is_op(pass, layer, "RNN"))
        return;
    for (int32_t index = FIRST_STATE; index <= FIRST_STATE + 1; index++) {
        if (is_all_zeros(pass, oh_input(pass, layer, index))) {
            oh_applied(pass, layer, "no longer reads an initial state of zeros");
            edit_input(simplifier, layer, index, NULL);
        }
    }
}

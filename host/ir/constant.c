// Which values are constants, and the tensor behind each form of a Constant node.
#include "ir/model.h"

static const struct ConstantForm {
    const char *name;
    int32_t kind;
    int32_t element; // unknown where the attribute is a tensor already
    int32_t rank;
} forms[] = {
    {"value", ATTRIBUTE_TENSOR, ELEMENT_UNKNOWN, 0},
    {"sparse_value", ATTRIBUTE_SPARSE_TENSOR, ELEMENT_UNKNOWN, 0},
    {"value_float", ATTRIBUTE_FLOAT, ELEMENT_FLOAT, 0},
    {"value_floats", ATTRIBUTE_FLOATS, ELEMENT_FLOAT, 1},
    {"value_int", ATTRIBUTE_INT, ELEMENT_INT64, 0},
    {"value_ints", ATTRIBUTE_INTS, ELEMENT_INT64, 1},
    {"value_string", ATTRIBUTE_STRING, ELEMENT_STRING, 0},
    {"value_strings", ATTRIBUTE_STRINGS, ELEMENT_STRING, 1},
};

// The tensor is made once, so that it is the same handle each time.
static const Tensor *tensor_of_items(Model *model, const Attribute *attribute, const struct ConstantForm *form)
{
    uintptr_t key[] = {(uintptr_t)attribute->items, attribute->count, (uintptr_t)form};
    void **slot = map_slot(&model->constant_tensors, key, sizeof key);
    if (!*slot) {
        const Type *type = type_static(model, form->element, form->rank, &(int64_t){attribute->count});
        *slot = form->element == ELEMENT_STRING ? tensor_from_strings(model, type, attribute->strings)
                                                : tensor_from_bytes(model, type, attribute->items);
    }
    return *slot;
}

const Tensor *constant_tensor(Model *model, const Attribute *attribute)
{
    if (!attribute || attribute->reference)
        return NULL;
    for (const struct ConstantForm *form = forms; form < forms + COUNT_OF(forms); form++) {
        if (attribute->kind != form->kind || !name_is(attribute->name, form->name) ||
            (!form->rank && attribute->count != 1))
            continue;
        return form->element ? tensor_of_items(model, attribute, form) : attribute->tensors[0];
    }
    return NULL;
}

const Tensor *value_constant(const Value *value)
{
    const Node *node = value->producer;
    Model *model = value->graph->model;
    const Tensor *tensor = NULL;
    if (!node)
        tensor = value->is_input || value->is_trainable ? NULL : value->initializer;
    else if (node->attributes.count == 1 && !node->input_count && node->output_count == 1 &&
             name_is(node->op_type, "Constant") && node_is_standard(node))
        tensor = constant_tensor(model, node->attributes.items);
    return tensor && tensor_is_readable(tensor) ? tensor : NULL;
}

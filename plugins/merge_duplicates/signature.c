// A signature holds the operator, the outputs that are present, the inputs, and the attributes in the order of their
// names. Spellings that mean the same get the same bytes: commutative inputs are sorted, an attribute that has its
// default is left out, and an axis counts from the front.
#include "signature.h"

#include "lib/nodes.h"

#include <stdlib.h>

static void append_number(oh_pass *pass, oh_buffer *bytes, int64_t number)
{
    oh_append(pass, bytes, &number, sizeof number);
}

static void append_bytes(oh_pass *pass, oh_buffer *bytes, const void *data, size_t size)
{
    append_number(pass, bytes, (int64_t)size);
    oh_append(pass, bytes, data, size);
}

static int compare_handles(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(oh_object));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void append_operands(Signature *signature, oh_node node, bool is_commutative)
{
    oh_pass *pass = signature->pass;
    oh_buffer *bytes = &signature->bytes;
    int32_t inputs = oh_input_count(pass, node), outputs = oh_output_count(pass, node);
    append_number(pass, bytes, outputs); // with those left out, which a Split counts
    for (int32_t index = 0; index < outputs; index++)
        append_number(pass, bytes, oh_output(pass, node, index) != NULL);
    while (inputs && !oh_input(pass, node, inputs - 1))
        inputs--;
    append_number(pass, bytes, inputs);
    size_t start = bytes->size;
    for (int32_t index = 0; index < inputs; index++) {
        oh_value input = oh_input(pass, node, index);
        oh_object family = input ? oh_tag(pass, input) : NULL;
        oh_push(pass, bytes, family ? family : input);
    }
    if (is_commutative)
        qsort((char *)bytes->data + start, (size_t)inputs, sizeof(oh_object), compare_handles);
}

static bool append_items(Signature *signature, oh_buffer *bytes, oh_attribute attribute)
{
    oh_pass *pass = signature->pass;
    size_t count = (size_t)attribute.count;
    switch (attribute.kind) {
    case OH_ATTRIBUTE_FLOAT:
    case OH_ATTRIBUTE_FLOATS:
        oh_append(pass, bytes, attribute.items, count * sizeof(float));
        return true;
    case OH_ATTRIBUTE_INT:
    case OH_ATTRIBUTE_INTS:
        oh_append(pass, bytes, attribute.items, count * sizeof(int64_t));
        return true;
    case OH_ATTRIBUTE_STRING:
    case OH_ATTRIBUTE_STRINGS:
        for (const oh_bytes *string = attribute.items; count--; string++)
            append_bytes(pass, bytes, string->data, string->size);
        return true;
    case OH_ATTRIBUTE_TENSOR:
    case OH_ATTRIBUTE_TENSORS:
        for (const oh_tensor *tensor = attribute.items; count--; tensor++)
            oh_push(pass, bytes, contents_original(signature->contents, *tensor));
        return true;
    default:
        return false;
    }
}

static bool append_attribute(Signature *signature, oh_buffer *bytes, oh_attribute attribute)
{
    oh_pass *pass = signature->pass;
    append_bytes(pass, bytes, attribute.name, strlen(attribute.name));
    append_number(pass, bytes, attribute.kind);
    append_number(pass, bytes, attribute.reference ? -1 : attribute.count);
    if (!attribute.reference)
        return append_items(signature, bytes, attribute);
    append_bytes(pass, bytes, attribute.reference, strlen(attribute.reference));
    return attribute.kind != OH_ATTRIBUTE_GRAPH && attribute.kind != OH_ATTRIBUTE_GRAPHS;
}

// The defaults of a window depend on its rank, so the table does not have them.
static bool is_plain_window(const Schema *schema, oh_attribute attribute)
{
    if (attribute.reference || attribute.kind != OH_ATTRIBUTE_INTS || !schema_attribute(schema, "auto_pad"))
        return false;
    bool are_steps = strcmp(attribute.name, "strides") == 0 || strcmp(attribute.name, "dilations") == 0;
    if (!are_steps && strcmp(attribute.name, "pads") != 0)
        return false;
    for (int32_t index = 0; index < attribute.count; index++)
        if (((const int64_t *)attribute.items)[index] != are_steps)
            return false;
    return true;
}

// Points an axis of the first input at `room`, where it counts from the front.
static void resolve_axis(oh_pass *pass, oh_node node, oh_attribute *attribute, int64_t *room)
{
    static const char *const operators[] = {"ArgMax",         "ArgMin",     "Concat",  "Flatten", "Gather",
                                            "GatherElements", "LogSoftmax", "Softmax", "Split",   "TopK"};
    if (attribute->kind != OH_ATTRIBUTE_INT || attribute->reference || strcmp(attribute->name, "axis") != 0 ||
        *(const int64_t *)attribute->items >= 0)
        return;
    const char *op_type = oh_op_type(pass, node);
    int32_t rank = oh_rank_of(pass, oh_input(pass, node, 0));
    if (rank > 0 && bsearch((const void *)&op_type, (const void *)operators, sizeof operators / sizeof *operators,
                            sizeof *operators, compare_names)) {
        *room = *(const int64_t *)attribute->items + rank;
        attribute->items = room;
    }
}

// Its name is NULL if there is none.
static oh_attribute default_of(oh_pass *pass, oh_node node, const Schema *schema, const char *name)
{
    if (!schema)
        return oh_get_attribute(pass, oh_callee(pass, node), name);
    const SchemaAttribute *row = schema_attribute(schema, name);
    return row && row->has_default ? row->fallback : (oh_attribute){0};
}

static bool append_unless_default(Signature *signature, oh_node node, const Schema *schema, const char *name)
{
    oh_pass *pass = signature->pass;
    oh_buffer *bytes = &signature->bytes, *usual = &signature->fallback;
    oh_attribute attribute = oh_get_attribute(pass, node, name), fallback = default_of(pass, node, schema, name);
    int64_t axes[2] = {0};
    if (schema) {
        if (is_plain_window(schema, attribute))
            return true;
        resolve_axis(pass, node, &attribute, &axes[0]);
        resolve_axis(pass, node, &fallback, &axes[1]);
    }
    size_t start = bytes->size;
    if (!append_attribute(signature, bytes, attribute))
        return false;
    usual->size = 0;
    if (fallback.name && append_attribute(signature, usual, fallback) && usual->size == bytes->size - start &&
        memcmp(usual->data, (char *)bytes->data + start, usual->size) == 0)
        bytes->size = start;
    return true;
}

bool signature_make(Signature *signature, oh_node node)
{
    oh_pass *pass = signature->pass;
    const Schema *schema = node_schema(pass, node);
    signature->bytes.size = signature->names.size = 0;
    oh_push(pass, &signature->bytes, signature);
    oh_push(pass, &signature->bytes, schema ? (oh_object)schema : oh_callee(pass, node));
    append_operands(signature, node, schema && schema->traits & SCHEMA_COMMUTATIVE);
    int32_t count = 0;
    for (const char *name; (name = oh_attribute_name(pass, node, count)); count++)
        oh_push(pass, &signature->names, name);
    if (count > 1)
        qsort(signature->names.data, (size_t)count, sizeof(const char *), compare_names);
    while (signature->names.size)
        if (!append_unless_default(signature, node, schema, oh_pop(&signature->names)))
            return false;
    return true;
}

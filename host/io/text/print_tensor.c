#include "io/text/print_tensor.h"

#include "io/origin.h"
#include "io/text/print.h"
#include "io/text/print_literal.h"

#include <inttypes.h>
#include <string.h>

enum {
    SMALL_MODEL = 4096 // its weights have fewer elements than this, all together
};

// Capped, so that no sum overflows.
static uint64_t weigh(uint64_t length, uint64_t longest)
{
    return length <= longest ? 0 : length < SMALL_MODEL ? length : SMALL_MODEL;
}

static uint64_t weigh_tensor(const Tensor *tensor)
{
    uint64_t count = (uint64_t)type_count(tensor->type);
    uint64_t weight = weigh(count, PRINT_LONGEST_TENSOR);
    bool has_strings = tensor->type->element == ELEMENT_STRING && tensor_is_readable(tensor);
    for (uint64_t index = 0; has_strings && index < count && weight < SMALL_MODEL; index++)
        weight += weigh(tensor_string(tensor, index).size, PRINT_LONGEST_STRING);
    return weight;
}

static uint64_t weigh_attributes(const Attributes *attributes)
{
    uint64_t weight = 0;
    for (uint32_t at = 0; at < attributes->count; at++) {
        const Attribute *attribute = &attributes->items[at];
        int32_t kind = attribute->kind;
        if (!attribute_holds_graphs(attribute))
            weight += weigh(attribute->count, PRINT_LONGEST_LIST);
        for (uint32_t index = 0; index < attribute->count && weight < SMALL_MODEL; index++) {
            if (kind == ATTRIBUTE_STRING || kind == ATTRIBUTE_STRINGS)
                weight += weigh(attribute->strings[index].size, PRINT_LONGEST_STRING);
            else if (kind == ATTRIBUTE_TENSOR || kind == ATTRIBUTE_TENSORS)
                weight += weigh_tensor(attribute->tensors[index]);
        }
    }
    return weight;
}

bool print_is_small(const Model *model)
{
    uint64_t weight = 0;
    FOR_EACH_GRAPH (graph, model) {
        for (size_t index = 0; index < graph->initializers.count; index++) {
            const Value *value = graph->initializers.items[index];
            if (!value->object.erased && value->initializer)
                weight += weigh_tensor(value->initializer);
        }
        FOR_EACH_NODE (node, graph)
            weight += weigh_attributes(&node->attributes);
        if (graph->function && !graph->parent)
            weight += weigh_attributes(&graph->function->attributes);
    }
    return weight < SMALL_MODEL;
}

// One number as it is stored, on a little-endian machine.
typedef union Stored {
    uint64_t bits;
    float single;
    double real;
} Stored;

static void append_number(Text *text, int32_t element, Stored stored)
{
    uint32_t field = tensor_typed_field(element);
    if (field == FIELD_TENSOR_FLOAT_DATA) {
        print_real(text, stored.single, true);
    } else if (field == FIELD_TENSOR_DOUBLE_DATA) {
        print_real(text, stored.real, false);
    } else if (element == ELEMENT_INT8 || element == ELEMENT_INT16 || element == ELEMENT_INT32 ||
               element == ELEMENT_INT64) {
        uint64_t sign = UINT64_C(1) << (element_bits(element) - 1);
        text_format(text, "%" PRId64, (int64_t)((stored.bits ^ sign) - sign));
    } else {
        text_format(text, "%" PRIu64, stored.bits);
    }
}

static void append_numbers(Text *text, const Tensor *tensor)
{
    int32_t element = tensor->type->element;
    bool has_six_bits = element_bits(element) == 6;
    size_t bits = has_six_bits ? 6 : 8 * tensor_typed_width(element);
    size_t count = has_six_bits ? (size_t)type_count(tensor->type) : tensor->size * 8 / bits;
    uint8_t *bytes = memory_new(tensor->size + sizeof(Stored), 1);
    Error error = {0};
    bool is_read = count && tensor_read(tensor, 0, tensor->size, bytes, &error);
    for (size_t index = 0; is_read && index < count; index++) {
        Stored stored;
        memcpy(&stored, bytes + index * bits / 8, sizeof stored);
        stored.bits = stored.bits >> (index * bits % 8) & UINT64_MAX >> (64 - bits);
        text_append_string(text, index ? ", " : "");
        append_number(text, element, stored);
    }
    error_free(&error);
    free(bytes);
}

static void append_strings(Text *text, const Tensor *tensor)
{
    for (int64_t index = 0; index < type_count(tensor->type); index++) {
        text_append_string(text, index ? ", " : "");
        print_lines(text, tensor_string(tensor, (uint64_t)index));
    }
}

void print_elements(Text *text, const Tensor *tensor, bool is_whole)
{
    text_append_string(text, "{");
    if (tensor_is_readable(tensor) && (is_whole || !weigh_tensor(tensor)))
        (tensor->type->element == ELEMENT_STRING ? append_strings : append_numbers)(text, tensor);
    text_append_string(text, "}");
}

#include "io/text/print_literal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

// Enough for the shapes, axes and pads that say what a node does.
enum {
    MOST_ELEMENTS = 16
};

// The length of the identifier that a string starts with. Unlike <ctype.h>, this does not depend on the locale.
static size_t identifier_length(const char *text)
{
    if (*text >= '0' && *text <= '9')
        return 0;
    return strspn(text, "abcdefghijklmnopqrstuvwxyz_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

static bool is_identifier(const Name *name)
{
    return !name_is_empty(name) && identifier_length(name->text) == name->size;
}

bool print_is_bare(const Name *name)
{
    static const char *const reserved[] = {"seq", "map", "optional", "sparse_tensor", "inf", "infinity", "nan"};
    if (!is_identifier(name))
        return false;
    for (size_t index = 0; index < COUNT_OF(reserved); index++)
        if (strcasecmp(name->text, reserved[index]) == 0)
            return false;
    for (int32_t element = ELEMENT_FLOAT; element_name(element); element++)
        if (name_is(name, element_name(element)))
            return false;
    return true;
}

void print_string(Text *text, const void *data, size_t size)
{
    const char *bytes = data;
    size_t start = 0;
    text_append_string(text, "\"");
    for (size_t at = 0; at < size; at++) {
        if (bytes[at] == '"' || bytes[at] == '\\') {
            text_append_escaped(text, bytes + start, at - start);
            text_append_string(text, "\\");
            start = at;
        }
    }
    if (size)
        text_append_escaped(text, bytes + start, size - start);
    text_append_string(text, "\"");
}

static void append_word(Text *text, const Name *name, bool bare)
{
    if (bare)
        text_append_string(text, name_text(name));
    else
        print_string(text, name_text(name), name ? name->size : 0);
}

void print_name(Text *text, const Name *name)
{
    append_word(text, name, print_is_bare(name));
}

static void append_identifier(Text *text, const Name *name)
{
    append_word(text, name, is_identifier(name));
}

static bool is_dotted_identifier(const Name *name)
{
    const char *at = name->text;
    for (size_t length; (length = identifier_length(at)); at += length + 1)
        if (at[length] != '.')
            return at + length == name->text + name->size;
    return false;
}

void print_operator(Text *text, const Node *node)
{
    if (!name_is_empty(node->domain)) {
        append_word(text, node->domain, is_dotted_identifier(node->domain));
        text_append_string(text, ".");
    }
    append_identifier(text, node->op_type);
    if (!name_is_empty(node->overload)) {
        text_append_string(text, ":");
        append_identifier(text, node->overload);
    }
}

// Never in the form of an integer.
static void append_real(Text *text, double number, bool is_single)
{
    size_t start = text->size;
    text_append_real(text, number, is_single);
    if (start + strspn(text->data + start, "-0123456789") == text->size)
        text_append_string(text, ".0");
}

void print_float(Text *text, float number)
{
    append_real(text, number, true);
}

static bool can_spell(const Type *type)
{
    for (; type && type->kind != TYPE_OPAQUE; type = type->inner) {
        bool has_element = type_is_tensor(type) || type->kind == TYPE_MAP;
        if (has_element && !element_name(type->element))
            return false;
        if (type_is_tensor(type))
            return true;
    }
    return false;
}

bool print_type(Text *text, const Type *type)
{
    if (!can_spell(type))
        return false;
    type_format_with(text, type, append_identifier);
    return true;
}

// One element as it is stored, on a little-endian machine.
typedef union Stored {
    uint64_t bits;
    float single;
    double real;
} Stored;

// The syntax writes a floating-point number of under 32 bits as the integer with the same bits.
static void append_element(Text *text, int32_t element, Stored stored)
{
    uint64_t sign = UINT64_C(1) << (element_bits(element) - 1);
    if (element == ELEMENT_FLOAT || element == ELEMENT_DOUBLE)
        append_real(text, element == ELEMENT_FLOAT ? stored.single : stored.real, element == ELEMENT_FLOAT);
    else if (element == ELEMENT_INT8 || element == ELEMENT_INT16 || element == ELEMENT_INT32 ||
             element == ELEMENT_INT64)
        text_format(text, "%" PRId64, (int64_t)((stored.bits ^ sign) - sign));
    else
        text_format(text, "%" PRIu64, stored.bits);
}

void print_elements(Text *text, const Tensor *tensor)
{
    int32_t element = tensor->type->element;
    int64_t count = type_count(tensor->type);
    size_t size = element == ELEMENT_COMPLEX64 || element_bits(element) > 64 ? 0 : (size_t)element_bits(element) / 8;
    uint8_t bytes[MOST_ELEMENTS * sizeof(Stored)];
    Error error = {0};
    bool shown = size && tensor->type->rank <= 1 && count > 0 && count <= MOST_ELEMENTS && tensor_is_readable(tensor) &&
                 tensor_read(tensor, 0, (size_t)count * size, bytes, &error);
    error_free(&error);

    text_append_string(text, "{");
    for (size_t index = 0; shown && index < (size_t)count; index++) {
        Stored stored = {0};
        memcpy(&stored, bytes + index * size, size);
        text_append_string(text, index ? ", " : "");
        append_element(text, element, stored);
    }
    text_append_string(text, "}");
}

const char *print_attribute_kind(int32_t kind)
{
    static const char *const names[] = {
        NULL,      "float",   "int",    "string",        "tensor",         "graph",      "floats",     "ints",
        "strings", "tensors", "graphs", "sparse_tensor", "sparse_tensors", "type_proto", "type_protos"};
    return kind >= 0 && (size_t)kind < COUNT_OF(names) ? names[kind] : NULL;
}

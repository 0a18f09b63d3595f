#include "io/text/print_literal.h"

#include "io/text/scanner.h"
#include "io/wire/fields.h"
#include "io/wire/wire.h"

#include <string.h>
#include <strings.h>

bool print_is_identifier(Bytes word)
{
    return word.size && scan_word_size(word) == word.size;
}

static bool is_identifier(const Name *name)
{
    return name && print_is_identifier((Bytes){(const uint8_t *)name->text, name->size});
}

// Whether a name can stand without quotes: it is an identifier, and not one of the syntax's own words.
static bool is_bare(const Name *name)
{
    static const char *const reserved[] = {"seq", "map",      "optional", "sparse_tensor", "opaque", "undefined",
                                           "inf", "infinity", "nan"};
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

bool print_can_name_subgraph(const Name *name)
{
    // onnx's parser takes `inf_loop` for a number.
    return is_bare(name) && strncasecmp(name->text, "inf_", 4) != 0 && strncasecmp(name->text, "nan_", 4) != 0 &&
           strncasecmp(name->text, "infinity_", 9) != 0;
}

static void append_quoted(Text *text, const char *bytes, size_t size, bool keeps_lines)
{
    size_t start = 0;
    text_append_string(text, "\"");
    for (size_t at = 0; at < size; at++) {
        if (bytes[at] == '"' || bytes[at] == '\\') {
            text_append_escaped(text, bytes + start, at - start);
            text_append_string(text, "\\");
            start = at;
        } else if (keeps_lines && (bytes[at] == '\n' || bytes[at] == '\t')) {
            text_append_escaped(text, bytes + start, at - start);
            text_append(text, bytes + at, 1);
            start = at + 1;
        }
    }
    if (size)
        text_append_escaped(text, bytes + start, size - start);
    text_append_string(text, "\"");
}

void print_string(Text *text, const void *data, size_t size)
{
    append_quoted(text, data, size, false);
}

void print_lines(Text *text, Bytes string)
{
    append_quoted(text, (const char *)string.data, string.size, true);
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
    append_word(text, name, is_bare(name));
}

static void append_identifier(Text *text, const Name *name)
{
    append_word(text, name, is_identifier(name));
}

static bool is_dotted_identifier(const Name *name)
{
    const uint8_t *text = (const uint8_t *)name->text;
    for (size_t at = 0, size; (size = scan_word_size((Bytes){text + at, name->size - at})); at += size + 1)
        if (text[at + size] != '.')
            return at + size == name->size;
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

void print_real(Text *text, double number, bool is_single)
{
    size_t start = text->size;
    text_append_real(text, number, is_single);
    if (start + strspn(text->data + start, "-0123456789") == text->size)
        text_append_string(text, ".0");
}

// A field of a message that the reader has checked; absent if there is none.
static Bytes find_field(Bytes message, uint32_t number)
{
    Bytes found = {0};
    Field field;
    for (Cursor cursor = wire_cursor(message); wire_next(&cursor, &field);)
        if (field.number == number && field.wire == WIRE_BYTES)
            found = field.payload;
    return found;
}

// The IR does not keep an opaque type's domain and name.
static void append_opaque(Text *text, Bytes encoded)
{
    Bytes domain = find_field(encoded, FIELD_OPAQUE_DOMAIN);
    Bytes name = find_field(encoded, FIELD_OPAQUE_NAME);
    text_append_string(text, "opaque(");
    if (domain.size) {
        print_string(text, domain.data, domain.size);
        text_append_string(text, ", ");
    }
    if (name.size)
        print_string(text, name.data, name.size);
    text_append_string(text, ")");
}

static void append_type(Text *text, const Type *type, Bytes encoded)
{
    if (type_is_tensor(type)) {
        type_format_with(text, type, append_identifier);
    } else if (type->kind == TYPE_OPAQUE) {
        append_opaque(text, find_field(encoded, FIELD_TYPE_OPAQUE));
    } else {
        bool is_map = type->kind == TYPE_MAP;
        bool is_sequence = type->kind == TYPE_SEQUENCE;
        if (is_map)
            text_format(text, "map(%s, ", type->element ? element_name(type->element) : "undefined");
        else
            text_append_string(text, is_sequence ? "seq(" : "optional(");
        Bytes holder = find_field(encoded, is_map        ? FIELD_TYPE_MAP
                                           : is_sequence ? FIELD_TYPE_SEQUENCE
                                                         : FIELD_TYPE_OPTIONAL);
        if (type->inner)
            append_type(text, type->inner, find_field(holder, is_map ? FIELD_MAP_VALUE : FIELD_HOLDER_ELEMENT));
        text_append_string(text, ")");
    }
}

bool print_type(Text *text, const Type *type, Bytes encoded)
{
    for (const Type *part = type; part; part = part->inner)
        if (part->element && !element_name(part->element))
            return false;
    if (type)
        append_type(text, type, encoded);
    return type != NULL;
}

const char *print_attribute_kind(int32_t kind)
{
    static const char *const names[] = {
        NULL,      "float",   "int",    "string",        "tensor",         "graph",      "floats",     "ints",
        "strings", "tensors", "graphs", "sparse_tensor", "sparse_tensors", "type_proto", "type_protos"};
    return kind >= 0 && (size_t)kind < COUNT_OF(names) ? names[kind] : NULL;
}

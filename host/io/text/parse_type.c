// Types. `float` is a scalar, `float[]` has an unknown rank, and a size is a number, a name or `?`.
#include "io/text/parser.h"

#include "ir/type.h"
#include "support/suggest.h"

#include <string.h>

static const struct {
    const char *word;
    uint32_t field;
} constructors[] = {
    {"seq", FIELD_TYPE_SEQUENCE},      {"map", FIELD_TYPE_MAP},
    {"optional", FIELD_TYPE_OPTIONAL}, {"sparse_tensor", FIELD_TYPE_SPARSE_TENSOR},
    {"opaque", FIELD_TYPE_OPAQUE},
};

// -1 for a word that names no element type.
static int32_t element_of(Bytes word)
{
    for (int32_t element = ELEMENT_FLOAT; element_name(element); element++)
        if (bytes_equal(word, element_name(element)))
            return element;
    return bytes_equal(word, "undefined") ? ELEMENT_UNKNOWN : -1;
}

// The field of a TypeProto that a type with this first word sets, or 0.
static uint32_t field_of(Bytes word)
{
    for (size_t index = 0; index < COUNT_OF(constructors); index++)
        if (bytes_equal(word, constructors[index].word))
            return constructors[index].field;
    return element_of(word) < 0 ? 0 : FIELD_TYPE_TENSOR;
}

bool parse_at_type(Parser *parser)
{
    return field_of(scan_peek_word(parser->in)) != 0;
}

static void refuse_word(Scanner *in, Bytes word)
{
    if (in->mistake)
        return;
    Text wrong = {0};
    text_append(&wrong, word.data, word.size < 64 ? word.size : 64);
    scan_fail(in, word.data, "'%s' is not an element type", wrong.data);
    // These are NumPy's names, and spelling alone would suggest float16 for both.
    if (bytes_equal(word, "float32") || bytes_equal(word, "float64")) {
        text_format(&in->error->message, "; did you mean '%s'?", bytes_equal(word, "float32") ? "float" : "double");
    } else {
        Suggestion suggestion = {.wrong = wrong.data};
        for (int32_t element = ELEMENT_FLOAT; element_name(element); element++)
            suggestion_offer(&suggestion, element_name(element));
        suggestion_finish(&suggestion, &in->error->message);
    }
    text_free(&wrong);
}

void parse_refuse_unknown_type(Parser *parser)
{
    Scanner *in = parser->in;
    Bytes word = scan_peek_word(in);
    if (!word.size || field_of(word))
        return;
    in->at += word.size;
    if (scan_peek(in) == '[' || scan_peek(in) == '{' || scan_at_name(in))
        refuse_word(in, word);
    else if (!in->mistake)
        in->at = word.data;
}

static int32_t parse_element(Parser *parser, uint32_t field)
{
    Bytes word = scan_word(parser->in, "a type");
    int32_t element = element_of(word);
    if (element < 0)
        refuse_word(parser->in, word);
    else if (element != ELEMENT_UNKNOWN)
        emit_number(parser->out, field, element);
    return element;
}

static void parse_size(Parser *parser, Dimensions *dimensions)
{
    Scanner *in = parser->in;
    if (dimensions->rank == LIMIT_RANK) {
        scan_fail(in, scan_place(in), "the rank is past the limit of %d", LIMIT_RANK);
        return;
    }
    Extent start = emit_extent(parser->out);
    int64_t *size = &dimensions->sizes[dimensions->rank++];
    if (scan_accept(in, '?')) {
        dimensions->is_static = false;
    } else if (scan_at_name(in) || !scan_peek_number(in)) {
        dimensions->is_static = false;
        parse_name(parser, FIELD_DIMENSION_PARAM, "a size: a number, a name or '?'");
    } else {
        *size = scan_integer(in);
        dimensions->is_static &= *size >= 0;
        emit_number(parser->out, FIELD_DIMENSION_VALUE, *size);
    }
    emit_wrap(parser->out, start, FIELD_SHAPE_DIM);
}

static void parse_tensor_type(Parser *parser, Dimensions *dimensions)
{
    dimensions->element = parse_element(parser, FIELD_TENSOR_TYPE_ELEMENT);
    bool has_brackets = scan_accept(parser->in, '[');
    dimensions->is_static = !has_brackets || !scan_accept(parser->in, ']');
    if (!dimensions->is_static)
        return;
    Extent start = emit_extent(parser->out);
    for (bool more = has_brackets; more; more = scan_more(parser->in, ']'))
        parse_size(parser, dimensions);
    emit_wrap(parser->out, start, FIELD_TENSOR_TYPE_SHAPE);
}

// A string, or identifiers with dots between them.
static void parse_dotted_name(Parser *parser)
{
    Text *bytes = &parser->out->bytes;
    bool is_quoted = scan_peek(parser->in) == '"';
    Bytes part = scan_name(parser->in, "a name");
    text_append(bytes, part.data, part.size);
    while (!is_quoted && scan_accept(parser->in, '.')) {
        part = scan_word(parser->in, "a name");
        text_append_string(bytes, ".");
        text_append(bytes, part.data, part.size);
    }
}

// `name`, `domain, name` or `domain,`
static void parse_opaque(Parser *parser)
{
    Extent start = emit_extent(parser->out);
    parse_dotted_name(parser);
    if (scan_accept(parser->in, ',')) {
        emit_wrap(parser->out, start, FIELD_OPAQUE_DOMAIN);
        if (scan_peek(parser->in) == ')')
            return;
        start = emit_extent(parser->out);
        parse_dotted_name(parser);
    }
    emit_wrap(parser->out, start, FIELD_OPAQUE_NAME);
}

static void parse_nested(Parser *parser, Dimensions *dimensions, int depth);

// What stands between the parentheses of seq(), map() and the like.
static void parse_arguments(Parser *parser, uint32_t field, Dimensions *dimensions, int depth)
{
    if (field == FIELD_TYPE_SPARSE_TENSOR) {
        parse_tensor_type(parser, dimensions);
        return;
    }
    if (field == FIELD_TYPE_MAP) {
        parse_element(parser, FIELD_MAP_KEY);
        scan_expect(parser->in, ",");
    }
    if (scan_peek(parser->in) == ')')
        return;
    if (field == FIELD_TYPE_OPAQUE) {
        parse_opaque(parser);
        return;
    }
    Extent start = emit_extent(parser->out);
    parse_nested(parser, dimensions, depth + 1);
    emit_wrap(parser->out, start, field == FIELD_TYPE_MAP ? FIELD_MAP_VALUE : FIELD_HOLDER_ELEMENT);
}

static void parse_nested(Parser *parser, Dimensions *dimensions, int depth)
{
    Scanner *in = parser->in;
    if (depth > LIMIT_TYPE_DEPTH)
        scan_fail(in, scan_place(in), "types are nested deeper than the limit of %d", LIMIT_TYPE_DEPTH);
    Extent start = emit_extent(parser->out);
    uint32_t field = field_of(scan_peek_word(in));
    if (!field || field == FIELD_TYPE_TENSOR) {
        parse_tensor_type(parser, dimensions);
    } else {
        scan_word(in, "a type");
        scan_expect(in, "(");
        parse_arguments(parser, field, dimensions, depth);
        scan_expect(in, ")");
        dimensions->is_static = false;
    }
    emit_wrap(parser->out, start, field);
}

void parse_type(Parser *parser, Dimensions *dimensions)
{
    dimensions->place = scan_place(parser->in);
    dimensions->rank = 0;
    parse_nested(parser, dimensions, 0);
}

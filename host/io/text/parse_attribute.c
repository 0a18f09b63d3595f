// An attribute's value: `= 1`, `= [0.5, 2]`, `: ints = []` or `: int = @name`. Without a stated kind, the value's form
// gives it, and a list's is that of its first item.
#include "io/text/parser.h"

#include "io/text/print_literal.h"

// For each kind of item: its field, and the kind and the field of a list of them.
static const struct {
    uint32_t field;
    int32_t list;
    uint32_t list_field;
} items[ATTRIBUTE_TYPES + 1] = {
    [ATTRIBUTE_FLOAT] = {FIELD_ATTRIBUTE_F, ATTRIBUTE_FLOATS, FIELD_ATTRIBUTE_FLOATS},
    [ATTRIBUTE_INT] = {FIELD_ATTRIBUTE_I, ATTRIBUTE_INTS, FIELD_ATTRIBUTE_INTS},
    [ATTRIBUTE_STRING] = {FIELD_ATTRIBUTE_S, ATTRIBUTE_STRINGS, FIELD_ATTRIBUTE_STRINGS},
    [ATTRIBUTE_TENSOR] = {FIELD_ATTRIBUTE_T, ATTRIBUTE_TENSORS, FIELD_ATTRIBUTE_TENSORS},
    [ATTRIBUTE_GRAPH] = {FIELD_ATTRIBUTE_G, ATTRIBUTE_GRAPHS, FIELD_ATTRIBUTE_GRAPHS},
    [ATTRIBUTE_SPARSE_TENSOR] = {FIELD_ATTRIBUTE_SPARSE_TENSOR, ATTRIBUTE_SPARSE_TENSORS,
                                 FIELD_ATTRIBUTE_SPARSE_TENSORS},
    [ATTRIBUTE_TYPE] = {FIELD_ATTRIBUTE_TP, ATTRIBUTE_TYPES, FIELD_ATTRIBUTE_TYPE_PROTOS},
};

static int32_t item_of(int32_t kind)
{
    for (int32_t item = ATTRIBUTE_FLOAT; kind && item <= ATTRIBUTE_TYPES; item++)
        if (items[item].list == kind)
            return item;
    return kind;
}

static uint32_t field_of(int32_t item, bool in_list)
{
    return in_list ? items[item].list_field : items[item].field;
}

static int32_t parse_kind(Scanner *in)
{
    Bytes word = scan_word(in, "a kind of attribute, such as int or floats");
    for (int32_t kind = ATTRIBUTE_FLOAT; print_attribute_kind(kind); kind++)
        if (bytes_equal(word, print_attribute_kind(kind)))
            return kind;
    if (!in->mistake) {
        in->at = word.data;
        scan_fail_expecting(in, "a kind of attribute, such as int or floats");
    }
    return ATTRIBUTE_UNDEFINED;
}

// A type alone, or a tensor: `float[2] {1, 2}`, which may have a name and `=` in front of its data.
static int32_t parse_type_or_tensor(Parser *parser)
{
    Scanner *in = parser->in;
    Extent start = emit_extent(parser->out);
    Dimensions dimensions;
    parse_type(parser, &dimensions);
    if (!scan_at_name(in) && scan_peek(in) != '{' && scan_peek(in) != '=' && scan_peek(in) != '[')
        return ATTRIBUTE_TYPE;
    emit_rewind(parser->out, start);
    emit_source(parser->out, dimensions.place);
    emit_bytes(parser->out, FIELD_TENSOR_NAME, scan_at_name(in) ? scan_name(in, "a name") : (Bytes){0});
    scan_accept(in, '=');
    parse_tensor(parser, &dimensions);
    return ATTRIBUTE_TENSOR;
}

// onnx's printer quotes the name of a graph where it must, so a string is one if a list of inputs follows.
static bool at_graph(Parser *parser)
{
    Scanner *in = parser->in;
    if (scan_peek(in) != '"') {
        parse_refuse_unknown_type(parser);
        return scan_peek_word(in).size;
    }
    const uint8_t *start = in->at;
    scan_string(in);
    bool has_inputs = scan_peek(in) == '(';
    if (!in->mistake)
        in->at = start;
    return has_inputs;
}

static int32_t parse_any_item(Parser *parser, bool wants_float, bool in_list)
{
    Scanner *in = parser->in;
    NumberKind number = scan_peek_number(in);
    if (number == NUMBER_INTEGER && !wants_float) {
        emit_number(parser->out, field_of(ATTRIBUTE_INT, in_list), scan_integer(in));
        return ATTRIBUTE_INT;
    }
    if (number) {
        emit_float(parser->out, field_of(ATTRIBUTE_FLOAT, in_list), (float)scan_real(in, true));
        return ATTRIBUTE_FLOAT;
    }
    Extent start = emit_extent(parser->out);
    int32_t kind = ATTRIBUTE_GRAPH;
    if (parse_at_type(parser)) {
        kind = parse_type_or_tensor(parser);
    } else if (at_graph(parser)) {
        parse_graph(parser);
    } else {
        if (scan_peek(in) != '"')
            scan_fail_expecting(in, "a number, a string, a tensor, a type or a graph");
        parse_string(parser, field_of(ATTRIBUTE_STRING, in_list));
        return ATTRIBUTE_STRING;
    }
    emit_wrap(parser->out, start, field_of(kind, in_list));
    return kind;
}

// Returns the item's kind, which must be `expected` unless that is undefined.
static int32_t parse_item(Parser *parser, int32_t expected, bool in_list)
{
    const uint8_t *place = scan_place(parser->in);
    if (item_of(expected) == ATTRIBUTE_SPARSE_TENSOR)
        scan_fail(parser->in, place, "the text syntax cannot hold a sparse tensor; use a binary model");
    int32_t kind = parse_any_item(parser, expected == ATTRIBUTE_FLOAT, in_list);
    bool mixes_numbers = in_list && expected == ATTRIBUTE_INT && kind == ATTRIBUTE_FLOAT;
    if (expected && kind != expected)
        scan_fail(parser->in, place, "expected a value of kind '%s', found one of kind '%s'%s",
                  print_attribute_kind(expected), print_attribute_kind(kind),
                  mixes_numbers ? "; a list of floats starts with one, such as 1.0" : "");
    return kind;
}

static int32_t parse_list(Parser *parser, int32_t stated)
{
    const uint8_t *place = scan_place(parser->in);
    int32_t item = item_of(stated);
    if (scan_accept(parser->in, ']')) {
        if (item == stated)
            scan_fail(parser->in, place, "an empty list needs the kind of a list, as in 'axes: ints = []'");
        return stated;
    }
    do
        item = parse_item(parser, item, true);
    while (scan_more(parser->in, ']'));
    return items[item].list;
}

void parse_attribute(Parser *parser)
{
    Scanner *in = parser->in;
    int32_t kind = scan_accept(in, ':') ? parse_kind(in) : ATTRIBUTE_UNDEFINED;
    scan_expect(in, "=");
    if (scan_accept(in, '@'))
        parse_name(parser, FIELD_ATTRIBUTE_REF_ATTR_NAME, "the name of an attribute of the function");
    else
        kind = scan_accept(in, '[') ? parse_list(parser, kind) : parse_item(parser, kind, false);
    if (kind)
        emit_number(parser->out, FIELD_ATTRIBUTE_TYPE, kind);
}

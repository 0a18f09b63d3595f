// Graphs and function bodies: `name (inputs) => (outputs) <initializers and value_info> { nodes }`, where a node is
// `[name] outputs = domain.Operator:overload <attributes> (inputs)`.
#include "io/text/parser.h"

// Names with commas between them, up to `close`. Nothing in front of a comma is an empty name.
static void parse_operands(Parser *parser, uint32_t field, char close)
{
    Scanner *in = parser->in;
    do {
        if (scan_accept(in, close))
            return;
        emit_source(parser->out, scan_place(in));
        emit_bytes(parser->out, field, scan_peek(in) == ',' ? (Bytes){0} : scan_name(in, "a name"));
    } while (scan_more(in, close));
}

// All parts but the last are the domain.
static void parse_operator(Parser *parser)
{
    Scanner *in = parser->in;
    Text *bytes = &parser->out->bytes;
    Extent domain = emit_extent(parser->out);
    Bytes part = scan_peek(in) == '.' ? (Bytes){0} : scan_name(in, "an operator");
    while (scan_accept(in, '.')) {
        text_append_string(bytes, bytes->size > domain.size ? "." : "");
        text_append(bytes, part.data, part.size);
        part = scan_name(in, "an operator");
    }
    emit_wrap(parser->out, domain, FIELD_NODE_DOMAIN);
    emit_bytes(parser->out, FIELD_NODE_OP_TYPE, part);
    if (scan_accept(in, ':'))
        parse_name(parser, FIELD_NODE_OVERLOAD, "the name of an overload");
}

// Returns whether there were any.
static bool parse_attributes(Parser *parser)
{
    if (!scan_accept(parser->in, '<'))
        return false;
    do {
        Extent start = emit_extent(parser->out);
        emit_source(parser->out, scan_place(parser->in));
        parse_name(parser, FIELD_ATTRIBUTE_NAME, "the name of an attribute");
        parse_attribute(parser);
        emit_wrap(parser->out, start, FIELD_NODE_ATTRIBUTE);
    } while (scan_more(parser->in, '>'));
    return true;
}

static void parse_node(Parser *parser)
{
    Scanner *in = parser->in;
    emit_source(parser->out, scan_place(in));
    if (scan_accept(in, '[')) {
        emit_bytes(parser->out, FIELD_NODE_NAME, scan_peek(in) == ']' ? (Bytes){0} : scan_name(in, "a node's name"));
        scan_expect(in, "]");
    } else if (!scan_at_name(in) && scan_peek(in) != ',' && scan_peek(in) != '=') {
        scan_fail_expecting(in, "a node or '}'");
    }
    parse_operands(parser, FIELD_NODE_OUTPUT, '=');
    parse_operator(parser);
    bool has_attributes = parse_attributes(parser);
    scan_expect(in, "(");
    parse_operands(parser, FIELD_NODE_INPUT, ')');
    if (!has_attributes)
        parse_attributes(parser);
}

static void parse_nodes(Parser *parser, uint32_t field)
{
    scan_expect(parser->in, "{");
    while (!scan_accept(parser->in, '}') && !parser->in->mistake) {
        Extent start = emit_extent(parser->out);
        parse_node(parser);
        emit_wrap(parser->out, start, field);
    }
}

// Emits `type name` or `name` as a ValueInfoProto. Returns the name, which lasts as the scanner's strings do.
static Bytes parse_declaration(Parser *parser, uint32_t field, Dimensions *dimensions)
{
    Extent start = emit_extent(parser->out);
    dimensions->place = scan_place(parser->in);
    dimensions->is_static = false;
    emit_source(parser->out, dimensions->place);
    parse_refuse_unknown_type(parser);
    if (parse_at_type(parser)) {
        Extent type = emit_extent(parser->out);
        parse_type(parser, dimensions);
        emit_wrap(parser->out, type, FIELD_VALUE_INFO_TYPE);
    }
    Bytes name = scan_name(parser->in, "a name");
    emit_bytes(parser->out, FIELD_VALUE_INFO_NAME, name);
    emit_wrap(parser->out, start, field);
    return name;
}

// A declaration with `= data` is an initializer: as well as an input, or in the place of a `value_info` entry.
static void parse_declarations(Parser *parser, uint32_t field, char close, bool may_have_data)
{
    Dimensions dimensions;
    for (bool more = !scan_accept(parser->in, close); more; more = scan_more(parser->in, close)) {
        Extent start = emit_extent(parser->out);
        Bytes name = parse_declaration(parser, field, &dimensions);
        if (!may_have_data || scan_at(parser->in, "=>") || !scan_accept(parser->in, '='))
            continue;
        if (field != FIELD_GRAPH_INPUT)
            emit_rewind(parser->out, start);
        start = emit_extent(parser->out);
        emit_source(parser->out, dimensions.place);
        emit_bytes(parser->out, FIELD_TENSOR_NAME, name);
        parse_tensor(parser, &dimensions);
        emit_wrap(parser->out, start, FIELD_GRAPH_INITIALIZER);
    }
}

void parse_graph(Parser *parser)
{
    Scanner *in = parser->in;
    if (parser->graph_depth++ > LIMIT_GRAPH_DEPTH)
        scan_fail(in, scan_place(in), "subgraphs are nested deeper than the limit of %d", LIMIT_GRAPH_DEPTH);
    parse_name(parser, FIELD_GRAPH_NAME, "the name of a graph");
    if (scan_accept(in, '('))
        parse_declarations(parser, FIELD_GRAPH_INPUT, ')', true);
    else if (scan_peek(in) != '=')
        scan_fail_expecting(in, parser->graph_depth > 1 ? "'(' and a graph's inputs, or double quotes around a string"
                                                        : "'(' and the graph's inputs");
    scan_expect(in, "=>");
    scan_expect(in, "(");
    parse_declarations(parser, FIELD_GRAPH_OUTPUT, ')', false);
    if (scan_accept(in, '<'))
        parse_declarations(parser, FIELD_GRAPH_VALUE_INFO, '>', true);
    parse_nodes(parser, FIELD_GRAPH_NODE);
    parser->graph_depth--;
}

// In a function's signature a type's word with nothing after it is a name.
static bool at_typed_port(Parser *parser)
{
    Scanner *in = parser->in;
    parse_refuse_unknown_type(parser);
    if (!parse_at_type(parser))
        return false;
    Bytes word = scan_word(in, "a type");
    bool is_name = scan_peek(in) == ',' || scan_peek(in) == ')';
    if (!in->mistake)
        in->at = word.data;
    return !is_name;
}

// A function's inputs and outputs are bare names. A type in front of one is a `value_info` entry.
static void parse_ports(Parser *parser, uint32_t field)
{
    Scanner *in = parser->in;
    Dimensions dimensions;
    scan_expect(in, "(");
    for (bool more = !scan_accept(in, ')'); more; more = scan_more(in, ')')) {
        const uint8_t *place = scan_place(in);
        Bytes name = at_typed_port(parser) ? parse_declaration(parser, FIELD_FUNCTION_VALUE_INFO, &dimensions)
                                           : scan_name(in, "a name");
        emit_source(parser->out, place);
        emit_bytes(parser->out, field, name);
    }
}

void parse_function_body(Parser *parser)
{
    parser->graph_depth++;
    parse_ports(parser, FIELD_FUNCTION_INPUT);
    scan_expect(parser->in, "=>");
    parse_ports(parser, FIELD_FUNCTION_OUTPUT);
    if (scan_accept(parser->in, '<'))
        parse_declarations(parser, FIELD_FUNCTION_VALUE_INFO, '>', false);
    parse_nodes(parser, FIELD_FUNCTION_NODE);
    parser->graph_depth--;
}

// A model is a header, its graph, and then its functions, each of which may have a header too:
// `<ir_version: 8, opset_import: ["": 17]>`.
#include "io/text/parse.h"

#include "io/text/parser.h"
#include "support/suggest.h"

#include <string.h>
#include <strings.h>

typedef struct Key {
    const char *word;
    uint32_t field;
    void (*parse)(Parser *parser, uint32_t field);
} Key;

void parse_name(Parser *parser, uint32_t field, const char *what)
{
    emit_bytes(parser->out, field, scan_name(parser->in, what));
}

void parse_string(Parser *parser, uint32_t field)
{
    emit_bytes(parser->out, field, scan_string(parser->in));
}

static void parse_integer(Parser *parser, uint32_t field)
{
    emit_number(parser->out, field, scan_integer(parser->in));
}

// An OperatorSetIdProto numbers its domain and version as an entry does its key and value.
static void parse_pairs(Parser *parser, uint32_t field, void (*parse_value)(Parser *parser, uint32_t field))
{
    for (bool more = !scan_accept(parser->in, ']'); more; more = scan_more(parser->in, ']')) {
        Extent start = emit_extent(parser->out);
        emit_source(parser->out, scan_place(parser->in));
        parse_string(parser, FIELD_ENTRY_KEY);
        scan_expect(parser->in, ":");
        parse_value(parser, FIELD_ENTRY_VALUE);
        emit_wrap(parser->out, start, field);
    }
}

void parse_entries(Parser *parser, uint32_t field)
{
    parse_pairs(parser, field, parse_string);
}

static void parse_metadata(Parser *parser, uint32_t field)
{
    scan_expect(parser->in, "[");
    parse_entries(parser, field);
}

static void parse_imports(Parser *parser, uint32_t field)
{
    scan_expect(parser->in, "[");
    parse_pairs(parser, field, parse_integer);
}

static const Key model_keys[] = {
    {"ir_version", FIELD_MODEL_IR_VERSION, parse_integer},
    {"opset_import", FIELD_MODEL_OPSET_IMPORT, parse_imports},
    {"producer_name", FIELD_MODEL_PRODUCER_NAME, parse_string},
    {"producer_version", FIELD_MODEL_PRODUCER_VERSION, parse_string},
    {"domain", FIELD_MODEL_DOMAIN, parse_string},
    {"model_version", FIELD_MODEL_MODEL_VERSION, parse_integer},
    {"doc_string", FIELD_MODEL_DOC_STRING, parse_string},
    {"metadata_props", FIELD_MODEL_METADATA_PROPS, parse_metadata},
    {0},
};

static const Key function_keys[] = {
    {"domain", FIELD_FUNCTION_DOMAIN, parse_string},
    {"overload", FIELD_FUNCTION_OVERLOAD, parse_string},
    {"opset_import", FIELD_FUNCTION_OPSET_IMPORT, parse_imports},
    {"doc_string", FIELD_FUNCTION_DOC_STRING, parse_string},
    {0},
};

// NULL if the word is no key.
static const Key *find_key(const Key *keys, Bytes word)
{
    while (keys->word && !bytes_equal(word, keys->word))
        keys++;
    return keys->word ? keys : NULL;
}

static void refuse_key(Scanner *in, const Key *keys, Bytes word)
{
    Text wrong = {0};
    text_append(&wrong, word.data, word.size < 64 ? word.size : 64);
    scan_fail(in, word.data, "a %s's header has no key '%s'", keys == model_keys ? "model" : "function", wrong.data);
    Suggestion suggestion = {.wrong = wrong.data};
    for (; keys->word; keys++)
        suggestion_offer(&suggestion, keys->word);
    suggestion_finish(&suggestion, &in->error->message);
    text_free(&wrong);
}

static void parse_header(Parser *parser, const Key *keys)
{
    Scanner *in = parser->in;
    for (bool more = scan_accept(in, '<'); more; more = scan_more(in, '>')) {
        Bytes word = scan_word(in, "a key such as opset_import");
        const Key *key = find_key(keys, word);
        if (!key && !in->mistake)
            refuse_key(in, keys, word);
        scan_expect(in, ":");
        if (key)
            key->parse(parser, key->field);
    }
}

// A name alone, or an attribute that is its default.
static void parse_function_attribute(Parser *parser)
{
    Scanner *in = parser->in;
    Extent start = emit_extent(parser->out);
    emit_source(parser->out, scan_place(in));
    Bytes name = scan_name(in, "the name of an attribute");
    bool has_default = scan_peek(in) == ':' || scan_peek(in) == '=';
    emit_bytes(parser->out, has_default ? FIELD_ATTRIBUTE_NAME : FIELD_FUNCTION_ATTRIBUTE, name);
    if (has_default) {
        parser->graph_depth++;
        parse_attribute(parser);
        parser->graph_depth--;
        emit_wrap(parser->out, start, FIELD_FUNCTION_ATTRIBUTE_PROTO);
    }
}

static void parse_function(Parser *parser)
{
    emit_source(parser->out, scan_place(parser->in));
    parse_header(parser, function_keys);
    parse_name(parser, FIELD_FUNCTION_NAME, "a function or the end of the file");
    for (bool more = scan_accept(parser->in, '<'); more; more = scan_more(parser->in, '>'))
        parse_function_attribute(parser);
    parse_function_body(parser);
}

bool parse_model(Bytes text, Translation *out, Error *error)
{
    if (text.size > LIMIT_TEXT_SIZE)
        return FAIL(error, STATUS_MODEL, "a text of %zu bytes is past the limit of %d MiB; save the model in binary",
                    text.size, LIMIT_TEXT_SIZE >> 20);
    Scanner in = scanner_start(text, error);
    Parser parser = {&in, out, 0};
    emit_source(out, scan_place(&in));
    parse_header(&parser, model_keys);
    Extent start = emit_extent(out);
    parse_graph(&parser);
    emit_wrap(out, start, FIELD_MODEL_GRAPH);
    while (scan_place(&in) < in.end) {
        start = emit_extent(out);
        parse_function(&parser);
        emit_wrap(out, start, FIELD_MODEL_FUNCTIONS);
    }
    text_free(&in.string);
    if (in.mistake)
        parse_locate(text, in.mistake, error);
    return !in.mistake;
}

bool parse_has_header(Bytes text)
{
    if (!text.size)
        return false;
    Error ignored = {0};
    Scanner in = scanner_start(text, &ignored);
    bool has_header = scan_accept(&in, '<') && (find_key(model_keys, scan_word(&in, "")) || scan_accept(&in, ':'));
    error_free(&ignored);
    return has_header;
}

bool parse_is_text_path(const char *path)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    return extension && (strcasecmp(extension, ".onnxtxt") == 0 || strcasecmp(extension, ".onnxtext") == 0);
}

// What the parts of the parser share. A parse_* function emits the fields of one message, which its caller wraps.
#ifndef HOST_IO_TEXT_PARSER_H
#define HOST_IO_TEXT_PARSER_H

#include "io/text/scanner.h"
#include "io/text/translation.h"
#include "io/wire/fields.h"
#include "support/limits.h"

typedef struct Parser {
    Scanner *in;
    Translation *out;
    int32_t graph_depth;
} Parser;

// What a tensor needs to know of the type in front of it.
typedef struct Dimensions {
    const uint8_t *place;
    bool is_static; // whether it is a dense tensor type with a number for every size
    int32_t element, rank;
    int64_t sizes[LIMIT_RANK];
} Dimensions;

// Emits a name or a string as a field.
void parse_name(Parser *parser, uint32_t field, const char *what);
void parse_string(Parser *parser, uint32_t field);

// `"key": "value", ...]`, with a StringStringEntryProto for each pair.
void parse_entries(Parser *parser, uint32_t field);

// parse_type.c
bool parse_at_type(Parser *parser);
void parse_type(Parser *parser, Dimensions *dimensions);

// Fails if the next word is no type, but is followed by what follows one.
void parse_refuse_unknown_type(Parser *parser);

// parse_tensor.c. The data in braces, or its location in brackets.
void parse_tensor(Parser *parser, const Dimensions *dimensions);

// parse_attribute.c. What follows an attribute's name.
void parse_attribute(Parser *parser);

// parse_graph.c
void parse_graph(Parser *parser);

// What follows a function's attributes.
void parse_function_body(Parser *parser);

#endif

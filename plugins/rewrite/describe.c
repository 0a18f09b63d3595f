// Each rule is {"name", "file", "span", "parameters": {NAME: KIND}, "left": {NAME: TERM}, "where": [TERM], "right"}.
// A side's last statement is its result. A term has a "span", its bytes in the file as UTF-8 with no byte-order mark,
// and one of:
//
//     "number": its text, with "approximate"      "text"      "name"      "list": [TERM]      "choice": [TERM, TERM]
//     "function": its name or sign, with "operands": [TERM]
//     "operator", with "domain", "inputs": [TERM] and "attributes": {NAME: TERM}
//
// On the left side a nested sum or product is flat, and the inputs of a commutative operator are in any order.
#include "describe.h"

#include "lib/rules/syntax.h"

typedef struct Writer {
    oh_pass *pass;
    oh_buffer json;
    const char *text; // of the rule's file
} Writer;

static void put(Writer *writer, const char *text)
{
    oh_append_text(writer->pass, &writer->json, "", text);
}

// Begins an item of a list, or with a key a member of an object.
static void begin(Writer *writer, const char *key)
{
    if (!strchr("[{", ((const char *)writer->json.data)[writer->json.size - 1]))
        put(writer, ", ");
    if (key)
        put(writer, oh_format(writer->pass, "%s: ", oh_json_string(writer->pass, key)));
}

static void put_string(Writer *writer, const char *key, const char *text)
{
    begin(writer, key);
    put(writer, oh_json_string(writer->pass, text));
}

static void put_span(Writer *writer, const char *at, const char *end)
{
    begin(writer, "span");
    put(writer, oh_format(writer->pass, "[%td, %td]", at - writer->text, end - writer->text));
}

static void put_term(Writer *writer, const char *key, const Term *term);

static void put_terms(Writer *writer, const char *key, Term *const *terms, int32_t count, bool by_label)
{
    begin(writer, key);
    put(writer, by_label ? "{" : "[");
    for (int32_t index = 0; index < count; index++)
        put_term(writer, by_label ? terms[index]->label : NULL, terms[index]);
    put(writer, by_label ? "}" : "]");
}

// A real number keeps a point or an exponent, and JSON has no infinity, so a number is given as text.
static void put_number(Writer *writer, Number number)
{
    const char *text = number_text(writer->pass, number);
    put_string(writer, "number",
               oh_format(writer->pass, "%s%s", text, number.is_real && !strpbrk(text, ".en") ? ".0" : ""));
    begin(writer, "approximate");
    put(writer, number.is_approximate ? "true" : "false");
}

static void put_term(Writer *writer, const char *key, const Term *term)
{
    begin(writer, key);
    put(writer, "{");
    put_span(writer, term->at, term->end);
    if (term->kind == TERM_NUMBER) {
        put_number(writer, term->number);
    } else if (term->kind == TERM_TEXT) {
        put_string(writer, "text", term->text);
    } else if (term->kind == TERM_NAME) {
        put_string(writer, "name", term->variable->name);
    } else if (term->kind == TERM_CALL) {
        put_string(writer, "operator", term->text);
        put_string(writer, "domain", term->domain);
        put_terms(writer, "inputs", term->operands, term->input_count, false);
        put_terms(writer, "attributes", term->operands + term->input_count, term->count - term->input_count, true);
    } else if (term->kind == TERM_FUNCTION) {
        put_string(writer, "function", term->text);
        put_terms(writer, "operands", term->operands, term->count, false);
    } else {
        put_terms(writer, term->kind == TERM_LIST ? "list" : "choice", term->operands, term->count, false);
    }
    put(writer, "}");
}

static void put_names(Writer *writer, const char *key, const Rule *rule, NameKind first, NameKind last)
{
    begin(writer, key);
    put(writer, "{");
    for (int32_t index = 0; index < rule->variable_count; index++) {
        const Variable *variable = rule->variables[index];
        if (variable->kind < first || variable->kind > last)
            continue;
        if (variable->definition)
            put_term(writer, variable->name, variable->definition);
        else
            put_string(writer, variable->name, kind_words[variable->kind]);
    }
    put(writer, "}");
}

const char *describe_rules(oh_pass *pass, const RuleSet *rules)
{
    Writer writer = {.pass = pass};
    put(&writer, "[");
    for (const Rule *rule = rules->first; rule; rule = rule->next) {
        writer.text = rule->source->text;
        begin(&writer, NULL);
        put(&writer, "{");
        put_string(&writer, "name", rule->name);
        put_string(&writer, "file", rule->source->file);
        put_span(&writer, rule->at, rule->end);
        put_names(&writer, "parameters", rule, NAME_ANY, NAME_STRING);
        put_names(&writer, "left", rule, NAME_MATCHED, NAME_MATCHED);
        put_terms(&writer, "where", rule->conditions, rule->condition_count, false);
        put_names(&writer, "right", rule, NAME_MADE, NAME_MADE);
        put(&writer, "}");
    }
    put(&writer, "]");
    return oh_buffer_text(&writer.json);
}

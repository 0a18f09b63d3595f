// The grammar, by recursive descent:
//
//     rule       = "rule" NAME "(" [KIND NAME {"," KIND NAME}] ")" side ["where" term {";" term}] "=>" side
//     side       = "{" {NAME "=" term} "}"
//     term       = operand {SIGN operand}           with the precedence of `levels`
//     operand    = ("not" | "-" | "~") operand | primary {"[" term "]"}
//     primary    = NUMBER | STRING | NAME | "(" term ")" | "[" terms "]" | function "(" terms ")"
//                | Operator ["<" NAME "=" term {"," NAME "=" term} ">"] "(" terms ")"
//
// A name is looked up where it is read, so a statement sees only those above it and no definition is recursive. A
// function that fails returns NULL or false.
#include "functions.h"
#include "scan.h"

#include <math.h>

typedef struct Parser {
    oh_pass *pass;
    Scanner scanner;
    Rule *rule;
    int32_t depth, term_count;
} Parser;

// From the loosest to the tightest.
typedef enum Level {
    LEVEL_CHOICE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_COMPARISON,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_OPERAND,
} Level;

static const char *const levels[LEVEL_OPERAND][7] = {
    {"|"}, {"or"}, {"and"}, {"==", "!=", "<", "<=", ">", ">="}, {"+", "-"}, {"*", "/"},
};

static const char *const keywords[] = {"rule", "where", "and", "or", "not", "opset", "inf"};

// The element types by their numbers, as ONNX's text syntax writes them.
static const char *const elements[] = {
    "",         "float",        "uint8",          "int8",       "uint16",         "int16",  "int32",     "int64",
    "string",   "bool",         "float16",        "double",     "uint32",         "uint64", "complex64", "complex128",
    "bfloat16", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",  "int4",
};

#define FIND_WORD(scanner, words) find_word(scanner, words, sizeof(words) / sizeof *(words))

// The token's place among some words, or -1.
static int32_t find_word(const Scanner *scanner, const char *const *words, size_t count)
{
    for (size_t index = 0; index < count && words[index]; index++)
        if (scan_is(scanner, words[index]))
            return (int32_t)index;
    return -1;
}

static Variable *find_variable(const Parser *parser)
{
    for (int32_t index = 0; index < parser->rule->variable_count; index++)
        if (scan_is(&parser->scanner, parser->rule->variables[index]->name))
            return parser->rule->variables[index];
    return NULL;
}

// A term that began at `at` and has just ended. NULL if an operand is.
static Term *new_term(Parser *parser, TermKind kind, const char *at, int32_t count, Term *const *operands)
{
    if (++parser->term_count > MOST_TERMS)
        source_fail(parser->rule->source, at, "a rule may have at most %d terms", MOST_TERMS);
    if (oh_failed(parser->pass))
        return NULL;
    Term *term = oh_alloc(parser->pass, sizeof *term);
    *term = (Term){.kind = kind, .at = at, .end = parser->scanner.behind, .count = count};
    term->operands = oh_alloc(parser->pass, (uint64_t)count * sizeof *operands);
    for (int32_t index = 0; index < count; index++)
        term->operands[index] = operands[index];
    return term;
}

static Term *new_named(Parser *parser, TermKind kind, const char *text, const char *at, int32_t count,
                       Term *const *operands)
{
    Term *term = new_term(parser, kind, at, count, operands);
    if (term)
        term->text = text;
    return term;
}

static Term *take_number(Parser *parser, Number number)
{
    const char *at = parser->scanner.at;
    scan_next(&parser->scanner);
    Term *term = new_term(parser, TERM_NUMBER, at, 0, NULL);
    if (term)
        term->number = number;
    return term;
}

static Term *parse_level(Parser *parser, Level level, bool in_angles);

// Terms up to a closing bracket, with "NAME =" before each if that is ">". Returns how many.
static int32_t parse_terms(Parser *parser, const char *closing, Term **terms, int32_t capacity)
{
    Scanner *scanner = &parser->scanner;
    bool in_angles = *closing == '>';
    int32_t count = 0;
    while (!oh_failed(parser->pass) && !scan_take(scanner, closing)) {
        if (count == capacity)
            return source_fail(scanner->source, scanner->at, "at most %d items may stand here", capacity);
        const char *label = NULL, *at = scanner->at;
        if (in_angles && (scanner->kind == TOKEN_WORD || scan_unexpected(scanner, "an attribute's name"))) {
            label = scan_text(scanner);
            scan_expect(scanner, "=");
        }
        Term *term = terms[count++] = parse_level(parser, LEVEL_CHOICE, in_angles);
        if (!term)
            return 0;
        term->label = label;
        term->label_at = at;
        if (!scan_take(scanner, ",") && !scan_is(scanner, closing))
            scan_unexpected(scanner, oh_format(parser->pass, "',' or '%s'", closing));
    }
    return count;
}

static Term *parse_call(Parser *parser, const char *name, const char *at)
{
    Term *attributes[MOST_OPERANDS], *operands[2 * MOST_OPERANDS];
    Scanner *scanner = &parser->scanner;
    int32_t attribute_count = scan_take(scanner, "<") ? parse_terms(parser, ">", attributes, MOST_OPERANDS) : 0;
    int32_t input_count = scan_expect(scanner, "(") ? parse_terms(parser, ")", operands, MOST_OPERANDS) : 0;
    for (int32_t index = 0; index < attribute_count; index++)
        operands[input_count + index] = attributes[index];
    bool is_function = function_named(name) && !attribute_count;
    Term *call =
        new_named(parser, is_function ? TERM_FUNCTION : TERM_CALL, name, at, input_count + attribute_count, operands);
    if (call)
        call->input_count = input_count;
    return call;
}

static Term *parse_word(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    const char *at = scanner->at;
    const Variable *variable = find_variable(parser);
    int32_t element = FIND_WORD(scanner, elements);
    if (!variable && (element > 0 || scan_is(scanner, "inf")))
        return take_number(parser, element > 0 ? number_whole(element) : number_real(INFINITY, 0));
    const char *name = scan_text(scanner);
    if (strcmp(name, "opset") == 0)
        return new_named(parser, TERM_FUNCTION, name, at, 0, NULL);
    if (scan_is(scanner, "(") || (!variable && scan_is(scanner, "<") && (name[0] <= 'Z' || strchr(name, '.'))))
        return parse_call(parser, name, at);
    if (!variable) {
        Nearest nearest = {.pass = parser->pass, .wrong = name};
        for (int32_t index = 0; index < parser->rule->variable_count; index++)
            nearest_offer(&nearest, parser->rule->variables[index]->name);
        source_fail(scanner->source, at,
                    "the name '%s' is unbound: it is no parameter, and no statement above defines it%s", name,
                    strlen(name) > 2 ? nearest_hint(&nearest) : "");
    }
    Term *term = new_term(parser, TERM_NAME, at, 0, NULL);
    if (term)
        term->variable = variable;
    return term;
}

static Term *parse_primary(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    const char *at = scanner->at;
    if (scanner->kind == TOKEN_NUMBER)
        return take_number(parser, scanner->number);
    if (scanner->kind == TOKEN_STRING)
        return new_named(parser, TERM_TEXT, scan_text(scanner), at, 0, NULL);
    if (scanner->kind == TOKEN_WORD)
        return parse_word(parser);
    if (scan_take(scanner, "[")) {
        Term *items[MOST_ITEMS];
        int32_t count = parse_terms(parser, "]", items, MOST_ITEMS);
        return new_term(parser, TERM_LIST, at, count, items);
    }
    if (!scan_take(scanner, "(")) {
        scan_unexpected(scanner, "a name, a number or an operator");
        return NULL;
    }
    Term *inner = parse_level(parser, LEVEL_CHOICE, false);
    if (!inner || !scan_expect(scanner, ")"))
        return NULL;
    inner->at = at;
    inner->end = scanner->behind;
    return inner;
}

// A sign before a number becomes part of it, so that the result is a literal.
static Term *apply_prefix(Parser *parser, const char *sign, const char *at, Term *operand)
{
    if (!operand || operand->kind != TERM_NUMBER || *sign == 'n')
        return new_named(parser, TERM_FUNCTION, *sign == '-' ? "-x" : sign, at, 1, &operand);
    operand->at = at;
    if (*sign == '~') {
        operand->number.is_approximate = true;
    } else {
        operand->number.real = -operand->number.real;
        operand->number.whole.number = -operand->number.whole.number;
    }
    return operand;
}

static Term *parse_operand(Parser *parser, bool in_angles)
{
    Scanner *scanner = &parser->scanner;
    const char *at = scanner->at;
    if (++parser->depth > MOST_NESTING) {
        source_fail(scanner->source, at, "terms may be nested at most %d deep", MOST_NESTING);
        return NULL;
    }
    Term *term = NULL;
    if (scan_is(scanner, "not") || scan_is(scanner, "-") || scan_is(scanner, "~")) {
        const char *sign = scan_text(scanner);
        term = parse_level(parser, *sign == 'n' ? LEVEL_COMPARISON : LEVEL_OPERAND, in_angles);
        term = apply_prefix(parser, sign, at, term);
    } else {
        term = parse_primary(parser);
    }
    while (term && scan_take(scanner, "[")) {
        Term *operands[] = {term, parse_level(parser, LEVEL_OR, false)};
        scan_expect(scanner, "]");
        term = new_named(parser, TERM_FUNCTION, "take", at, 2, operands);
    }
    parser->depth--;
    return term;
}

// Between < and >, a comparison needs brackets.
static Term *parse_level(Parser *parser, Level level, bool in_angles)
{
    if (level == LEVEL_OPERAND)
        return parse_operand(parser, in_angles);
    const char *at = parser->scanner.at;
    Term *term = parse_level(parser, level + 1, in_angles);
    while (term && !(in_angles && level == LEVEL_COMPARISON) && FIND_WORD(&parser->scanner, levels[level]) >= 0) {
        const char *sign = scan_text(&parser->scanner);
        Term *operands[] = {term, parse_level(parser, level + 1, in_angles)};
        term = new_named(parser, level == LEVEL_CHOICE ? TERM_CHOICE : TERM_FUNCTION, sign, at, 2, operands);
    }
    return term;
}

// Takes a new name. The right side's last statement repeats the left side's, and is the only one that may.
static Variable *take_name(Parser *parser, NameKind kind)
{
    Scanner *scanner = &parser->scanner;
    const Variable *earlier = find_variable(parser);
    if (scanner->kind != TOKEN_WORD || FIND_WORD(scanner, keywords) >= 0)
        scan_unexpected(scanner, kind < NAME_MATCHED ? "a name" : "a statement such as 'y = Relu(x)', or '}'");
    else if (earlier && !(kind == NAME_MADE && earlier == parser->rule->matched))
        source_fail(scanner->source, scanner->at, "the name '%s' is defined twice", earlier->name);
    else if (parser->rule->variable_count == MOST_NAMES)
        source_fail(scanner->source, scanner->at, "a rule may have at most %d names", MOST_NAMES);
    if (oh_failed(parser->pass))
        return NULL;
    Variable *variable = oh_alloc(parser->pass, sizeof *variable);
    *variable = (Variable){.kind = kind, .index = parser->rule->variable_count, .at = scanner->at};
    variable->name = scan_text(scanner);
    return variable;
}

static bool parse_parameters(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    scan_expect(scanner, "(");
    while (!scan_take(scanner, ")")) {
        int32_t kind = FIND_WORD(scanner, kind_words);
        if (kind < 0)
            return scan_unexpected(
                scanner, "a kind (any, floating, integer, const, computed, int, ints, float, floats or string)");
        scan_next(scanner);
        Variable *variable = take_name(parser, (NameKind)kind);
        if (!variable || !(scan_take(scanner, ",") || scan_is(scanner, ")") || scan_unexpected(scanner, "',' or ')'")))
            return false;
        parser->rule->variables[parser->rule->variable_count++] = variable;
    }
    return true;
}

// Returns the last statement.
static const Variable *parse_side(Parser *parser, NameKind kind)
{
    Scanner *scanner = &parser->scanner;
    Rule *rule = parser->rule;
    Variable *last = NULL;
    scan_expect(scanner, "{");
    do {
        if (last && kind == NAME_MADE && strcmp(last->name, rule->matched->name) == 0)
            scan_unexpected(scanner, "'}' after the result");
        last = take_name(parser, kind);
        if (last && scan_is(scanner, ","))
            source_fail(scanner->source, scanner->at, "a statement names one output, the operator's first");
        if (!last || !scan_expect(scanner, "="))
            return NULL;
        last->definition = parse_level(parser, LEVEL_CHOICE, false);
        rule->variables[rule->variable_count++] = last;
        scan_take(scanner, ";");
    } while (!scan_take(scanner, "}"));
    if (kind == NAME_MADE && strcmp(last->name, rule->matched->name) != 0)
        source_fail(scanner->source, last->at, "the right side must end by defining '%s', as the left side does",
                    rule->matched->name);
    return oh_failed(parser->pass) ? NULL : last;
}

static void parse_conditions(Parser *parser)
{
    oh_buffer conditions = {0};
    do {
        oh_push(parser->pass, &conditions, parse_level(parser, LEVEL_CHOICE, false));
    } while (scan_take(&parser->scanner, ";") && !scan_is(&parser->scanner, "=>"));
    parser->rule->conditions = conditions.data;
    parser->rule->condition_count = (int32_t)(conditions.size / sizeof(Term *));
}

// Remarks and errors name a rule, so two of one name would be told apart by nobody.
static bool name_rule(Parser *parser, RuleSet *rules)
{
    Scanner *scanner = &parser->scanner;
    Rule *rule = parser->rule;
    if (!scan_expect(scanner, "rule") || (scanner->kind != TOKEN_WORD && !scan_unexpected(scanner, "the rule's name")))
        return false;
    rule->at = scanner->at;
    rule->name = scan_text(scanner);
    rule->remark_format = oh_format(parser->pass, "%s: %%s", rule->name);
    const char *key = oh_format(parser->pass, "rule %p %p %s", (void *)rules, (void *)rule->source, rule->name);
    if (oh_recall(parser->pass, key, strlen(key)))
        return source_fail(rule->source, rule->at, "this file has a rule '%s' already", rule->name);
    oh_remember(parser->pass, key, strlen(key), rule);
    return true;
}

static bool parse_rule(Parser *parser, RuleSet *rules)
{
    Rule *rule = parser->rule;
    if (!name_rule(parser, rules) || !parse_parameters(parser))
        return false;
    rule->matched = parse_side(parser, NAME_MATCHED);
    if (rule->matched && scan_take(&parser->scanner, "where"))
        parse_conditions(parser);
    if (rule->matched && !rules->only_patterns && scan_expect(&parser->scanner, "=>"))
        rule->made = parse_side(parser, NAME_MADE);
    rule->end = parser->scanner.behind;
    return !oh_failed(parser->pass) && rule_resolve(rule);
}

bool rules_parse(oh_pass *pass, RuleSet *rules, const char *file, const char *text)
{
    Source *source = oh_alloc(pass, sizeof *source);
    *source = (Source){pass, file, text};
    Parser parser = {.pass = pass, .scanner = {.source = source, .end = text}};
    for (scan_next(&parser.scanner); parser.scanner.kind != TOKEN_END;) {
        parser.rule = oh_alloc(pass, sizeof *parser.rule);
        parser.rule->source = source;
        parser.term_count = 0;
        if (!parse_rule(&parser, rules))
            return false;
        *(rules->first ? &rules->last->next : &rules->first) = parser.rule;
        rules->last = parser.rule;
        rules->index = NULL;
    }
    return !oh_failed(pass);
}

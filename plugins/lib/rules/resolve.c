// Finds all that is wrong with a rule before there is a model: unknown operators and attributes, terms of the wrong
// sort or in the wrong place, and names that a match would leave without a meaning.
#include "functions.h"
#include "slots.h"

typedef struct Resolver {
    oh_pass *pass;
    Rule *rule;
    uint64_t bound; // the names that every match gives a meaning
    uint64_t used;
} Resolver;

#define FAIL(resolver, at, ...) source_fail((resolver)->rule->source, at, __VA_ARGS__)
#define TEXT(resolver, term) term_text((resolver)->pass, term)

static const char *const sort_words[] = {"a tensor", "a number", "a list", "a string", "a truth", "a list of truths"};

static Sort sort_of_name(const Variable *variable)
{
    NameKind kind = variable->kind;
    if (kind == NAME_INT || kind == NAME_FLOAT)
        return SORT_NUMBER;
    return kind == NAME_INTS || kind == NAME_FLOATS ? SORT_NUMBERS : kind == NAME_STRING ? SORT_TEXT : SORT_TENSOR;
}

static bool wrong_sort(Resolver *resolver, const Term *term, const char *wanted)
{
    return FAIL(resolver, term->at, "'%s' is %s, where %s is needed", TEXT(resolver, term), sort_words[term->sort],
                wanted);
}

// Operators and attributes

static bool unknown_operator(Resolver *resolver, const Term *call, const char *written)
{
    Nearest nearest = {.pass = resolver->pass, .wrong = call->text};
    for (const Function *function = functions; function->name; function++)
        nearest_offer(&nearest, function->name);
    for (const Schema *row = schemas; row < schemas + schema_count; row++)
        nearest_offer(&nearest, row->op_type);
    const Schema *best = schema_first(nearest.best);
    if (best && *best->domain)
        nearest.best = oh_format(resolver->pass, "%s.%s", best->domain, best->op_type);
    return FAIL(resolver, call->at, "unknown operator or function '%s'%s", written, nearest_hint(&nearest));
}

static bool find_operator(Resolver *resolver, Term *call)
{
    const char *dot = strrchr(call->text, '.'), *written = call->text;
    call->domain = dot ? oh_format(resolver->pass, "%.*s", (int)(dot - written), written) : "";
    call->domain = strcmp(call->domain, "ai.onnx") == 0 ? "" : call->domain;
    call->text = dot ? dot + 1 : written;
    if (!schema_newest_opset(call->domain) && *call->text)
        return true;
    call->oldest = schema_first(call->text);
    if (!call->oldest || strcmp(call->oldest->domain, call->domain) != 0)
        return unknown_operator(resolver, call, written);
    for (call->newest = call->oldest; schema_next(call->newest);)
        call->newest++;
    return true;
}

static bool unknown_attribute(Resolver *resolver, const Term *call, const Term *term)
{
    Nearest nearest = {.pass = resolver->pass, .wrong = term->label};
    for (const Schema *row = call->oldest; row <= call->newest; row++)
        for (int32_t index = 0; index < row->attribute_count; index++)
            nearest_offer(&nearest, row->attributes[index].fallback.name);
    for (int32_t index = 1; index < call->newest->input_count; index++)
        nearest_offer(&nearest, call->newest->inputs[index].name);
    return FAIL(resolver, term->label_at, "%s has no attribute '%s'%s", call->text, term->label,
                nearest_hint(&nearest));
}

static bool check_attribute(Resolver *resolver, const Term *call, const Term *term, const char *name)
{
    if (term->kind == TERM_CHOICE)
        return check_attribute(resolver, call, term->operands[0], name) &&
               check_attribute(resolver, call, term->operands[1], name);
    if (term_is_absent(term))
        return true;
    const SchemaAttribute *attribute = call_attribute(call, name);
    int32_t kind = attribute ? attribute->fallback.kind : 0;
    Sort wanted = kind == OH_ATTRIBUTE_STRING                                ? SORT_TEXT
                  : kind == OH_ATTRIBUTE_INTS || kind == OH_ATTRIBUTE_FLOATS ? SORT_NUMBERS
                                                                             : SORT_NUMBER;
    if (kind > OH_ATTRIBUTE_STRING && wanted != SORT_NUMBERS)
        return FAIL(resolver, term->at, "'%s' of %s is of a kind that a rule cannot hold", name, call->text);
    if (attribute ? term->sort != wanted : term->sort == SORT_TENSOR || term->sort >= SORT_TRUTH)
        return wrong_sort(resolver, term, attribute ? sort_words[wanted] : "a number, a list or a string");
    return true;
}

static bool is_given(const Term *call, const Schema *schema, const char *name, int32_t before)
{
    Slot wanted = slot_named(schema, name);
    for (int32_t index = 0; index < before; index++) {
        Slot slot = slot_of(call, schema, index);
        if (!term_is_absent(call->operands[index]) &&
            (wanted.input >= 0 ? slot.input == wanted.input : strcmp(slot.name, wanted.name) == 0))
            return true;
    }
    return false;
}

// What the newest version requires must be there; an older one that requires more is never matched or made.
static bool check_required(Resolver *resolver, const Term *call)
{
    const Schema *schema = call->newest;
    for (int32_t index = 0; index < schema->input_count; index++)
        if (index < schema->least_inputs && !(schema->inputs[index].flags & OPERAND_OPTIONAL) &&
            !is_given(call, schema, schema->inputs[index].name, call->count))
            return FAIL(resolver, call->at, "%s needs its input '%s'", call->text, schema->inputs[index].name);
    for (const SchemaAttribute *at = schema->attributes; at && at < schema->attributes + schema->attribute_count;
         at++) {
        if (at->fallback.kind == OH_ATTRIBUTE_GRAPH)
            return FAIL(resolver, call->at, "%s has a subgraph, which a rule cannot hold", call->text);
        if (at->required && !is_given(call, schema, at->fallback.name, call->count))
            return FAIL(resolver, call->at, "%s needs its attribute '%s'", call->text, at->fallback.name);
    }
    return true;
}

static bool check_operands(Resolver *resolver, const Term *call)
{
    const Schema *schema = call->newest;
    if (schema && call->input_count && !schema_input(schema, call->input_count - 1) &&
        !(schema->traits & SCHEMA_ASSOCIATIVE))
        return FAIL(resolver, call->at, "%s takes at most %d, not %d inputs", call->text, schema->input_count,
                    call->input_count);
    for (int32_t index = 0; index < call->count; index++) {
        const Term *term = call->operands[index];
        if (!term->label) {
            if (term->sort >= SORT_TEXT && !term_is_absent(term))
                return wrong_sort(resolver, term, "a tensor, a number or a list");
            continue;
        }
        if (schema && !call_attribute(call, term->label) && slot_named(schema, term->label).input < 0)
            return unknown_attribute(resolver, call, term);
        if (is_given(call, schema, term->label, index))
            return FAIL(resolver, term->label_at, "'%s' is given twice", term->label);
        if (!check_attribute(resolver, call, term, term->label))
            return false;
    }
    return !schema || check_required(resolver, call);
}

// Conditions and computed values

// A constant is a tensor, and also the list of its elements.
static bool check_argument(Resolver *resolver, Term *term, char takes)
{
    if (takes != 'T' && term->kind == TERM_NAME && term->variable->kind == NAME_CONST)
        term->sort = SORT_NUMBERS;
    Sort sort = term->sort;
    switch (takes) {
    case 'T':
        return sort == SORT_TENSOR || wrong_sort(resolver, term, "a tensor");
    case 'N':
        return sort == SORT_NUMBER || wrong_sort(resolver, term, "a number");
    case 'L':
        return sort == SORT_NUMBERS || wrong_sort(resolver, term, "a list");
    case 'b':
    case 's':
        return sort >= SORT_TRUTH || wrong_sort(resolver, term, "a comparison");
    default:
        return sort == SORT_NUMBER || sort == SORT_NUMBERS ||
               wrong_sort(resolver, term, sort == SORT_TENSOR ? "a number, a list or a const" : "a number or a list");
    }
}

static bool resolve_expression(Resolver *resolver, Term *term);

static bool resolve_function(Resolver *resolver, Term *term)
{
    const Function *function = term->function = function_named(term->text);
    int32_t count = (int32_t)strlen(function->takes), lists = 0;
    if (term->count != count)
        return FAIL(resolver, term->at, "%s() takes %d, not %d operands", term->text, count, term->count);
    for (int32_t index = 0; index < count; index++)
        if (!resolve_expression(resolver, term->operands[index]))
            return false;
    resolver->rule->reads_opset |= strcmp(term->text, "opset") == 0;
    bool is_equation = strcmp(term->text, "==") == 0 || strcmp(term->text, "!=") == 0;
    term->sort = SORT_TRUTH;
    if (is_equation && term->operands[0]->sort == SORT_TEXT)
        return term->operands[1]->sort == SORT_TEXT || wrong_sort(resolver, term->operands[1], "a string");
    for (int32_t index = 0; index < count; index++) {
        if (!check_argument(resolver, term->operands[index], function->takes[index]))
            return false;
        lists += strchr("nb", function->takes[index]) && term_is_list(term->operands[index]);
    }
    bool gives_list =
        function->gives == 'L' || (strchr("nb", function->gives) && lists && !(is_equation && lists == 2));
    if (strchr("Bb", function->gives))
        term->sort = gives_list ? SORT_TRUTHS : SORT_TRUTH;
    else
        term->sort = gives_list ? SORT_NUMBERS : SORT_NUMBER;
    return true;
}

static bool resolve_name(Resolver *resolver, Term *term)
{
    const Variable *variable = term->variable;
    term->sort = sort_of_name(variable);
    resolver->used |= variable_bit(variable);
    if (variable->kind == NAME_MADE || resolver->bound & variable_bit(variable))
        return true;
    return FAIL(resolver, term->at, "the name '%s' is unbound: the left side can match without it", variable->name);
}

static bool resolve_expression(Resolver *resolver, Term *term)
{
    switch (term->kind) {
    case TERM_NUMBER:
    case TERM_TEXT:
        term->sort = term->kind == TERM_TEXT ? SORT_TEXT : SORT_NUMBER;
        return true;
    case TERM_LIST:
        term->sort = SORT_NUMBERS;
        for (int32_t index = 0; index < term->count; index++)
            if (!resolve_expression(resolver, term->operands[index]) ||
                !check_argument(resolver, term->operands[index], 'N'))
                return false;
        return true;
    case TERM_NAME:
        if (term->variable->kind == NAME_MADE)
            return FAIL(resolver, term->at, "nothing is known of '%s' before it is made", term->variable->name);
        return resolve_name(resolver, term);
    case TERM_FUNCTION:
        return resolve_function(resolver, term);
    case TERM_CALL:
        return find_operator(resolver, term) &&
               FAIL(resolver, term->at, "an operator cannot stand in a condition or a computed value");
    default:
        return FAIL(resolver, term->at, "only the left side can have alternatives; a condition says 'or'");
    }
}

// The left side

static bool has_traits(const Term *call, uint32_t traits)
{
    return call->kind == TERM_CALL && call->newest && (call->newest->traits & traits) == traits;
}

// The operands that say the most are tried first, so that a match fails early and a near miss has the right shape.
static int32_t looseness(const Term *term)
{
    if (term->kind == TERM_CALL || term->kind == TERM_CHOICE || (term->kind == TERM_NAME && term->variable->definition))
        return 0;
    return term->sort != SORT_TENSOR ? 1 : term->variable->kind == NAME_CONST ? 2 : 3;
}

// Mul(Mul(a, b), c) says no more than Mul(a, b, c).
static bool make_group(Resolver *resolver, Term *call)
{
    Term *flat[MOST_OPERANDS];
    int32_t count = 0;
    for (int32_t index = 0; index < call->count; index++) {
        Term **inner = &call->operands[index];
        bool is_part = has_traits(*inner, SCHEMA_ASSOCIATIVE) && (*inner)->newest == call->newest;
        for (int32_t part = 0; part < (is_part ? (*inner)->count : 1); part++) {
            if (count == MOST_OPERANDS)
                return FAIL(resolver, call->at, "a sum or a product may have at most %d operands", MOST_OPERANDS);
            flat[count++] = is_part ? (*inner)->operands[part] : *inner;
        }
    }
    call->operands = oh_alloc(resolver->pass, sizeof flat);
    call->count = 0;
    for (int32_t rank = 0; rank <= 3; rank++)
        for (int32_t index = 0; index < count; index++)
            if (looseness(flat[index]) == rank)
                call->operands[call->count++] = flat[index];
    call->input_count = count;
    call->is_group = true;
    return true;
}

// What a pattern is sure to bind, and how many nodes in a row it may match.
typedef struct Extent {
    uint64_t binds;
    int32_t height;
} Extent;

static bool resolve_pattern(Resolver *resolver, Term *term, Extent *extent)
{
    *extent = (Extent){0};
    if (term->kind == TERM_NAME) {
        term->sort = sort_of_name(term->variable);
        resolver->used |= variable_bit(term->variable);
        *extent = (Extent){term->variable->binds | variable_bit(term->variable), term->variable->height};
        return true;
    }
    bool is_computed = term->kind == TERM_FUNCTION;
    for (int32_t index = 0; term->kind == TERM_LIST && index < term->count; index++)
        is_computed |= term->operands[index]->kind != TERM_NUMBER;
    if (is_computed)
        return FAIL(resolver, term->at,
                    "the left side cannot compute; match a parameter here, and test it after 'where'");
    if (term->kind != TERM_CALL && term->kind != TERM_CHOICE)
        return resolve_expression(resolver, term);
    if (term->kind == TERM_CALL && !find_operator(resolver, term))
        return false;
    for (int32_t index = 0; index < term->count; index++) {
        Extent inner;
        if (!resolve_pattern(resolver, term->operands[index], &inner))
            return false;
        extent->binds = term->kind == TERM_CHOICE && index ? extent->binds & inner.binds : extent->binds | inner.binds;
        extent->height = inner.height > extent->height ? inner.height : extent->height;
    }
    if (term->kind == TERM_CHOICE)
        return true;
    extent->height += has_traits(term, SCHEMA_ASSOCIATIVE) && term->input_count > 2 ? term->input_count - 1 : 1;
    return check_operands(resolver, term) &&
           (!has_traits(term, SCHEMA_COMMUTATIVE) || term->count != term->input_count || make_group(resolver, term));
}

// Whether a pattern always matches a tensor, or with `by_node` always a node's output.
static bool check_tensor(Resolver *resolver, const Term *term, bool by_node, uint64_t *checked)
{
    if (term->kind == TERM_CHOICE)
        return check_tensor(resolver, term->operands[0], by_node, checked) &&
               check_tensor(resolver, term->operands[1], by_node, checked);
    if (by_node && term->kind == TERM_NAME && term->variable->definition) {
        bool is_new = !(*checked & variable_bit(term->variable));
        *checked |= variable_bit(term->variable);
        return !is_new || check_tensor(resolver, term->variable->definition, true, checked);
    }
    if (by_node && term->kind != TERM_CALL)
        return FAIL(resolver, term->at, "the left side must end in an operator, not in '%s'", TEXT(resolver, term));
    return term->sort == SORT_TENSOR || wrong_sort(resolver, term, "a tensor");
}

// The right side

// Add(a, b, c) is made as Add(Add(a, b), c).
static void nest(Resolver *resolver, Term *call)
{
    while (call->count == call->input_count && call->count > 2 && !schema_input(call->newest, 2)) {
        Term *inner = oh_alloc(resolver->pass, sizeof *inner), **pair = oh_alloc(resolver->pass, 2 * sizeof *pair);
        *inner = *call;
        inner->input_count = --inner->count;
        pair[0] = inner;
        pair[1] = call->operands[inner->count];
        call->operands = pair;
        call->input_count = call->count = 2;
        call = inner;
    }
}

static bool resolve_result(Resolver *resolver, Term *term)
{
    if (term->kind == TERM_NAME && sort_of_name(term->variable) == SORT_TENSOR && !term->label) {
        if (term->variable == resolver->rule->matched)
            return FAIL(resolver, term->at, "the right side cannot read '%s', which it replaces", term->variable->name);
        resolver->rule->kept |= term->variable->kind == NAME_MADE ? 0 : variable_bit(term->variable);
        return resolve_name(resolver, term);
    }
    if (term->kind != TERM_CALL)
        return resolve_expression(resolver, term) && (term->sort != SORT_TENSOR || check_argument(resolver, term, 'n'));
    if (!find_operator(resolver, term))
        return false;
    for (int32_t index = 0; index < term->count; index++)
        if (!resolve_result(resolver, term->operands[index]))
            return false;
    if (!check_operands(resolver, term))
        return false;
    if (has_traits(term, SCHEMA_ASSOCIATIVE))
        nest(resolver, term);
    return true;
}

static bool resolve_condition(Resolver *resolver, Term *term)
{
    if (!resolve_expression(resolver, term))
        return false;
    if (term->sort == SORT_TRUTHS)
        return FAIL(resolver, term->at, "'%s' compares each item of a list; put it in all() or any()",
                    TEXT(resolver, term));
    return term->sort == SORT_TRUTH || wrong_sort(resolver, term, "a comparison");
}

static bool check_used(Resolver *resolver, bool on_the_right)
{
    const Rule *rule = resolver->rule;
    for (int32_t index = 0; index < rule->variable_count; index++) {
        const Variable *variable = rule->variables[index];
        if ((variable->kind == NAME_MADE) == on_the_right && !(resolver->used & variable_bit(variable)) &&
            variable != rule->matched && variable != rule->made)
            return FAIL(resolver, variable->at,
                        variable->definition ? "'%s' does not lead to the last statement of its side"
                                             : "the name '%s' is unbound: the left side does not match it",
                        variable->name);
    }
    return true;
}

bool rule_resolve(Rule *rule)
{
    Resolver resolver = {.pass = rule->source->pass, .rule = rule};
    Variable **variable = rule->variables, **end = variable + rule->variable_count;
    uint64_t checked = 0;
    for (; variable < end && (*variable)->kind != NAME_MADE; variable++) {
        Extent extent = {0};
        Term *definition = (*variable)->definition;
        if (definition && !(resolve_pattern(&resolver, definition, &extent) &&
                            check_tensor(&resolver, definition, *variable == rule->matched, &checked)))
            return false;
        (*variable)->binds = extent.binds;
        (*variable)->height = extent.height;
    }
    if (!check_used(&resolver, false))
        return false;
    resolver.bound = rule->matched->binds | variable_bit(rule->matched);
    for (int32_t index = 0; index < rule->condition_count; index++)
        if (!resolve_condition(&resolver, rule->conditions[index]))
            return false;
    for (; variable < end; variable++) {
        Term *definition = (*variable)->definition;
        if (!resolve_result(&resolver, definition))
            return false;
        // A number has no element type of its own; as the result it takes that of what it replaces.
        if (definition->sort >= (*variable == rule->made ? SORT_TEXT : SORT_NUMBER))
            return wrong_sort(&resolver, definition, "a tensor");
    }
    return check_used(&resolver, true);
}

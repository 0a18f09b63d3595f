// Matching operators, names and alternatives.
#include "goal.h"
#include "lib/numbers.h"
#include "meanings.h"

bool match_forgives(Match *match)
{
    match->came_close = true;
    if (!match->is_explaining || match->trail.mismatches + 1 >= match->miss.mismatches)
        return false;
    match->mismatch_count++;
    if (!match->trail.mismatches++)
        match->first_mismatch = match->mismatch_count;
    return true;
}

bool match_add(Match *match, oh_node node)
{
    if (match->trail.node_count == MOST_MATCHED)
        return false;
    match->nodes[match->trail.node_count++] = node;
    return true;
}

oh_value match_look_through(Match *match, oh_value value)
{
    if (!match->is_lenient)
        return value;
    oh_value origin = lenient_origin(match->pass, value);
    for (; value != origin; value = oh_input(match->pass, oh_producer(match->pass, value), 0))
        match_add(match, oh_producer(match->pass, value));
    return origin;
}

// The node that makes a value as its first output, if it could go without loss; else NULL. How many outputs Split has
// changes its first, and further ones put an old BatchNormalization into training.
static oh_node erasable_producer(oh_pass *pass, oh_value value)
{
    oh_node node = oh_producer(pass, value);
    if (!node || oh_output(pass, node, 0) != value)
        return NULL;
    int32_t count = oh_output_count(pass, node);
    if (count > 1 &&
        (count > MOST_OPERANDS || oh_is_op(pass, node, "Split") || oh_is_op(pass, node, "BatchNormalization")))
        return NULL;
    for (int32_t index = 1; index < count; index++)
        if (oh_is_needed(pass, oh_output(pass, node, index)))
            return NULL;
    return node;
}

static bool is_operator(oh_pass *pass, const Term *call, oh_node node)
{
    if (!*call->domain)
        return oh_is_op(pass, node, call->text);
    return strcmp(oh_op_type(pass, node), call->text) == 0 && strcmp(oh_domain(pass, node), call->domain) == 0 &&
           !*oh_overload(pass, node);
}

typedef struct Operands {
    Goal goal;
    const Term *call;
    const Schema *schema;
    oh_node node;
    int32_t index;
} Operands;

// The inputs come first, so that a near miss is judged on all of its operators.
static bool match_operands(Match *match, const Goal *goal)
{
    oh_pass *pass = match->pass;
    Operands rest = *(const Operands *)goal;
    const Term *call = rest.call;
    if (rest.index == call->count)
        return (match->is_lenient || match_defaults(match, call, rest.node)) && proceed(match, goal->next);
    Place place = {.node = rest.node, .call = call, .slot = slot_of(call, rest.schema, rest.index)};
    place.value = oh_input(pass, rest.node, place.slot.input);
    oh_value peers[] = {oh_input(pass, rest.node, 0), oh_input(pass, rest.node, 1), oh_input(pass, rest.node, 2)};
    if (rest.schema && rest.schema->traits & SCHEMA_ELEMENTWISE) {
        place.peers = peers;
        place.peer_count = sizeof peers / sizeof *peers;
    }
    return match_term(match, call->operands[rest.index++], &place, &rest.goal);
}

static bool match_call(Match *match, const Term *call, oh_value value, const Goal *next)
{
    oh_pass *pass = match->pass;
    oh_node node = erasable_producer(pass, match_look_through(match, value));
    if (!node || !(call->is_group ? group_takes(match, call, node) : is_operator(pass, call, node)))
        return false;
    const Schema *schema = term_schema(call, oh_node_opset(pass, node));
    if (match->is_lenient)
        schema = schema ? schema : call->newest;
    else if ((call->newest && !schema) || oh_graph_of(pass, node) != oh_graph_of(pass, match->root))
        return false;
    if (call->is_group)
        return match_group(match, call, node, next);
    bool flattens = meaning_flattens(schema);
    if (flattens && oh_has_references(pass, node))
        return false;
    match->trail.meanings |= meanings_of(call, schema, flattens ? oh_attribute_int(pass, node, "axis", 1) : 0,
                                         flattens ? oh_rank_of(pass, oh_input(pass, node, 0)) : -1);
    Operands operands = {{match_operands, next}, call, schema, node, 0};
    return match_add(match, node) && proceed(match, &operands.goal);
}

static bool match_name(Match *match, const Variable *variable, oh_value value, const Goal *next)
{
    if (variable->definition)
        value = match_look_through(match, value);
    else if (match->is_lenient)
        value = lenient_origin(match->pass, value);
    if (match->trail.bound & variable_bit(variable))
        return match->values[variable->index] == value && proceed(match, next);
    match->trail.bound |= variable_bit(variable);
    match->values[variable->index] = value;
    if (variable->definition)
        return match_term(match, variable->definition, &(Place){.value = value}, next);
    if (variable->kind == NAME_COMPUTED && known_tensor(match->pass, value))
        return false;
    return (variable->kind != NAME_CONST || known_tensor(match->pass, value)) && proceed(match, next);
}

bool match_term(Match *match, const Term *term, const Place *place, const Goal *next)
{
    if (++match->steps > MOST_MATCH_STEPS)
        return false;
    if (term->kind == TERM_CHOICE) {
        Trail trail = match->trail;
        if (match_term(match, term->operands[0], place, next))
            return true;
        match->trail = trail;
        return match_term(match, term->operands[1], place, next);
    }
    if (term_is_absent(term))
        return place->node && !slot_is_filled(match->pass, place->node, place->slot) && proceed(match, next);
    if (term->sort != SORT_TENSOR)
        return match_data(match, term, place) && proceed(match, next);
    if (!place->value)
        return false;
    return term->kind == TERM_CALL ? match_call(match, term, place->value, next)
                                   : match_name(match, term->variable, place->value, next);
}

static bool fits_kind(Match *match, const Variable *variable)
{
    if ((variable->kind != NAME_FLOATING && variable->kind != NAME_INTEGER) ||
        !(match->trail.bound & variable_bit(variable)))
        return true;
    oh_value value = match->values[variable->index];
    for (uint64_t rest = match_elements(match, value); rest; rest &= rest - 1)
        if (!(variable->kind == NAME_FLOATING ? element_is_floating : element_is_integral)(__builtin_ctzll(rest)))
            return MISMATCH(match, "expected %s to be %s, found %s", variable->name, kind_words[variable->kind],
                            oh_type_text(match->pass, oh_type_of(match->pass, value)));
    return true;
}

static bool conditions_hold(Match *match)
{
    for (int32_t index = 0; index < match->rule->variable_count; index++)
        if (!fits_kind(match, match->rule->variables[index]))
            return false;
    for (int32_t index = 0; index < match->rule->condition_count; index++) {
        const Term *condition = match->rule->conditions[index];
        Number truth = evaluate_item(match, condition, 0);
        if (!number_is(truth, 1))
            return MISMATCH(match, number_is(truth, 0) ? "'%s' is false" : "it is not known whether '%s'",
                            term_text(match->pass, condition));
    }
    return true;
}

static bool finish(Match *match, const Goal *goal)
{
    (void)goal;
    if (!match->trail.mismatches && conditions_hold(match) && match->accept(match))
        return true;
    if (match->trail.mismatches && match->trail.mismatches < match->miss.mismatches)
        match->miss = (struct NearMiss){match->first_mismatch, match->trail.mismatches, match->trail.node_count};
    return false;
}

bool match_rule(Match *match, const Rule *rule, oh_node node)
{
    match->rule = rule;
    match->root = node;
    match->trail = (Trail){0};
    match->steps = match->item_steps = match->mismatch_count = 0;
    match->miss = (struct NearMiss){.mismatches = MOST_FORGIVEN_MISMATCHES + 1};
    oh_value result = oh_output(match->pass, node, 0);
    if (result && match_name(match, rule->matched, result, &(Goal){finish, NULL}))
        return true;
    if (match->steps > MOST_MATCH_STEPS) {
        match->came_close = true;
        match->miss = (struct NearMiss){-1, 1, MOST_MATCHED};
        match->why = "gave up, as there are too many ways to match";
    }
    return false;
}

oh_value match_value(const Match *match, const char *name)
{
    for (int32_t index = 0; index < match->rule->variable_count; index++)
        if (match->trail.bound >> index & 1 && strcmp(match->rule->variables[index]->name, name) == 0)
            return match->values[index];
    return NULL;
}

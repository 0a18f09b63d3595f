// Matching what is not a node: attributes, and constants that a rule writes as numbers and lists.
#include "goal.h"
#include "lib/values.h"

// Other literals do not count, or two of them would vouch for each other.
static bool raises_rank(oh_pass *pass, const Place *place)
{
    int32_t rank = oh_rank_of(pass, place->value);
    for (const oh_value *peer = place->peers; peer < place->peers + place->peer_count; peer++)
        if (oh_rank_of(pass, *peer) >= rank && !(value_has_one_element(pass, *peer) && known_tensor(pass, *peer)))
            return false;
    return true;
}

static const char *subject(Match *match, const Place *place)
{
    return place->slot.was_attribute ? oh_format(match->pass, "%s = ", place->slot.name) : "";
}

static bool is_whole(const Datum *datum)
{
    return !datum->count || !datum->items[0].is_real;
}

// Gives `found` the sort that the term has, if it can stand for that.
static bool fit_sort(Match *match, const Term *term, const Place *place)
{
    Datum *found = &match->found;
    int32_t rank = place->value ? oh_rank_of(match->pass, place->value) : found->sort == SORT_NUMBERS;
    if (term->sort != SORT_NUMBER)
        return found->sort == term->sort && rank <= 1;
    if (found->count != 1 || (rank && !place->slot.was_attribute && !place->peers))
        return false;
    found->sort = SORT_NUMBER;
    return true;
}

static bool bind(Match *match, const Variable *variable, const Place *place, bool has_plain_axes)
{
    const Datum *found = &match->found;
    bool wants_whole = variable->kind == NAME_INT || variable->kind == NAME_INTS;
    if (found->count && is_whole(found) != wants_whole &&
        !FORGIVE(match, "expected %s to be %s, found %s", variable->name, kind_words[variable->kind],
                 datum_text(match->pass, found)))
        return false;
    if (!has_plain_axes &&
        !FORGIVE(match, "%s%s needs a rank, which is not known", subject(match, place), datum_text(match->pass, found)))
        return false;
    match->trail.bound |= variable_bit(variable);
    Datum *datum = &match->data[variable->index];
    *datum = (Datum){.sort = found->sort, .count = found->count, .text = found->text};
    memcpy(datum->items, found->items, (size_t)found->count * sizeof *found->items);
    return true;
}

// An attribute holds a float, so `alpha = 0.2` means the nearest one, as it does in ONNX's text.
static bool equals_wanted(Match *match, const Term *term, const Place *place)
{
    Datum *wanted = &match->wanted;
    if (!evaluate_datum(match, term, wanted))
        return false;
    if (term->kind != TERM_NAME) {
        for (int32_t index = 0; index < wanted->count; index++)
            wanted->items[index].is_approximate |= !place->value;
        if (place->node)
            slot_resolve_axes(match->pass, place->call, place->node, place->slot, wanted);
    }
    return datum_equal(match->pass, wanted, &match->found);
}

static const char *difference(Match *match, const Term *term, const Place *place)
{
    oh_pass *pass = match->pass;
    const char *expected = term->kind == TERM_NAME ? datum_text(pass, &match->wanted) : term_text(pass, term);
    const char *found = datum_text(pass, &match->found);
    if (strcmp(expected, found) == 0)
        found = oh_format(pass, "its rounding, which ~%s would match", expected);
    return oh_format(pass, "expected %s%s, found %s", subject(match, place), expected, found);
}

bool match_data(Match *match, const Term *term, const Place *place)
{
    oh_pass *pass = match->pass;
    double number = 0;
    if (match->is_lenient && term->kind == TERM_NUMBER && place->value)
        return lenient_scalar(pass, place->value, &number) && lenient_is_close(number, number_as_double(term->number));
    if (!(place->node ? slot_read(pass, place->call, place->node, place->slot, &match->found)
                      : datum_of_value(pass, place->value, &match->found)))
        return place->slot.was_attribute && term->kind != TERM_NAME &&
               FORGIVE(match, "expected %s%s, but it is not known", subject(match, place), term_text(pass, term));
    if (!fit_sort(match, term, place))
        return false;
    bool has_plain_axes = !place->node || slot_resolve_axes(pass, place->call, place->node, place->slot, &match->found);
    bool is_new = term->kind == TERM_NAME && !(match->trail.bound & variable_bit(term->variable));
    if (is_new ? !bind(match, term->variable, place, has_plain_axes)
               : !equals_wanted(match, term, place) && !FORGIVE(match, "%s", difference(match, term, place)))
        return false;
    if (term->sort == SORT_NUMBER && place->peers && oh_rank_of(pass, place->value) > 0 && raises_rank(pass, place))
        return FORGIVE(match, "the constant %s, as %s, may raise the rank", term_text(pass, term),
                       oh_type_text(pass, oh_type_of(pass, place->value)));
    return true;
}

static bool is_mentioned(const Term *call, const Schema *schema, Slot slot)
{
    for (int32_t index = 0; index < call->count; index++) {
        Slot given = slot_of(call, schema, index);
        if (slot.is_attribute ? given.is_attribute && strcmp(given.name, slot.name) == 0 : given.input == slot.input)
            return true;
    }
    return false;
}

static bool match_default(Match *match, const Term *call, oh_node node, Slot slot)
{
    oh_pass *pass = match->pass;
    Datum *found = &match->found, *wanted = &match->wanted;
    if (!slot_default(pass, call, node, slot, wanted) || !slot_read(pass, call, node, slot, found))
        return slot.was_attribute && FORGIVE(match, "%s has '%s', which the rule lacks", call->text, slot.name);
    slot_resolve_axes(pass, call, node, slot, found);
    slot_resolve_axes(pass, call, node, slot, wanted);
    return datum_equal(pass, wanted, found) ||
           FORGIVE(match, "expected %s = %s, found %s", slot.name, datum_text(pass, wanted), datum_text(pass, found));
}

bool match_defaults(Match *match, const Term *call, oh_node node)
{
    oh_pass *pass = match->pass;
    const Schema *schema = term_schema(call, oh_node_opset(pass, node));
    int32_t input_count = oh_input_count(pass, node);
    for (int32_t index = 0; index < input_count; index++) {
        Slot slot = slot_of_input(call, schema, index);
        if (!is_mentioned(call, schema, slot) && slot_is_filled(pass, node, slot) &&
            !match_default(match, call, node, slot))
            return false;
    }
    const char *name = NULL;
    for (int32_t index = 0; (name = oh_attribute_name(pass, node, index)); index++) {
        // Before opset 7, `broadcast` with no `axis` allowed a part of what is now always allowed.
        if (schema && (strcmp(name, "broadcast") == 0 || strcmp(name, "consumed_inputs") == 0))
            continue;
        // A convolution's only repeats the shape of its weight. A pool's is required, and so mentioned.
        if (schema && strcmp(name, "kernel_shape") == 0)
            continue;
        Slot slot = {name, -1, true, true};
        if (!is_mentioned(call, schema, slot) && !match_default(match, call, node, slot))
            return false;
    }
    return true;
}

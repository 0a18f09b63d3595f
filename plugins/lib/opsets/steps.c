// One node's way from its opset to another, a change at a time. The row's way goes first. Then the operator table has
// its say: going down, an attribute that the older version lacks must have its default, and an operand must be absent.
#include "changes.h"

// Runtimes drop the experimental operators after opset 9, but models have them up to this one.
enum {
    LAST_EXPERIMENTAL_OPSET = 12
};

static bool is_usable(const Schema *schema)
{
    return schema && !(schema->traits & SCHEMA_DEPRECATED);
}

// The row that brought in a version of an operator. Each node asks for the same few, so the answers are kept.
static const Change *change_of(const Schema *schema)
{
    static struct Answer {
        const Schema *schema;
        const Change *change;
    } answers[256];
    struct Answer *answer = &answers[(size_t)(schema - schemas) % (sizeof answers / sizeof *answers)];
    if (answer->schema != schema)
        *answer = (struct Answer){schema, change_find("", schema->op_type, schema->since)};
    return answer->change;
}

// The row for a node that ONNX does not have in its own opset, if it lies on the way.
static const Change *row_from_before(const char *op_type, int32_t from, int32_t to)
{
    const Schema *first = schema_first(op_type);
    if (first && (first->since <= from || *first->domain))
        return NULL;
    if (to <= from || (!first && from > LAST_EXPERIMENTAL_OPSET))
        return NULL;
    const Change *row = NULL;
    for (int32_t version = OLDEST_OPSET; version <= to && !row; version++)
        row = change_find("", op_type, version);
    return row && row->up ? row : NULL;
}

// The row for an operator of another domain, if it lies on the way.
static const Change *row_of_guest(const char *domain, const char *op_type, int32_t from, int32_t to)
{
    const Change *row = NULL;
    int32_t low = from < to ? from : to, high = from < to ? to : from, newest = schema_newest_opset("");
    for (int32_t version = high < newest ? high : newest; version > low && !row; version--)
        row = change_find(domain, op_type, version);
    return row;
}

static bool takes_no_less(const SchemaOperand *own, const SchemaOperand *other, int32_t count)
{
    for (int32_t index = 0; index < count; index++)
        if (own[index].elements & ~other[index].elements || own[index].variable != other[index].variable ||
            own[index].flags != other[index].flags)
            return false;
    return true;
}

static bool has_more_types(const Schema *own, const Schema *other)
{
    return own->input_count <= other->input_count && own->output_count <= other->output_count &&
           takes_no_less(own->inputs, other->inputs, own->input_count) &&
           takes_no_less(own->outputs, other->outputs, own->output_count);
}

bool steps_are_foreign(const char *op_type, int32_t from, int32_t to)
{
    return !schema_find("", op_type, from) && !schema_find("", op_type, to) && !row_from_before(op_type, from, to);
}

bool steps_are_idle(const char *domain, const char *op_type, int32_t from, int32_t to)
{
    if (*domain)
        return !row_of_guest(domain, op_type, from, to);
    const Schema *own = schema_find("", op_type, from), *last = schema_find("", op_type, to);
    if (!is_usable(own) || !is_usable(last) || last < own)
        return false;
    for (const Schema *schema = own + 1; schema <= last; schema++) {
        const Change *change = change_of(schema); // none up to opset 7
        if (!change || change->up)
            return false;
    }
    return has_more_types(own, last);
}

static bool is_default(const oh_attribute *given, const SchemaAttribute *formal)
{
    const oh_attribute *fallback = &formal->fallback;
    if (!formal->has_default || given->reference || given->kind != fallback->kind)
        return false;
    switch (given->kind) {
    case OH_ATTRIBUTE_INT:
        return *(const int64_t *)given->items == *(const int64_t *)fallback->items;
    case OH_ATTRIBUTE_FLOAT:
        return *(const float *)given->items == *(const float *)fallback->items;
    case OH_ATTRIBUTE_STRING:
        return strcmp(((const oh_bytes *)given->items)->data, ((const oh_bytes *)fallback->items)->data) == 0;
    default:
        return false;
    }
}

static Outcome shed_attributes(Site *site, const Schema *own, const Schema *older)
{
    Outcome outcome = UNCHANGED;
    for (int32_t index = 0; index < own->attribute_count; index++) {
        const char *name = own->attributes[index].fallback.name;
        oh_attribute given = oh_get_attribute(site->pass, site->node, name);
        if (!given.name || schema_attribute(older, name))
            continue;
        if (!is_default(&given, &own->attributes[index]))
            return site_refuse_attribute(site, name,
                                         given.reference ? "came with that opset, and the function's callers give it"
                                                         : "came with that opset");
        outcome = site_drop(site, name);
    }
    return outcome;
}

static Outcome shed_operands(Site *site, const Schema *own, const Schema *older)
{
    oh_pass *pass = site->pass;
    for (int32_t index = oh_input_count(pass, site->node) - 1; index >= 0 && !schema_input(older, index); index--) {
        if (site_input(site, index) && schema_input(own, index))
            return site_refuse(site,
                               oh_format(pass, "its input '%s' came with that opset", schema_input(own, index)->name));
        if (!site_input(site, index))
            oh_set_input(pass, site->node, index, NULL);
    }
    if (older->least_inputs > own->least_inputs && oh_input_count(pass, site->node) < older->least_inputs)
        return site_refuse(site, oh_format(pass, "older opsets need %d inputs", older->least_inputs));
    for (int32_t index = oh_output_count(pass, site->node) - 1; index > 0 && !schema_output(older, index); index--) {
        if (oh_is_needed(pass, oh_output(pass, site->node, index)))
            return site_refuse(site, oh_format(pass, "older opsets have no output %d", index));
        oh_set_output(pass, site->node, index, NULL);
    }
    return UNCHANGED;
}

static Outcome worst(Outcome a, Outcome b)
{
    return a > b ? a : b;
}

static Outcome step_down(Site *site, const Schema *own)
{
    Way *way = change_of(own)->down;
    site->limit = own->since;
    if (!is_usable(schema_previous(own)))
        return way ? way(site) : site_refuse(site, "older opsets have no such operator");
    Outcome outcome = way ? way(site) : UNCHANGED;
    if (outcome < RESTATED)
        outcome = worst(outcome, shed_attributes(site, own, own - 1));
    if (outcome < RESTATED)
        outcome = worst(outcome, shed_operands(site, own, own - 1));
    if (outcome < RESTATED)
        oh_set_node_opset(site->pass, site->node, own->since - 1);
    return outcome;
}

static Outcome step_up(Site *site, const Schema *next)
{
    Way *way = change_of(next)->up;
    site->limit = next->since - 1;
    if (!way && !is_usable(next))
        return site_refuse(site, "ONNX has withdrawn this form of the operator");
    Outcome outcome = way ? way(site) : UNCHANGED;
    if (outcome < RESTATED)
        oh_set_node_opset(site->pass, site->node, next->since);
    return outcome;
}

static Outcome spell_if_refused(Site *site, Outcome outcome)
{
    const char *why = NULL;
    if (outcome != REFUSED || !site->conversion->spell_out)
        return outcome;
    if (site->conversion->spell_out(site->pass, site->node, &why))
        return RESTATED;
    if (why)
        site->why = oh_format(site->pass, "%s, and it cannot be spelled out: %s", site->why, why);
    return REFUSED;
}

// The types are settled first and for the whole way, so that a node is cast once.
static Outcome fit_types(Site *site, const Schema *own, const Schema *last)
{
    if (has_more_types(own, last))
        return UNCHANGED;
    if (!types_misfit(site, own, last)) {
        site->limit = last < own ? own->since : own[1].since - 1;
        return types_may_misfit(site, own, last) ? site_refuse(site, "its types depend on the function's callers")
                                                 : UNCHANGED;
    }
    int32_t step = last < own ? -1 : 1;
    const Schema *other = own + step;
    while (!(site->why = types_misfit(site, own, other)))
        other += step;
    site->limit = step < 0 ? other[1].since : other->since - 1;
    return types_widen(site, own, last) ? RESTATED : REFUSED;
}

// The operator's version that is nearest to the target, without passing one that cannot be used.
static const Schema *last_on_way(const Schema *own, int32_t to)
{
    const Schema *last = own;
    while (last->since > to && is_usable(schema_previous(last)))
        last--;
    while (is_usable(schema_next(last)) && last[1].since <= to)
        last++;
    return last;
}

static Outcome take_rows(Site *site, const Schema *own)
{
    Outcome outcome = UNCHANGED;
    if (own->since > site->to)
        for (; outcome < RESTATED && own->since > site->to; own -= outcome < RESTATED)
            outcome = worst(outcome, step_down(site, own));
    else
        for (; outcome < RESTATED && schema_next(own) && own[1].since <= site->to; own++)
            outcome = worst(outcome, step_up(site, own + 1));
    return outcome;
}

static Outcome take_standard(Site *site, const Schema *own)
{
    const Schema *last = last_on_way(own, site->to);
    Outcome outcome = UNCHANGED;
    if (!is_usable(own)) {
        outcome = step_up(site, own);
        site->limit = site->from;
        return spell_if_refused(site, outcome);
    }
    if (last->since > site->to && !change_of(last)->down) {
        site->limit = last->since;
        outcome = site_refuse(site, "older opsets have no such operator");
    } else {
        outcome = fit_types(site, own, last);
    }
    if (outcome != REFUSED)
        return outcome == RESTATED ? RESTATED : spell_if_refused(site, take_rows(site, own));
    // That limit lies ahead, and something else may stop the node before it.
    Site nearer = *site;
    nearer.to = site->limit;
    outcome = take_standard(&nearer, own);
    if (outcome < RESTATED)
        return spell_if_refused(site, REFUSED);
    site->why = nearer.why;
    site->limit = nearer.limit;
    return outcome;
}

Outcome steps_take(Site *site)
{
    const char *domain = oh_domain(site->pass, site->node), *op_type = oh_op_type(site->pass, site->node);
    bool rises = site->from < site->to;
    if (*domain) {
        const Change *row = row_of_guest(domain, op_type, site->from, site->to);
        if (!row)
            return UNCHANGED;
        site->limit = row->versions[0] - rises;
        return rises ? row->up(site) : row->down(site);
    }
    const Schema *own = schema_find("", op_type, site->from);
    if (own)
        return take_standard(site, own);
    const Change *row = row_from_before(op_type, site->from, site->to);
    site->limit = row && row->versions[0] > site->from ? row->versions[0] - 1 : site->from;
    return row ? row->up(site) : site_refuse(site, "its own opset has no such operator");
}

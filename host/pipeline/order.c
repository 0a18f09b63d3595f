// Every rule comes down to demands that one run precede another: between two passes' last runs for `after`, and their
// first runs for `before` and `requires`. Runs of one pass keep their order, so those never change.
//
// A repeat's first and last rounds both have the order of the file, so it changes no rule. It does stay together: a
// demand orders the two entries, of the innermost list that has both runs, in which they stand.
#include "pipeline/order.h"

#include "pipeline/precedence.h"

#include <string.h>

typedef struct Demand {
    const oh_order_info *rule;
    size_t own, other; // steps
} Demand;

// A step, or a list of entries: a repeat or the whole pipeline.
typedef struct Entry {
    struct Entry *parent;
    size_t position;       // in its parent
    size_t first, end;     // its steps
    struct Entry *entries; // NULL for a step
    Precedence precedence; // among `entries`
} Entry;

typedef struct Ordering {
    Pipeline *pipeline;
    Entry **entry_of;         // each step
    bool *is_first, *is_last; // among the runs of its pass
    Demand broken;            // the first that the pipeline as written does not meet
    Error *error;
} Ordering;

void order_append_effects(Text *text, uint32_t effects, const char *separator)
{
    static const char *const names[] = {"rewrites nodes", "renames nodes", "changes the model's inputs or outputs",
                                        "changes the opset", "changes metadata"};
    for (size_t bit = 0, listed = 0; bit < COUNT_OF(names); bit++)
        if (effects >> bit & 1)
            text_format(text, "%s%s", listed++ ? separator : "", names[bit]);
}

void order_append_rule(Text *text, const oh_order_info *rule)
{
    text_append_string(text, rule->kind == OH_AFTER    ? "must run after "
                             : rule->kind == OH_BEFORE ? "must run before "
                                                       : "requires an earlier run of ");
    if (rule->pass) {
        text_format(text, "'%s'", rule->pass);
        return;
    }
    text_append_string(text, rule->kind == OH_REQUIRES ? "a pass that " : "every pass that ");
    order_append_effects(text, rule->effects, " or ");
}

static const oh_pass_info *pass_at(const Ordering *ordering, size_t index)
{
    return ordering->pipeline->steps.items[index]->run.info;
}

// A rule by effect does not bind a pass to another that states the same rule, itself included, nor to one that
// names it in a rule of the same kind.
static bool binds(const oh_pass_info *own, const oh_order_info *rule, const oh_pass_info *other)
{
    if (rule->pass)
        return strcmp(rule->pass, other->name) == 0;
    uint32_t effects = rule->effects;
    const oh_order_info *stated = other->order.items;
    for (size_t index = 0; index < other->order.count; index++)
        if (stated[index].kind == rule->kind)
            effects &= stated[index].pass && strcmp(stated[index].pass, own->name) == 0 ? 0 : ~stated[index].effects;
    return (effects & other->effects) != 0;
}

static void refuse(const Ordering *ordering, Demand demand)
{
    Step *const *steps = ordering->pipeline->steps.items;
    Text *message = &ordering->error->message;
    error_set(ordering->error, STATUS_USAGE, "'%s' ", steps[demand.own]->name);
    order_append_rule(message, demand.rule);
    if (!demand.rule->pass && demand.other != demand.own)
        text_format(message, ", as '%s' does", steps[demand.other]->name);
    if (demand.rule->reason)
        text_format(message, "\n  (%s)", demand.rule->reason);
    place_locate(steps[demand.own]->place, ordering->error);
}

static void add_entries(Ordering *ordering, Entry *list, const Repeat *repeat)
{
    Pipeline *pipeline = ordering->pipeline;
    list->entries = ARENA_ARRAY(&pipeline->arena, Entry, list->end - list->first);
    size_t count = 0;
    for (size_t index = list->first; index < list->end; index = list->entries[count++].end) {
        Entry *entry = &list->entries[count];
        *entry = (Entry){list, count, index, pipeline_entry_end(pipeline, index, repeat), NULL, {0}};
        const Repeat *inner = step_repeat_in(pipeline->steps.items[index], repeat);
        if (inner)
            add_entries(ordering, entry, inner);
        else
            ordering->entry_of[index] = entry;
    }
    list->precedence = precedence_new(&pipeline->arena, count);
}

// The outermost entry that holds `step` but not `other`.
static const Entry *entry_apart(const Ordering *ordering, size_t step, size_t other)
{
    const Entry *entry = ordering->entry_of[step];
    while (other < entry->parent->first || other >= entry->parent->end)
        entry = entry->parent;
    return entry;
}

static bool precede(const Ordering *ordering, size_t first, size_t second)
{
    const Entry *earlier = entry_apart(ordering, first, second);
    return precedence_add(&earlier->parent->precedence, earlier->position,
                          entry_apart(ordering, second, first)->position);
}

static bool add_demand(Ordering *ordering, Demand demand)
{
    size_t first = demand.rule->kind == OH_BEFORE ? demand.own : demand.other;
    size_t second = demand.rule->kind == OH_BEFORE ? demand.other : demand.own;
    if (!precede(ordering, first, second))
        return false;
    if (first > second && !ordering->broken.rule)
        ordering->broken = demand;
    return true;
}

static bool refuse_conflict(const Ordering *ordering, Demand demand)
{
    refuse(ordering, demand);
    text_format(&ordering->error->message, "\n  no order is valid: other rules put '%s' %s '%s'",
                pass_at(ordering, demand.own)->name, demand.rule->kind == OH_BEFORE ? "after" : "before",
                pass_at(ordering, demand.other)->name);
    Step *const *steps = ordering->pipeline->steps.items;
    if (steps[demand.own]->repeat != steps[demand.other]->repeat)
        text_append_string(&ordering->error->message, ", given that a repeat stays together");
    return false;
}

// Any one pass meets a `requires`: the earliest that can.
static bool add_rule(Ordering *ordering, size_t own, const oh_order_info *rule)
{
    const bool *counts = rule->kind == OH_AFTER ? ordering->is_last : ordering->is_first;
    if (!counts[own])
        return true;
    Demand demand = {rule, own, own};
    for (size_t other = 0; other < ordering->pipeline->steps.count; other++) {
        if (!counts[other] || other == own || !binds(pass_at(ordering, own), rule, pass_at(ordering, other)))
            continue;
        demand.other = other;
        bool added = add_demand(ordering, demand);
        if (rule->kind == OH_REQUIRES && added)
            return true;
        if (rule->kind != OH_REQUIRES && !added)
            return refuse_conflict(ordering, demand);
    }
    if (rule->kind != OH_REQUIRES)
        return true;
    if (demand.other != own)
        return refuse_conflict(ordering, demand);
    refuse(ordering, demand);
    text_format(&ordering->error->message, "\n  the pipeline has none: add one");
    return false;
}

static bool add_rules(Ordering *ordering, bool with_a_choice)
{
    for (size_t own = 0; own < ordering->pipeline->steps.count; own++) {
        oh_list list = pass_at(ordering, own)->order;
        for (size_t index = 0; index < list.count; index++) {
            const oh_order_info *rule = (const oh_order_info *)list.items + index;
            if ((rule->kind == OH_REQUIRES && !rule->pass) == with_a_choice && !add_rule(ordering, own, rule))
                return false;
        }
    }
    return true;
}

static void chain_runs(Ordering *ordering)
{
    for (size_t index = 0; index < ordering->pipeline->steps.count; index++) {
        ordering->is_first[index] = ordering->is_last[index] = true;
        for (size_t before = 0; before < index; before++) {
            if (ordering->is_last[before] && pass_at(ordering, before) == pass_at(ordering, index)) {
                ordering->is_last[before] = ordering->is_first[index] = false;
                precede(ordering, before, index);
            }
        }
    }
}

// Puts the steps of an entry, in their best order, at `place` and returns the place after them.
static Step **place_steps(const Ordering *ordering, Entry *entry, Step **place)
{
    if (!entry->entries) {
        *place = ordering->pipeline->steps.items[entry->first];
        return place + 1;
    }
    const size_t *order = precedence_solve(&entry->precedence);
    for (size_t index = 0; index < entry->precedence.count; index++)
        place = place_steps(ordering, &entry->entries[order[index]], place);
    return place;
}

bool order_enforce(Pipeline *pipeline, Error *error)
{
    Arena *arena = &pipeline->arena;
    size_t count = pipeline->steps.count;
    Ordering ordering = {.pipeline = pipeline,
                         .entry_of = ARENA_ARRAY(arena, Entry *, count),
                         .is_first = ARENA_ARRAY(arena, bool, count),
                         .is_last = ARENA_ARRAY(arena, bool, count),
                         .error = error};
    Entry whole = {.end = count};
    add_entries(&ordering, &whole, NULL);
    chain_runs(&ordering);
    if (!add_rules(&ordering, false) || !add_rules(&ordering, true))
        return false;
    if (!ordering.broken.rule)
        return true;
    if (!pipeline->may_reorder)
        refuse(&ordering, ordering.broken);
    Step **valid = ARENA_ARRAY(arena, Step *, count);
    place_steps(&ordering, &whole, valid);
    memcpy((void *)pipeline->steps.items, (const void *)valid, count * sizeof(Step *));
    pipeline->was_reordered = pipeline->may_reorder;
    if (pipeline->was_reordered)
        return true;
    text_format(&error->message, "\n  a valid order: ");
    pipeline_append_order(&error->message, pipeline);
    if (pipeline->path)
        text_format(&error->message, "   (or set \"order\": \"auto\")");
    return false;
}

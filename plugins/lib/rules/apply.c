// Applies rules until none matches. A sweep visits the nodes in their order, so it sees a rewrite's effect on all that
// follows, and what a rewrite makes is visited at once. A rewrite can also free an earlier match, by erasing the other
// reader of its inner value: such a match waits on that value, and is tried again after the sweep, together with the
// nodes that it may in turn free. One more sweep, over the surroundings of the changes, then finds that nothing is
// left.
#include "lib/worklist.h"
#include "replace.h"

enum {
    MOST_DESCENDANTS = 1000 // rewrites that stem from one of the model's own nodes
};

// The rewrites that stem from one node, the last first.
typedef struct Family {
    int32_t count;
    struct Link {
        const Rule *rule;
        const struct Link *earlier;
    } const *last;
} Family;

// A node's tag.
typedef struct Mark {
    Family *family;   // NULL for one of the model's own
    const Rule *rule; // that made it
    int32_t reach;    // how far beyond it a change may matter
    bool came_close;  // whether it is in that list
} Mark;

// A value's tag.
typedef struct Waiter {
    oh_node node;
    struct Waiter *next;
} Waiter;

typedef struct Rewriter {
    oh_pass *pass;
    RuleSet *rules;
    int32_t height;        // of the tallest pattern
    Worklist fresh, woken; // what rewrites made; and what is tried again after the sweep
    bool is_sweeping, changed;
    oh_buffer came_close, made, released;
    Doomed doomed;
    Match match;
} Rewriter;

static Mark *mark_of(oh_pass *pass, oh_node node)
{
    if (!oh_tag(pass, node))
        oh_set_tag(pass, node, oh_alloc(pass, sizeof(Mark)));
    return oh_failed(pass) ? oh_alloc(pass, sizeof(Mark)) : oh_tag(pass, node);
}

static bool accept(Match *match)
{
    Rewriter *rewriter = match->context;
    oh_pass *pass = match->pass;
    if (!replace_is_possible(match))
        return false;
    replace_find_doomed(match, &rewriter->doomed);
    oh_value shared = replace_shared_value(match, &rewriter->doomed);
    if (!shared)
        return true;
    Waiter *first = oh_tag(pass, shared);
    if (!first || first->node != match->root) {
        Waiter *waiter = oh_alloc(pass, sizeof *waiter);
        *waiter = (Waiter){match->root, first};
        oh_set_tag(pass, shared, waiter);
    }
    return MISMATCH(match, "the inner value '%s' is needed elsewhere", oh_name(pass, shared));
}

// A value with more readers than a match has inputs stays shared, and its many waiters are left asleep.
static void wake(Rewriter *rewriter, oh_value value)
{
    oh_pass *pass = rewriter->pass;
    if (!oh_is_alive(pass, value) || !oh_tag(pass, value) || oh_use_count(pass, value) > MOST_OPERANDS)
        return;
    for (const Waiter *waiter = oh_tag(pass, value); waiter; waiter = waiter->next)
        worklist_add(&rewriter->woken, waiter->node);
    oh_set_tag(pass, value, NULL);
}

static void wake_readers(Rewriter *rewriter, oh_node node, int32_t reach)
{
    oh_pass *pass = rewriter->pass;
    oh_value output = oh_output(pass, node, 0);
    if (!output || reach <= 0)
        return;
    OH_FOR_EACH_USE (pass, output, use) {
        Mark *mark = use->node ? mark_of(pass, use->node) : NULL;
        if (mark && mark->reach < reach - 1)
            mark->reach = reach - 1;
        worklist_add(&rewriter->woken, use->node);
    }
}

static void name_cycle(oh_pass *pass, const Family *family)
{
    const Rule *rules[MOST_DESCENDANTS / 2];
    int32_t count = 0;
    const struct Link *link = family->last;
    for (size_t step = 0; step < sizeof rules / sizeof *rules; step++, link = link->earlier) {
        int32_t at = 0;
        while (at < count && rules[at] != link->rule)
            at++;
        rules[at] = link->rule;
        count += at == count;
    }
    oh_buffer names = {0};
    while (count--)
        oh_append_text(pass, &names, ", ",
                       oh_format(pass, "'%s' (%s)", rules[count]->name, rules[count]->source->file));
    oh_fail(pass, "a cycle of rules: after %d rewrites of one node, these still match what they make: %s",
            MOST_DESCENDANTS, oh_buffer_text(&names));
}

// A rewrite that does away with one of the model's own nodes starts a family, and any other adds to its root's. So
// there are at most as many families as nodes, and a family that keeps growing is a cycle.
static Family *join_family(Rewriter *rewriter)
{
    oh_pass *pass = rewriter->pass;
    Family *family = NULL;
    for (int32_t index = rewriter->doomed.count - 1; index >= 0; index--) {
        const Mark *mark = oh_tag(pass, rewriter->doomed.nodes[index]);
        family = mark ? mark->family : NULL;
        if (!family)
            break;
    }
    family = family ? family : oh_alloc(pass, sizeof *family);
    struct Link *link = oh_alloc(pass, sizeof *link);
    *link = (struct Link){rewriter->match.rule, family->last};
    *family = (Family){family->count + 1, link};
    if (family->count > MOST_DESCENDANTS)
        name_cycle(pass, family);
    return family;
}

// The summary counts remarks by their format, so each rule has a format of its own.
static void report(oh_pass *pass, const Rule *rule, oh_node root)
{
    const Term *result = rule->made->definition;
    oh_applied(pass, root, rule->remark_format,
               result->kind == TERM_CALL ? oh_format(pass, "became %s", result->text) : "removed");
}

static void rewrite(Rewriter *rewriter)
{
    oh_pass *pass = rewriter->pass;
    Match *match = &rewriter->match;
    Family *family = join_family(rewriter);
    rewriter->changed = true;
    if (!rewriter->is_sweeping)
        wake_readers(rewriter, match->root, rewriter->height - 1);
    report(pass, match->rule, match->root);
    rewriter->made.size = 0;
    replace(match, &rewriter->doomed, &rewriter->made, &rewriter->released);
    const oh_node *made = rewriter->made.data;
    for (size_t index = 0; index < rewriter->made.size / sizeof *made; index++) {
        Mark *mark = mark_of(pass, made[index]);
        mark->family = family;
        mark->rule = match->rule;
        match_admit(match, rewriter->rules, made[index]);
        worklist_add(&rewriter->fresh, made[index]);
    }
    const oh_value *released = rewriter->released.data;
    for (size_t index = 0; index < rewriter->released.size / sizeof *released; index++)
        wake(rewriter, released[index]);
    oh_erase_unneeded(pass, &rewriter->released);
}

static void note_near_miss(Rewriter *rewriter, oh_node node)
{
    Mark *mark = mark_of(rewriter->pass, node);
    if (!mark->came_close)
        oh_push(rewriter->pass, &rewriter->came_close, node);
    mark->came_close = true;
}

static void visit(Rewriter *rewriter, oh_node node)
{
    for (; node; node = worklist_next(&rewriter->fresh)) {
        if (match_node(&rewriter->match, rewriter->rules, node))
            rewrite(rewriter);
        else if (rewriter->match.came_close && !rewriter->rules->is_quiet)
            note_near_miss(rewriter, node);
    }
}

static oh_node next_to_sweep(const Rewriter *rewriter, oh_walk *walk)
{
    return rewriter->rules->is_sole ? oh_next_changed_node(rewriter->pass, walk, rewriter->height)
                                    : oh_next_node(rewriter->pass, walk);
}

static void sweep(Rewriter *rewriter)
{
    oh_pass *pass = rewriter->pass;
    rewriter->changed = false;
    rewriter->rules->index = NULL; // the host makes nodes too, such as an Identity for an output
    if (!match_is_possible(&rewriter->match, rewriter->rules))
        return;
    rewriter->is_sweeping = true;
    oh_walk walk = {0};
    for (oh_node node = NULL; (node = next_to_sweep(rewriter, &walk));)
        visit(rewriter, node);
    rewriter->is_sweeping = false;
    for (oh_node node = NULL; (node = worklist_next(&rewriter->woken));) {
        Mark *mark = mark_of(pass, node);
        wake_readers(rewriter, node, mark->reach);
        mark->reach = 0;
        visit(rewriter, node);
    }
}

static const Rule *rule_behind(oh_pass *pass, oh_node node)
{
    const Mark *mark = node ? oh_tag(pass, node) : NULL;
    return mark ? mark->rule : NULL;
}

// The host would blame the plugin for a node that cannot run, but the mistake is in a rule.
static void check_result(oh_pass *pass)
{
    const char *why = NULL;
    oh_node node = oh_broken_node(pass, &why);
    const Rule *rule = rule_behind(pass, node);
    for (int32_t index = 0; node && !rule && index < oh_input_count(pass, node); index++)
        rule = oh_input(pass, node, index) ? rule_behind(pass, oh_producer(pass, oh_input(pass, node, index))) : NULL;
    if (rule)
        source_fail(rule->source, rule->at, "the rule '%s' is wrong: it leaves a node that cannot run: %s", rule->name,
                    why);
    else if (node)
        oh_fail(pass, "a rule is wrong, as they leave a node that cannot run: %s; --remarks shows which were applied",
                why);
}

void rules_apply(oh_pass *pass, RuleSet *rules)
{
    Rewriter *rewriter = oh_alloc(pass, sizeof *rewriter);
    rewriter->pass = rewriter->fresh.pass = rewriter->woken.pass = rewriter->match.pass = pass;
    rewriter->rules = rules;
    rewriter->match.accept = accept;
    rewriter->match.context = rewriter;
    for (const Rule *rule = rules->first; rule; rule = rule->next)
        rewriter->height = rule->matched->height > rewriter->height ? rule->matched->height : rewriter->height;
    sweep(rewriter);
    if (rewriter->changed) {
        while (rewriter->changed && !oh_failed(pass))
            sweep(rewriter);
        check_result(pass);
    }

    const oh_node *close = rewriter->came_close.data;
    for (size_t index = 0; index < rewriter->came_close.size / sizeof *close && !oh_failed(pass); index++) {
        const Rule *rule =
            oh_is_alive(pass, close[index]) ? match_explain(&rewriter->match, rules, close[index]) : NULL;
        if (rule && rule != rule_behind(pass, close[index]))
            oh_skipped(pass, close[index], rule->remark_format, rewriter->match.why);
    }
}

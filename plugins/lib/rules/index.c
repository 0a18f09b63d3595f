// The rules by the operator that they end in, so that a node costs only the rules that can begin at it.
#include "goal.h"

#include <stdlib.h>

typedef struct Head {
    const char *op_type;
    const Rule *rule;
    size_t order;
} Head;

typedef struct Indexer {
    const Match *match;
    oh_buffer heads;
    const Rule *rule;
    uint64_t seen; // the rule's names
} Indexer;

static void add_head(Indexer *indexer, const char *op_type)
{
    Head head = {op_type, indexer->rule, indexer->heads.size};
    oh_append(indexer->match->pass, &indexer->heads, &head, sizeof head);
}

static void add_heads(Indexer *indexer, const Term *term)
{
    if (term->kind == TERM_CHOICE) {
        add_heads(indexer, term->operands[0]);
        add_heads(indexer, term->operands[1]);
    } else if (term->kind == TERM_CALL) {
        add_head(indexer, term->text);
        if (term->is_group && strcmp(term->text, "Add") == 0)
            add_head(indexer, "Sum");
        if (term->is_group && strcmp(term->text, "Mul") == 0 && indexer->match->is_lenient)
            add_head(indexer, "Div");
    } else if (!(indexer->seen & variable_bit(term->variable))) {
        indexer->seen |= variable_bit(term->variable);
        add_heads(indexer, term->variable->definition);
    }
}

static int compare_heads(const void *a, const void *b)
{
    const Head *first = a, *second = b;
    int by_name = strcmp(first->op_type, second->op_type);
    return by_name ? by_name : (first->order > second->order) - (first->order < second->order);
}

static void make_index(const Match *match, RuleSet *rules)
{
    Indexer indexer = {.match = match};
    oh_append(match->pass, &indexer.heads, NULL, 0);
    for (indexer.rule = rules->first; indexer.rule; indexer.rule = indexer.rule->next) {
        indexer.seen = 0;
        add_heads(&indexer, indexer.rule->matched->definition);
    }
    Head *heads = rules->heads = indexer.heads.data;
    size_t count = indexer.heads.size / sizeof *heads, kept = 0;
    qsort(heads, count, sizeof *heads, compare_heads);
    for (size_t index = 0; index < count; index++)
        if (!kept || heads[kept - 1].rule != heads[index].rule ||
            strcmp(heads[kept - 1].op_type, heads[index].op_type) != 0)
            heads[kept++] = heads[index];
    rules->head_count = kept;
}

// The first head that is not before an operator, or with `past` not before its end.
static const Head *find_head(const Match *match, RuleSet *rules, const char *op_type, bool past)
{
    if (!rules->heads)
        make_index(match, rules);
    size_t low = 0, high = rules->head_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(rules->heads[middle].op_type, op_type) < (int)past)
            low = middle + 1;
        else
            high = middle;
    }
    return rules->heads + low;
}

#define FOR_EACH_HEAD(head, match, rules, node)                                                                        \
    for (const Head *head = find_head(match, rules, oh_op_type((match)->pass, node), false),                           \
                    *end = find_head(match, rules, oh_op_type((match)->pass, node), true);                             \
         head < end; head++)

bool match_node(Match *match, RuleSet *rules, oh_node node)
{
    match->is_explaining = match->came_close = false;
    FOR_EACH_HEAD(head, match, rules, node)
    if (match_rule(match, head->rule, node))
        return true;
    return false;
}

const Rule *match_explain(Match *match, RuleSet *rules, oh_node node)
{
    const Rule *nearest = NULL;
    struct NearMiss best = {0};
    match->is_explaining = true;
    FOR_EACH_HEAD(head, match, rules, node)
    {
        const struct NearMiss *miss = &match->miss;
        if (!match_rule(match, head->rule, node) && miss->why &&
            (miss->node_count > best.node_count ||
             (miss->node_count == best.node_count && miss->mismatches < best.mismatches))) {
            nearest = head->rule;
            best = *miss;
        }
    }
    match->miss = best;
    return nearest;
}

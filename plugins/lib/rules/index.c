// The rules by the operator that they end in, so that a node costs only the rules that can begin at it.
#include "goal.h"
#include "sieve.h"

#include <stdlib.h>

enum {
    LEAST_TO_SIEVE = 16, // rules of one operator; fewer cost less than a look around the node
    MOST_EXPLAINED = 24, // rules among which a node's nearest miss is sought
};

typedef struct Head {
    const char *op_type;
    const Rule *rule;
    size_t order;
    Sieve sieve;
} Head;

typedef struct Indexer {
    const Match *match;
    oh_buffer heads;
    const Rule *rule;
    uint64_t seen; // the rule's names
} Indexer;

static void add_head(Indexer *indexer, const char *op_type)
{
    Head head = {op_type, indexer->rule, indexer->heads.size, sieve_of(indexer->rule)};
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

// The rules that end in a node's operator.
typedef struct Candidates {
    const Head *first, *end;
    Surroundings around;
} Candidates;

static void find_candidates(Match *match, RuleSet *rules, oh_node node, Candidates *candidates)
{
    const char *op_type = oh_op_type(match->pass, node);
    candidates->first = find_head(match, rules, op_type, false);
    candidates->end = find_head(match, rules, op_type, true);
    candidates->around.is_partial = true;
    candidates->around.operators = (Operators){0};
    candidates->around.number_count = 0;
    if (candidates->end - candidates->first >= LEAST_TO_SIEVE && !match->is_lenient)
        sieve_look(match->pass, node, &candidates->around);
}

bool match_node(Match *match, RuleSet *rules, oh_node node)
{
    Candidates candidates;
    find_candidates(match, rules, node, &candidates);
    match->is_explaining = match->came_close = false;
    for (const Head *head = candidates.first; head < candidates.end; head++) {
        if (!sieve_passes_operators(&head->sieve, &candidates.around))
            continue;
        if (!sieve_passes_number(&head->sieve, &candidates.around))
            match->came_close = true;
        else if (match_rule(match, head->rule, node))
            return true;
    }
    return false;
}

static bool is_nearer(struct NearMiss miss, struct NearMiss best)
{
    return miss.first && (miss.node_count > best.node_count ||
                          (miss.node_count == best.node_count && miss.mismatches < best.mismatches));
}

const Rule *match_explain(Match *match, RuleSet *rules, oh_node node)
{
    Candidates candidates;
    find_candidates(match, rules, node, &candidates);
    const Rule *nearest = NULL;
    struct NearMiss best = {0};
    int32_t tried = 0;
    match->is_explaining = true;
    match->told_mismatch = 0;
    for (const Head *head = candidates.first; head < candidates.end && tried < MOST_EXPLAINED; head++) {
        if (!sieve_passes_operators(&head->sieve, &candidates.around))
            continue;
        tried++;
        if (!match_rule(match, head->rule, node) && is_nearer(match->miss, best)) {
            nearest = head->rule;
            best = match->miss;
        }
    }
    match->told_mismatch = best.first;
    if (nearest)
        match_rule(match, nearest, node);
    return nearest;
}

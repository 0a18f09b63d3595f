// The rules by the operator that they end in, so that a node costs only the rules that can begin at it. A rule that
// needs an operator which the model lacks is left out, and most rules do.
#include "goal.h"
#include "lib/names.h"
#include "lib/nodes.h"
#include "sieve.h"

#include <stdlib.h>

enum {
    LEAST_TO_SIEVE = 16, // rules of one operator; fewer cost less than a look around the node
    MOST_EXPLAINED = 24, // rules among which a node's nearest miss is sought
    CACHED_RANGES = 128,
};

typedef struct Head {
    const char *op_type;
    const Rule *rule;
    size_t order;
    Sieve sieve;
} Head;

// The heads of one operator.
typedef struct Range {
    const char *op_type; // the host's own string, which is the same for all its nodes
    const Head *first, *end;
} Range;

typedef struct Index {
    Head *heads;
    size_t count;
    Names *present, *absent; // the operators that the model was asked for
    Range ranges[CACHED_RANGES];
} Index;

typedef struct Indexer {
    const Match *match;
    Index *index;
    oh_buffer heads;
    const Rule *rule;
    uint64_t seen, judged, possible; // sets of the rule's names
} Indexer;

static bool is_present(Indexer *indexer, const char *op_type)
{
    Index *index = indexer->index;
    if (!names_get(index->present, op_type) && !names_get(index->absent, op_type))
        names_set(model_has(indexer->match->pass, op_type) ? index->present : index->absent, op_type, index);
    return names_get(index->present, op_type);
}

// Whether the model has the operators that a term needs.
static bool is_possible(Indexer *indexer, const Term *term)
{
    if (term->kind == TERM_CHOICE)
        return is_possible(indexer, term->operands[0]) || is_possible(indexer, term->operands[1]);
    if (term->kind == TERM_NAME && term->variable->definition) {
        uint64_t bit = variable_bit(term->variable);
        if (!(indexer->judged & bit) && is_possible(indexer, term->variable->definition))
            indexer->possible |= bit;
        indexer->judged |= bit;
        return indexer->possible & bit;
    }
    if (term->kind != TERM_CALL)
        return true;
    for (int32_t index = 0; index < term->input_count; index++)
        if (!is_possible(indexer, term->operands[index]))
            return false;
    return *term->domain || is_present(indexer, term->text) ||
           (strcmp(term->text, "Add") == 0 && is_present(indexer, "Sum"));
}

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

static Index *make_index(const Match *match, const RuleSet *rules)
{
    oh_pass *pass = match->pass;
    Index *index = oh_alloc(pass, sizeof *index);
    index->present = names_new(pass);
    index->absent = names_new(pass);
    Indexer indexer = {.match = match, .index = index};
    oh_append(pass, &indexer.heads, NULL, 0);
    for (indexer.rule = rules->first; indexer.rule; indexer.rule = indexer.rule->next) {
        indexer.seen = indexer.judged = indexer.possible = 0;
        if (match->is_lenient || is_possible(&indexer, indexer.rule->matched->definition))
            add_heads(&indexer, indexer.rule->matched->definition);
    }
    Head *heads = index->heads = indexer.heads.data;
    size_t count = indexer.heads.size / sizeof *heads, kept = 0;
    qsort(heads, count, sizeof *heads, compare_heads);
    for (size_t at = 0; at < count; at++)
        if (!kept || heads[kept - 1].rule != heads[at].rule || strcmp(heads[kept - 1].op_type, heads[at].op_type) != 0)
            heads[kept++] = heads[at];
    index->count = kept;
    return index;
}

bool match_is_possible(Match *match, RuleSet *rules)
{
    if (!rules->index)
        rules->index = make_index(match, rules);
    return rules->index->count > 0;
}

void match_admit(Match *match, RuleSet *rules, oh_node node)
{
    if (rules->index && names_get(rules->index->absent, oh_op_type(match->pass, node)))
        rules->index = NULL;
}

// The first head that is not before an operator, or with `past` not before its end.
static const Head *find_head(const Index *index, const char *op_type, bool past)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(index->heads[middle].op_type, op_type) < (int)past)
            low = middle + 1;
        else
            high = middle;
    }
    return index->heads + low;
}

static Range find_range(Index *index, const char *op_type)
{
    Range *range = &index->ranges[(uintptr_t)op_type / 8 % CACHED_RANGES];
    if (range->op_type != op_type)
        *range = (Range){op_type, find_head(index, op_type, false), find_head(index, op_type, true)};
    return *range;
}

// The rules that end in a node's operator.
typedef struct Candidates {
    const Head *first, *end;
    Surroundings around;
} Candidates;

static void find_candidates(Match *match, RuleSet *rules, oh_node node, Candidates *candidates)
{
    if (!rules->index)
        rules->index = make_index(match, rules);
    Range range = find_range(rules->index, oh_op_type(match->pass, node));
    candidates->first = range.first;
    candidates->end = range.end;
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

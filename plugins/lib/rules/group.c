// A commutative operator. The nodes of a sum or a product form a tree, and a name may stand for a part of it. So the
// search first cuts the tree where it leaves as many operands as the pattern has, and then deals them out. Both halves
// are pruned, so that a pattern that says what its operands are takes time polynomial in their number.
#include "goal.h"

#include <math.h>

typedef struct Cut {
    const Term *call;
    const Goal *next;
    oh_value leaves[MOST_OPERANDS];
    int32_t count, wanted;
    // A lenient product with literals compares only what all its constant factors come to.
    bool merges_factors;
    double factor;
} Cut;

static bool is_call(const Term *call, const char *op_type)
{
    return strcmp(call->text, op_type) == 0;
}

bool group_takes(Match *match, const Term *call, oh_node node)
{
    oh_pass *pass = match->pass;
    if (oh_is_op(pass, node, call->text) || (is_call(call, "Add") && oh_is_op(pass, node, "Sum")))
        return match->is_lenient || !oh_has_attribute(pass, node, "axis"); // see match_defaults()
    return match->is_lenient && is_call(call, "Mul") && (oh_is_op(pass, node, "Div") || oh_is_op(pass, node, "Pow"));
}

static bool add_leaf(Match *match, Cut *cut, int32_t *position, oh_value leaf)
{
    double number = 0;
    if (cut->merges_factors && lenient_scalar(match->pass, leaf, &number)) {
        cut->factor *= number;
        return true;
    }
    if (!leaf || cut->count == cut->wanted)
        return false;
    oh_value *at = &cut->leaves[(*position)++];
    memmove(at + 1, at, (size_t)(cut->leaves + cut->count++ - at) * sizeof *at);
    *at = leaf;
    return true;
}

// Puts a node's operands among the leaves. False if they do not fit.
static bool open_node(Match *match, Cut *cut, int32_t position, oh_node node)
{
    oh_pass *pass = match->pass;
    bool is_power = oh_is_op(pass, node, "Pow");
    int32_t count = oh_input_count(pass, node);
    if (is_power || oh_is_op(pass, node, "Div")) {
        double number = 0;
        if (!lenient_scalar(pass, oh_input(pass, node, 1), &number) ||
            (is_power ? number != 2 && number != 3 : !cut->merges_factors || number == 0))
            return false;
        count = is_power ? (int32_t)number : 1;
        cut->factor /= is_power ? 1 : number;
    }
    for (int32_t index = 0; index < count; index++)
        if (!add_leaf(match, cut, &position, oh_input(pass, node, is_power ? 0 : index)))
            return false;
    return match_add(match, node);
}

// The node that makes a leaf, if it continues the sum or product.
static oh_node inner_node(Match *match, const Term *call, oh_value leaf)
{
    oh_pass *pass = match->pass;
    oh_node node = oh_producer(pass, leaf);
    if (!node || !(call->newest->traits & SCHEMA_ASSOCIATIVE) || !group_takes(match, call, node))
        return NULL;
    return match->is_lenient || oh_graph_of(pass, node) == oh_graph_of(pass, match->root) ? node : NULL;
}

// How many more leaves opening this one could give, counted no further than `enough`.
static int32_t reserve_of(Match *match, const Term *call, oh_value leaf, int32_t enough, int32_t depth)
{
    oh_node node = enough > 0 && depth < MOST_OPERANDS ? inner_node(match, call, leaf) : NULL;
    int32_t count = node ? oh_input_count(match->pass, node) : 1, found = count - 1;
    for (int32_t index = 0; node && index < count && found < enough; index++)
        found += reserve_of(match, call, oh_input(match->pass, node, index), enough - found, depth + 1);
    return found;
}

typedef struct Deal {
    Goal goal;
    const Cut *cut;
    int32_t operand;
    uint32_t taken;
} Deal;

static bool is_merged(const Cut *cut, int32_t operand)
{
    return cut->merges_factors && cut->call->operands[operand]->kind == TERM_NUMBER;
}

// Gives an operand each leaf in turn that is not taken, and goes on with `rest`.
static bool try_leaves(Match *match, int32_t operand, Deal *rest)
{
    const Cut *cut = rest->cut;
    Trail trail = match->trail;
    uint32_t taken = rest->taken;
    for (int32_t index = 0; index < cut->count; index++) {
        bool is_repeat = false;
        for (int32_t earlier = 0; earlier < index; earlier++)
            is_repeat |= !(taken >> earlier & 1) && cut->leaves[earlier] == cut->leaves[index];
        if (taken >> index & 1 || is_repeat)
            continue;
        Place place = {.value = cut->leaves[index], .peers = cut->leaves, .peer_count = cut->count};
        rest->taken = taken | 1U << index;
        if (match_term(match, cut->call->operands[operand], &place, &rest->goal))
            return true;
        match->trail = trail;
    }
    return false;
}

static bool succeed(Match *match, const Goal *goal)
{
    (void)match, (void)goal;
    return true;
}

// Whether each of the remaining operands fits some leaf on its own. Without this, one that fits none would be found out
// once for every order of those before it.
static bool can_deal(Match *match, const Deal *deal)
{
    Trail trail = match->trail;
    for (int32_t operand = deal->operand; operand < deal->cut->call->count; operand++) {
        Deal probe = {{succeed, NULL}, deal->cut, operand, deal->taken};
        if (!is_merged(deal->cut, operand) && !try_leaves(match, operand, &probe))
            return false;
        match->trail = trail;
    }
    return true;
}

static bool deal_next(Match *match, const Goal *goal)
{
    Deal rest = *(const Deal *)goal;
    const Cut *cut = rest.cut;
    while (rest.operand < cut->call->count && is_merged(cut, rest.operand))
        rest.operand++;
    if (rest.operand == cut->call->count)
        return proceed(match, cut->next);
    if (cut->call->count - rest.operand > 4 && !can_deal(match, &rest))
        return false;
    return try_leaves(match, rest.operand++, &rest);
}

static bool deal(Match *match, const Cut *cut)
{
    double expected = 1;
    for (int32_t operand = 0; operand < cut->call->count; operand++)
        expected *= is_merged(cut, operand) ? number_as_double(cut->call->operands[operand]->number) : 1;
    Deal start = {{deal_next, NULL}, cut, 0, 0};
    return cut->count == cut->wanted && lenient_is_close(cut->factor, expected) && proceed(match, &start.goal);
}

// The leaves before `position` stay as they are. Each of the others is first opened, and then left.
static bool cut_from(Match *match, const Cut *cut, int32_t position)
{
    if (++match->steps > MOST_MATCH_STEPS)
        return false;
    if (position == cut->count || (cut->count == cut->wanted && !cut->merges_factors))
        return deal(match, cut);
    Trail trail = match->trail;
    oh_node node = inner_node(match, cut->call, match_look_through(match, cut->leaves[position]));
    if (node) {
        Cut wider = *cut;
        oh_value *at = &wider.leaves[position];
        memmove(at, at + 1, (size_t)(--wider.count - position) * sizeof *at);
        if (open_node(match, &wider, position, node) && cut_from(match, &wider, position))
            return true;
    }
    match->trail = trail;
    int32_t missing = match->is_lenient ? 0 : cut->wanted - cut->count;
    for (int32_t index = position + 1; index < cut->count && missing > 0; index++)
        missing -= reserve_of(match, cut->call, cut->leaves[index], missing, 0);
    return missing <= 0 && cut_from(match, cut, position + 1);
}

bool match_group(Match *match, const Term *call, oh_node node, const Goal *next)
{
    Cut cut = {.call = call, .next = next, .wanted = call->count, .factor = 1};
    for (int32_t index = 0; match->is_lenient && is_call(call, "Mul") && index < call->count; index++)
        cut.wanted -= call->operands[index]->kind == TERM_NUMBER;
    cut.merges_factors = cut.wanted < call->count;
    return open_node(match, &cut, 0, node) && cut_from(match, &cut, 0);
}

#include "plan.h"

#include <string.h>

enum {
    MOST_COUNTED = 48 // how many values are followed to see what dies with a node
};

static List stretch(const List *list, int32_t first, int32_t length)
{
    List part = {.element = list->element, .rank = list->rank, .sizes.count = length};
    memcpy(part.sizes.at, list->sizes.at + first, (size_t)length * sizeof *part.sizes.at);
    return part;
}

// The longest stretch from `first` on that a value has, or with `is_shape` that is the shape of a tensor.
static Piece longest_whole(const Scope *scope, const List *list, int32_t first, bool is_shape)
{
    for (int32_t length = list->sizes.count - first; length > 0; length--) {
        List part = stretch(list, first, length);
        if (sizes_are_numbers(&part.sizes))
            break;
        oh_value source = is_shape ? known_tensor(scope, &part.sizes) : known_list(scope, &part);
        if (source)
            return (Piece){.kind = PIECE_VALUE, .source = source, .takes_shape = is_shape, .length = length};
    }
    return (Piece){0};
}

// As much from `first` on as can be gathered from a Shape, or from that of a tensor.
static Piece gathered(oh_pass *pass, const List *list, int32_t first, oh_value source, bool takes_shape)
{
    Piece piece = {.kind = PIECE_GATHER, .source = source, .takes_shape = takes_shape};
    Sizes held;
    if (!(takes_shape ? sizes_of_shape : sizes_of_list)(pass, source, &held))
        return piece;
    for (int32_t at = first; at < list->sizes.count; at++) {
        int32_t index = 0;
        while (index < held.count && !oh_same_dim(held.at[index], list->sizes.at[at]))
            index++;
        if (index == held.count)
            break;
        piece.numbers.at[piece.length++] = oh_number(index);
    }
    piece.numbers.count = piece.length;
    return piece;
}

// The index of the first element from `first` on that is no number, or the count.
static int32_t next_open(const List *list, int32_t first)
{
    while (first < list->sizes.count && oh_is_number(list->sizes.at[first]))
        first++;
    return first;
}

// A longer piece is better only if it reaches a further size: numbers can be had for nothing, unless they end the list
// and would be all that needs a Concat.
static bool reaches_further(const List *list, int32_t first, const Piece *piece, const Piece *best)
{
    if (piece->length <= best->length)
        return false;
    return !best->length || next_open(list, first + best->length) < first + piece->length ||
           piece->length == list->sizes.count;
}

static Piece best_gathered(const Scope *scope, const List *list, int32_t first)
{
    oh_value holders[MOST_HOLDERS];
    Piece best = {0};
    for (int32_t at = 0, count = known_holders(scope, list->sizes.at[next_open(list, first)], holders); at < count;
         at++) {
        Piece piece = gathered(scope->simplifier->pass, list, first, holders[at], false);
        if (reaches_further(list, first, &piece, &best))
            best = piece;
    }
    return best;
}

static Piece constant_piece(const List *list, int32_t first)
{
    int32_t length = next_open(list, first) - first;
    return (Piece){.kind = PIECE_CONSTANT, .length = length, .numbers = stretch(list, first, length).sizes};
}

// The piece for a size that no Shape holds yet.
static Piece last_resort(const Scope *scope, const List *list, int32_t first)
{
    List scalar = stretch(list, first, 1);
    scalar.rank = 0;
    Piece piece = longest_whole(scope, list, first, false);
    if (piece.length)
        return piece;
    oh_value tensor = known_tensor_with(scope, list->sizes.at[first]);
    oh_value source = list->rank ? known_list(scope, &scalar) : NULL;
    if (source)
        return (Piece){.kind = PIECE_RAISED, .source = source, .length = 1};
    return tensor ? gathered(scope->simplifier->pass, list, first, tensor, true) : piece;
}

static Piece next_piece(const Scope *scope, const List *list, int32_t first, bool reuses)
{
    if (next_open(list, first) == list->sizes.count)
        return constant_piece(list, first);
    Piece best = longest_whole(scope, list, first, false);
    if (best.length && reuses)
        return best;
    if (best.length && !oh_made_by(scope->simplifier->pass, best.source, "Shape"))
        best = (Piece){0};
    Piece taken = best_gathered(scope, list, first);
    // A Gather of numbers alone is no better than a constant.
    if (first + taken.length > next_open(list, first) && reaches_further(list, first, &taken, &best))
        best = taken;
    Piece shape = list->rank ? longest_whole(scope, list, first, true) : (Piece){0};
    if (reaches_further(list, first, &shape, &best))
        best = shape;
    if (best.length)
        return best;
    return oh_is_number(list->sizes.at[first]) ? constant_piece(list, first) : last_resort(scope, list, first);
}

bool plan_make(const Scope *scope, const List *list, bool reuses, Plan *plan)
{
    plan->count = 0;
    for (int32_t first = 0; first < list->sizes.count;) {
        Piece piece = next_piece(scope, list, first, reuses);
        if (!piece.length)
            return false;
        plan->pieces[plan->count++] = piece;
        first += piece.length;
    }
    return true;
}

// The values that would lose readers, each with how many it would have left.
typedef struct Losses {
    int32_t count;
    oh_value values[MOST_COUNTED];
    int32_t readers[MOST_COUNTED];
} Losses;

static int32_t *readers_left(oh_pass *pass, Losses *losses, oh_value value)
{
    int32_t at = 0;
    while (at < losses->count && losses->values[at] != value)
        at++;
    if (at == MOST_COUNTED)
        return NULL;
    if (at == losses->count) {
        losses->values[losses->count++] = value;
        losses->readers[at] = oh_use_count(pass, value) + oh_is_graph_output(pass, value);
    }
    return &losses->readers[at];
}

// How many nodes go with this one, itself included; too few rather than too many. Constants do not count.
static int32_t count_dying(oh_pass *pass, Losses *losses, oh_node node)
{
    int32_t dying = 1;
    for (int32_t index = 0, count = oh_input_count(pass, node); index < count && index < MOST_COUNTED; index++) {
        oh_value value = oh_input(pass, node, index);
        oh_node maker = oh_producer(pass, value);
        int32_t *readers = maker && !oh_constant(pass, value) ? readers_left(pass, losses, value) : NULL;
        if (readers && --*readers == 0 && oh_output_count(pass, maker) == 1 && oh_is_understood(pass, maker))
            dying += count_dying(pass, losses, maker);
    }
    return dying;
}

int32_t plan_gain(oh_pass *pass, const Plan *plan, oh_node node)
{
    Losses losses = {0};
    int32_t added = plan->count > 1;
    for (int32_t at = 0; at < plan->count; at++) {
        const Piece *piece = &plan->pieces[at];
        added += piece->takes_shape + (piece->kind == PIECE_GATHER || piece->kind == PIECE_RAISED);
        int32_t *readers = piece->source ? readers_left(pass, &losses, piece->source) : NULL;
        if (readers)
            ++*readers;
    }
    return count_dying(pass, &losses, node) - added;
}

// Later lists can be made from a new value too.
static oh_value noted(const Scope *scope, oh_value value)
{
    List list;
    if (known_read(scope->simplifier->pass, value, &list))
        known_add_list(scope, value, &list);
    return value;
}

static oh_value build_piece(const Scope *scope, const Piece *piece, int32_t rank, oh_node near)
{
    oh_pass *pass = scope->simplifier->pass;
    oh_value source = piece->source;
    if (piece->takes_shape)
        source = noted(scope, oh_compute(pass, near, "Shape", source, NULL, NULL));
    if (piece->kind == PIECE_CONSTANT)
        return sizes_constant(pass, near, &piece->numbers);
    if (piece->kind == PIECE_GATHER) {
        const int64_t *index = &piece->numbers.at[0].number;
        oh_value indices = rank ? sizes_constant(pass, near, &piece->numbers)
                                : oh_small_constant(pass, scope->graph, OH_INT64, -1, index, sizeof *index);
        return noted(scope, oh_compute(pass, near, "Gather", source, indices, NULL));
    }
    if (piece->kind == PIECE_RAISED) {
        oh_node raising = oh_add_op(pass, near, "Unsqueeze", source, NULL, NULL);
        edit_operand(scope->simplifier, raising, 1, "axes", &(Sizes){1, {oh_number(0)}});
        return noted(scope, oh_output(pass, raising, 0));
    }
    return source;
}

oh_value plan_build(const Scope *scope, const Plan *plan, const List *list, oh_node node)
{
    oh_pass *pass = scope->simplifier->pass;
    oh_value parts[MOST_SIZES] = {0};
    for (int32_t at = 0; at < plan->count; at++)
        parts[at] = build_piece(scope, &plan->pieces[at], list->rank, node);
    if (plan->count == 1)
        return parts[0];
    oh_node concat = oh_add_node(pass, node, "", "Concat", plan->count, parts, 1);
    oh_set_int(pass, concat, "axis", 0);
    return noted(scope, oh_output(pass, concat, 0));
}

// A region is a connected set of nodes that work in any order of axes. To move it by an order P is to let it compute
// each value V as a V' with V = Transpose<P>(V'): what enters gets the inverse of P, and what leaves gets P. Where such
// a Transpose meets one of the model's the two merge, and on a constant it folds. The orders worth trying are thus
// those of the Transposes on the border, and the one that saves the most nodes wins.
#include "lib/annotations.h"
#include "lib/constants.h"
#include "lib/numbers.h"
#include "lib/values.h"
#include "mover.h"

enum {
    MOST_CANDIDATES = 4,
    LARGEST_COPY = 1 << 16 // in bytes, of a constant that is also needed as it is
};

typedef struct Region {
    Mover *mover;
    oh_node seed;
    int32_t rank, sweep;
    bool is_quantized;
    const char *obstacle;
    Permutation candidates[MOST_CANDIDATES];
    int32_t candidate_count;
} Region; // the tag of each of its nodes

// The tag of a value that a region reads or makes.
typedef struct Border {
    const Region *region;
    int32_t reads; // by the region, of a value that enters it
    oh_value moved;
} Border;

// What moving a region would do.
typedef struct Balance {
    int64_t saved;
    const char *obstacle;
} Balance;

#define FOR_EACH_ITEM(type, item, buffer)                                                                              \
    for (type const *item = (buffer).data, *item##_end = item ? item + (buffer).size / sizeof(type) : item;            \
         item != item##_end; item++)

static bool is_member(const Region *region, oh_node node)
{
    return node && oh_tag(region->mover->pass, node) == region;
}

static bool is_quantizer(oh_pass *pass, oh_node node)
{
    const char *op_type = node ? oh_op_type(pass, node) : "";
    return strcmp(op_type, "QuantizeLinear") == 0 || strcmp(op_type, "DequantizeLinear") == 0;
}

static bool can_join(const Region *region, oh_node node)
{
    oh_pass *pass = region->mover->pass;
    if (!node || oh_graph_of(pass, node) != oh_graph_of(pass, region->seed))
        return false;
    const Region *last = oh_tag(pass, node);
    return (!last || last->sweep != region->sweep) && axes_pass_through(pass, node, region->rank);
}

static void join(Region *region, oh_node node)
{
    oh_pass *pass = region->mover->pass;
    region->is_quantized |= is_quantizer(pass, node);
    if (can_join(region, node)) {
        oh_set_tag(pass, node, region);
        oh_push(pass, &region->mover->members, node);
    }
}

static bool reads_as_data(oh_pass *pass, const oh_use *use)
{
    return axes_data_input(pass, use->node, use->index) != NULL;
}

static void grow(Region *region)
{
    oh_pass *pass = region->mover->pass;
    const oh_buffer *members = &region->mover->members;
    for (size_t next = 0; next < members->size / sizeof(oh_node); next++) {
        oh_node node = ((const oh_node *)members->data)[next];
        for (int32_t index = 0, count = oh_input_count(pass, node); index < count; index++) {
            oh_value value = axes_data_input(pass, node, index);
            if (value)
                join(region, oh_producer(pass, value));
        }
        for (int32_t index = 0, count = oh_output_count(pass, node); index < count; index++)
            if (oh_output(pass, node, index))
                OH_FOR_EACH_USE (pass, oh_output(pass, node, index), use)
                    join(region, use->node);
    }
}

static void propose(Region *region, const Permutation *order)
{
    if (order->rank != region->rank || region->candidate_count == MOST_CANDIDATES || permutation_is_identity(order))
        return;
    for (int32_t index = 0; index < region->candidate_count; index++)
        if (memcmp(region->candidates[index].from, order->from, order->rank * sizeof *order->from) == 0)
            return;
    region->candidates[region->candidate_count++] = *order;
}

// A Transpose of a constant is as good as folded.
static bool is_constant(oh_pass *pass, oh_value value)
{
    oh_node transpose = oh_made_by(pass, value, "Transpose");
    return oh_constant(pass, transpose ? oh_input(pass, transpose, 0) : value) != NULL;
}

static bool is_read_only_here(oh_pass *pass, oh_value entry)
{
    return ((const Border *)oh_tag(pass, entry))->reads == oh_use_count(pass, entry) &&
           !oh_is_graph_output(pass, entry);
}

// The Transpose that makes a value that enters, perhaps through a node that drops axes, with its order as seen here.
static oh_node transpose_before(const Region *region, oh_value entry, Permutation *order)
{
    oh_pass *pass = region->mover->pass;
    oh_node node = neighbour_before(pass, region->seed, entry);
    if (permutation_of(pass, node, order))
        return node;
    if (!node || !is_read_only_here(pass, entry))
        return NULL;
    Permutation wide;
    oh_node before = neighbour_before(pass, node, oh_input(pass, node, 0));
    bool is_lowered = permutation_of(pass, before, &wide) && neighbour_after(pass, before) == node &&
                      order_behind_drop(pass, node, &wide, order);
    return is_lowered ? before : NULL;
}

// Whether a reader from outside is a Transpose, perhaps behind an Unsqueeze.
static bool transpose_after(const Region *region, oh_node reader, Permutation *order)
{
    oh_pass *pass = region->mover->pass;
    return (permutation_of(pass, reader, order) || order_before_unsqueeze(pass, reader, order)) &&
           order->rank == region->rank;
}

static void note_entry(Region *region, oh_value value)
{
    oh_pass *pass = region->mover->pass;
    Border *border = oh_tag(pass, value);
    if (!border || border->region != region) {
        border = oh_alloc(pass, sizeof *border);
        border->region = region;
        oh_set_tag(pass, value, border);
        oh_push(pass, &region->mover->entries, value);
    }
    border->reads++;
}

static void note_result(Region *region, oh_value value)
{
    oh_pass *pass = region->mover->pass;
    bool leaves = oh_is_graph_output(pass, value);
    if (value_is_annotated(pass, value))
        region->obstacle = "a quantization annotation names one of their results";
    OH_FOR_EACH_USE (pass, value, use) {
        Permutation order;
        if (is_member(region, use->node) && reads_as_data(pass, use))
            continue;
        leaves = true;
        if (use->node && transpose_after(region, use->node, &order)) {
            order = permutation_inverse(&order);
            propose(region, &order);
        }
    }
    if (leaves)
        oh_push(pass, &region->mover->exits, value);
}

static void find_border(Region *region)
{
    oh_pass *pass = region->mover->pass;
    FOR_EACH_ITEM (oh_node, node, region->mover->members) {
        for (int32_t index = 0, count = oh_input_count(pass, *node); index < count; index++) {
            oh_value value = axes_data_input(pass, *node, index);
            if (value && !is_member(region, oh_producer(pass, value)))
                note_entry(region, value);
        }
        for (int32_t index = 0, count = oh_output_count(pass, *node); index < count; index++)
            if (oh_output(pass, *node, index))
                note_result(region, oh_output(pass, *node, index));
    }
    FOR_EACH_ITEM (oh_value, entry, region->mover->entries) {
        Permutation order;
        oh_node transpose = transpose_before(region, *entry, &order);
        oh_node maker = transpose ? transpose : oh_made_by(pass, *entry, "Reshape");
        if (maker && is_member(region, oh_producer(pass, oh_input(pass, maker, 0))))
            region->obstacle = "they read one of their results in two orders";
        if (transpose)
            propose(region, &order);
    }
}

// A back end recognises an operator between DequantizeLinear and QuantizeLinear only if nothing else is between them.
static void charge(const Region *region, oh_value value, Balance *balance)
{
    balance->saved--;
    if (region->is_quantized)
        balance->obstacle = "that would put a new Transpose among quantized nodes";
    if (!element_size(oh_element_of(region->mover->pass, value)))
        balance->obstacle = "a Transpose is not known to take the element type of one of their values";
}

static void weigh_constant(oh_pass *pass, oh_value entry, Balance *balance)
{
    oh_tensor tensor = oh_constant(pass, entry);
    if (!element_size(oh_element_of(pass, entry)) || value_is_annotated(pass, entry) ||
        (tensor && oh_tensor_size(pass, tensor) > LARGEST_COPY && !is_read_only_here(pass, entry)))
        balance->obstacle = "one of their constants must stay as it is";
}

static void weigh_entry(const Region *region, oh_value entry, const Permutation *order, Balance *balance)
{
    oh_pass *pass = region->mover->pass;
    Permutation own;
    if (value_has_one_element(pass, entry)) // it broadcasts alike in every order
        return;
    if (oh_rank_of(pass, entry) != region->rank && !oh_constant(pass, entry)) {
        balance->obstacle = "one of their inputs has another rank and is no constant";
    } else if (is_constant(pass, entry)) {
        weigh_constant(pass, entry, balance);
    } else if (transpose_before(region, entry, &own)) {
        balance->saved += is_read_only_here(pass, entry);
        if (memcmp(own.from, order->from, order->rank * sizeof *order->from) != 0)
            charge(region, entry, balance);
    } else if (permutation_is_reshape(pass, order, neighbour_before(pass, region->seed, entry))) {
        balance->saved += is_read_only_here(pass, entry);
    } else {
        charge(region, entry, balance);
    }
}

// Whether a reader from outside can take the moved value with no new Transpose.
static bool weigh_reader(const Region *region, const oh_use *use, const Permutation *order, Balance *balance)
{
    oh_pass *pass = region->mover->pass;
    Permutation own, inverse = permutation_inverse(order);
    if (!use->node || use->index || oh_graph_of(pass, use->node) != oh_graph_of(pass, region->seed) ||
        value_is_annotated(pass, oh_output(pass, use->node, 0)))
        return false;
    if (transpose_after(region, use->node, &own)) {
        own = permutation_then(order, &own);
        balance->saved += permutation_is_identity(&own);
        return true;
    }
    if (permutation_is_reshape(pass, &inverse, use->node)) {
        balance->saved++;
        return true;
    }
    return order_behind_drop(pass, use->node, order, &own) &&
           (permutation_is_identity(&own) || permutation_of(pass, neighbour_after(pass, use->node), &own));
}

static Balance weigh(const Region *region, const Permutation *order)
{
    oh_pass *pass = region->mover->pass;
    Balance balance = {0, region->obstacle};
    FOR_EACH_ITEM (oh_value, entry, region->mover->entries)
        weigh_entry(region, *entry, order, &balance);
    FOR_EACH_ITEM (oh_value, value, region->mover->exits) {
        bool is_needed = oh_is_graph_output(pass, *value);
        OH_FOR_EACH_USE (pass, *value, use)
            if (!(is_member(region, use->node) && reads_as_data(pass, use)))
                is_needed |= !weigh_reader(region, use, order, &balance);
        if (is_needed)
            charge(region, *value, &balance);
    }
    return balance;
}

// A constant first gets the axes that broadcasting would give it. Most then need no more than a new shape.
static oh_value moved_entry(const Region *region, oh_value entry, const Permutation *inverse)
{
    oh_pass *pass = region->mover->pass;
    if (value_has_one_element(pass, entry))
        return entry;
    if (oh_constant(pass, entry)) {
        int32_t missing = region->rank - oh_rank_of(pass, entry);
        int64_t sizes[MOST_AXES], moved_sizes[MOST_AXES];
        oh_dim dims[MOST_AXES];
        for (int32_t axis = 0; axis < region->rank; axis++) {
            dims[axis] = axis < missing ? oh_number(1) : oh_dim_of(pass, entry, axis - missing);
            sizes[axis] = dims[axis].number;
        }
        for (int32_t axis = 0; axis < region->rank; axis++)
            moved_sizes[axis] = sizes[inverse->from[axis]];
        if (permutation_keeps_elements(pass, inverse, oh_tensor_type(pass, OH_FLOAT, region->rank, dims)))
            return constant_reshaped(pass, entry, region->rank, moved_sizes);
        entry = missing ? constant_reshaped(pass, entry, region->rank, sizes) : entry;
    }
    return oh_output(pass, permutation_apply(pass, region->seed, entry, inverse), 0);
}

// Each result becomes a new value, so that no name comes to mean another tensor. A Transpose makes the old one.
static void renew_results(const Region *region, oh_node node, const Permutation *order)
{
    oh_pass *pass = region->mover->pass;
    for (int32_t index = 0, count = oh_output_count(pass, node); index < count; index++) {
        oh_value old = oh_output(pass, node, index);
        if (!old)
            continue;
        Border *border = oh_alloc(pass, sizeof *border);
        border->moved = oh_new_output(pass, node, index);
        oh_set_tag(pass, old, border);
        oh_set_output(pass, permutation_apply(pass, node, border->moved, order), 0, old);
        oh_push(pass, &region->mover->released, old);
    }
}

static void move(const Region *region, const Permutation *order)
{
    Mover *mover = region->mover;
    oh_pass *pass = mover->pass;
    Permutation inverse = permutation_inverse(order);
    FOR_EACH_ITEM (oh_value, entry, mover->entries) {
        ((Border *)oh_tag(pass, *entry))->moved = moved_entry(region, *entry, &inverse);
        oh_push(pass, &mover->released, *entry);
    }
    FOR_EACH_ITEM (oh_node, node, mover->members)
        axes_renumber(pass, *node, order, &mover->released);
    FOR_EACH_ITEM (oh_node, node, mover->members)
        renew_results(region, *node, order);
    FOR_EACH_ITEM (oh_node, node, mover->members)
        for (int32_t index = 0, count = oh_input_count(pass, *node); index < count && !oh_failed(pass); index++)
            if (axes_data_input(pass, *node, index))
                oh_set_input(pass, *node, index, ((const Border *)oh_tag(pass, oh_input(pass, *node, index)))->moved);
    mover->changed = true;
}

static void merge_at_border(Mover *mover)
{
    oh_pass *pass = mover->pass;
    FOR_EACH_ITEM (oh_value, entry, mover->entries) {
        oh_value moved = oh_is_alive(pass, *entry) ? ((const Border *)oh_tag(pass, *entry))->moved : *entry;
        oh_node transpose = moved != *entry ? oh_producer(pass, moved) : NULL;
        if (!transpose)
            continue;
        if (!oh_made_by(pass, *entry, "Transpose") && !oh_made_by(pass, *entry, "Reshape"))
            neighbours_merge(mover, oh_producer(pass, *entry));
        neighbours_merge(mover, transpose);
    }
    FOR_EACH_ITEM (oh_value, value, mover->exits)
        if (oh_is_alive(pass, *value))
            OH_FOR_EACH_USE (pass, *value, use)
                neighbours_merge(mover, use->node);
    oh_erase_unneeded(pass, &mover->released);
}

void region_try(Mover *mover, oh_node seed, int32_t rank)
{
    oh_pass *pass = mover->pass;
    Region start = {.mover = mover, .seed = seed, .rank = rank, .sweep = mover->sweep};
    if (!oh_is_alive(pass, seed) || !can_join(&start, seed))
        return;
    Region *region = oh_alloc(pass, sizeof *region);
    *region = start;
    mover->members.size = mover->entries.size = mover->exits.size = 0;
    join(region, seed);
    grow(region);
    find_border(region);
    const Permutation *best = NULL;
    int64_t most_saved = 0;
    const char *obstacle = NULL;
    for (int32_t index = 0; index < region->candidate_count && !oh_failed(pass); index++) {
        Balance balance = weigh(region, &region->candidates[index]);
        if (balance.saved > most_saved && !balance.obstacle) {
            best = &region->candidates[index];
            most_saved = balance.saved;
        } else if (balance.saved > 0 && balance.obstacle) {
            obstacle = balance.obstacle;
        }
    }
    if (best) {
        oh_applied(pass, seed, "works in another order of axes, with the nodes around it");
        move(region, best);
        merge_at_border(mover);
    } else if (obstacle) {
        oh_skipped(pass, seed, "it and the nodes around it keep their order of axes, as %s", obstacle);
    }
}

// Slices with constant bounds. Two in a row become one, and those that divide an axis among them become a Split.
#include "simplify_shapes.h"

#include <stdlib.h>

typedef struct Cut {
    bool is_made;
    int64_t start, end, step;
} Cut;

// What a Slice does to each axis of its input.
typedef struct Cuts {
    Sizes shape;
    Cut at[MOST_SIZES];
} Cuts;

// A Slice that takes one stretch of one axis.
typedef struct Part {
    oh_node slice;
    int32_t axis, position; // the latter among the readers, to make the order repeatable
    int64_t start, end;
} Part;

static int64_t clamped(int64_t index, int64_t size)
{
    index = index < 0 ? index + size : index;
    return index < 0 ? 0 : index > size ? size : index;
}

// On an axis of known size, the bounds of a forward cut come out within it.
static bool read_cuts(oh_pass *pass, oh_node slice, Cuts *cuts)
{
    Sizes starts, ends, axes, steps;
    *cuts = (Cuts){0};
    if (!oh_is_op(pass, slice, "Slice") || !sizes_of_operand(pass, slice, 1, "starts", &starts) ||
        !sizes_of_operand(pass, slice, 2, "ends", &ends) || !sizes_of_operand(pass, slice, 3, "axes", &axes) ||
        !sizes_of_operand(pass, slice, 4, "steps", &steps) || oh_rank_of(pass, oh_output(pass, slice, 0)) < 0 ||
        !sizes_of_shape(pass, oh_input(pass, slice, 0), &cuts->shape) || ends.count != starts.count ||
        (axes.count && axes.count != starts.count) || (steps.count && steps.count != starts.count))
        return false;
    for (int32_t at = 0; at < starts.count; at++) {
        int64_t axis = axes.count ? axes.at[at].number : at;
        axis += axis < 0 ? cuts->shape.count : 0;
        if (axis < 0 || axis >= cuts->shape.count || cuts->at[axis].is_made)
            return false;
        Cut cut = {true, starts.at[at].number, ends.at[at].number, steps.count ? steps.at[at].number : 1};
        oh_dim size = cuts->shape.at[axis];
        if (oh_is_number(size) && cut.step > 0)
            cut = (Cut){true, clamped(cut.start, size.number), clamped(cut.end, size.number), cut.step};
        bool takes_all = cut.step == 1 && cut.start == 0 && (cut.end == INT64_MAX || dim_is(size, cut.end));
        cuts->at[axis] = takes_all ? (Cut){0} : cut;
    }
    return true;
}

static int64_t saturated_sum(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

// Makes `first` do what it and then `second` do.
static bool compose(Cut *first, Cut second)
{
    if (!first->is_made || !second.is_made) {
        *first = second.is_made ? second : *first;
        return true;
    }
    if (first->step != 1 || second.step < 1 || first->start < 0 || first->end < 0 || second.start < 0 || second.end < 0)
        return false;
    int64_t end = saturated_sum(first->start, second.end);
    *first = (Cut){true, saturated_sum(first->start, second.start), end < first->end ? end : first->end, second.step};
    return true;
}

static void write_cuts(Simplifier *simplifier, oh_node slice, oh_value source, const Cuts *cuts)
{
    Sizes starts = {0}, ends = {0}, axes = {0}, steps = {0};
    for (int32_t axis = 0; axis < cuts->shape.count; axis++) {
        if (!cuts->at[axis].is_made)
            continue;
        starts.at[starts.count++] = oh_number(cuts->at[axis].start);
        ends.at[ends.count++] = oh_number(cuts->at[axis].end);
        axes.at[axes.count++] = oh_number(axis);
        steps.at[steps.count++] = oh_number(cuts->at[axis].step);
    }
    edit_input(simplifier, slice, 0, source);
    edit_operand(simplifier, slice, 1, "starts", &starts);
    edit_operand(simplifier, slice, 2, "ends", &ends);
    edit_operand(simplifier, slice, 3, "axes", &axes);
    if (oh_node_opset(simplifier->pass, slice) >= 10)
        edit_operand(simplifier, slice, 4, "steps", &steps);
}

static void merge_with_previous(Simplifier *simplifier, oh_node slice)
{
    oh_pass *pass = simplifier->pass;
    oh_value between = oh_input(pass, slice, 0);
    oh_node previous = oh_made_by(pass, between, "Slice");
    Cuts first, second;
    if (!previous || oh_use_count(pass, between) != 1 || oh_is_graph_output(pass, between) ||
        !read_cuts(pass, previous, &first) || !read_cuts(pass, slice, &second))
        return;
    bool cuts_any = false;
    for (int32_t axis = 0; axis < first.shape.count; axis++) {
        if (!compose(&first.at[axis], second.at[axis]))
            return;
        cuts_any |= first.at[axis].is_made;
    }
    if (!cuts_any)
        return;
    oh_applied(pass, slice, "merged with the Slice before it");
    write_cuts(simplifier, slice, oh_input(pass, previous, 0), &first);
}

static bool read_part(oh_pass *pass, oh_node slice, Part *part)
{
    Cuts cuts;
    int32_t count = 0;
    if (!read_cuts(pass, slice, &cuts))
        return false;
    for (int32_t axis = 0; axis < cuts.shape.count; axis++) {
        Cut cut = cuts.at[axis];
        if (!cut.is_made)
            continue;
        if (cut.step != 1 || !oh_is_number(cuts.shape.at[axis]) || cut.start >= cut.end)
            return false;
        *part = (Part){.slice = slice, .axis = axis, .start = cut.start, .end = cut.end};
        count++;
    }
    return count == 1;
}

static int by_start(const void *left, const void *right)
{
    const Part *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->end != b->end ? (a->end < b->end ? -1 : 1) : a->position - b->position;
}

// The Slices beside `first` that cover its axis from end to end, in order. Returns how many, or 0.
static int32_t find_cover(oh_pass *pass, const Part *first, Part **cover)
{
    oh_value source = oh_input(pass, first->slice, 0);
    Part *parts = oh_alloc(pass, (uint64_t)oh_use_count(pass, source) * sizeof *parts);
    int32_t count = 0, taken = 0;
    OH_FOR_EACH_USE (pass, source, use) {
        if (use->node && use->index == 0 && oh_graph_of(pass, use->node) == oh_graph_of(pass, first->slice) &&
            read_part(pass, use->node, &parts[count]) && parts[count].axis == first->axis) {
            parts[count].position = count;
            count++;
        }
    }
    qsort(parts, (size_t)count, sizeof *parts, by_start);
    int64_t reached = 0;
    for (int32_t at = 0; at < count; at++) {
        if (parts[at].start == reached) {
            reached = parts[at].end;
            parts[taken++] = parts[at];
        }
    }
    *cover = parts;
    return dim_is(oh_dim_of(pass, source, first->axis), reached) ? taken : 0;
}

// True once in a walk for an axis of a value, which is at the earliest Slice of it in the graph.
static bool is_first_look(Simplifier *simplifier, const Part *part)
{
    oh_pass *pass = simplifier->pass;
    const int64_t key[] = {(intptr_t)simplifier, simplifier->walk, (intptr_t)oh_input(pass, part->slice, 0),
                           (intptr_t)oh_graph_of(pass, part->slice), part->axis};
    if (oh_recall(pass, key, sizeof key))
        return false;
    oh_remember(pass, key, sizeof key, simplifier);
    return true;
}

// Behind a DequantizeLinear each Slice may be part of a quantized group with a scale of its own.
static void merge_into_split(Simplifier *simplifier, oh_node slice)
{
    oh_pass *pass = simplifier->pass;
    oh_value source = oh_input(pass, slice, 0);
    Part first = {0}, *parts = NULL;
    if (oh_use_count(pass, source) < 2 || oh_made_by(pass, source, "DequantizeLinear") || oh_constant(pass, source) ||
        oh_node_opset(pass, slice) < 2 || !edit_is_possible(pass, slice, "Split", source) ||
        !read_part(pass, slice, &first) || !is_first_look(simplifier, &first))
        return;
    int32_t count = find_cover(pass, &first, &parts);
    if (count < 2)
        return;
    oh_node split = oh_add_node(pass, slice, "", "Split", 1, &source, 0);
    int64_t *lengths = oh_alloc(pass, (uint64_t)count * sizeof *lengths);
    for (int32_t at = 0; at < count; at++) {
        lengths[at] = parts[at].end - parts[at].start;
        oh_applied(pass, parts[at].slice, "became part of a Split");
        oh_set_output(pass, split, at, oh_output(pass, parts[at].slice, 0));
        oh_erase_with_operands(pass, parts[at].slice, &simplifier->released);
    }
    oh_set_int(pass, split, "axis", first.axis);
    node_set_list(pass, split, "split", count, lengths);
    simplifier->has_changed = true;
}

void slices_simplify(Simplifier *simplifier, oh_node slice)
{
    merge_with_previous(simplifier, slice);
    merge_into_split(simplifier, slice);
}

// Gathers and scatters. Each first turns its indices into offsets in the data, with the evaluator's own arithmetic.
#include "kernel.h"

#include <stdlib.h>

enum {
    MOST_REPEATS = 16 // of one index in a scatter that reduces
};

// Indices along an axis of that size as int64, counted from the front.
static oh_tensor plain_indices(Evaluation *e, oh_tensor indices, int64_t size)
{
    Span span = span_of(e, indices);
    if (span.least < -(double)size || span.most >= (double)size)
        return refuse(e, "an index is out of range");
    indices = converted(e, indices, OH_INT64);
    return span.least < 0 ? apply(e, DO_MOD, indices, scalar(e, OH_INT64, (double)size)) : indices;
}

// offsets + indices * stride
static oh_tensor advanced(Evaluation *e, oh_tensor offsets, oh_tensor indices, int64_t stride)
{
    return apply(e, DO_ADD, offsets, apply(e, DO_MUL, indices, scalar(e, OH_INT64, (double)stride)));
}

// Where slices of `length` elements begin in the data.
typedef struct Slices {
    oh_tensor offsets;
    uint64_t length;
} Slices;

static Slices slices_by_axis(Evaluation *e)
{
    Shape data = shape_of(e, input(e, 0));
    int32_t axis = axis_of(e, 0, data.rank);
    int64_t length = (int64_t)shape_count(&data, axis + 1, data.rank);
    Shape shape = {2, {(int64_t)shape_count(&data, 0, axis), (int64_t)count_of(e, input(e, 1))}};
    oh_tensor indices = reshaped(e, plain_indices(e, input(e, 1), data.sizes[axis]), &(Shape){1, {shape.sizes[1]}});
    oh_tensor rows = advanced(e, indices, positions(e, &shape, 0), data.sizes[axis]);
    return (Slices){advanced(e, scalar(e, OH_INT64, 0), rows, length), (uint64_t)length};
}

static Slices slices_by_element(Evaluation *e)
{
    Shape data = shape_of(e, input(e, 0)), shape = shape_of(e, input(e, 1));
    View view = view_of_shape(&data);
    int32_t chosen = axis_of(e, 0, data.rank);
    oh_tensor offsets = shape.rank == data.rank ? scalar(e, OH_INT64, 0) : refuse(e, "its shapes do not fit");
    for (int32_t axis = 0; axis < data.rank && offsets; axis++) {
        if (axis != chosen && shape.sizes[axis] > data.sizes[axis])
            refuse(e, "an index is out of range");
        oh_tensor indices =
            axis == chosen ? plain_indices(e, input(e, 1), data.sizes[axis]) : positions(e, &shape, axis);
        offsets = advanced(e, offsets, indices, view.strides[axis]);
    }
    return (Slices){offsets, 1};
}

static Slices slices_by_tuple(Evaluation *e)
{
    Shape data = shape_of(e, input(e, 0)), shape = shape_of(e, input(e, 1));
    int64_t batch = oh_attribute_int(e->pass, e->node, "batch_dims", 0);
    int64_t depth = shape.rank ? shape.sizes[shape.rank - 1] : 0;
    if (batch < 0 || batch >= shape.rank || depth < 1 || depth > data.rank - batch ||
        memcmp(shape.sizes, data.sizes, (size_t)batch * sizeof *data.sizes) != 0)
        return (Slices){refuse(e, "its shapes do not fit"), 0};
    View view = view_of_shape(&data), column = view_of_shape(&shape);
    column.shape.rank--;
    oh_tensor offsets = scalar(e, OH_INT64, 0);
    for (int32_t axis = 0; axis < batch + depth; axis++) {
        column.first = axis - batch;
        oh_tensor indices = axis < batch ? positions(e, &column.shape, axis)
                                         : plain_indices(e, viewed(e, input(e, 1), &column), data.sizes[axis]);
        offsets = advanced(e, offsets, indices, view.strides[axis]);
    }
    return (Slices){offsets, shape_count(&data, (int32_t)(batch + depth), data.rank)};
}

enum {
    BY_AXIS,
    BY_ELEMENT,
    BY_TUPLE
};

static Slices slices_of(Evaluation *e)
{
    return e->variant == BY_AXIS      ? slices_by_axis(e)
           : e->variant == BY_ELEMENT ? slices_by_element(e)
                                      : slices_by_tuple(e);
}

typedef struct Gathering {
    Locator locator;
    uint64_t length;
} Gathering;

static Piece locate_gathered(const oh_request *request, uint64_t index)
{
    uint64_t length = ((const Gathering *)request->context)->length;
    const uint64_t *offset = oh_pull(request, 1, oh_range(index / length, 1));
    return offset ? (Piece){0, *offset + index % length, 1, length - index % length} : (Piece){0};
}

static oh_tensor gather(Evaluation *e)
{
    Slices slices = slices_of(e);
    Gathering gathering = {{locate_gathered, 0}, slices.length};
    if (count_of(e, slices.offsets) * slices.length != shape_count(&e->shape, 0, e->shape.rank))
        return refuse(e, "its shapes do not fit");
    oh_tensor sources[] = {input(e, 0), held(e, slices.offsets)};
    return produce_pieces(e, &e->shape, &gathering.locator, sizeof gathering, sources, 2);
}

// A slice of the data, and where what takes its place begins.
typedef struct Patch {
    uint64_t at, from;
} Patch;

typedef struct Patches {
    Locator locator;
    uint64_t length;
    bool in_place; // whether each slice comes from its own place in the other source
    size_t count;
    Patch items[]; // in the data's order
} Patches;

static Piece locate_patched(const oh_request *request, uint64_t index)
{
    const Patches *patches = request->context;
    size_t next = 0;
    for (size_t end = patches->count; next < end;) {
        size_t middle = next + (end - next) / 2;
        if (patches->items[middle].at + patches->length <= index)
            next = middle + 1;
        else
            end = middle;
    }
    const Patch *patch = &patches->items[next];
    if (next == patches->count || index < patch->at)
        return (Piece){0, index, 1, next == patches->count ? UINT64_MAX : patch->at - index};
    return (Piece){1, patches->in_place ? index : patch->from + index - patch->at, 1,
                   patch->at + patches->length - index};
}

static oh_tensor patched(Evaluation *e, oh_tensor data, oh_tensor other, Patches *patches, bool in_place)
{
    oh_tensor sources[] = {data, other};
    patches->in_place = in_place;
    return produce_pieces(e, &e->shape, &patches->locator, sizeof *patches + patches->count * sizeof(Patch), sources,
                          2);
}

static int compare_patches(const void *a, const void *b)
{
    const Patch *first = a, *second = b;
    if (first->at != second->at)
        return first->at < second->at ? -1 : 1;
    return (first->from > second->from) - (first->from < second->from);
}

static Operation reduction_of(Evaluation *e)
{
    static const struct {
        const char *name;
        Operation operation;
    } reductions[] = {{"none", DO_COPY}, {"add", DO_ADD}, {"mul", DO_MUL}, {"max", DO_MAX}, {"min", DO_MIN}};
    for (size_t index = 0; index < sizeof reductions / sizeof *reductions; index++)
        if (strcmp(reductions[index].name, oh_attribute_string(e->pass, e->node, "reduction", "none")) == 0)
            return reductions[index].operation;
    refuse(e, "it cannot run");
    return DO_COPY;
}

// An index that occurs several times is applied in as many rounds.
static oh_tensor scatter(Evaluation *e)
{
    Slices slices = slices_of(e);
    Operation reduction = reduction_of(e);
    const uint64_t *offsets = listed(e, slices.offsets, OH_INT64);
    size_t count = count_of(e, slices.offsets);
    oh_tensor result = input(e, 0), updates = input(e, 2);
    if (!offsets || count * slices.length != count_of(e, updates) || element_of(e, updates) != e->element)
        return refuse(e, "its shapes do not fit");
    Patch *all = oh_alloc(e->pass, count * sizeof *all);
    for (size_t index = 0; index < count; index++)
        all[index] = (Patch){offsets[index], index * slices.length};
    qsort(all, count, sizeof *all, compare_patches);
    Patches *round = oh_alloc(e->pass, sizeof *round + count * sizeof *all);
    round->locator.locate = locate_patched;
    round->length = slices.length;
    for (int32_t rounds = 0; count && slices.length; rounds++) {
        if (rounds == (reduction == DO_COPY ? 1 : MOST_REPEATS))
            return refuse(e, rounds == 1 ? "a scatter to one place twice is undefined" : "an index occurs too often");
        size_t left = round->count = 0;
        for (size_t index = 0; index < count; index++) {
            bool is_repeat = round->count && round->items[round->count - 1].at == all[index].at;
            *(is_repeat ? &all[left++] : &round->items[round->count++]) = all[index];
        }
        count = left;
        oh_tensor placed = patched(e, result, updates, round, false);
        result = reduction == DO_COPY ? placed : patched(e, result, apply(e, reduction, result, placed), round, true);
    }
    return result;
}

const Kernel indexing_kernels[] = {
    {"Gather", gather, BY_AXIS},
    {"GatherElements", gather, BY_ELEMENT},
    {"GatherND", gather, BY_TUPLE},
    {"Scatter", scatter, BY_ELEMENT},
    {"ScatterElements", scatter, BY_ELEMENT},
    {"ScatterND", scatter, BY_TUPLE},
    {0},
};

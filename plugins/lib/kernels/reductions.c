// Reductions, and what is built on them. Floating numbers are summed in double, and rounded once at the end.
#include "classes.h"

#include <math.h>

typedef struct Reduction {
    Operation operation;
    int32_t class;
    uint64_t length, neutral;
} Reduction;

// Each element of the result is a row of the source, which is reduced chunk by chunk, and each chunk by halves.
static int32_t produce_reduced(const oh_request *request)
{
    const Reduction *reduction = request->context;
    oh_region region = request->region;
    Chunk rooms[2];
    for (uint64_t index = 0; index < oh_region_count(region); index++) {
        uint64_t row = region.first + index / region.length * region.stride + index % region.length;
        uint64_t *total = (uint64_t *)request->out + index;
        *total = reduction->neutral;
        for (uint64_t done = 0; done < reduction->length; done += CHUNK - 1) {
            size_t count = reduction->length - done < CHUNK - 1 ? reduction->length - done : CHUNK - 1, turn = 0;
            const void *in = oh_pull(request, 0, oh_range(row * reduction->length + done, count));
            if (!in)
                return 1;
            memcpy(rooms[0].naturals, in, count * sizeof *total);
            rooms[0].naturals[count++] = *total;
            for (; count > 1; count -= count / 2, turn ^= 1) {
                const uint64_t *from = rooms[turn].naturals;
                rooms[turn ^ 1].naturals[count / 2] = from[count - 1];
                class_apply(reduction->class, reduction->operation, from, from + count / 2, count / 2,
                            &rooms[turn ^ 1]);
            }
            *total = rooms[turn].naturals[0];
        }
    }
    return 0;
}

static int32_t wide_type(int32_t element)
{
    return element_is_floating(element) ? OH_DOUBLE : class_of(element);
}

static uint64_t neutral_of(Operation operation, int32_t element)
{
    uint64_t bits = 0,
             ones = element == OH_BOOL ? 1 : UINT64_MAX >> (64 - 8 * element_size(element) + class_is_signed(element));
    if (operation == DO_ADD || operation == DO_MUL)
        number_store(wide_type(element), &bits, 0, operation == DO_MUL);
    else if (element_is_floating(element))
        number_store(OH_DOUBLE, &bits, 0, operation == DO_MAX ? -INFINITY : INFINITY);
    else
        bits = operation == DO_MIN ? ones : class_is_signed(element) ? ~ones : 0;
    return bits;
}

// By DO_ADD, DO_MUL, DO_MAX or DO_MIN over a set of axes, which are kept with size 1.
static oh_tensor reduced(Evaluation *e, Operation operation, oh_tensor tensor, uint32_t axes)
{
    int32_t element = element_of(e, tensor);
    if (!element_size(element))
        return refuse(e, "there is no kernel for its element type");
    Reduction reduction = {operation, wide_type(element), 1, neutral_of(operation, element)};
    Shape shape = shape_of(e, tensor), order = {0};
    for (uint32_t is_reduced = 0; is_reduced < 2; is_reduced++)
        for (int32_t axis = 0; axis < shape.rank; axis++)
            if ((axes >> axis & 1) == is_reduced)
                order.sizes[order.rank++] = axis;
    for (int32_t axis = 0; axis < shape.rank; axis++) {
        reduction.length *= axes >> axis & 1 ? (uint64_t)shape.sizes[axis] : 1;
        shape.sizes[axis] = axes >> axis & 1 ? 1 : shape.sizes[axis];
    }
    oh_tensor rows = converted(e, permuted(e, tensor, &order), reduction.class);
    Production production = {produce_reduced, &reduction, sizeof reduction, &rows, 1, true};
    return converted(e, produce(e, reduction.class, &shape, production), element);
}

static uint32_t reduced_axes(Evaluation *e)
{
    int32_t rank = shape_of(e, input(e, 0)).rank;
    Shape list = integers(e, "axes", 1);
    uint32_t axes = list.rank || oh_attribute_int(e->pass, e->node, "noop_with_empty_axes", 0) ? 0 : (1U << rank) - 1;
    resolve_axes(e, &list, rank);
    for (int32_t index = 0; index < list.rank; index++)
        axes |= 1U << list.sizes[index];
    return axes;
}

static oh_tensor extreme(Evaluation *e)
{
    if (element_is_floating(e->element) && span_of(e, input(e, 0)).has_nan)
        return refuse(e, "runtimes differ on the extreme of a NaN");
    return reduced(e, (Operation)e->variant, input(e, 0), reduced_axes(e));
}

enum {
    SUM,
    PRODUCT,
    MEAN,
    SUM_OF_SIZES,
    SUM_OF_SQUARES,
    LENGTH,
    LOG_OF_SUM
};

static oh_tensor total_in(Evaluation *e, oh_tensor x)
{
    if (e->variant == SUM_OF_SIZES)
        x = apply(e, DO_ABS, x, NULL);
    if (e->variant == SUM_OF_SQUARES || e->variant == LENGTH)
        x = apply(e, DO_MUL, x, x);
    return reduced(e, e->variant == PRODUCT ? DO_MUL : DO_ADD, x, reduced_axes(e));
}

// Some runtimes wrap an integer total around, and others saturate it.
static oh_tensor total(Evaluation *e)
{
    oh_tensor x = input(e, 0), reals = converted(e, x, OH_DOUBLE);
    if (!element_is_floating(e->element) &&
        (e->variant >= LENGTH || !fits_integer(e, total_in(e, apply(e, DO_ABS, reals, NULL)), e->element)))
        return refuse(e, "runtimes differ on an integer total that overflows or is rounded");
    oh_tensor result = total_in(e, converted(e, x, wide_type(e->element)));
    uint64_t count = count_of(e, result);
    if (e->variant == MEAN && count && !count_of(e, x))
        return refuse(e, "the mean of nothing is undefined");
    if (e->variant == MEAN && count) {
        uint64_t each = count_of(e, x) / count;
        result = apply(e, DO_DIV, result, scalar(e, wide_type(e->element), (double)each));
    }
    if (e->variant >= LENGTH)
        result = apply(e, e->variant == LENGTH ? DO_SQRT : DO_LOG, result, NULL);
    return converted(e, result, e->element);
}

// Of the positions that hold the extreme, the first or the last.
static oh_tensor place_of_extreme(Evaluation *e)
{
    oh_tensor x = input(e, 0);
    Shape shape = shape_of(e, x);
    int32_t axis = axis_of(e, 0, shape.rank);
    bool wants_last = oh_attribute_int(e->pass, e->node, "select_last_index", 0);
    if (!shape.sizes[axis] || (element_is_floating(element_of(e, x)) && span_of(e, x).has_nan))
        return refuse(e, "runtimes differ on the extreme of a NaN, or of nothing");
    oh_tensor is_extreme = apply(e, DO_EQUAL, x, reduced(e, (Operation)e->variant, x, 1U << axis));
    oh_tensor others = scalar(e, OH_INT64, wants_last ? 0 : (double)shape.sizes[axis]);
    return reduced(e, wants_last ? DO_MAX : DO_MIN, where(e, is_extreme, positions(e, &shape, axis), others),
                   1U << axis);
}

// Before opset 13 it spans every axis from `axis` on.
static oh_tensor softmax(Evaluation *e)
{
    oh_tensor x = converted(e, input(e, 0), OH_DOUBLE);
    uint32_t first = 1U << axis_of(e, e->opset < 13 ? 1 : -1, e->shape.rank);
    uint32_t axes = e->opset < 13 ? (1U << e->shape.rank) - first : first;
    if (!count_of(e, x)) // its empty rows can be far too many to look at
        return input(e, 0);
    x = apply(e, DO_SUB, x, reduced(e, DO_MAX, x, axes));
    oh_tensor powers = apply(e, DO_EXP, x, NULL), sum = reduced(e, DO_ADD, powers, axes);
    oh_tensor result =
        e->variant == DO_LOG ? apply(e, DO_SUB, x, apply(e, DO_LOG, sum, NULL)) : apply(e, DO_DIV, powers, sum);
    if (span_of(e, sum).has_nan)
        return refuse(e, "runtimes differ on a row that has a NaN, or no finite maximum");
    return converted(e, result, e->element);
}

// Each step is rounded, as a runtime's is.
static oh_tensor running_sum(Evaluation *e)
{
    int32_t wide = wide_type(e->element);
    Shape axes = integers(e, "axis", 1);
    uint64_t *items = listed(e, input(e, 0), wide);
    if (axes.rank != 1 || !resolve_axes(e, &axes, e->shape.rank) || !items)
        return refuse(e, "it cannot run");
    bool is_exclusive = oh_attribute_int(e->pass, e->node, "exclusive", 0);
    bool is_reversed = oh_attribute_int(e->pass, e->node, "reverse", 0);
    uint64_t length = (uint64_t)e->shape.sizes[axes.sizes[0]], count = shape_count(&e->shape, 0, e->shape.rank);
    uint64_t inner = shape_count(&e->shape, (int32_t)axes.sizes[0] + 1, e->shape.rank);
    for (uint64_t line = 0; line * length < count; line++) {
        uint64_t sum = 0;
        for (uint64_t step = 0; step < length; step++) {
            uint64_t *item =
                &items[(line / inner * length + (is_reversed ? length - 1 - step : step)) * inner + line % inner];
            uint64_t before = sum;
            sum += *item;
            if (wide == OH_DOUBLE)
                number_store(wide, &sum, 0,
                             number_round(e->element, number_load(wide, &before, 0) + number_load(wide, item, 0)));
            *item = is_exclusive ? before : sum;
        }
    }
    return converted(e, oh_make_tensor(e->pass, wide, e->shape.rank, e->shape.sizes, items), e->element);
}

const Kernel reduction_kernels[] = {
    {"ReduceSum", total, SUM},
    {"ReduceProd", total, PRODUCT},
    {"ReduceMean", total, MEAN},
    {"ReduceL1", total, SUM_OF_SIZES},
    {"ReduceSumSquare", total, SUM_OF_SQUARES},
    {"ReduceL2", total, LENGTH},
    {"ReduceLogSum", total, LOG_OF_SUM},
    {"ReduceMax", extreme, DO_MAX},
    {"ReduceMin", extreme, DO_MIN},
    {"ArgMax", place_of_extreme, DO_MAX},
    {"ArgMin", place_of_extreme, DO_MIN},
    {"Softmax", softmax, DO_COPY},
    {"LogSoftmax", softmax, DO_LOG},
    {"CumSum", running_sum, 0},
    {0},
};

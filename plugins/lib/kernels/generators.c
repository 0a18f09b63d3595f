// Operators whose result follows from each element's position.
#include "kernel.h"

#include <math.h>

static int32_t produce_positions(const oh_request *request)
{
    oh_region region = request->region;
    uint64_t *out = request->out;
    for (uint64_t run = 0; run < region.runs; run++)
        for (uint64_t index = 0; index < region.length; index++)
            *out++ = region.first + run * region.stride + index;
    return 0;
}

oh_tensor positions(Evaluation *e, const Shape *shape, int32_t axis)
{
    Shape line = *shape;
    for (int32_t other = 0; other < shape->rank; other++)
        line.sizes[other] = other == axis ? shape->sizes[axis] : 1;
    return produce(e, OH_INT64, &line, (Production){.produce = produce_positions});
}

static oh_tensor constant_of_shape(Evaluation *e)
{
    const oh_tensor *value = oh_attribute_items(e->pass, e->node, "value", OH_ATTRIBUTE_TENSOR, NULL);
    return broadcast(e, value ? reshaped(e, *value, &(Shape){0}) : scalar(e, OH_FLOAT, 0), &e->shape);
}

// The specification multiplies the step and onnxruntime adds it up, so a floating range must come out the same both
// ways.
static oh_tensor range(Evaluation *e)
{
    oh_tensor start = input(e, 0), step = input(e, 2);
    double first = 0, limit = 0, delta = 0;
    if (element_is_floating(e->element)) {
        if (!oh_read_scalar(e->pass, start, &first) || !oh_read_scalar(e->pass, step, &delta))
            return refuse(e, "it cannot run");
        if (element_is_half(e->element) && oh_read_scalar(e->pass, input(e, 1), &limit)) {
            double count = fmax(0, ceil((limit - first) / delta));
            if (!(count <= MOST_LISTED) || !isfinite(limit - first) || !isfinite(delta) || delta == 0)
                return refuse(e, "it cannot run");
            e->shape = (Shape){1, {(int64_t)count}};
        }
        double sum = first;
        for (int64_t index = 0; index < e->shape.sizes[0]; index++) {
            if (sum != number_round(e->element, first + (double)index * delta))
                return refuse(e, "runtimes round such a range differently");
            sum = number_round(e->element, sum + delta);
        }
    }
    int32_t wide = element_is_floating(e->element) ? OH_DOUBLE : OH_INT64;
    oh_tensor steps = apply(e, DO_MUL, converted(e, positions(e, &e->shape, 0), wide), converted(e, step, wide));
    return converted(e, apply(e, DO_ADD, converted(e, start, wide), steps), e->element);
}

// How far each element of the last two axes lies above the diagonal.
static oh_tensor diagonals(Evaluation *e)
{
    if (e->shape.rank < 2)
        return refuse(e, "its shapes do not fit");
    return apply(e, DO_SUB, positions(e, &e->shape, e->shape.rank - 1), positions(e, &e->shape, e->shape.rank - 2));
}

static oh_tensor eye_like(Evaluation *e)
{
    oh_tensor chosen = scalar(e, OH_INT64, (double)oh_attribute_int(e->pass, e->node, "k", 0));
    return converted(e, apply(e, DO_EQUAL, diagonals(e), chosen), e->element);
}

static oh_tensor trilu(Evaluation *e)
{
    oh_tensor last = input(e, 1) ? reshaped(e, input(e, 1), &(Shape){0}) : scalar(e, OH_INT64, 0), own = diagonals(e);
    bool is_upper = oh_attribute_int(e->pass, e->node, "upper", 1);
    oh_tensor stays = apply(e, DO_LESS_OR_EQUAL, is_upper ? last : own, is_upper ? own : last);
    return where(e, stays, input(e, 0), scalar(e, e->element, 0));
}

static oh_tensor one_hot(Evaluation *e)
{
    int32_t axis = axis_of(e, -1, e->shape.rank);
    Span span = span_of(e, input(e, 0));
    bool is_real = element_is_floating(element_of(e, input(e, 0)));
    if (span.has_nan || span.most >= 0x1p53 || span.least <= -0x1p53 || count_of(e, input(e, 2)) != 2 ||
        (span.least < 0 && (e->opset < 11 || is_real)))
        return refuse(e, "runtimes differ on such indices");
    Shape kept = e->shape;
    kept.sizes[axis] = 1;
    oh_tensor indices = reshaped(e, converted(e, input(e, 0), OH_INT64), &kept), own = positions(e, &e->shape, axis);
    oh_tensor from_the_end = apply(e, DO_SUB, own, scalar(e, OH_INT64, (double)e->shape.sizes[axis]));
    oh_tensor is_hot = apply(e, DO_OR, apply(e, DO_EQUAL, indices, own), apply(e, DO_EQUAL, indices, from_the_end));
    return where(e, is_hot, viewed(e, input(e, 2), &(View){.first = 1}), viewed(e, input(e, 2), &(View){0}));
}

static oh_tensor non_zero(Evaluation *e)
{
    Shape shape = shape_of(e, input(e, 0));
    const double *numbers = shape.rank ? listed(e, input(e, 0), OH_DOUBLE) : NULL;
    if (!numbers)
        return refuse(e, "runtimes differ on a scalar");
    uint64_t count = count_of(e, input(e, 0));
    int64_t sizes[] = {shape.rank, 0};
    for (uint64_t index = 0; index < count; index++)
        sizes[1] += numbers[index] != 0;
    uint64_t *found = oh_alloc(e->pass, (uint64_t)(sizes[0] * sizes[1]) * sizeof *found), *next = found;
    for (int32_t axis = 0; axis < shape.rank; axis++)
        for (uint64_t index = 0, stride = shape_count(&shape, axis + 1, shape.rank); index < count; index++)
            if (numbers[index] != 0)
                *next++ = index / stride % (uint64_t)shape.sizes[axis];
    return oh_make_tensor(e->pass, OH_INT64, 2, sizes, found);
}

const Kernel generator_kernels[] = {
    {"ConstantOfShape", constant_of_shape, 0},
    {"Range", range, 0},
    {"EyeLike", eye_like, 0},
    {"Trilu", trilu, 0},
    {"OneHot", one_hot, 0},
    {"NonZero", non_zero, 0},
    {0},
};

// What every kernel does: reading its node's operands and attributes, and making or scanning a tensor.
#include "classes.h"

#include <math.h>

oh_tensor refuse(Evaluation *e, const char *why)
{
    e->refusal = e->refusal ? e->refusal : why;
    return NULL;
}

oh_tensor input(Evaluation *e, int32_t index)
{
    return oh_constant(e->pass, oh_input(e->pass, e->node, index));
}

int32_t element_of(const Evaluation *e, oh_tensor tensor)
{
    return oh_element_of(e->pass, tensor);
}

Shape shape_of(const Evaluation *e, oh_tensor tensor)
{
    oh_type type = oh_type_of(e->pass, tensor);
    Shape shape = {0};
    for (; shape.rank < oh_type_rank(e->pass, type) && shape.rank < 2 * MOST_AXES; shape.rank++)
        shape.sizes[shape.rank] = oh_type_dim(e->pass, type, shape.rank).number;
    return shape;
}

uint64_t shape_count(const Shape *shape, int32_t first, int32_t end)
{
    uint64_t count = 1;
    for (int32_t axis = first; axis < end; axis++)
        count *= (uint64_t)shape->sizes[axis];
    return count;
}

uint64_t count_of(const Evaluation *e, oh_tensor tensor)
{
    Shape shape = shape_of(e, tensor);
    return shape_count(&shape, 0, shape.rank);
}

bool resolve_axes(Evaluation *e, Shape *axes, int32_t rank)
{
    uint64_t seen = 0;
    for (int64_t *axis = axes->sizes; axis < axes->sizes + axes->rank; axis++) {
        *axis += *axis < 0 ? rank : 0;
        if (*axis < 0 || *axis >= rank || seen >> *axis & 1) {
            *axes = (Shape){0};
            return refuse(e, "an axis is out of range, or is given twice");
        }
        seen |= UINT64_C(1) << *axis;
    }
    return true;
}

int32_t axis_of(Evaluation *e, int64_t fallback, int32_t rank)
{
    Shape axes = {1, {oh_attribute_int(e->pass, e->node, "axis", fallback)}};
    resolve_axes(e, &axes, rank);
    return (int32_t)axes.sizes[0];
}

Shape integers(Evaluation *e, const char *name, int32_t index)
{
    Shape list = {0};
    oh_tensor tensor = input(e, index);
    const int64_t *items = oh_attribute_ints(e->pass, e->node, name, &list.rank);
    uint64_t count = tensor ? count_of(e, tensor) : (uint64_t)list.rank;
    items = tensor && count <= 2 * MOST_AXES ? listed(e, tensor, OH_INT64) : items;
    if (count > 2 * MOST_AXES || (count && !items)) {
        refuse(e, "a list is too long");
        return (Shape){0};
    }
    for (list.rank = 0; (uint64_t)list.rank < count; list.rank++)
        list.sizes[list.rank] = items[list.rank];
    return list;
}

oh_tensor produce(Evaluation *e, int32_t element, const Shape *shape, Production production)
{
    for (size_t index = 0; index < production.source_count; index++)
        if (!production.sources[index] || !width_of(element_of(e, production.sources[index])))
            refuse(e, "there is no kernel for its element type");
    if (e->refusal || !width_of(element))
        return refuse(e, "there is no kernel for its element type");
    if (!shape_count(shape, 0, shape->rank))
        return oh_make_tensor(e->pass, element, shape->rank, shape->sizes, NULL);
    oh_producer_info info = {.size = sizeof info,
                             .produce = production.produce,
                             .context = production.context,
                             .context_size = production.context_size,
                             .sources = production.sources,
                             .source_count = production.source_count,
                             .traits = OH_PULLS,
                             .grain = production.is_costly ? HELD_GRAIN : 1};
    return oh_produce_tensor(e->pass, element, shape->rank, shape->sizes, &info);
}

oh_tensor reshaped(Evaluation *e, oh_tensor tensor, const Shape *shape)
{
    Shape own = shape_of(e, tensor);
    if (!tensor || e->refusal || shape_count(&own, 0, own.rank) != shape_count(shape, 0, shape->rank))
        return refuse(e, "its shapes do not fit");
    if (own.rank == shape->rank && memcmp(own.sizes, shape->sizes, (size_t)own.rank * sizeof *own.sizes) == 0)
        return tensor;
    return oh_reshape_tensor(e->pass, tensor, shape->rank, shape->sizes);
}

oh_tensor scalar(Evaluation *e, int32_t element, double number)
{
    uint64_t bits = 0;
    if (!number_store(element, &bits, 0, number))
        return refuse(e, "a number does not fit its element type");
    return oh_make_tensor(e->pass, element, 0, &(int64_t){0}, &bits);
}

void *listed(Evaluation *e, oh_tensor tensor, int32_t element)
{
    uint64_t count = count_of(e, tensor);
    tensor = count <= MOST_LISTED ? converted(e, tensor, element) : refuse(e, "an operand is too large for its kernel");
    if (!tensor)
        return NULL;
    void *items = oh_alloc(e->pass, count * sizeof(int64_t));
    oh_read_tensor(e->pass, tensor, 0, count * sizeof(int64_t), items);
    return items;
}

Span span_of(Evaluation *e, oh_tensor tensor)
{
    enum {
        BLOCK = 16 * CHUNK
    };
    Span span = {.least = INFINITY, .most = -INFINITY};
    oh_tensor reals = converted(e, tensor, OH_DOUBLE);
    uint64_t count = reals ? count_of(e, reals) : 0;
    double block[BLOCK];
    e->scanned = count > e->scanned ? count : e->scanned;
    for (uint64_t done = 0; done < count && !oh_failed(e->pass); done += BLOCK) {
        size_t length = count - done < BLOCK ? count - done : BLOCK;
        oh_read_tensor(e->pass, reals, done * sizeof *block, length * sizeof *block, block);
        for (size_t index = 0; index < length && !oh_failed(e->pass); index++) {
            double number = block[index];
            span = (Span){fmin(span.least, number), fmax(span.most, number), span.has_nan || isnan(number),
                          span.has_zero || number == 0, span.has_minus_one || number == -1};
        }
    }
    return span;
}

bool fits_integer(Evaluation *e, oh_tensor tensor, int32_t element)
{
    Span span = span_of(e, tensor);
    bool is_signed = class_is_signed(element);
    double limit = ldexp(1, 8 * (int)element_size(element) - is_signed);
    return !span.has_nan && span.most < limit && trunc(span.least) >= (is_signed ? -limit : 0);
}

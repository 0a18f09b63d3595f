// Producers that only move elements. Each says where a piece of its result comes from, and one loop does the copying.
#include "kernel.h"

#include <onnxhost/transpose.h>

size_t width_of(int32_t element)
{
    if (element == OH_COMPLEX64 || element == OH_COMPLEX128)
        return element == OH_COMPLEX64 ? 8 : 16;
    bool is_float8 = (element >= OH_FLOAT8E4M3FN && element <= OH_FLOAT8E5M2FNUZ) || element == OH_FLOAT8E8M0;
    return is_float8 ? 1 : element_size(element);
}

static bool copy_piece(const oh_request *request, Piece piece, size_t width, char *out)
{
    uint64_t step = piece.stride < 0 ? -(uint64_t)piece.stride : (uint64_t)piece.stride;
    uint64_t lowest = piece.stride < 0 ? piece.first - step * (piece.length - 1) : piece.first;
    oh_region region =
        step > 1 ? (oh_region){lowest, 1, piece.length, step} : oh_range(lowest, step ? piece.length : 1);
    const char *in = oh_pull(request, piece.source, region);
    size_t size = piece.length * width;
    if (!in)
        return false;
    if (piece.stride < 0) {
        for (size_t at = 0; at < size; at += width)
            memcpy(out + at, in + size - width - at, width);
        return true;
    }
    // One element is repeated by doubling what is there.
    memcpy(out, in, step ? size : width);
    for (size_t done = width; !step && done < size; done *= 2)
        memcpy(out + done, out, done < size - done ? done : size - done);
    return true;
}

static int32_t copy_pieces(const oh_request *request)
{
    const Locator *locator = request->context;
    oh_region region = request->region;
    char *out = request->out;
    for (uint64_t run = 0; run < region.runs; run++) {
        for (uint64_t done = 0; done < region.length;) {
            Piece piece = locator->locate(request, region.first + run * region.stride + done);
            piece.length = piece.length < region.length - done ? piece.length : region.length - done;
            if (!piece.length || !copy_piece(request, piece, locator->width, out))
                return 1;
            out += piece.length * locator->width;
            done += piece.length;
        }
    }
    return 0;
}

oh_tensor produce_pieces(Evaluation *e, const Shape *shape, Locator *context, size_t context_size,
                         const oh_tensor *sources, size_t source_count)
{
    int32_t element = element_of(e, sources[0]);
    context->width = width_of(element);
    return produce(e, element, shape, (Production){copy_pieces, context, context_size, sources, source_count, false});
}

View view_of_shape(const Shape *shape)
{
    View view = {.shape = *shape};
    for (int32_t axis = 0; axis < shape->rank; axis++)
        view.strides[axis] = (int64_t)shape_count(shape, axis + 1, shape->rank);
    return view;
}

// The same view with no axis of size 1, and with neighbours joined that step as one. It has at least one axis.
static View simplest(const View *view)
{
    View simple = {.shape = {1, {1}}, .first = view->first, .strides = {1}};
    for (int32_t axis = 0; axis < view->shape.rank; axis++) {
        int64_t size = view->shape.sizes[axis], stride = view->strides[axis];
        int32_t last = simple.shape.rank - 1;
        if (size == 1)
            continue;
        if (simple.shape.sizes[last] != 1 && simple.strides[last] != size * stride)
            simple.shape.sizes[last = simple.shape.rank++] = 1;
        simple.shape.sizes[last] *= size;
        simple.strides[last] = stride;
    }
    return simple;
}

typedef struct Viewer {
    Locator locator;
    View view;
} Viewer;

static Piece locate_in_view(const oh_request *request, uint64_t index)
{
    const View *view = &((const Viewer *)request->context)->view;
    int32_t last = view->shape.rank - 1;
    uint64_t row = (uint64_t)view->shape.sizes[last];
    Piece piece = {0, (uint64_t)view->first, view->strides[last], row - index % row};
    for (int32_t axis = last; axis >= 0; index /= (uint64_t)view->shape.sizes[axis--])
        piece.first += index % (uint64_t)view->shape.sizes[axis] * (uint64_t)view->strides[axis];
    return piece;
}

// Stored bytes that are only reshaped stay where they are, and a matrix has a faster transposition, which also cancels.
oh_tensor viewed(Evaluation *e, oh_tensor tensor, const View *view)
{
    Viewer viewer = {{locate_in_view, 0}, simplest(view)};
    const View *simple = &viewer.view;
    const int64_t *sizes = simple->shape.sizes;
    if (!tensor || e->refusal)
        return refuse(e, "it cannot run");
    bool is_whole = count_of(e, tensor) == shape_count(&view->shape, 0, view->shape.rank) && !simple->first;
    if (is_whole && simple->shape.rank == 1 && simple->strides[0] == 1)
        return reshaped(e, tensor, &view->shape);
    if (is_whole && simple->shape.rank == 2 && simple->strides[0] == 1 && simple->strides[1] == sizes[0]) {
        oh_tensor transposed = oh_transpose_tensor(e->pass, reshaped(e, tensor, &(Shape){2, {sizes[1], sizes[0]}}));
        if (transposed)
            return reshaped(e, transposed, &view->shape);
    }
    return produce_pieces(e, &view->shape, &viewer.locator, sizeof viewer, &tensor, 1);
}

oh_tensor permuted(Evaluation *e, oh_tensor tensor, const Shape *order)
{
    Shape shape = shape_of(e, tensor);
    View from = view_of_shape(&shape), to = from;
    if (order->rank != shape.rank)
        return refuse(e, "its shapes do not fit");
    for (int32_t axis = 0; axis < shape.rank; axis++) {
        to.shape.sizes[axis] = shape.sizes[order->sizes[axis]];
        to.strides[axis] = from.strides[order->sizes[axis]];
    }
    return viewed(e, tensor, &to);
}

oh_tensor broadcast(Evaluation *e, oh_tensor tensor, const Shape *shape)
{
    Shape own = shape_of(e, tensor);
    View from = view_of_shape(&own), to = {.shape = *shape};
    for (int32_t axis = 0, added = shape->rank - own.rank; axis < own.rank; axis++) {
        if (added < 0 || (own.sizes[axis] != 1 && own.sizes[axis] != shape->sizes[added + axis]))
            return refuse(e, "its shapes do not fit");
        to.strides[added + axis] = own.sizes[axis] == 1 ? 0 : from.strides[axis];
    }
    return viewed(e, tensor, &to);
}

Shape broadcast_shapes(Evaluation *e, Shape a, Shape b)
{
    if (a.rank < b.rank)
        return broadcast_shapes(e, b, a);
    for (int32_t axis = 0; axis < b.rank; axis++) {
        int64_t *size = &a.sizes[a.rank - b.rank + axis];
        if (*size != 1 && b.sizes[axis] != 1 && *size != b.sizes[axis])
            refuse(e, "its shapes do not fit");
        *size = *size == 1 ? b.sizes[axis] : *size;
    }
    return a;
}

#include "classes.h"
#include "lib/nodes.h"

#include <math.h>

enum {
    LONGEST_CHAIN = 32,
    LARGEST_STORED = 128 << 10,
    LARGEST_SCANNED = 4 << 20,
};

static const Kernel *find_kernel(const char *op_type)
{
    const Kernel *families[] = {layout_kernels,    arithmetic_kernels, indexing_kernels,
                                generator_kernels, reduction_kernels,  product_kernels};
    for (size_t family = 0; family < sizeof families / sizeof *families; family++)
        for (const Kernel *kernel = families[family]; kernel->op_type; kernel++)
            if (strcmp(kernel->op_type, op_type) == 0)
                return kernel;
    return NULL;
}

// Of these inputs only the type matters.
static bool is_read(oh_pass *pass, oh_node node, int32_t index)
{
    return !oh_is_op(pass, node, index == 1 ? "CastLike" : "EyeLike");
}

// A kernel may then take the node's attributes and types for granted.
static bool conforms(oh_pass *pass, oh_node node, const Schema *schema)
{
    const char *name = NULL;
    for (int32_t index = 0; (name = oh_attribute_name(pass, node, index)); index++) {
        oh_attribute attribute = oh_get_attribute(pass, node, name);
        const SchemaAttribute *known = schema_attribute(schema, name);
        if (attribute.reference || !known || known->fallback.kind != attribute.kind)
            return false;
    }
    for (int32_t index = 0, count = oh_input_count(pass, node); index < count; index++) {
        oh_value value = oh_input(pass, node, index);
        const SchemaOperand *operand = schema_input(schema, index);
        if (!operand ||
            (value ? !operand_takes(operand, oh_element_of(pass, value)) : !(operand->flags & OPERAND_OPTIONAL)))
            return false;
    }
    return true;
}

bool kernels_can_evaluate(oh_pass *pass, oh_node node)
{
    for (int32_t index = 0, count = oh_input_count(pass, node); index < count; index++) {
        oh_value value = oh_input(pass, node, index);
        oh_tensor tensor = oh_constant(pass, value);
        if (value && (tensor ? oh_sparse_parts(pass, tensor, NULL, NULL) : is_read(pass, node, index)))
            return false;
    }
    const Schema *schema = node_schema(pass, node);
    return schema && !*schema->domain && find_kernel(schema->op_type) && conforms(pass, node, schema);
}

// False if it is not static, has too many axes, or is too large to count.
static bool static_shape(oh_pass *pass, oh_type type, Shape *shape)
{
    double bound = 1;
    shape->rank = oh_type_rank(pass, type);
    if (!oh_is_static(pass, type) || shape->rank > MOST_AXES) {
        shape->rank = 0;
        return false;
    }
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        shape->sizes[axis] = oh_type_dim(pass, type, axis).number;
        bound *= fmax(1, (double)shape->sizes[axis]);
    }
    return bound < 0x1p50;
}

uint64_t kernels_result_size(oh_pass *pass, oh_node node)
{
    uint64_t size = 0;
    for (int32_t index = 0, count = oh_output_count(pass, node); index < count && size < UINT64_MAX / 2; index++) {
        oh_value result = oh_output(pass, node, index);
        size_t width = width_of(oh_element_of(pass, result));
        Shape shape;
        if (!static_shape(pass, oh_type_of(pass, result), &shape))
            return UINT64_MAX;
        // Elements that are not whole bytes are only ever reshaped.
        size += width ? width * shape_count(&shape, 0, shape.rank)
                : oh_constant(pass, oh_input(pass, node, 0))
                    ? oh_tensor_size(pass, oh_constant(pass, oh_input(pass, node, 0)))
                    : 0;
    }
    return size;
}

// Each tensor of a long chain that is written or read would make the whole chain again, so every so often a small one
// is stored, or a larger one if its kernel has just read as much. Its tag points into this array, by how many producers
// lie behind it.
static oh_tensor shorten_chain(Evaluation *e, oh_tensor result)
{
    static char depths[LONGEST_CHAIN + 1];
    oh_pass *pass = e->pass;
    ptrdiff_t depth = 0;
    for (int32_t index = 0, count = oh_input_count(pass, e->node); index < count; index++) {
        const char *tag = input(e, index) ? oh_tag(pass, input(e, index)) : NULL;
        depth = tag && tag - depths > depth ? tag - depths : depth;
    }
    uint64_t size = oh_tensor_size(pass, result);
    if (depth < LONGEST_CHAIN || size > (e->scanned >= count_of(e, result) ? LARGEST_SCANNED : LARGEST_STORED)) {
        oh_set_tag(pass, result, &depths[depth < LONGEST_CHAIN ? depth + 1 : depth]);
        return result;
    }
    void *bytes = oh_alloc(pass, size);
    Shape shape = shape_of(e, result);
    oh_read_tensor(pass, result, 0, size, bytes);
    return oh_make_tensor(pass, element_of(e, result), shape.rank, shape.sizes, bytes);
}

static oh_tensor evaluate_output(Evaluation *e, const Kernel *kernel)
{
    oh_type type = oh_type_of(e->pass, oh_output(e->pass, e->node, e->output));
    e->element = oh_type_element(e->pass, type);
    // Inference does not read those operands.
    bool finds_shape =
        strcmp(kernel->op_type, "NonZero") == 0 ||
        (strcmp(kernel->op_type, "Range") == 0 && (e->element == OH_FLOAT16 || e->element == OH_BFLOAT16));
    if (!static_shape(e->pass, type, &e->shape) && !finds_shape)
        return refuse(e, "its result's shape is not known");
    oh_tensor result = kernel->evaluate(e);
    if (!result || e->refusal || oh_failed(e->pass))
        return refuse(e, "it cannot run");
    if (element_of(e, result) != e->element)
        return refuse(e, "its types do not fit");
    return finds_shape ? result : reshaped(e, result, &e->shape);
}

const oh_tensor *kernels_evaluate(oh_pass *pass, oh_node node, const char **why)
{
    const Kernel *kernel = find_kernel(oh_op_type(pass, node));
    Evaluation e = {
        .pass = pass, .node = node, .opset = oh_node_opset(pass, node), .variant = kernel ? kernel->variant : 0};
    int32_t count = oh_output_count(pass, node);
    oh_tensor *results = oh_alloc(pass, (uint64_t)count * sizeof *results);
    for (int32_t index = 0; index < oh_input_count(pass, node); index++)
        if (input(&e, index) && !static_shape(pass, oh_type_of(pass, input(&e, index)), &e.shape))
            refuse(&e, "an operand has too many axes");
    for (; kernel && e.output < count && !e.refusal; e.output++)
        results[e.output] = evaluate_output(&e, kernel);
    if (count == 1 && !e.refusal && results[0])
        results[0] = shorten_chain(&e, results[0]);
    *why = e.refusal;
    return e.refusal || oh_failed(pass) ? NULL : results;
}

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

// Finds a node's kernel, checks that the node is fit for it, and runs it for each output.
#include "kernel.h"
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
    bool finds_shape = strcmp(kernel->op_type, "NonZero") == 0 ||
                       (strcmp(kernel->op_type, "Range") == 0 && element_is_half(e->element));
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

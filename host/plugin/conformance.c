#include "plugin/conformance.h"

#include "ir/naming.h"
#include "lib/operators/operators.h"

enum {
    CACHED_SCHEMAS = 256,
    TYPE_VARIABLES = 16
};

// A model has few operators and many nodes.
typedef struct CachedSchema {
    const Name *op_type, *domain;
    int32_t opset;
    const Schema *schema;
} CachedSchema;

static const Schema *schema_of(CachedSchema *cache, const Node *node)
{
    CachedSchema *entry = &cache[hash_mix(0, (uintptr_t)node->op_type) % CACHED_SCHEMAS];
    if (entry->op_type != node->op_type || entry->domain != node->domain || entry->opset != node->opset) {
        const char *domain = node->in_default_domain ? "" : name_text(node->domain);
        *entry = (CachedSchema){node->op_type, node->domain, node->opset,
                                schema_find(domain, name_text(node->op_type), node->opset)};
    }
    return entry->schema && !model_callee(node->graph->model, node) ? entry->schema : NULL;
}

static bool check_attribute(const Schema *schema, const Attribute *attribute, Text *why)
{
    const char *name = name_text(attribute->name);
    const SchemaAttribute *known = schema_attribute(schema, name);
    // ONNX leaves names that begin with two underscores to tools, for their own notes.
    if (known ? known->fallback.kind == attribute->kind : name[0] == '_' && name[1] == '_')
        return true;
    text_format(why, known ? "takes another kind of value for '%s'" : "has no attribute '%s'", name);
    return false;
}

// `seen` has the element type that each type variable stands for so far.
static bool check_operand(const SchemaOperand *operand, const Value *value, int32_t *seen, Text *why)
{
    const Type *type = value ? value->type : NULL;
    if (!operand || !type || type->kind != TYPE_TENSOR || !element_name(type->element) || !type->element)
        return true;
    int32_t *shared = &seen[operand->flags & OPERAND_MIXED ? 0 : operand->variable % TYPE_VARIABLES];
    if (!operand_takes(operand, type->element))
        text_format(why, "does not take %s for '%s'", element_name(type->element), operand->name);
    else if (shared != seen && *shared && *shared != type->element)
        text_format(why, "needs %s for '%s' as for its other operands, not %s", element_name(*shared), operand->name,
                    element_name(type->element));
    *shared = type->element;
    return !why->size;
}

static bool conforms(const Schema *schema, const Node *node, Text *why)
{
    int32_t seen[TYPE_VARIABLES] = {0};
    text_clear(why);
    for (size_t index = 0; index < node->attributes.count; index++)
        if (!check_attribute(schema, &node->attributes.items[index], why))
            return false;
    for (uint32_t index = 0; index < node->input_count; index++)
        if (!check_operand(schema_input(schema, (int32_t)index), node->inputs[index].value, seen, why))
            return false;
    for (uint32_t index = 0; index < node->output_count; index++)
        if (!check_operand(schema_output(schema, (int32_t)index), node->outputs[index], seen, why))
            return false;
    return true;
}

// Marks this epoch's nodes that do not conform, and returns how many were not marked before. The first is described.
static size_t mark(Model *model, Text *first)
{
    CachedSchema cache[CACHED_SCHEMAS] = {0};
    Text why = {0};
    size_t count = 0;
    FOR_EACH_GRAPH (graph, model) {
        FOR_EACH_NODE (node, graph) {
            const Schema *schema = node->edited_in == model->epoch ? schema_of(cache, node) : NULL;
            if (!schema)
                continue;
            bool was_marked = node->is_nonconforming;
            node->is_nonconforming = !conforms(schema, node, &why);
            if (!node->is_nonconforming || was_marked || count++ || !first)
                continue;
            node_describe(first, node);
            text_format(first, ": at opset %d, %s ", node->opset, schema->op_type);
            text_append(first, why.data, why.size);
        }
    }
    text_free(&why);
    return count;
}

void conformance_start(Model *model)
{
    mark(model, NULL);
}

void conformance_check(Model *model, const char *pass)
{
    Text first = {0};
    size_t count = mark(model, &first);
    if (count)
        warning("%s: it left %zu %s that ONNX does not allow, so a runtime may refuse the model: %s", pass, count,
                count == 1 ? "node" : "nodes", text_string(&first));
    text_free(&first);
}

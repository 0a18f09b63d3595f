#include "ir/version.h"

#include "ir/naming.h"

// From `first` on, opsets or element types need `version`. A table has the newest first, and ends with a `first` of 0.
typedef struct Arrival {
    int32_t first, version;
} Arrival;

static int64_t look_up(const Arrival *table, int64_t number)
{
    while (table->first && number < table->first)
        table++;
    return table->version;
}

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

int64_t ir_version_for_opset(const Name *domain, int64_t opset)
{
    static const Arrival standard[] = {{28, 14}, {25, 13}, {24, 12}, {23, 11}, {21, 10}, {19, 9},
                                       {15, 8},  {12, 7},  {11, 6},  {10, 5},  {9, 4},   {0, IR_IMPORTS}};
    static const Arrival ml[] = {{5, 10}, {4, 9}, {3, 8}, {2, 6}, {0, IR_IMPORTS}};
    if (domain_is_default(domain))
        return look_up(standard, opset);
    return name_is(domain, "ai.onnx.ml") ? look_up(ml, opset) : IR_IMPORTS;
}

int64_t ir_version_for_type(const Type *type)
{
    static const Arrival elements[] = {{ELEMENT_FLOAT6E2M3, 14}, {ELEMENT_UINT2, 13}, {ELEMENT_FLOAT8E8M0, 12},
                                       {ELEMENT_FLOAT4E2M1, 11}, {ELEMENT_UINT4, 10}, {ELEMENT_FLOAT8E4M3FN, 9},
                                       {ELEMENT_BFLOAT16, 4},    {0, IR_IMPORTS}};
    int64_t version = 0;
    for (; type; type = type->inner) {
        version = later(version, look_up(elements, type->element));
        if (type->kind == TYPE_OPTIONAL || type->kind == TYPE_SPARSE_TENSOR)
            version = later(version, 8);
    }
    return version;
}

int64_t ir_version_for_tensor(const Tensor *tensor)
{
    return later(ir_version_for_type(tensor->type), tensor->storage == STORAGE_SPARSE ? IR_SPARSE_TENSORS : 0);
}

int64_t ir_version_for_attribute(const Attribute *attribute)
{
    int32_t kind = attribute->kind;
    bool has_types = kind == ATTRIBUTE_TYPE || kind == ATTRIBUTE_TYPES;
    bool is_sparse = kind == ATTRIBUTE_SPARSE_TENSOR || kind == ATTRIBUTE_SPARSE_TENSORS;
    bool has_tensors = is_sparse || kind == ATTRIBUTE_TENSOR || kind == ATTRIBUTE_TENSORS;
    int64_t version = is_sparse ? IR_SPARSE_TENSORS : 0;
    for (size_t index = 0; (has_types || has_tensors) && index < attribute->count; index++)
        version =
            later(version, ir_version_for_type(has_types ? attribute->types[index] : attribute->tensors[index]->type));
    return version;
}

int64_t ir_version_for_function(const Function *function)
{
    int64_t version = name_is_empty(function->overload) ? IR_FUNCTIONS : IR_OVERLOADS;
    for (size_t index = 0; index < function->attributes.count; index++) {
        const Attribute *attribute = &function->attributes.items[index];
        if (attribute->kind != ATTRIBUTE_UNDEFINED || attribute->encoded.data)
            version = later(version, later(IR_DEFAULT_ATTRIBUTES, ir_version_for_attribute(attribute)));
    }
    return version;
}

typedef struct Need {
    int64_t version;
    Text *reason;
} Need;

static void need(Need *highest, int64_t version, const char *format, ...) PRINTF_LIKE(3, 4);
static void need(Need *highest, int64_t version, const char *format, ...)
{
    if (version <= highest->version)
        return;
    highest->version = version;
    text_clear(highest->reason);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(highest->reason, format, arguments);
    va_end(arguments);
}

static void survey_imports(Need *highest, const Opsets *opsets)
{
    for (size_t index = 0; index < opsets->count; index++) {
        const Opset *opset = &opsets->items[index];
        bool is_default = domain_is_default(opset->domain);
        need(highest, ir_version_for_opset(opset->domain, opset->version), "opset %lld%s%s", (long long)opset->version,
             is_default ? "" : " of ", is_default ? "" : opset->domain->text);
    }
}

static void survey_declaration(Need *highest, const ValueInfo *info)
{
    if (!info->value || !info->value->object.erased)
        need(highest, ir_version_for_type(info->type), "the type of '%s'",
             name_text(info->value ? info->value->name : info->name));
}

static void survey_value(Value *value, void *highest)
{
    const char *name = name_text(value->name);
    need(highest, value->initializer ? ir_version_for_tensor(value->initializer) : ir_version_for_type(value->type),
         "the type of '%s'", name);
    if (value->declared)
        survey_declaration(highest, value->declared);
    if (value->is_pinned)
        need(highest, value->is_trainable ? IR_TRAINING : IR_ANNOTATIONS, "the annotation or training of '%s'", name);
}

static void survey_node(Need *highest, const Node *node)
{
    // The only field of a node that stays encoded is its device configuration.
    int64_t version = node->extras && node->extras->unknown.size ? IR_DEVICES : 0;
    version = later(version, name_is_empty(node->overload) ? 0 : IR_OVERLOADS);
    for (size_t index = 0; index < node->attributes.count; index++)
        version = later(version, ir_version_for_attribute(&node->attributes.items[index]));
    if (version <= highest->version)
        return;
    need(highest, version, "%s", "");
    node_describe(highest->reason, node);
}

int64_t ir_version_needed(const Model *model, Text *reason)
{
    Need highest = {0, reason};
    need(&highest, IR_UNLISTED_INITIALIZERS, "keeping initializers apart from inputs");
    if (model->ir_version > IR_NEWEST)
        need(&highest, model->ir_version, "what a newer ONNX may have put into the model");
    need(&highest, model->has_training_nodes ? model->ir_version : 0,
         "the training information, which is not looked into,");
    survey_imports(&highest, &model->opsets);
    FOR_EACH_GRAPH (graph, model) {
        if (graph->function && !graph->parent) {
            need(&highest, ir_version_for_function(graph->function), "function '%s'", name_text(graph->name));
            survey_imports(&highest, &graph->function->opsets);
        }
        graph_visit_values(graph, survey_value, &highest);
        for (size_t index = 0; index < graph->outputs.count; index++)
            survey_declaration(&highest, &graph->outputs.items[index]->info);
        for (size_t index = 0; index < graph->value_infos.count; index++)
            survey_declaration(&highest, graph->value_infos.items[index]);
        FOR_EACH_NODE (node, graph)
            survey_node(&highest, node);
    }
    return highest.version;
}

// <onnxhost/edit.h>: what a graph or a function shows to the outside: inputs, outputs, declared types and imports.
#include "ir/edit.h"
#include "ir/naming.h"
#include "ir/unchanged.h"
#include "ir/version.h"
#include "plugin/session.h"
#include "support/limits.h"

static uint32_t effect_for_graph(const Graph *graph)
{
    return graph == graph->model->graph ? OH_CHANGES_INTERFACE : OH_REWRITES_NODES;
}

static void api_declare_type(oh_pass *pass, oh_value handle, oh_type type_handle)
{
    Value *value = AS_VALUE(pass, handle);
    const Type *type = AS_TYPE(pass, type_handle);
    if (!value || !ALLOWS(pass, effects_for_value(value)))
        return;
    Session *session = session_of(pass);
    bool is_model_input = value->is_input && value->graph == value->graph->model->graph;
    if ((value->declared ? value->declared->type : NULL) != type) {
        if (!REQUIRE(pass, type || !is_model_input, "an input of the model needs a type"))
            return;
        session->redeclared_input |= is_model_input;
        session_admit_type(pass, type);
        value_declare(value, type);
    }
    shape_vouch(session->shapes, value);
}

static oh_value api_add_graph_input(oh_pass *pass, oh_graph handle, const char *name, oh_type type_handle)
{
    Graph *graph = AS_GRAPH(pass, handle);
    const Type *type = AS_TYPE(pass, type_handle);
    if (!graph || !ALLOWS(pass, effect_for_graph(graph)) || !REQUIRE(pass, name && *name, "the name is missing") ||
        !REQUIRE(pass, type || graph != graph->model->graph, "an input of the model needs a type"))
        return NULL;
    ValueInfo *info = ARENA_NEW(&graph->model->arena, ValueInfo);
    *info = (ValueInfo){.value = value_new(graph, NULL), .type = type};
    naming_set_value(info->value, naming_free_for_value(info->value, name_of(graph->model, name)));
    session_admit_type(pass, type);
    graph_add_input(graph, info);
    return (oh_value)info->value;
}

static void api_remove_graph_input(oh_pass *pass, oh_graph handle, int32_t index)
{
    Graph *graph = AS_GRAPH(pass, handle);
    if (graph && ALLOWS(pass, effect_for_graph(graph)) &&
        REQUIRE(pass, (size_t)index < graph->inputs.count, "there is no input %d", index))
        graph_remove_input(graph, (size_t)index);
}

static void api_set_default(oh_pass *pass, oh_value value_handle, oh_tensor tensor_handle)
{
    Value *value = AS_VALUE(pass, value_handle);
    const Tensor *tensor = AS_TENSOR(pass, tensor_handle);
    if (!value || !tensor || !ALLOWS(pass, OH_CHANGES_INTERFACE) ||
        !REQUIRE(pass, value->is_input && value->graph == value->graph->model->graph, "'%s' is no input of the model",
                 naming_value(value)->text) ||
        !REQUIRE(pass, !type_conflicts(value->declared->type, tensor->type), "the tensor does not fit the type of '%s'",
                 value->name->text) ||
        tensors_are_same(value->initializer, tensor))
        return;
    if (tensor->storage == STORAGE_SPARSE)
        model_require_ir_version(value->graph->model, IR_SPARSE_TENSORS);
    graph_add_initializer(value, tensor);
}

static void api_add_graph_output(oh_pass *pass, oh_graph handle, oh_value value_handle)
{
    Graph *graph = AS_GRAPH(pass, handle);
    Value *value = AS_VALUE(pass, value_handle);
    if (!graph || !value || !ALLOWS(pass, effect_for_graph(graph)) ||
        !REQUIRE(pass, value->graph == graph, "'%s' is defined in another graph", naming_value(value)->text))
        return;
    Output *output = graph_add_output(graph, value);
    if (value->declared)
        output->info.extras = value->declared->extras;
    else
        value->declared = &output->info;
}

static void api_remove_graph_output(oh_pass *pass, oh_graph handle, int32_t index)
{
    Graph *graph = AS_GRAPH(pass, handle);
    if (graph && ALLOWS(pass, effect_for_graph(graph)) &&
        REQUIRE(pass, (size_t)index < graph->outputs.count, "there is no output %d", index))
        graph_remove_output(graph, (size_t)index);
}

static oh_graph api_add_subgraph(oh_pass *pass, oh_graph handle, const char *name)
{
    Graph *parent = AS_GRAPH(pass, handle);
    if (!parent || !ALLOWS(pass, OH_REWRITES_NODES) ||
        !REQUIRE(pass, parent->depth < LIMIT_GRAPH_DEPTH, "subgraphs would nest more than %d deep", LIMIT_GRAPH_DEPTH))
        return NULL;
    Graph *graph = graph_new(parent);
    graph->name = name_of(parent->model, name && *name ? name : "subgraph");
    return (oh_graph)graph;
}

static oh_graph api_add_function(oh_pass *pass, const char *domain, const char *name, const char *overload)
{
    Model *model = session_of(pass)->model;
    if (!ALLOWS(pass, OH_REWRITES_NODES) ||
        !REQUIRE(pass, domain && name && *name, "the domain or the name is missing"))
        return NULL;
    Function *function = function_new(model, name_of(model, domain), name_of(model, name),
                                      overload && *overload ? name_of(model, overload) : NULL);
    if (!REQUIRE(pass, function, "the model has a function '%s' already", name))
        return NULL;
    for (size_t index = 0; index < model->opsets.count; index++)
        VECTOR_PUSH(&function->opsets, model->opsets.items[index]);
    return (oh_graph)function->body;
}

static void api_set_opset(oh_pass *pass, oh_graph handle, const char *domain, int32_t version)
{
    Graph *graph = AS_GRAPH(pass, handle);
    if (!graph || !ALLOWS(pass, OH_CHANGES_OPSET) ||
        !REQUIRE(pass, domain && version >= 0, "it needs a domain, and a version from 1 or else 0"))
        return;
    // Nodes that stay encoded share the imports, and no pass can reach them to adapt them.
    bool has_encoded_nodes = graph->function ? graph->function->has_encoded_nodes : graph->model->has_training_nodes;
    int32_t before = graph_opset(graph, name_of(graph->model, domain));
    if (has_encoded_nodes && before && version && version != before)
        error_set(session_of(pass)->error, STATUS_MODEL,
                  "the opset cannot change, because the nodes in %s are written for opset %d",
                  graph->function ? "the default of a function's attribute" : "the model's training information",
                  before);
    else if (version)
        graph_set_opset(graph, name_of(graph->model, domain), version);
    else if (graph_remove_opset(graph, name_of(graph->model, domain)) && !graph->model->opsets.count)
        session_misuse(pass, __func__, "the model would import nothing");
}

static void api_set_node_opset(oh_pass *pass, oh_node handle, int32_t version)
{
    Node *node = AS_NODE(pass, handle);
    if (node && ALLOWS(pass, OH_CHANGES_OPSET) && REQUIRE(pass, version > 0, "it needs a version from 1"))
        shape_set_node_opset(session_of(pass)->shapes, node, version);
}

void api_add_interface(oh_api *api)
{
    api->declare_type = api_declare_type;
    api->add_graph_input = api_add_graph_input;
    api->remove_graph_input = api_remove_graph_input;
    api->set_default = api_set_default;
    api->add_graph_output = api_add_graph_output;
    api->remove_graph_output = api_remove_graph_output;
    api->add_subgraph = api_add_subgraph;
    api->add_function = api_add_function;
    api->set_opset = api_set_opset;
    api->set_node_opset = api_set_node_opset;
}

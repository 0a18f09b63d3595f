// <onnxhost/graph.h>: reading graphs, nodes and values.
#include "ir/naming.h"
#include "plugin/cursor.h"
#include "plugin/session.h"

#include <string.h>

static oh_graph api_main_graph(oh_pass *pass)
{
    const Model *model = THE_MODEL(pass);
    return model ? (oh_graph)model->graph : NULL;
}

static oh_graph api_next_graph(oh_pass *pass, oh_graph previous)
{
    const Model *model = THE_MODEL(pass);
    const Graph *graph = previous ? (Graph *)AS_OBJECT(pass, previous, ACCEPT_GRAPH | ACCEPT_STALE) : NULL;
    return model && session_ok(pass) ? (oh_graph)graph_living(graph ? graph->next : model->first_graph) : NULL;
}

static oh_graph api_graph_of(oh_pass *pass, oh_object handle)
{
    const Object *object = AS_OBJECT(pass, handle, ACCEPT_GRAPH | ACCEPT_NODE | ACCEPT_VALUE);
    if (!object)
        return NULL;
    if (object->kind == OBJECT_GRAPH)
        return (oh_graph)((const Graph *)object)->parent;
    return (oh_graph)(object->kind == OBJECT_NODE ? ((const Node *)object)->graph : ((const Value *)object)->graph);
}

static oh_node api_owner(oh_pass *pass, oh_graph handle)
{
    const Graph *graph = AS_GRAPH(pass, handle);
    return graph ? (oh_node)graph->owner : NULL;
}

static oh_graph api_function_of(oh_pass *pass, oh_graph handle)
{
    const Graph *graph = AS_GRAPH(pass, handle);
    return graph && graph->function ? (oh_graph)graph->function->body : NULL;
}

static oh_graph api_callee(oh_pass *pass, oh_node handle)
{
    const Node *node = AS_NODE(pass, handle);
    const Function *function = node ? model_callee(node->graph->model, node) : NULL;
    return function ? (oh_graph)function->body : NULL;
}

static int32_t api_opset(oh_pass *pass, oh_graph handle, const char *domain)
{
    const Graph *graph = AS_GRAPH(pass, handle);
    if (!graph || !REQUIRE(pass, domain, "the domain is NULL"))
        return 0;
    return graph_opset(graph, *domain ? name_of(graph->model, domain) : NULL);
}

static const char *domain_text(const Name *domain)
{
    return domain_is_default(domain) ? "" : domain->text;
}

static const char *api_opset_domain(oh_pass *pass, oh_graph handle, int32_t index)
{
    const Graph *graph = AS_GRAPH(pass, handle);
    return graph && (size_t)index < graph_opsets(graph)->count ? domain_text(graph_opsets(graph)->items[index].domain)
                                                               : NULL;
}

static int32_t api_has_operator(oh_pass *pass, const char *domain, const char *op_type, int32_t version)
{
    Model *model = THE_MODEL(pass);
    return model && REQUIRE(pass, domain && op_type, "the domain or the operator is NULL") &&
           shape_has_operator(session_of(pass)->shapes, *domain ? name_of(model, domain) : NULL,
                              name_of(model, op_type), version);
}

static int32_t api_graph_input_count(oh_pass *pass, oh_graph handle)
{
    const Graph *graph = AS_GRAPH(pass, handle);
    return graph ? (int32_t)graph->inputs.count : 0;
}

static oh_value api_graph_input(oh_pass *pass, oh_graph handle, int32_t index)
{
    const Graph *graph = AS_GRAPH(pass, handle);
    return graph && (size_t)index < graph->inputs.count ? (oh_value)graph->inputs.items[index]->value : NULL;
}

static int32_t api_graph_output_count(oh_pass *pass, oh_graph handle)
{
    const Graph *graph = AS_GRAPH(pass, handle);
    return graph ? (int32_t)graph->outputs.count : 0;
}

static oh_value api_graph_output(oh_pass *pass, oh_graph handle, int32_t index)
{
    const Graph *graph = AS_GRAPH(pass, handle);
    return graph && (size_t)index < graph->outputs.count ? (oh_value)graph->outputs.items[index]->use.value : NULL;
}

static oh_value api_next_initializer(oh_pass *pass, oh_graph handle, oh_value previous)
{
    const Graph *graph = AS_GRAPH(pass, handle);
    const Value *value = previous ? (Value *)AS_OBJECT(pass, previous, ACCEPT_VALUE | ACCEPT_STALE) : NULL;
    if (!graph || !REQUIRE(pass, !value || (value->initializer && value->graph == graph),
                           "the value is no initializer of the graph"))
        return NULL;
    for (size_t index = value ? value->index + 1 : 0; index < graph->initializers.count; index++)
        if (!graph->initializers.items[index]->object.erased)
            return (oh_value)graph->initializers.items[index];
    return NULL;
}

// What a walk keeps in its `state`.
typedef struct __attribute__((may_alias)) Cursor {
    NodeCursor nodes;
    const Name *op_type;
} Cursor;

_Static_assert(sizeof(Cursor) <= sizeof((oh_walk *)0)->state, "a cursor fits in a walk");

static Node *advance(const Shapes *shapes, Cursor *cursor, bool whole_model)
{
    const Name *op_type = cursor->op_type;
    if (op_type && !op_type->operator_of)
        return NULL;
    for (Node *node = NULL; (node = cursor_next(&cursor->nodes, whole_model));)
        if (!op_type || (node->op_type == op_type && shape_is_standard(shapes, node)))
            return node;
    return NULL;
}

static oh_node api_next_node(oh_pass *pass, oh_walk *walk)
{
    Model *model = THE_MODEL(pass);
    if (!model || !REQUIRE(pass, walk, "the walk is NULL"))
        return NULL;
    Cursor *cursor = (Cursor *)walk->state;
    if (!cursor->nodes.end_serial)
        *cursor = (Cursor){cursor_at_start(model, walk->graph ? AS_GRAPH(pass, walk->graph) : model->graph),
                           walk->op_type ? name_of(model, walk->op_type) : NULL};
    return (oh_node)advance(session_of(pass)->shapes, cursor, !walk->graph);
}

static int32_t api_has_hidden_nodes(oh_pass *pass)
{
    Model *model = THE_MODEL(pass);
    if (!model)
        return 0;
    size_t *count = &model->encoded_functions.count;
    while (*count && model->encoded_functions.items[*count - 1]->body->object.erased)
        --*count;
    return *count || model->has_training_nodes;
}

static int32_t api_is_alive(oh_pass *pass, oh_object handle)
{
    const Object *object = handle ? AS_OBJECT(pass, handle, ACCEPT_ANY | ACCEPT_STALE) : NULL;
    return object && !object->erased;
}

static const char *api_name(oh_pass *pass, oh_object handle)
{
    Object *object = AS_OBJECT(pass, handle, ACCEPT_GRAPH | ACCEPT_NODE | ACCEPT_VALUE);
    if (!object)
        return "";
    if (object->kind == OBJECT_GRAPH)
        return name_text(((const Graph *)object)->name);
    return name_text(object->kind == OBJECT_NODE ? naming_node((Node *)object) : naming_value((Value *)object));
}

static const char *api_op_type(oh_pass *pass, oh_node handle)
{
    const Node *node = AS_NODE(pass, handle);
    return node ? name_text(node->op_type) : "";
}

static const char *api_domain(oh_pass *pass, oh_object handle)
{
    const Object *object = AS_NODE_OR_FUNCTION(pass, handle);
    if (!object)
        return "";
    return domain_text(object->kind == OBJECT_NODE ? ((const Node *)object)->domain : object_function(object)->domain);
}

static const char *api_overload(oh_pass *pass, oh_object handle)
{
    const Object *object = AS_NODE_OR_FUNCTION(pass, handle);
    if (!object)
        return "";
    return name_text(object->kind == OBJECT_NODE ? ((const Node *)object)->overload
                                                 : object_function(object)->overload);
}

static int32_t api_is_op(oh_pass *pass, oh_node handle, const char *op_type)
{
    const Node *node = handle ? AS_NODE(pass, handle) : NULL;
    return node && REQUIRE(pass, op_type, "the operator is NULL") && *node->op_type->text == *op_type &&
           name_is(node->op_type, op_type) && shape_is_standard(session_of(pass)->shapes, node);
}

static int32_t api_node_opset(oh_pass *pass, oh_node handle)
{
    const Node *node = AS_NODE(pass, handle);
    const Infer *infer = session_of(pass)->infer;
    if (!node)
        return 0;
    return infer && infer->node == node ? infer_opset(infer) : node->opset;
}

static int32_t api_input_count(oh_pass *pass, oh_node handle)
{
    const Node *node = AS_NODE(pass, handle);
    return node ? (int32_t)node->input_count : 0;
}

static oh_value api_input(oh_pass *pass, oh_node handle, int32_t index)
{
    const Node *node = AS_NODE(pass, handle);
    const Infer *infer = session_of(pass)->infer;
    if (!node || (infer && infer->node == node && infer_input_is_absent(infer, index)))
        return NULL;
    return (oh_value)node_input(node, (size_t)index);
}

static int32_t api_output_count(oh_pass *pass, oh_node handle)
{
    const Node *node = AS_NODE(pass, handle);
    return node ? (int32_t)node->output_count : 0;
}

static oh_value api_output(oh_pass *pass, oh_node handle, int32_t index)
{
    const Node *node = AS_NODE(pass, handle);
    return node ? (oh_value)node_output(node, (size_t)index) : NULL;
}

static oh_node api_producer(oh_pass *pass, oh_value handle)
{
    const Value *value = handle ? AS_VALUE(pass, handle) : NULL;
    return value ? (oh_node)value->producer : NULL;
}

static int32_t api_use_count(oh_pass *pass, oh_value handle)
{
    const Value *value = AS_VALUE(pass, handle);
    return value ? (int32_t)value->use_count : 0;
}

// The list has the newest use first; reversed, a model's uses come in the order of its file.
static int32_t api_get_uses(oh_pass *pass, oh_value handle, oh_use *uses, int32_t capacity)
{
    const Value *value = AS_VALUE(pass, handle);
    if (!value || !REQUIRE(pass, capacity == 0 || (capacity > 0 && uses), "there is no room for the uses"))
        return 0;
    int32_t count = (uint32_t)capacity < value->use_count ? capacity : (int32_t)value->use_count;
    const Use *use = value->first_use;
    for (int32_t index = count; index--; use = use->next)
        uses[index] = (oh_use){(oh_node)use->node, use->node ? (int32_t)(use - use->node->inputs) : 0};
    return count;
}

static int32_t api_is_graph_input(oh_pass *pass, oh_value handle)
{
    const Value *value = AS_VALUE(pass, handle);
    return value && value->is_input;
}

static int32_t api_is_graph_output(oh_pass *pass, oh_value handle)
{
    const Value *value = AS_VALUE(pass, handle);
    return value && value->output_count;
}

static const Value *holder_of(const Model *model, const char *text)
{
    const Name *name = name_find(model, text, strlen(text));
    return name && name->value && name->value->graph == model->graph ? name->value : NULL;
}

static oh_value api_find_value(oh_pass *pass, const char *name)
{
    const Model *model = THE_MODEL(pass);
    const Value *value = model && REQUIRE(pass, name, "the name is NULL") ? holder_of(model, name) : NULL;
    return value && !value->object.erased && (value->first_use || !value_is_orphan(value)) ? (oh_value)value : NULL;
}

static const char *api_removed_by(oh_pass *pass, const char *name)
{
    const Model *model = THE_MODEL(pass);
    const Value *value = model && REQUIRE(pass, name, "the name is NULL") ? holder_of(model, name) : NULL;
    return value && value->object.erased && value->object.erased_in
               ? model->epoch_passes.items[value->object.erased_in - 1]
               : NULL;
}

void api_add_graph(oh_api *api)
{
    api->main_graph = api_main_graph;
    api->next_graph = api_next_graph;
    api->graph_of = api_graph_of;
    api->owner = api_owner;
    api->function_of = api_function_of;
    api->callee = api_callee;
    api->opset = api_opset;
    api->opset_domain = api_opset_domain;
    api->has_operator = api_has_operator;
    api->graph_input_count = api_graph_input_count;
    api->graph_input = api_graph_input;
    api->graph_output_count = api_graph_output_count;
    api->graph_output = api_graph_output;
    api->next_initializer = api_next_initializer;
    api->next_node = api_next_node;
    api->is_alive = api_is_alive;
    api->name = api_name;
    api->op_type = api_op_type;
    api->domain = api_domain;
    api->overload = api_overload;
    api->is_op = api_is_op;
    api->node_opset = api_node_opset;
    api->input_count = api_input_count;
    api->input = api_input;
    api->output_count = api_output_count;
    api->output = api_output;
    api->producer = api_producer;
    api->use_count = api_use_count;
    api->get_uses = api_get_uses;
    api->is_graph_input = api_is_graph_input;
    api->is_graph_output = api_is_graph_output;
    api->has_hidden_nodes = api_has_hidden_nodes;
    api->find_value = api_find_value;
    api->removed_by = api_removed_by;
}

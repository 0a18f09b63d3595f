// <onnxhost/edit.h>: nodes, constants and names.
#include "ir/edit.h"
#include "ir/naming.h"
#include "ir/version.h"
#include "plugin/session.h"

enum {
    MOST_SLOTS = 1 << 24
};

#define IS_SLOT(pass, index) REQUIRE(pass, (index) >= 0 && (index) <= MOST_SLOTS, "%d is no number of a slot", index)
#define IS_VISIBLE(pass, value, from)                                                                                  \
    REQUIRE(pass, graph_encloses((value)->graph, from), "'%s' cannot be seen from that graph",                         \
            naming_value(value)->text)

// Interns an operator's domain, which is absent for the default one. False unless the graph imports it.
static bool find_domain(oh_pass *pass, const char *function, const Graph *graph, const char *text, Name **domain)
{
    *domain = text && *text ? name_of(graph->model, text) : NULL;
    if (domain_is_default(*domain))
        *domain = NULL;
    if (!graph_opset(graph, *domain))
        session_misuse(pass, function, "the domain '%s' is not imported; call oh_set_opset() first",
                       name_text(*domain));
    return session_ok(pass);
}

static oh_node api_add_node(oh_pass *pass, oh_object near, const char *domain_text, const char *op_type,
                            int32_t input_count, const oh_value *inputs, int32_t output_count)
{
    Object *object = AS_OBJECT(pass, near, ACCEPT_GRAPH | ACCEPT_NODE);
    if (!object || !ALLOWS(pass, OH_REWRITES_NODES) || !IS_SLOT(pass, input_count) || !IS_SLOT(pass, output_count) ||
        !REQUIRE(pass, op_type && *op_type && (inputs || !input_count), "the operator or the inputs are missing"))
        return NULL;
    Node *anchor = object->kind == OBJECT_NODE ? (Node *)object : NULL;
    Graph *graph = anchor ? anchor->graph : (Graph *)object;
    Name *domain = NULL;
    if (!find_domain(pass, __func__, graph, domain_text, &domain))
        return NULL;
    while (input_count && !inputs[input_count - 1])
        input_count--;
    for (int32_t index = 0; index < input_count; index++) {
        Value *value = inputs[index] ? AS_VALUE(pass, inputs[index]) : NULL;
        if (inputs[index] && (!value || !IS_VISIBLE(pass, value, graph)))
            return NULL;
    }
    Node *node =
        node_new(graph, anchor, domain, name_of(graph->model, op_type), (size_t)input_count, (size_t)output_count);
    for (size_t index = 0; index < (size_t)input_count; index++)
        if (inputs[index])
            node_set_input(node, index, (Value *)inputs[index]);
    for (size_t index = 0; index < (size_t)output_count; index++)
        node_set_output(node, index, value_new(graph, NULL));
    return (oh_node)node;
}

static oh_value api_add_constant(oh_pass *pass, oh_graph graph_handle, oh_tensor tensor_handle, const char *name)
{
    Graph *graph = AS_GRAPH(pass, graph_handle);
    const Tensor *tensor = AS_TENSOR(pass, tensor_handle);
    if (!graph || !tensor || !ALLOWS(pass, OH_REWRITES_NODES))
        return NULL;
    Name *domain = NULL;
    if (graph->function && !find_domain(pass, __func__, graph, "", &domain))
        return NULL;
    Value *value = value_new(graph, NULL);
    value->stem = name && *name ? name_of(graph->model, name) : NULL;
    graph_add_constant(value, tensor);
    return (oh_value)value;
}

static void api_erase(oh_pass *pass, oh_object handle)
{
    Object *object = AS_OBJECT(pass, handle, ACCEPT_GRAPH | ACCEPT_NODE | ACCEPT_VALUE);
    if (!object || !ALLOWS(pass, OH_REWRITES_NODES))
        return;
    Value *value = (Value *)object;
    if (object->kind == OBJECT_NODE) {
        node_erase((Node *)object);
    } else if (object->kind == OBJECT_GRAPH) {
        if (REQUIRE(pass, object_function(object), "the graph is no function; remove a subgraph's attribute instead"))
            graph_erase((Graph *)object);
    } else if (REQUIRE(pass, value->initializer && !value->is_input, "'%s' is no initializer, or is also an input",
                       naming_value(value)->text) &&
               REQUIRE(pass, !value->first_use, "a dangling use: '%s' is still read", naming_value(value)->text)) {
        graph_erase_initializer(value);
    }
}

static void api_set_operator(oh_pass *pass, oh_node handle, const char *domain_text, const char *op_type,
                             const char *overload)
{
    Node *node = AS_NODE(pass, handle);
    Name *domain = NULL;
    if (!node || !ALLOWS(pass, OH_REWRITES_NODES) || !REQUIRE(pass, op_type && *op_type, "the operator is missing") ||
        !find_domain(pass, __func__, node->graph, domain_text, &domain))
        return;
    Model *model = node->graph->model;
    Name *variant = overload && *overload ? name_of(model, overload) : NULL;
    if (name_is(node->op_type, op_type) && (domain ? node->domain == domain : node->in_default_domain) &&
        (variant ? node->overload == variant : name_is_empty(node->overload)) &&
        node->opset == graph_opset(node->graph, domain))
        return;
    node->overload = variant;
    if (node->overload)
        model_require_ir_version(model, IR_OVERLOADS);
    node_set_operator(node, domain, name_of(model, op_type));
}

static void api_set_input(oh_pass *pass, oh_node handle, int32_t index, oh_value value_handle)
{
    Node *node = AS_NODE(pass, handle);
    Value *value = value_handle ? AS_VALUE(pass, value_handle) : NULL;
    if (node && ALLOWS(pass, OH_REWRITES_NODES) && IS_SLOT(pass, index) &&
        (!value || IS_VISIBLE(pass, value, node->graph)))
        node_set_input(node, (size_t)index, value);
}

static oh_value api_new_output(oh_pass *pass, oh_node handle, int32_t index)
{
    Node *node = AS_NODE(pass, handle);
    if (!node || !ALLOWS(pass, OH_REWRITES_NODES) || !IS_SLOT(pass, index))
        return NULL;
    node_set_output(node, (size_t)index, value_new(node->graph, NULL));
    return (oh_value)node->outputs[index];
}

static void api_set_output(oh_pass *pass, oh_node handle, int32_t index, oh_value value_handle)
{
    Node *node = AS_NODE(pass, handle);
    Value *value = value_handle ? AS_VALUE(pass, value_handle) : NULL;
    if (node && ALLOWS(pass, OH_REWRITES_NODES) && IS_SLOT(pass, index) &&
        REQUIRE(pass, !value || (value->graph == node->graph && !value->is_input && !value->initializer),
                "'%s' is an input, an initializer or a value of another graph", naming_value(value)->text))
        node_set_output(node, (size_t)index, value);
}

static void api_replace_uses(oh_pass *pass, oh_value old_handle, oh_value new_handle)
{
    Value *old = AS_VALUE(pass, old_handle);
    Value *replacement = AS_VALUE(pass, new_handle);
    if (!old || !replacement || !ALLOWS(pass, OH_REWRITES_NODES))
        return;
    if (!graph_encloses(replacement->graph, old->graph))
        FOR_EACH_USE (use, old)
            if (!IS_VISIBLE(pass, replacement, use->node ? use->node->graph : old->graph))
                return;
    value_replace_uses(old, replacement);
}

static const char *rename_node(oh_pass *pass, Node *node, Name *wanted)
{
    Model *model = node->graph->model;
    if (!wanted)
        wanted = naming_node(node);
    if (!name_is_empty(wanted) && wanted == node->name && wanted->node_count == 1)
        return wanted->text;
    bool is_new = node->object.serial >= session_of(pass)->first_serial;
    if (!session_allows(pass, "api_set_name", is_new ? OH_REWRITES_NODES : OH_RENAMES_NODES))
        return "";
    if (name_is_empty(wanted))
        wanted = node->op_type ? node->op_type : name_of(model, "node");
    Name *old = node->name;
    Name *name = naming_free_for_node(node, wanted);
    if (name == old)
        return name->text;
    naming_set_node(node, name);
    model->edit_count++;
    // A new node's first output is called as the node is.
    Value *first = node_output(node, 0);
    if (is_new && first && first->has_derived_name && first->name == old) {
        naming_set_value(first, naming_free_for_value(first, name));
        first->has_derived_name = true;
    }
    return name->text;
}

static const char *api_set_name(oh_pass *pass, oh_object handle, const char *text)
{
    Object *object = AS_OBJECT(pass, handle, ACCEPT_GRAPH | ACCEPT_NODE | ACCEPT_VALUE);
    Model *model = session_of(pass)->model;
    if (!object)
        return "";
    Name *wanted = text && *text ? name_of(model, text) : NULL;
    if (object->kind == OBJECT_NODE)
        return rename_node(pass, (Node *)object, wanted);
    if (!REQUIRE(pass, wanted, "the name is missing") ||
        !REQUIRE(pass, !object_function(object), "a function cannot be renamed"))
        return "";
    if (object->kind == OBJECT_GRAPH) {
        if (!ALLOWS(pass, OH_REWRITES_NODES | OH_CHANGES_METADATA))
            return "";
        model->edit_count += ((Graph *)object)->name != wanted;
        return name_text(((Graph *)object)->name = wanted);
    }
    Value *value = (Value *)object;
    if (wanted == value->name) {
        value->has_derived_name = false;
        return wanted->text;
    }
    if (!ALLOWS(pass, effects_for_value(value)))
        return "";
    if (value->is_pinned) {
        error_set(session_of(pass)->error, STATUS_MODEL,
                  "'%s' cannot be renamed: training information or a quantization annotation refers to it",
                  name_text(value->name));
        return "";
    }
    Name *name = naming_free_for_value(value, wanted);
    model->edit_count += name != value->name;
    naming_set_value(value, name);
    return value->name->text;
}

void api_add_edits(oh_api *api)
{
    api->add_node = api_add_node;
    api->add_constant = api_add_constant;
    api->erase = api_erase;
    api->set_operator = api_set_operator;
    api->set_input = api_set_input;
    api->new_output = api_new_output;
    api->set_output = api_set_output;
    api->replace_uses = api_replace_uses;
    api->set_name = api_set_name;
}

// <onnxhost/parts.h>: what a back end needs to cut out a part, compile it, and put one node in its place.
#include "io/write/excerpt.h"
#include "ir/edit.h"
#include "ir/naming.h"
#include "ir/outline.h"
#include "ir/sort.h"
#include "plugin/session.h"
#include "shape/rules/operands.h"
#include "support/limits.h"

#include <string.h>

static bool check_part(oh_pass *pass, const char *function, Part part)
{
    uint32_t listed = model_new_visit(session_of(pass)->model);
    for (size_t index = 0; index < part.count; index++) {
        Node *node = session_object(pass, function, part.nodes[index], ACCEPT_NODE);
        if (!node)
            return false;
        if (node->visit == listed || node->graph != part.nodes[0]->graph)
            session_misuse(pass, function, "node %zu is listed twice, or is of another graph than the first", index);
        node->visit = listed;
    }
    return session_ok(pass);
}

// A subgraph's inputs declare their element types, which runtimes need, but no shapes, which later passes may change.
static void declare_inputs(Shapes *shapes, const Node *node, const Graph *body)
{
    for (size_t index = 0; index < node->input_count; index++) {
        const Type *type = shape_type_of(shapes, node->inputs[index].value);
        if (type && (!type_is_tensor(type) || type->element))
            body->inputs.items[index]->type = type_without_shapes(body->model, type);
    }
}

static oh_node api_outline(oh_pass *pass, int32_t count, const oh_node *nodes, const char *domain_text,
                           const char *op_type, const char *attribute)
{
    Session *session = session_of(pass);
    Part part = {(Node *const *)nodes, (size_t)count};
    if (!ALLOWS(pass, OH_REWRITES_NODES) || !REQUIRE(pass, count > 0 && nodes, "it needs at least one node") ||
        !REQUIRE(pass, domain_text && op_type && *op_type && (!attribute || *attribute), "a name is missing") ||
        !check_part(pass, __func__, part))
        return NULL;
    Model *model = session->model;
    Name *domain = name_of(model, domain_text);
    if (!REQUIRE(pass, !domain_is_default(domain), "it needs a domain other than the default one") ||
        !REQUIRE(pass, graph_opset(part.nodes[0]->graph, domain),
                 "the domain '%s' is not imported; call oh_set_opset() first", domain_text))
        return NULL;
    Name *name = name_of(model, op_type);
    Function **namesake = attribute ? model_function_slot(model, domain, name, NULL, false) : NULL;
    if (!REQUIRE(pass, !namesake || (*namesake)->body->object.erased,
                 "the model has a function '%s', which the node would call; choose another operator", op_type))
        return NULL;
    if (attribute && outline_depth(part) > LIMIT_GRAPH_DEPTH) {
        error_set(session->error, STATUS_MODEL, "subgraphs would nest more than %d deep", LIMIT_GRAPH_DEPTH);
        return NULL;
    }
    Node *node = outline_part(part, domain, name, attribute ? name_of(model, attribute) : NULL, &session->operators);
    FOR_EACH_SUBGRAPH (body, node)
        declare_inputs(session->shapes, node, body);
    return (oh_node)node;
}

static void api_infer_subgraph(oh_pass *pass, oh_graph handle)
{
    Infer *infer = session_of(pass)->infer;
    Graph *graph = AS_GRAPH(pass, handle);
    if (!graph || !REQUIRE(pass, infer, "only a shape rule can infer a subgraph") ||
        !REQUIRE(pass, graph->owner == infer->node, "the graph is no subgraph of the rule's node"))
        return;
    if (graph->inputs.count != (size_t)infer->input_count || graph->outputs.count != (size_t)infer->output_count) {
        infer_contradiction(infer, "its subgraph has %zu inputs and %zu outputs, but must have %d and %d",
                            graph->inputs.count, graph->outputs.count, infer->input_count, infer->output_count);
        return;
    }
    const Fact *results = infer_subgraph(infer, graph, infer->inputs);
    for (int32_t index = 0; index < infer->output_count; index++)
        infer->outputs[index] = results[index];
}

static void catch_up(Value *value, void *shapes)
{
    shape_type_of(shapes, value);
}

// Types come first, since sorting changes the orders that inference's queue goes by.
static bool make_writable(Session *session, const Excerpt *excerpt)
{
    for (size_t index = 0; index < excerpt->inputs.count; index++)
        catch_up(excerpt->inputs.items[index], session->shapes);
    for (size_t index = 0; index < excerpt->graphs.count; index++) {
        graph_visit_values(excerpt->graphs.items[index], catch_up, session->shapes);
        if (!sort_graph(excerpt->graphs.items[index], session->error)) {
            session->error->status = STATUS_PLUGIN;
            return false;
        }
    }
    naming_finish_excerpt(excerpt);
    return true;
}

static oh_tensor api_encode_graph(oh_pass *pass, oh_graph handle, oh_bytes *bytes)
{
    Session *session = session_of(pass);
    Graph *graph = AS_GRAPH(pass, handle);
    if (bytes)
        *bytes = (oh_bytes){0};
    if (!graph || !REQUIRE(pass, session->run, "a shape rule cannot encode a graph") ||
        !REQUIRE(pass, !object_function(&graph->object), "a function has no types of its own, and cannot be a model"))
        return NULL;
    Excerpt excerpt = excerpt_of(graph);
    const Tensor *tensor = NULL;
    if (REQUIRE(pass, !excerpt.obstacle, "%s", excerpt.obstacle) && make_writable(session, &excerpt))
        tensor = excerpt_encode(&excerpt, session->error);
    excerpt_free(&excerpt);
    if (tensor && bytes)
        *bytes = (oh_bytes){tensor->bytes, tensor->size};
    return (oh_tensor)tensor;
}

static Attachment *attachment_for(Model *model, const char *suffix)
{
    for (size_t index = 0; index < model->attachments.count; index++)
        if (strcmp(model->attachments.items[index].suffix, suffix) == 0)
            return &model->attachments.items[index];
    VECTOR_PUSH(&model->attachments, (Attachment){.suffix = name_of(model, suffix)->text});
    return &model->attachments.items[model->attachments.count - 1];
}

static const char *api_append_side_file(oh_pass *pass, const char *suffix, oh_tensor handle, uint64_t *offset)
{
    Model *model = session_of(pass)->model;
    const Tensor *tensor = AS_TENSOR(pass, handle);
    if (offset)
        *offset = 0;
    if (!tensor || !ALLOWS(pass, OH_REWRITES_NODES) ||
        !REQUIRE(pass, suffix && *suffix && !strchr(suffix, '/'), "it needs a suffix with no '/'") ||
        !REQUIRE(pass, tensor_is_readable(tensor) && tensor->type->element != ELEMENT_STRING,
                 "the tensor holds strings, or its data does not fit its shape"))
        return "";
    Attachment *attachment = attachment_for(model, suffix);
    if (!REQUIRE(pass, tensor->size <= INT64_MAX - attachment->size, "no file can be so large"))
        return "";
    if (offset)
        *offset = attachment->size;
    attachment->size += tensor->size;
    VECTOR_PUSH(&attachment->tensors, tensor);
    Text name = {0};
    text_append_string(&name, model->output_name ? model->output_name : "OUTPUT");
    text_append_string(&name, suffix);
    return session_keep_text(pass, &name);
}

void api_add_parts(oh_api *api)
{
    api->outline = api_outline;
    api->infer_subgraph = api_infer_subgraph;
    api->encode_graph = api_encode_graph;
    api->append_side_file = api_append_side_file;
}

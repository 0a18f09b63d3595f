// The values on a part's border stay in the outer graph with their names, uses and declarations, and get a twin inside.
// A subgraph sees the outer graph, so it reads constants from there, and no weight is ever copied or moved.
#include "ir/outline.h"

#include "ir/copy.h"
#include "ir/edit_internal.h"
#include "ir/naming.h"

#include <string.h>

static const char mark_key[] = "onnxhost.outlined";

typedef VECTOR(Value *) Values;

typedef struct Outliner {
    Copier copier;
    Part part;
    Graph *graph;
    uint32_t member; // the mark in Node.visit
    Values inputs, outputs;
} Outliner;

static uint32_t innermost_depth(const Node *node)
{
    uint32_t depth = node->graph->depth;
    FOR_EACH_SUBGRAPH (subgraph, node) {
        depth = depth > subgraph->depth ? depth : subgraph->depth;
        FOR_EACH_NODE (inner, subgraph) {
            uint32_t below = innermost_depth(inner);
            depth = depth > below ? depth : below;
        }
    }
    return depth;
}

uint32_t outline_depth(Part part)
{
    uint32_t depth = 0;
    for (size_t index = 0; index < part.count; index++) {
        uint32_t own = innermost_depth(part.nodes[index]);
        depth = depth > own ? depth : own;
    }
    return depth + 1;
}

bool outline_made(const Graph *body)
{
    for (size_t index = 0; body->extras && index < body->extras->metadata_count; index++)
        if (bytes_equal(body->extras->metadata[index].key, mark_key))
            return true;
    return false;
}

static void **operator_slot(Map *operators, const Name *domain, const Name *op_type)
{
    const void *key[] = {domain, op_type};
    return map_slot(operators, (const void *)key, sizeof key);
}

static void note_operators(Map *operators, const Model *model)
{
    FOR_EACH_GRAPH (graph, model)
        FOR_EACH_NODE (node, graph)
            if (!node->in_default_domain)
                *operator_slot(operators, node->domain, node->op_type) = node;
}

// A function with the name of an operator that the model uses would turn those nodes into its calls.
static Function *function_if_free(Model *model, Map *operators, Name *domain, Name *name)
{
    return *operator_slot(operators, domain, name) ? NULL : function_new(model, domain, name, NULL);
}

static Graph *new_function(const Graph *graph, Map *operators, Name *domain, Name *wanted)
{
    Model *model = graph->model;
    Function *function = function_if_free(model, operators, domain, wanted);
    for (Text name = {0}; !function; text_free(&name)) {
        text_append(&name, wanted->text, wanted->size);
        text_format(&name, "_%u", (unsigned)++wanted->derived);
        function = function_if_free(model, operators, domain, name_intern(model, name.data, name.size));
    }
    const Opsets *imports = graph_opsets(graph);
    for (size_t index = 0; index < imports->count; index++)
        VECTOR_PUSH(&function->opsets, imports->items[index]);
    Metadata mark = {.key = {(const uint8_t *)mark_key, strlen(mark_key)}, .value = {(const uint8_t *)"1", 1}};
    Extras extras = {.metadata = arena_copy(&model->arena, &mark, sizeof mark), .metadata_count = 1};
    function->body->extras = arena_copy(&model->arena, &extras, sizeof extras);
    return function->body;
}

static Value *add_twin(const Outliner *outliner, const Value *value)
{
    Value *twin = *copy_slot(&outliner->copier, value) = value_new(outliner->copier.target, value->name);
    twin->has_derived_name = value->has_derived_name;
    return twin;
}

static bool is_read_outside(const Outliner *outliner, const Value *value)
{
    FOR_EACH_USE (use, value) {
        const Node *reader = node_within(use->node ? use->node : use_graph(use)->owner, outliner->graph);
        if (!reader || reader->visit != outliner->member)
            return true;
    }
    return false;
}

// A node needs an output, so a part that nothing reads hands out what its last node makes.
static void add_results(Outliner *outliner, const Node *node, bool is_last)
{
    bool takes_all = is_last && !outliner->outputs.count;
    for (size_t index = 0; index < node->output_count; index++)
        takes_all &= !node->outputs[index] || !is_read_outside(outliner, node->outputs[index]);
    for (size_t index = 0; index < node->output_count; index++) {
        Value *value = node->outputs[index];
        Value *twin = value ? add_twin(outliner, value) : NULL;
        if (twin && (takes_all || is_read_outside(outliner, value))) {
            VECTOR_PUSH(&outliner->outputs, value);
        } else if (twin && value->declared) {
            *value_declaration(twin) = *value->declared;
            twin->declared->value = twin;
        }
    }
}

static void add_input(Value *value, void *context)
{
    Outliner *outliner = context;
    Graph *body = outliner->copier.target;
    if (!graph_encloses(value->graph, outliner->graph) || copy_of(&outliner->copier, value) != value ||
        (body->parent && value_constant(value)))
        return;
    ValueInfo info = {.value = add_twin(outliner, value)};
    graph_add_input(body, arena_copy(&body->model->arena, &info, sizeof info));
    VECTOR_PUSH(&outliner->inputs, value);
}

// The new function gets each attribute that its nodes refer to, and the call hands on that of its own caller.
static void forward_references(Node *call, const Graph *graph)
{
    FOR_EACH_NODE (node, graph) {
        for (size_t index = 0; index < node->attributes.count; index++) {
            const Attribute *attribute = &node->attributes.items[index];
            Name *name = attribute->reference;
            if (!name || attributes_named(&call->attributes, name))
                continue;
            function_set_attribute(graph->function, &(Attribute){.name = name});
            node_append_attribute(call, &(Attribute){.name = name, .reference = name, .kind = attribute->kind});
        }
        FOR_EACH_SUBGRAPH (subgraph, node)
            forward_references(call, subgraph);
    }
}

static void fill_body(Outliner *outliner)
{
    Part part = outliner->part;
    for (size_t index = 0; index < part.count; index++)
        part.nodes[index]->visit = outliner->member;
    for (size_t index = 0; index < part.count; index++)
        add_results(outliner, part.nodes[index], index + 1 == part.count);
    for (size_t index = 0; index < part.count; index++)
        node_visit_reads(part.nodes[index], add_input, outliner);
    for (size_t index = 0; index < part.count; index++)
        copy_node(&outliner->copier, part.nodes[index]);
    for (size_t index = 0; index < outliner->outputs.count; index++)
        graph_add_output(outliner->copier.target, copy_of(&outliner->copier, outliner->outputs.items[index]));
}

// What was read only within the part gives its name up to its twin.
static void erase_inner_values(const Node *node, Model *model)
{
    for (size_t index = 0; index < node->output_count; index++) {
        Value *value = node->outputs[index];
        if (!value || value->producer)
            continue;
        object_erase(model, &value->object);
        value->name->value_count--;
    }
}

static Node *replace_part(const Outliner *outliner, Name *domain, Name *op_type)
{
    Part part = outliner->part;
    Node *node = node_new(outliner->graph, part.nodes[part.count - 1], domain, op_type, 0, 0);
    for (size_t index = 0; index < part.count; index++)
        node_erase(part.nodes[index]);
    for (size_t index = 0; index < outliner->inputs.count; index++)
        node_set_input(node, index, outliner->inputs.items[index]);
    for (size_t index = 0; index < outliner->outputs.count; index++)
        node_set_output(node, index, outliner->outputs.items[index]);
    for (size_t index = 0; index < part.count; index++)
        erase_inner_values(part.nodes[index], outliner->graph->model);
    return node;
}

Node *outline_part(Part part, Name *domain, Name *op_type, Name *attribute, Map *operators)
{
    Graph *graph = part.nodes[0]->graph;
    Model *model = graph->model;
    if (!operators->table.count)
        note_operators(operators, model);
    Graph *body = attribute ? graph_new(graph) : new_function(graph, operators, domain, op_type);
    Map copies = {0};
    Outliner outliner = {.copier = {.model = model, .copies = &copies, .target = body, .is_outlined = true},
                         .part = part,
                         .graph = graph,
                         .member = model_new_visit(model)};
    fill_body(&outliner);
    Node *node = replace_part(&outliner, domain, attribute ? op_type : body->name);
    *operator_slot(operators, domain, node->op_type) = node;
    if (attribute) {
        body->name = node->name;
        Graph *const *graphs = arena_copy(&model->arena, (const void *)&body, sizeof(Graph *));
        node_append_attribute(node,
                              &(Attribute){.name = attribute, .kind = ATTRIBUTE_GRAPH, .count = 1, .graphs = graphs});
    } else {
        forward_references(node, body);
    }
    VECTOR_FREE(&outliner.inputs);
    VECTOR_FREE(&outliner.outputs);
    map_free(&copies);
    return node;
}

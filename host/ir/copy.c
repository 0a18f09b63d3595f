// Nodes and values keep their names where those are free. A function may be called many times, so its names get the
// call's in front.
//
// The recursion is as deep as graphs are nested.
#include "ir/copy.h"

#include "ir/edit.h"
#include "ir/inline.h"
#include "ir/naming.h"
#include "support/limits.h"

Value **copy_slot(const Copier *copier, const Value *value)
{
    return (Value **)map_slot(copier->copies, &value->object.serial, sizeof value->object.serial);
}

Value *copy_of(const Copier *copier, Value *value)
{
    void *copy = value ? map_get(copier->copies, &value->object.serial, sizeof value->object.serial) : NULL;
    return !copy ? value : copy == copier->node ? NULL : copy;
}

static Name *prefixed(const Copier *copier, Name *name)
{
    if (!copier->prefix)
        return name;
    Text text = {0};
    text_append(&text, copier->prefix->text, copier->prefix->size);
    text_append_string(&text, "/");
    text_append(&text, name->text, name->size);
    name = name_intern(copier->model, text.data, text.size);
    text_free(&text);
    return name;
}

// A dimension's name in a function may mean another size at each call, and the caller may have it for yet another.
static const Type *without_names(Model *model, const Type *type)
{
    if (!type)
        return NULL;
    Dim dims[LIMIT_RANK];
    for (int32_t axis = 0; axis < type->rank; axis++)
        dims[axis] = dim_is_number(type->dims[axis]) ? type->dims[axis] : dim_unknown();
    return type_make(model, type->kind, type->element, type->rank, dims, without_names(model, type->inner));
}

static ValueInfo copy_info(const Copier *copier, const ValueInfo *info, Value *copy)
{
    const Type *type = copier->prefix ? without_names(copier->model, info->type) : info->type;
    return (ValueInfo){copy, NULL, type, type == info->type ? info->encoded_type : (Bytes){0}, info->extras};
}

// A subgraph is a scope of its own. Only the graph that is dissolved can bring a clash of names. Outside the main graph
// nothing tells at once whether a name is free, so a part keeps its names, and naming_finish() settles any clash.
static void name_value(const Copier *copier, Value *copy, const Value *original)
{
    if (original->graph != copier->graph || (copier->is_outlined && copy->graph != copier->model->graph)) {
        naming_set_value(copy, original->name);
    } else {
        Name *wanted = prefixed(copier, original->name);
        // The original is not in the way. A subgraph's is about to be erased, and gives its name up for good.
        wanted->value_count -= !copier->prefix;
        naming_set_value(copy, naming_free_for_value(copy, wanted));
        wanted->value_count += !copier->prefix && copier->call;
    }
    bool gives_way = copier->prefix || (copier->is_outlined && original->output_count);
    copy->has_derived_name = original->has_derived_name || (gives_way && original->graph == copier->graph);
}

static void add_value(Value *original, void *context)
{
    const Copier *copier = context;
    bool is_dissolved = original->graph == copier->graph;
    if (is_dissolved && original->is_input)
        return;
    Value *copy = *copy_slot(copier, original) = value_new(copier->target, NULL);
    name_value(copier, copy, original);
    if (original->is_input) {
        ValueInfo info = copy_info(copier, original->declared, copy);
        graph_add_input(copier->target, arena_copy(&copier->model->arena, &info, sizeof info));
    } else if (original->declared && (original->declared->type || original->declared->extras) &&
               (is_dissolved || !original->output_count)) {
        *value_declaration(copy) = copy_info(copier, original->declared, copy);
    }
    if (original->initializer && is_dissolved)
        graph_add_constant(copy, original->initializer);
    else if (original->initializer)
        graph_add_initializer(copy, original->initializer);
    if (original->is_pinned && !is_dissolved)
        value_pin(copy);
}

static Graph *copy_subgraph(Copier copier, const Graph *graph)
{
    // What the call passes as an attribute belongs to the caller.
    if (graph->owner == copier.call) {
        copier.call = NULL;
        copier.prefix = NULL;
    }
    Graph *copy = copier.target = graph_new(copier.target);
    copy->name = graph->name;
    copy->extras = graph->extras;
    copy_contents(&copier, graph);
    for (size_t index = 0; index < graph->outputs.count; index++) {
        const Output *original = graph->outputs.items[index];
        Value *value = copy_of(&copier, original->use.value);
        Output *output = graph_add_output(copy, value);
        output->info = copy_info(&copier, &original->info, value);
        if (value->graph == copy && !value->declared)
            value->declared = &output->info;
    }
    return copy;
}

static void copy_attribute(const Copier *copier, const Attribute *own, Node *node)
{
    const Attribute *meant = inline_attribute(copier->call, own);
    if (!meant)
        return;
    Attribute copy = *meant;
    if (meant != own) {
        copy.name = own->name;
        copy.kind = meant->kind ? meant->kind : own->kind;
        copy.encoded = (Bytes){0};
    }
    if (attribute_holds_graphs(meant) && meant->count) {
        Graph **graphs = ARENA_ARRAY(&copier->model->arena, Graph *, meant->count);
        for (size_t index = 0; index < meant->count; index++)
            graphs[index] = copy_subgraph(*copier, meant->graphs[index]);
        copy.graphs = graphs;
    }
    node_append_attribute(node, &copy);
}

// An original that is about to be erased is not in the way.
static void name_node(const Copier *copier, Node *copy, const Node *original)
{
    Name *wanted = prefixed(copier, original->name);
    naming_set_node(copy, NULL);
    wanted->node_count -= !copier->prefix;
    naming_set_node(copy, naming_free_for_node(copy, wanted));
    wanted->node_count += !copier->prefix;
}

void copy_node(const Copier *copier, const Node *original)
{
    Node *anchor = original->graph == copier->graph ? copier->node : NULL;
    Node *node = node_new(copier->target, anchor, original->domain, original->op_type, 0, original->output_count);
    node->overload = original->overload;
    node->extras = original->extras;
    // A pass that changes the opset may not have come to this node yet.
    if (!copier->call || node->opset == graph_opset(original->graph, original->domain))
        node->opset = original->opset;
    // Only a graph that has other nodes already can bring a clash of names.
    if (copier->is_outlined && (!anchor || name_is_empty(original->name)))
        naming_set_node(node, original->name);
    else if (!name_is_empty(original->name))
        name_node(copier, node, original);
    for (size_t index = 0; index < original->input_count; index++)
        node_set_input(node, index, copy_of(copier, original->inputs[index].value));
    for (size_t index = 0; index < original->attributes.count; index++)
        copy_attribute(copier, &original->attributes.items[index], node);
    for (size_t index = 0; index < original->output_count; index++)
        if (original->outputs[index])
            node_set_output(node, index, copy_of(copier, original->outputs[index]));
}

// Values come first, since a pass may have left the nodes in any order.
void copy_contents(Copier *copier, const Graph *graph)
{
    graph_visit_values(graph, add_value, copier);
    FOR_EACH_NODE (node, graph)
        copy_node(copier, node);
}

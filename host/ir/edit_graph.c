// Graphs and functions: their inputs, outputs and initializers.
#include "ir/edit_internal.h"
#include "ir/naming.h"
#include "ir/version.h"

#include <string.h>

#define VECTOR_REMOVE(vector, index)                                                                                   \
    memmove((void *)((vector)->items + (index)), (const void *)((vector)->items + (index) + 1),                        \
            (--(vector)->count - (index)) * sizeof(void *))

Graph *graph_new_root(Model *model)
{
    Graph *graph = ARENA_NEW(&model->arena, Graph);
    graph->object = model_new_object(model, OBJECT_GRAPH);
    graph->model = model;
    *(model->last_graph ? &model->last_graph->next : &model->first_graph) = graph;
    model->last_graph = graph;
    model->edit_count += model->epoch > 0;
    return graph;
}

Graph *graph_new(Graph *parent)
{
    Graph *graph = graph_new_root(parent->model);
    graph->parent = parent;
    graph->function = parent->function;
    graph->depth = parent->depth + 1;
    return graph;
}

Function *function_new(Model *model, Name *domain, Name *name, Name *overload)
{
    Function **slot = model_function_slot(model, domain, name, overload, true);
    if (*slot && !(*slot)->body->object.erased)
        return NULL;
    Function *function = ARENA_NEW(&model->arena, Function);
    *function = (Function){.body = graph_new_root(model), .domain = domain, .overload = overload};
    function->body->function = function;
    function->body->name = name;
    VECTOR_PUSH(&model->functions, function);
    if (model->epoch)
        model_require_ir_version(model, ir_version_for_function(function));
    return *slot = function;
}

void graph_touch(Graph *graph)
{
    Model *model = graph->model;
    if (!model->epoch)
        return;
    model->edit_count++;
    if (!model->rewired.count || model->rewired.items[model->rewired.count - 1] != graph)
        VECTOR_PUSH(&model->rewired, graph);
}

static void erase_value(Value *value, void *model)
{
    // A pin is a use that no list of outputs has, so nothing else would release it.
    for (Use *use = value->is_pinned ? value->first_use : NULL, *next; use; use = next) {
        next = use->next;
        if (!use->node)
            use_set(use, NULL);
    }
    object_erase(model, &value->object);
}

void graph_erase(Graph *graph)
{
    graph_touch(graph);
    graph_visit_values(graph, erase_value, graph->model);
    for (size_t index = 0; index < graph->outputs.count; index++)
        use_set(&graph->outputs.items[index]->use, NULL);
    graph->outputs.count = 0;
    while (graph->first)
        node_erase(graph->first);
    if (graph->function && !graph->parent)
        for (size_t index = 0; index < graph->function->attributes.count; index++)
            attribute_erase_graphs(&graph->function->attributes.items[index], NULL);
    object_erase(graph->model, &graph->object);
}

void value_touch(Value *value)
{
    Model *model = value->graph->model;
    if (!model->epoch)
        return;
    model->edit_count++;
    VECTOR_PUSH(&model->redeclared, value);
}

void graph_add_input(Graph *graph, ValueInfo *info)
{
    info->value->is_input = true;
    info->value->declared = info;
    VECTOR_PUSH(&graph->inputs, info);
    if (graph->model->epoch && graph->model->ir_version < IR_UNLISTED_INITIALIZERS)
        VECTOR_PUSH(&graph->listed_inputs, info);
    value_touch(info->value);
    graph_touch(graph);
}

void graph_remove_input(Graph *graph, size_t index)
{
    ValueInfo *info = graph->inputs.items[index];
    Value *value = info->value;
    VECTOR_REMOVE(&graph->inputs, index);
    for (size_t listed = graph->listed_inputs.count; listed--;)
        if (graph->listed_inputs.items[listed] == info)
            VECTOR_REMOVE(&graph->listed_inputs, listed);
    value->is_input = false;
    value->declared = NULL;
    if (value->initializer)
        value_touch(value);
    else
        VECTOR_PUSH(&graph->model->orphans, value);
    graph_touch(graph);
}

void graph_add_initializer(Value *value, const Tensor *tensor)
{
    Graph *graph = value->graph;
    if (!value->initializer) {
        value->index = (uint32_t)graph->initializers.count;
        VECTOR_PUSH(&graph->initializers, value);
    }
    value->initializer = tensor;
    if (graph->model->epoch) {
        naming_derive_value(value);
        model_require_ir_version(graph->model, IR_UNLISTED_INITIALIZERS);
    }
    value_touch(value);
}

void graph_erase_initializer(Value *value)
{
    object_erase(value->graph->model, &value->object);
    value->graph->model->edit_count++;
}

static Output *new_output(Graph *graph, Value *value)
{
    Output *output = ARENA_NEW(&graph->model->arena, Output);
    output->graph = graph;
    output->info.value = value;
    use_set(&output->use, value);
    return output;
}

Output *graph_add_output(Graph *graph, Value *value)
{
    Output *output = new_output(graph, value);
    VECTOR_PUSH(&graph->outputs, output);
    graph_touch(graph);
    return output;
}

void graph_remove_output(Graph *graph, size_t index)
{
    use_set(&graph->outputs.items[index]->use, NULL);
    VECTOR_REMOVE(&graph->outputs, index);
    graph_touch(graph);
}

void value_pin(Value *value)
{
    if (!value->is_pinned)
        new_output(value->graph, value);
    value->is_pinned = true;
}

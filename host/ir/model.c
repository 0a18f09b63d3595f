// A model's lifetime.
#include "ir/model.h"

#include "ir/edit.h"

Model *model_new(void)
{
    Model *model = memory_new(1, sizeof *model);
    model->graph = graph_new_root(model);
    return model;
}

void model_free(Model *model)
{
    if (!model)
        return;
    for (size_t index = model->resources.count; index--;)
        model->resources.items[index].release(model->resources.items[index].object);
    for (Graph *graph = model->first_graph; graph; graph = graph->next) {
        VECTOR_FREE(&graph->inputs);
        VECTOR_FREE(&graph->outputs);
        VECTOR_FREE(&graph->initializers);
        VECTOR_FREE(&graph->value_infos);
        VECTOR_FREE(&graph->listed_inputs);
    }
    for (size_t index = 0; index < model->functions.count; index++)
        VECTOR_FREE(&model->functions.items[index]->opsets);
    VECTOR_FREE(&model->functions);
    VECTOR_FREE(&model->encoded_functions);
    VECTOR_FREE(&model->opsets);
    VECTOR_FREE(&model->resources);
    for (size_t index = 0; index < model->attachments.count; index++)
        VECTOR_FREE(&model->attachments.items[index].tensors);
    VECTOR_FREE(&model->attachments);
    VECTOR_FREE(&model->epoch_passes);
    VECTOR_FREE(&model->dirty_nodes);
    VECTOR_FREE(&model->redeclared);
    VECTOR_FREE(&model->moved_outputs);
    VECTOR_FREE(&model->rewired);
    VECTOR_FREE(&model->orphans);
    table_free(&model->names);
    table_free(&model->types);
    map_free(&model->symbols);
    map_free(&model->functions_by_name);
    map_free(&model->constant_tensors);
    map_free(&model->shared_attributes);
    arena_free(&model->node_arena);
    arena_free(&model->slot_arena);
    arena_free(&model->value_arena);
    arena_free(&model->name_arena);
    arena_free(&model->arena);
    free(model);
}

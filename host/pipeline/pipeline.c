#include "pipeline/pipeline.h"

Step *pipeline_add_step(Pipeline *pipeline, const char *name, const Place *place, Error *error)
{
    if (pipeline->steps.count == LIMIT_STEPS) {
        (void)FAIL_AT(place, error, "a pipeline can have at most %d passes", LIMIT_STEPS);
        return NULL;
    }
    Step *step = ARENA_NEW(&pipeline->arena, Step);
    *step = (Step){.name = name, .place = place, .params_place = place};
    VECTOR_PUSH(&pipeline->steps, step);
    return step;
}

void pipeline_free(Pipeline *pipeline)
{
    for (size_t index = 0; index < pipeline->steps.count; index++)
        pass_free(&pipeline->steps.items[index]->run);
    for (size_t index = 0; index < pipeline->documents.count; index++)
        json_decref(pipeline->documents.items[index]);
    VECTOR_FREE(&pipeline->steps);
    VECTOR_FREE(&pipeline->plugins);
    VECTOR_FREE(&pipeline->documents);
    arena_free(&pipeline->arena);
}

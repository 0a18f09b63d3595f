// The numbers that a model hands out.
#include "ir/model.h"

Object model_new_object(Model *model, ObjectKind kind)
{
    if (model->serial == UINT32_MAX)
        memory_exhausted();
    return (Object){.kind = (uint8_t)kind, .serial = ++model->serial};
}

uint32_t model_new_visit(Model *model)
{
    return ++model->visit;
}

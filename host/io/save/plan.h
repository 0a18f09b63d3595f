// Which files a write makes and removes. Everything that can be refused is refused here, before a byte is written.
#ifndef HOST_IO_SAVE_PLAN_H
#define HOST_IO_SAVE_PLAN_H

#include "io/save/claims.h"
#include "io/save/leftovers.h"
#include "io/write/writer.h"

typedef struct SideOutput {
    OutputFile output;
    Bytes contents;
    const Attachment *attachment; // in place of `contents`, or NULL
    bool is_named_after_model;
} SideOutput;

typedef struct SavePlan {
    OutputFile model;
    OutputFile data; // in use if the writer's `data_size` is not 0
    VECTOR(SideOutput) sides;
    bool is_in_place; // whether the output is the input
    Claims *claims;
    Leftovers leftovers;
    VECTOR(const DataFile *) obsolete; // the data files of a model that is rewritten in place, which nothing needs then
} SavePlan;

// Leaves the writer measured. Free the plan even if this fails.
bool save_plan_make(SavePlan *plan, Writer *writer, Claims *claims, const WriteOptions *options);
void save_plan_free(SavePlan *plan);

#endif

// The parameters of set_shapes that would make a model's inputs static, with sizes as examples.
#ifndef HOST_DRIVER_INFO_FIXING_H
#define HOST_DRIVER_INFO_FIXING_H

#include "driver/info/survey.h"

typedef struct Fix {
    const Name *name; // of a dimension, or of an input
    bool is_shape;    // whether it is an input's whole shape, and not a dimension's size
    Text value;
} Fix;

typedef VECTOR(Fix) Fixes;

// Dimensions first, then shapes.
Fixes fixing_find(const Survey *survey);
void fixing_free(Fixes *fixes);

// Appends it as a member of a JSON object.
void fixing_append_json(Text *json, const Fix *fix);

// Whether a model has each input and dimension that the fixes name.
bool fixing_applies_to(const Survey *survey, const Fixes *fixes);

#endif

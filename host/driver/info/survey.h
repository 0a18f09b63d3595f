// What --info tells of a model at one moment. It is a copy, so it outlasts the passes' edits.
#ifndef HOST_DRIVER_INFO_SURVEY_H
#define HOST_DRIVER_INFO_SURVEY_H

#include "driver/info/cost.h"

enum {
    SURVEY_LARGEST = 10
};

// An input, an output or a weight.
typedef struct Listed {
    const Name *name;
    const Type *type;
    const Type *default_type; // of an input that has a default
    uint64_t bytes;           // of a weight
} Listed;

typedef VECTOR(Listed) Listing;

typedef struct WeightTotal {
    const char *element; // its type's name
    size_t tensors;
    double elements, bytes;
} WeightTotal;

typedef struct Survey {
    int64_t ir_version;
    Text producer; // its name and version, escaped
    Opsets opsets;
    Listing inputs, outputs;
    size_t nodes, subgraphs, functions;
    VECTOR(WeightTotal) weights; // by element type, the most bytes first
    Listing largest;
    Cost cost;
} Survey;

// It reads no tensor's contents. The result lasts as long as the process.
Survey *survey_take(Model *model, Shapes *shapes);

// How an import's domain is shown.
const char *survey_domain(const Opset *opset);

// The multiply-adds as an expression of the inputs' dimensions; NULL if they are a number, or have none.
const char *survey_formula(const Survey *survey);

// Appends a JSON object, or null for NULL.
void survey_append_json(Text *json, const Survey *survey);

#endif

// A shape as a user types it.
#ifndef SET_SHAPES_TYPED_H
#define SET_SHAPES_TYPED_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

enum {
    MOST_DIMS = 64
};

typedef struct Shape {
    int32_t rank;
    oh_dim dims[MOST_DIMS]; // unknown where the user wrote "?"
} Shape;

// Reads "1x16", "?x16" or "scalar".
bool typed_parse(const char *text, Shape *shape);

// What a shape in another tool's spelling, such as "[1, 3, -1, 224]", is in ours; NULL if there is no telling.
const char *typed_respell(oh_pass *pass, const char *text);

#endif

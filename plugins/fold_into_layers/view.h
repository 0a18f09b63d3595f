// Follows axes through a node that only rearranges elements, as exports put between a layer and its Pad or its bias.
#ifndef FOLD_INTO_LAYERS_VIEW_H
#define FOLD_INTO_LAYERS_VIEW_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

enum {
    MOST_AXES = 8
};

// A Transpose, or an Unsqueeze or a Reshape that adds and removes axes of size 1.
typedef struct View {
    oh_node node;               // NULL for the view that changes nothing
    int32_t from_rank, to_rank; // at most MOST_AXES
    int32_t places[MOST_AXES];  // of each input axis in the result; -1 for one of size 1 that is not followed
} View;

// Fills in a view whose node and `to_rank` are set. False if the node is none, or could not read `source`, which
// differs from its input in sizes alone.
bool view_describe(oh_pass *pass, View *view, oh_value source);

// Makes the view read `source`, and returns its new result.
oh_value view_redirect(oh_pass *pass, const View *view, oh_value source);

// Whether a node is a Transpose or any kind of Reshape of `data`. If so, `axis`, which counts from the end, becomes
// that axis in the result, or lies outside the result if the node splits it or merges it with another.
bool view_follow_axis(oh_pass *pass, oh_node node, oh_value data, int32_t *axis);

#endif

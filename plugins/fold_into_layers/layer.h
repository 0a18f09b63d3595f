// Conv, ConvTranspose, Gemm and MatMul as one kind of thing: a constant weight whose first two axes index the channels
// that go in and those that come out, and perhaps a bias.
#ifndef FOLD_INTO_LAYERS_LAYER_H
#define FOLD_INTO_LAYERS_LAYER_H

#include "chain.h"

// The input or the output.
typedef struct Side {
    Layout layout;
    bool is_first_axis; // of the weight; else it is the second, within the group that the first selects
} Side;

typedef struct Layer {
    oh_node node;
    oh_tensor weight;
    int64_t rows, columns, groups; // the weight's first two sizes
    Side in, out;
    bool takes_bias;
    bool sees_only_input; // every output sums all taps, none of which is padding
    double alpha, beta;   // a Gemm's
} Layer;

// False if the node is no such layer.
bool layer_find(oh_pass *pass, oh_node node, Layer *layer);

// Reads the bias, times beta, or a 0 if there is none. False unless it is a constant with a number for each channel or
// one for all.
bool layer_read_bias(oh_pass *pass, const Layer *layer, Vector *bias);

// Reads the whole weight, and returns its largest magnitude. Unless `shift` is NULL, it also adds to `sums`, which has
// a number for each output channel, what the layer makes of that input.
double layer_survey(oh_pass *pass, const Layer *layer, const Vector *shift, Vector *sums);

// Whether layer_scale() can take a factor for each channel of that side.
bool layer_can_scale(const Layer *layer, const Side *side);

// Puts a Mul before the weight, for fold_constants to fold.
void layer_scale(oh_pass *pass, const Layer *layer, const Side *side, const Vector *scale, Vector *scratch);

#endif

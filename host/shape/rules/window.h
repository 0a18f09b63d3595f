// The sliding window of a convolution or a pool, as its attributes describe it. Tensors are laid out as batch, channels
// and then the spatial axes.
#ifndef HOST_SHAPE_RULES_WINDOW_H
#define HOST_SHAPE_RULES_WINDOW_H

#include "shape/rules/operands.h"

typedef enum Padding {
    PADDING_EXPLICIT,
    PADDING_VALID,
    PADDING_SAME,
} Padding;

// The window along one spatial axis.
typedef struct Slide {
    Dim input; // unknown where the attributes can be read in two ways
    Dim span;  // the kernel's size with the gaps that dilation makes
    Dim stride, pad_before, pad_after, output_padding;
    bool has_gaps;
} Slide;

typedef struct Window {
    int32_t rank; // of the whole input
    Padding padding;
    Slide *slides; // one for each spatial axis
} Window;

enum {
    NO_WEIGHTS = -1
};

// Reads the window over input 0; `weights` is the input that holds the kernel. False if the rank is unknown or the
// attributes contradict it.
bool window_read(Infer *infer, int32_t weights, Window *window);

// The size of the padded input less that of the window: how far the window can move.
Dim window_travel(const Infer *infer, const Slide *slide);

// How many whole windows fit.
Dim window_positions(const Infer *infer, const Slide *slide);

// The size that has as many positions as the input has elements: what a transposed window gives.
Dim window_coverage(const Infer *infer, const Slide *slide);

#endif

// Moves a model to another opset with its meaning kept.
//
//     changes.c       the one table: a row for each change of each operator, with its way up and its way down
//     model.c         the walk over a model, its imports, and the refusal
//     functions.c     the functions that can be converted only where they are called
//     steps.c         one node's way through the rows, and all that the operator table tells by itself
//     misfits.c       finds the element types that the other opset does not take
//     widening.c      computes in wider ones
//     site.c          what the ways share; references.c, what a function's callers give and leave out
//     operands.c, axes.c, indices.c, reshaping.c, flattening.c, resize.c, pools.c, quantization.c, modes.c,
//     experimental.c  the ways, by family
#ifndef LIB_OPSETS_OPSETS_H
#define LIB_OPSETS_OPSETS_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

enum {
    OLDEST_OPSET = 7
};

// Zero the fields after `unwanted`.
typedef struct Conversion {
    oh_pass *pass;
    int32_t to;
    bool only_raises; // a function that is past `to` stays there
    bool inlines;     // the calls of a function that cannot be converted without knowing them
    bool keeps_empty; // adds nodes where a Reshape may need `allowzero`
    // Tried on a node that no row takes further: see spellings.h. It may be NULL.
    bool (*spell_out)(oh_pass *pass, oh_node node, const char **why);
    const oh_setting *unwanted; // operators to spell out although the opset has them; may be NULL

    int32_t nearest;      // after a refusal: the opset that all refused nodes can reach
    bool needs_allowzero; // a Reshape of the result has such nodes, or else may be wrong for an empty tensor
} Conversion;

// Converts the model and its functions. The IR version rises only as far as the result needs. False if a node was
// refused: each is then a problem, and the caller must fail the pass.
// Needs: OH_REWRITES_NODES and OH_CHANGES_OPSET. It uses the tags of nodes, of functions and of their inputs.
bool opsets_convert(Conversion *conversion);

#endif

// The table of changes, and the ways that its rows name.
#ifndef LIB_OPSETS_CHANGES_H
#define LIB_OPSETS_CHANGES_H

#include "lib/operators/operators.h"
#include "site.h"

enum {
    MOST_VERSIONS = 9
};

// What one operator's versions changed. A way may be NULL, and need not do what steps.c does for every change.
//
// At an operator's first version, `down` turns it into an older operator, and `up` is for a node from before, which
// only a runtime knew. At a version that deprecates it, `up` replaces it. Without these the node is spelled out.
typedef struct Change {
    const char *op_type;
    int8_t versions[MOST_VERSIONS]; // of the default domain, ending at a 0
    Way *up, *down;
    const char *domain; // of an operator outside the default domain whose meaning follows that domain's opset
} Change;

// In the order of strcmp() by operator.
extern const Change changes[];
extern const size_t change_count;

// NULL if the operator did not change in that opset.
const Change *change_find(const char *domain, const char *op_type, int32_t version);

// steps.c

// Whether a node of this operator is certain to mean the same in both opsets, and to be valid there.
bool steps_are_idle(const char *domain, const char *op_type, int32_t from, int32_t to);

// Whether ONNX has the operator in neither opset, and no row knows it.
bool steps_are_foreign(const char *op_type, int32_t from, int32_t to);

// Takes a node from `site->from` to `site->to`, or as far as it gets before it is RESTATED or REFUSED.
Outcome steps_take(Site *site);

// functions.c

// Dooms the function that a graph is or lies in, if there is one.
void functions_doom(oh_pass *pass, oh_graph graph);
bool functions_is_doomed(oh_pass *pass, oh_graph graph);

// Inlines and erases the doomed functions, and takes their nodes off a list of refused Sites. False if there is none,
// or if a call has to stay.
bool functions_inline(oh_pass *pass, oh_buffer *refusals);

// misfits.c

// Why a version does not take the types that the node has; NULL if it does, or they are unknown.
const char *types_misfit(const Site *site, const Schema *own, const Schema *other);

// Whether a call of the node's function may give it such types.
bool types_may_misfit(const Site *site, const Schema *own, const Schema *other);

// widening.c

// Lets the node compute in types that `other` takes. False, with no edit, if that would not be exact.
bool types_widen(Site *site, const Schema *own, const Schema *other);

// operands.c
Way axes_up, clip_up, clip_down, constant_down, dft_up, dft_down, dropout_mask_up, dropout_mask_down, dropout_ratio_up,
    dropout_ratio_down, gemm_bias_down, pad_up, pad_down, pad_axes_down, reduce_down, slice_up, slice_down,
    squeeze_down, top_k_up, top_k_down, unsqueeze_up;

// axes.c
Way axis_down, axes_down, scan_axes_down, slice_axes_down, top_k_axis_down;

bool axes_are_valid(const int64_t *axes, int32_t count, int32_t rank);

// Gives an input that has `parts` lists of items for some axes such lists for all, with the rest from `others`.
void axes_spread(const Site *site, int32_t index, oh_value others, const int64_t *axes, int32_t count, int32_t parts);

// indices.c
Way gather_down, one_hot_down, scatter_up, scatter_elements_down;

// reshaping.c
Way reshape_down, shape_down, split_up, split_down, split_count_up, split_count_down;

// flattening.c
Way batch_normalization_spatial_up, batch_normalization_training_up, batch_normalization_training_down,
    quantized_softmax_up, quantized_softmax_down, softmax_up, softmax_down;

// resize.c
Way resize_first_down, resize_modes_up, resize_modes_down, resize_gaps_up, resize_gaps_down, resize_axes_down,
    resize_symmetric_down, upsample_scales_up, upsample_scales_down, upsample_up;

// quantization.c
Way cast_infinity, dequantize_type_down, per_axis_down, quantize_precision_down, quantize_type_down, rounding_down;

// pools.c
Way ceil_mode_down, dilations_down, last_window_down, max_pool_indices_down;

// modes.c
Way attention_mask_up, attention_mask_down, bit_shift_down, broadcast_down, gemm_rank_down, grid_sample_up,
    grid_sample_down, hamming_up, hamming_down, if_shapes_down, mean_variance_up, mean_variance_down, mod_down,
    optional_get_down, optional_has_down, optionals_down, pad_wrap_down, roi_align_up, roi_align_down, scan_batch,
    scatter_mean_down, scatter_reduction_down;

// experimental.c
Way affine_up, became_standard, crop_up, dynamic_slice_up, image_scaler_up, parametric_softplus_up, scale_up,
    scaled_tanh_up, withdrawn;

#endif

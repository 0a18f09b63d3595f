// Types and shapes. They are always current, and sound: what they state holds at run time. Types are immutable. A NULL
// type is unknown, and every function takes one. A *bad dimension* is one that is not zeroed and came neither from
// oh_number() nor from the host.
#ifndef ONNXHOST_TYPES_H
#define ONNXHOST_TYPES_H

#include "abi.h"

// The inferred type of a value, or the type of a tensor. NULL if nothing is known, or for NULL. In a shape rule only
// the node's inputs are known. A pass that declares neither OH_REWRITES_NODES nor OH_CHANGES_OPSET also sees the shapes
// that the model declares behind an operator with no rule, which may be stale.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_type oh_type_of(oh_pass *pass, oh_object object)
{
    return pass->api->type_of(pass, object);
}

// The type that the model itself declares for a value, which may be stale; NULL if there is none.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_type oh_declared_type(oh_pass *pass, oh_value value)
{
    return pass->api->declared_type(pass, value);
}

// OH_TENSOR_TYPE, OH_SEQUENCE_TYPE and so on; 0 if unknown.
// Fails: on a bad handle.
static inline int32_t oh_type_kind(oh_pass *pass, oh_type type)
{
    return pass->api->type_kind(pass, type);
}

// The element type of a tensor or of a map's keys; 0 if unknown.
// Fails: on a bad handle.
static inline int32_t oh_type_element(oh_pass *pass, oh_type type)
{
    return pass->api->type_element(pass, type);
}

// A tensor's rank; -1 if it is unknown or this is no tensor.
// Fails: on a bad handle.
static inline int32_t oh_type_rank(oh_pass *pass, oh_type type)
{
    return pass->api->type_rank(pass, type);
}

// One dimension; a negative axis counts from the end. Unknown if the rank is, or if the axis is out of range.
// Memory: its symbol lasts as long as the model.
// Fails: on a bad handle.
static inline oh_dim oh_type_dim(oh_pass *pass, oh_type type, int32_t axis)
{
    return pass->api->type_dim(pass, type, axis);
}

// What a sequence, an optional or a map holds; else NULL.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_type oh_type_inner(oh_pass *pass, oh_type type)
{
    return pass->api->type_inner(pass, type);
}

// A type. A tensor takes `element`, which may be 0, `rank`, which may be -1, and `dims`, which may be NULL for all
// unknown. A map takes `element` for its keys. A map, a sequence and an optional take `inner`. The rest is ignored.
// Memory: the host copies the dimensions. The handle lasts as long as the model.
// Fails: on a bad handle or dimension, a kind that is unknown or OH_OPAQUE_TYPE, or a negative element type; on a
// negative size, which in a shape rule is a contradiction instead; or in `check`.
static inline oh_type oh_make_type(oh_pass *pass, int32_t kind, int32_t element, int32_t rank, const oh_dim *dims,
                                   oh_type inner)
{
    return pass->api->make_type(pass, kind, element, rank, dims, inner);
}

// The type as text for a message, such as "float[batch,768]".
// Memory: the host owns the string, which lasts until the callback returns.
// Fails: on a bad handle.
static inline const char *oh_type_text(oh_pass *pass, oh_type type)
{
    return pass->api->type_text(pass, type);
}

// The dimension that the model's inputs call `name`.
// Memory: its symbol lasts as long as the model.
// Fails: on NULL, or in `check`.
static inline oh_dim oh_dim_named(oh_pass *pass, const char *name)
{
    return pass->api->dim_named(pass, name);
}

// The name or expression that a symbolic dimension is written as; NULL for a number or one with no name.
// Memory: the host owns the string, which lasts as long as the model.
// Fails: on a bad dimension.
static inline const char *oh_dim_text(oh_pass *pass, oh_dim dim)
{
    return pass->api->dim_text(pass, dim);
}

// Arithmetic on dimensions, from OH_ADD to OH_BROADCAST. An overflow or a division by zero gives an unknown.
// Memory: its symbol lasts as long as the model.
// Fails: on a bad dimension or any other operation, or in `check`.
static inline oh_dim oh_dim_compute(oh_pass *pass, int32_t operation, oh_dim a, oh_dim b)
{
    return pass->api->dim_compute(pass, operation, a, b);
}

// Whether a <= b can be proved.
// Fails: on a bad dimension, or in `check`.
static inline int32_t oh_dim_at_most(oh_pass *pass, oh_dim a, oh_dim b)
{
    return pass->api->dim_at_most(pass, a, b);
}

// One element, in row-major order, of a small integer tensor that inference tracks, such as a Reshape's target; else
// unknown, as for NULL.
// Memory: its symbol lasts as long as the model.
// Fails: on a bad handle.
static inline oh_dim oh_known_element(oh_pass *pass, oh_value value, int64_t index)
{
    return pass->api->known_element(pass, value, index);
}

// A new tensor with the value's contents, if it is small and inference knows all of them exactly; else NULL, as for
// NULL.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_tensor oh_evaluated(oh_pass *pass, oh_value value)
{
    return pass->api->evaluated(pass, value);
}

// In a shape rule, states the type of one of the node's outputs; one that the node lacks is ignored.
// Fails: on a bad handle, or outside a shape rule.
static inline void oh_infer_output(oh_pass *pass, int32_t index, oh_type type)
{
    pass->api->infer_output(pass, index, type);
}

#if OH_ABI_LEVEL >= 2

// A node that the pass's edits have left unable to run, with `*why` its description and the cause; NULL if inference
// finds none. The host blames the plugin for such a node, so a pass that follows a user's instructions asks first.
// Level: 2.
// Needs: OH_REWRITES_NODES.
// Memory: the host owns the string, which lasts until the callback returns.
// Fails: if `why` is NULL.
static inline oh_node oh_broken_node(oh_pass *pass, const char **why)
{
    return pass->api->broken_node(pass, why);
}

#endif

#endif

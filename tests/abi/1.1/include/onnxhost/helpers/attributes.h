// Attributes by kind. Inside a function an attribute may refer to the caller's and so have no value: test for that
// with oh_has_references() first, because reading it here fails the pass rather than give the default.
#ifndef ONNXHOST_HELPERS_ATTRIBUTES_H
#define ONNXHOST_HELPERS_ATTRIBUTES_H

#include "../edit.h"
#include "../graph.h"
#include "messages.h"

#include <string.h>

// Whether a node has an attribute, as a value or as a reference.
static inline int32_t oh_has_attribute(oh_pass *pass, oh_node node, const char *name)
{
    return oh_get_attribute(pass, node, name).name != NULL;
}

// Whether any of a node's attributes refers to the caller's.
static inline int32_t oh_has_references(oh_pass *pass, oh_node node)
{
    const char *name = NULL;
    for (int32_t index = 0; (name = oh_attribute_name(pass, node, index)) != NULL; index++)
        if (oh_get_attribute(pass, node, name).reference)
            return 1;
    return 0;
}

// The items of an attribute of that kind, or NULL if it is absent. `count` may be NULL. Another kind fails the pass.
static inline const void *oh_attribute_items(oh_pass *pass, oh_node node, const char *name, int32_t kind,
                                             int32_t *count)
{
    oh_attribute attribute = oh_get_attribute(pass, node, name);
    int32_t usable = attribute.name && !attribute.reference && attribute.kind == kind;
    if (attribute.reference)
        oh_misuse(pass, "it read the attribute '%s', which refers to the caller's, as a value", name);
    else if (attribute.name && !usable)
        oh_fail(pass, "the attribute '%s' of %s '%s' is of the wrong kind", name, oh_op_type(pass, node),
                oh_name(pass, node));
    if (count)
        *count = usable ? attribute.count : 0;
    return usable ? attribute.items : NULL;
}

// An integer attribute, or `fallback` if it is absent.
static inline int64_t oh_attribute_int(oh_pass *pass, oh_node node, const char *name, int64_t fallback)
{
    const int64_t *item = (const int64_t *)oh_attribute_items(pass, node, name, OH_ATTRIBUTE_INT, NULL);
    return item ? *item : fallback;
}

// A float attribute, or `fallback` if it is absent.
static inline float oh_attribute_float(oh_pass *pass, oh_node node, const char *name, float fallback)
{
    const float *item = (const float *)oh_attribute_items(pass, node, name, OH_ATTRIBUTE_FLOAT, NULL);
    return item ? *item : fallback;
}

// A string attribute, or `fallback` if it is absent.
static inline const char *oh_attribute_string(oh_pass *pass, oh_node node, const char *name, const char *fallback)
{
    const oh_bytes *item = (const oh_bytes *)oh_attribute_items(pass, node, name, OH_ATTRIBUTE_STRING, NULL);
    return item ? (const char *)item->data : fallback;
}

// A list of integers; NULL, with a count of 0, if it is absent. An empty list may be NULL too.
static inline const int64_t *oh_attribute_ints(oh_pass *pass, oh_node node, const char *name, int32_t *count)
{
    return (const int64_t *)oh_attribute_items(pass, node, name, OH_ATTRIBUTE_INTS, count);
}

// Sets an attribute of any kind.
static inline void oh_set_items(oh_pass *pass, oh_node node, const char *name, int32_t kind, int32_t count,
                                const void *items)
{
    oh_attribute attribute = {name, kind, count, items, NULL};
    oh_set_attribute(pass, node, &attribute);
}

// Sets an integer attribute.
static inline void oh_set_int(oh_pass *pass, oh_node node, const char *name, int64_t number)
{
    oh_set_items(pass, node, name, OH_ATTRIBUTE_INT, 1, &number);
}

// Sets a float attribute.
static inline void oh_set_float(oh_pass *pass, oh_node node, const char *name, float number)
{
    oh_set_items(pass, node, name, OH_ATTRIBUTE_FLOAT, 1, &number);
}

// Sets a string attribute.
static inline void oh_set_string(oh_pass *pass, oh_node node, const char *name, const char *text)
{
    oh_bytes item = {text, text ? strlen(text) : 1}; // so that the host refuses NULL
    oh_set_items(pass, node, name, OH_ATTRIBUTE_STRING, 1, &item);
}

// Sets a list of integers.
static inline void oh_set_ints(oh_pass *pass, oh_node node, const char *name, int32_t count, const int64_t *numbers)
{
    oh_set_items(pass, node, name, OH_ATTRIBUTE_INTS, count, numbers);
}

#endif

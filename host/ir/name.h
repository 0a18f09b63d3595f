// The string table. Equal names are the same pointer, and a name carries what the model knows about it.
#ifndef HOST_IR_NAME_H
#define HOST_IR_NAME_H

#include "ir/object.h"

// A NULL Name is a field that is absent, which is not the same as one that is present and empty.
typedef struct Name {
    Value *value;         // the main graph's value of this name, perhaps erased; while reading, the innermost one
    uint32_t size;        // a name may hold NUL bytes
    uint32_t node_count;  // living nodes that have it
    uint32_t value_count; // values that have it, erased ones too, in any graph
    uint32_t derived;     // how many new names have been derived from it
    uint32_t operator_of; // living nodes that have it as their operator
    char text[];          // followed by a NUL byte
} Name;

Name *name_intern(Model *model, const void *text, size_t size);
Name *name_of(Model *model, const char *text);

// NULL if the table lacks it.
Name *name_find(const Model *model, const void *text, size_t size);

static inline const char *name_text(const Name *name)
{
    return name ? name->text : "";
}

static inline bool name_is_empty(const Name *name)
{
    return !name || !name->size;
}

// Whether the name, or "" for NULL, is exactly `text`.
static inline bool name_is(const Name *name, const char *text)
{
    size_t size = name ? name->size : 0;
    for (size_t at = 0; at < size; at++)
        if (!text[at] || text[at] != name->text[at])
            return false;
    return !text[size];
}

#endif

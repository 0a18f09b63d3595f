// What the parts of a model have in common.
#ifndef HOST_IR_OBJECT_H
#define HOST_IR_OBJECT_H

#include "support/text.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Model Model;
typedef struct Graph Graph;
typedef struct Node Node;
typedef struct Value Value;
typedef struct Tensor Tensor;

// The numbers are arbitrary, so that a stray pointer is unlikely to pass for a handle.
typedef enum ObjectKind {
    OBJECT_GRAPH = 0xB1,
    OBJECT_NODE,
    OBJECT_VALUE,
    OBJECT_TENSOR,
    OBJECT_TYPE,
} ObjectKind;

// The first member of everything that a plugin can hold a handle to. An erased object stays in the model's arena, so
// a stale handle can be recognised.
typedef struct Object {
    uint8_t kind;
    bool erased;
    uint16_t erased_in; // the model's `epoch` at the time
    uint32_t serial;    // counts up from 1 in the order of creation, over all kinds
} Object;

typedef struct Metadata {
    Bytes key, value;
    Bytes unknown;
} Metadata;

// The seldom used fields of a message; most objects have none and point to NULL.
typedef struct Extras {
    Bytes doc;
    Metadata *metadata;
    size_t metadata_count;
    Bytes unknown; // every field that the IR does not model, in wire format, to be written back as it is
} Extras;

#endif

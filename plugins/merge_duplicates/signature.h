// What a node computes, as bytes: two pure nodes with the same signature have the same results.
#ifndef MERGE_DUPLICATES_SIGNATURE_H
#define MERGE_DUPLICATES_SIGNATURE_H

#include "contents.h"

#include <stdbool.h>

typedef struct Signature {
    oh_pass *pass;
    Contents *contents;
    oh_buffer bytes;
    oh_buffer names, fallback; // scratch
} Signature;

// Fills `bytes` for a node of the operator table or a call, as a key for oh_remember(). False if the node holds a
// graph. An input that has a tag is known by that.
bool signature_make(Signature *signature, oh_node node);

#endif

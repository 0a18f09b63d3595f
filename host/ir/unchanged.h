// Whether an edit would put in place what is there already. Such an edit is no change, which lets a repeat settle.
#ifndef HOST_IR_UNCHANGED_H
#define HOST_IR_UNCHANGED_H

#include "ir/model.h"

// Whether two tensors have the same type and bits. No producer is run to find out, so a produced tensor is the same
// only as itself.
bool tensors_are_same(const Tensor *a, const Tensor *b);

// Whether the list has an attribute with this one's name, kind and items.
bool attributes_hold(const Attributes *attributes, const Attribute *attribute);

#endif

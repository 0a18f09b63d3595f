// What each IR version brought, as onnx.proto tells it. Edits raise the model's version by this, and lowering stops at
// it.
#ifndef HOST_IR_VERSION_H
#define HOST_IR_VERSION_H

#include "ir/model.h"

enum {
    IR_IMPORTS = 3,
    IR_UNLISTED_INITIALIZERS = 4, // before it, every initializer is an input too
    IR_ANNOTATIONS = 5,
    IR_SPARSE_TENSORS = 6,
    IR_TRAINING = 7,
    IR_FUNCTIONS = 8,
    IR_DEFAULT_ATTRIBUTES = 9,
    IR_OVERLOADS = 10,
    IR_METADATA = 10, // anywhere but on the model
    IR_DEVICES = 11,
    IR_NEWEST = 14,
};

// The oldest version that has each of these.
int64_t ir_version_for_opset(const Name *domain, int64_t opset);
int64_t ir_version_for_type(const Type *type);
int64_t ir_version_for_tensor(const Tensor *tensor);
int64_t ir_version_for_attribute(const Attribute *attribute);
int64_t ir_version_for_function(const Function *function);

// The oldest version that a model can be lowered to, once its types are inferred. Appends what needs that one. Metadata
// does not count, since an older reader skips it to no harm.
int64_t ir_version_needed(const Model *model, Text *reason);

#endif

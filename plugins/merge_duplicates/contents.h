// Sorts tensors into classes of equal type, shape and bytes, and reads as little of them as it can.
#ifndef MERGE_DUPLICATES_CONTENTS_H
#define MERGE_DUPLICATES_CONTENTS_H

#include <onnxhost/plugin.h>

typedef struct Contents Contents;

// Starts from what earlier runs of the pass learnt. It takes the tags of tensors.
Contents *contents_new(oh_pass *pass);

// The first tensor given that equals this one, which may be itself. One that is sparse or dear to sample equals no
// other.
oh_tensor contents_original(Contents *contents, oh_tensor tensor);

// Leaves what was learnt of large tensors to the next run, so that no round of a pipeline reads them again.
void contents_keep(Contents *contents);

// A place for the caller's own pointer about a tensor, since the tensor's tag is taken. It starts as NULL.
void **contents_note(Contents *contents, oh_tensor tensor);

#endif

// Removes the functions that no call reaches, and the imports of domains that no node is from.
#ifndef MERGE_DUPLICATES_UNUSED_H
#define MERGE_DUPLICATES_UNUSED_H

#include <onnxhost/plugin.h>

void unused_remove(oh_pass *pass);

#endif

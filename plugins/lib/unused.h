// Removes the functions that no call reaches, and the imports of domains that no node is from.
#ifndef LIB_UNUSED_H
#define LIB_UNUSED_H

#include <onnxhost/plugin.h>

void unused_remove(oh_pass *pass);

#endif

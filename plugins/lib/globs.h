// Many globs at once, as fnmatch() reads them. A name is tried only on the globs whose rarest plain part it contains,
// so the time grows with the names plus the globs, and not with their product.
#ifndef LIB_GLOBS_H
#define LIB_GLOBS_H

#include <onnxhost/plugin.h>

typedef struct Globs Globs;

// The texts must last as long as the result, which lasts until the callback returns.
Globs *globs_new(oh_pass *pass, const char *const *texts, size_t count);

// The positions in `texts` of the globs that match a name, in no order. They last until the next call.
const size_t *globs_match(Globs *globs, const char *name, size_t *count);

#endif

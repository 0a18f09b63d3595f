// A table from names to pointers, which lasts until the callback returns.
#ifndef LIB_NAMES_H
#define LIB_NAMES_H

#include <onnxhost/plugin.h>

typedef struct Names Names;

Names *names_new(oh_pass *pass);

// NULL if the name has no entry.
void *names_get(Names *names, const char *name);

void names_set(Names *names, const char *name, const void *item);

#endif

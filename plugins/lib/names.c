#include "names.h"

// The entries are kept by oh_remember(), under keys that begin with the table's address.
struct Names {
    oh_pass *pass;
    oh_buffer key; // scratch
};

Names *names_new(oh_pass *pass)
{
    Names *names = oh_alloc(pass, sizeof *names);
    names->pass = pass;
    return names;
}

static void make_key(Names *names, const char *name)
{
    const uintptr_t table = (uintptr_t)names;
    names->key.size = 0;
    oh_append(names->pass, &names->key, &table, sizeof table);
    oh_append(names->pass, &names->key, name, strlen(name));
}

void *names_get(Names *names, const char *name)
{
    make_key(names, name);
    return oh_recall(names->pass, names->key.data, names->key.size);
}

void names_set(Names *names, const char *name, const void *item)
{
    make_key(names, name);
    oh_remember(names->pass, names->key.data, names->key.size, (void *)item);
}

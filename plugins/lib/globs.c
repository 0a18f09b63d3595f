// The plain parts of all globs form a trie, and each glob hangs at the part that the fewest others share.
#include "globs.h"

#include <fnmatch.h>

typedef struct Glob {
    const char *text;
    size_t position;
    struct Glob *next;
} Glob;

typedef struct Part {
    struct Part *child, *sibling;
    char last;
    size_t sharers;
    size_t tried_by; // the number of the last name that had this part
    Glob *globs;
} Part;

struct Globs {
    oh_pass *pass;
    Part root; // has the globs with no plain part
    size_t names;
    oh_buffer found;
};

static Part *child_of(const Part *part, char byte)
{
    Part *child = part->child;
    while (child && child->last != byte)
        child = child->sibling;
    return child;
}

static Part *add_child(Globs *globs, Part *part, char byte)
{
    Part *child = child_of(part, byte);
    if (!child) {
        child = oh_alloc(globs->pass, sizeof *child);
        *child = (Part){.sibling = part->child, .last = byte};
        part->child = child;
    }
    return child;
}

// Enters the next plain part of a glob into the trie, and moves past it; NULL if there is none. All from the first
// bracket to the last is passed over, which spares parsing what is between them.
static Part *next_part(Globs *globs, const char **rest)
{
    const char *at = *rest;
    while (*at && strchr("*?[\\", *at)) {
        const char *last = *at == '[' ? strrchr(at, ']') : *at == '\\' && at[1] ? at + 1 : NULL;
        at = (last ? last : at) + 1;
    }
    Part *part = &globs->root;
    for (; *at && !strchr("*?[\\", *at); at++)
        part = add_child(globs, part, *at);
    *rest = at;
    return part == &globs->root ? NULL : part;
}

static Part *rarest_part(Globs *globs, const char *text)
{
    Part *rarest = NULL;
    for (Part *part; (part = next_part(globs, &text));)
        if (!rarest || part->sharers < rarest->sharers)
            rarest = part;
    return rarest ? rarest : &globs->root;
}

Globs *globs_new(oh_pass *pass, const char *const *texts, size_t count)
{
    Globs *globs = oh_alloc(pass, sizeof *globs);
    globs->pass = pass;
    for (size_t position = 0; position < count; position++) {
        const char *rest = texts[position];
        for (Part *part; (part = next_part(globs, &rest));)
            part->sharers++;
    }
    Glob *all = oh_alloc(pass, count * sizeof *all);
    for (size_t position = 0; position < count; position++) {
        Part *part = rarest_part(globs, texts[position]);
        all[position] = (Glob){texts[position], position, part->globs};
        part->globs = &all[position];
    }
    return globs;
}

static void try_globs(Globs *globs, Part *part, const char *name)
{
    if (part->tried_by == globs->names)
        return;
    part->tried_by = globs->names;
    for (const Glob *glob = part->globs; glob; glob = glob->next)
        if (fnmatch(glob->text, name, 0) == 0)
            oh_append(globs->pass, &globs->found, &glob->position, sizeof glob->position);
}

const size_t *globs_match(Globs *globs, const char *name, size_t *count)
{
    globs->names++;
    globs->found.size = 0;
    try_globs(globs, &globs->root, name);
    for (const char *start = name; *start; start++) {
        Part *part = &globs->root;
        for (const char *at = start; *at && (part = child_of(part, *at)); at++)
            try_globs(globs, part, name);
    }
    *count = globs->found.size / sizeof(size_t);
    return globs->found.data;
}

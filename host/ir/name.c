#include "ir/name.h"

#include "ir/model.h"

#include <string.h>

static bool has_text(const void *item, const void *key)
{
    const Name *name = item;
    const Bytes *text = key;
    return name->size == text->size && (!text->size || memcmp(name->text, text->data, text->size) == 0);
}

Name *name_find(const Model *model, const void *text, size_t size)
{
    return table_find(&model->names, hash_bytes(text, size, 0), has_text, &(Bytes){text, size});
}

Name *name_intern(Model *model, const void *text, size_t size)
{
    uint64_t hash = hash_bytes(text, size, 0);
    Name *name = table_find(&model->names, hash, has_text, &(Bytes){text, size});
    if (name)
        return name;
    if (size > UINT32_MAX)
        memory_exhausted();
    name = arena_alloc(&model->name_arena, offsetof(Name, text) + size + 1);
    name->size = (uint32_t)size;
    if (size)
        memcpy(name->text, text, size);
    table_add(&model->names, hash, name);
    return name;
}

Name *name_of(Model *model, const char *text)
{
    return name_intern(model, text, strlen(text));
}

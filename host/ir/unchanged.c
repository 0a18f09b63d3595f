#include "ir/unchanged.h"

#include <string.h>

static bool bytes_are_same(Bytes a, Bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static bool strings_are_same(const Tensor *a, const Tensor *b)
{
    int64_t count = type_count(a->type);
    for (int64_t index = 0; index < count; index++)
        if (!bytes_are_same(tensor_string(a, (uint64_t)index), tensor_string(b, (uint64_t)index)))
            return false;
    return true;
}

static bool numbers_are_same(const Tensor *a, const Tensor *b)
{
    uint8_t blocks[2][4096];
    Error error = {0};
    bool are_same = true;
    for (uint64_t offset = 0; are_same && offset < a->size; offset += sizeof blocks[0]) {
        size_t size = a->size - offset < sizeof blocks[0] ? (size_t)(a->size - offset) : sizeof blocks[0];
        are_same = tensor_read(a, offset, size, blocks[0], &error) && tensor_read(b, offset, size, blocks[1], &error) &&
                   memcmp(blocks[0], blocks[1], size) == 0;
    }
    error_free(&error);
    return are_same;
}

bool tensors_are_same(const Tensor *a, const Tensor *b)
{
    if (a == b)
        return true;
    if (!a || !b || a->type != b->type || !tensor_is_readable(a) || !tensor_is_readable(b) ||
        a->storage == STORAGE_PRODUCER || b->storage == STORAGE_PRODUCER)
        return false;
    if (a->storage == STORAGE_SPARSE || b->storage == STORAGE_SPARSE)
        return a->storage == b->storage && tensors_are_same(a->values, b->values) &&
               tensors_are_same(a->indices, b->indices);
    return a->type->element == ELEMENT_STRING ? strings_are_same(a, b) : numbers_are_same(a, b);
}

// Floats are compared by their bits: a NaN is itself, and 0 is not -0. Types are interned.
static bool items_are_same(const Attribute *a, const Attribute *b, size_t index)
{
    switch (a->kind) {
    case ATTRIBUTE_FLOAT:
    case ATTRIBUTE_FLOATS:
        return bytes_are_same((Bytes){(const uint8_t *)&a->floats[index], sizeof(float)},
                              (Bytes){(const uint8_t *)&b->floats[index], sizeof(float)});
    case ATTRIBUTE_INT:
    case ATTRIBUTE_INTS:
        return a->ints[index] == b->ints[index];
    case ATTRIBUTE_STRING:
    case ATTRIBUTE_STRINGS:
        return bytes_are_same(a->strings[index], b->strings[index]);
    case ATTRIBUTE_GRAPH:
    case ATTRIBUTE_GRAPHS:
        return a->graphs[index] == b->graphs[index];
    case ATTRIBUTE_TYPE:
    case ATTRIBUTE_TYPES:
        return a->types[index] == b->types[index];
    default:
        return tensors_are_same(a->tensors[index], b->tensors[index]);
    }
}

bool attributes_hold(const Attributes *attributes, const Attribute *attribute)
{
    const Attribute *old = attributes_named(attributes, attribute->name);
    if (!old || old->kind != attribute->kind || old->reference != attribute->reference ||
        old->count != attribute->count)
        return false;
    for (size_t index = 0; index < old->count; index++)
        if (!items_are_same(old, attribute, index))
            return false;
    return true;
}

#include "ir/type.h"

#include "ir/model.h"
#include "support/limits.h"

#include <inttypes.h>
#include <string.h>

const Symbol unknown_symbol = {0};

static const struct {
    const char *name;
    int32_t bits;
} elements[] = {
    [ELEMENT_FLOAT] = {"float", 32},
    [ELEMENT_UINT8] = {"uint8", 8},
    [ELEMENT_INT8] = {"int8", 8},
    [ELEMENT_UINT16] = {"uint16", 16},
    [ELEMENT_INT16] = {"int16", 16},
    [ELEMENT_INT32] = {"int32", 32},
    [ELEMENT_INT64] = {"int64", 64},
    [ELEMENT_STRING] = {"string", 0},
    [ELEMENT_BOOL] = {"bool", 8},
    [ELEMENT_FLOAT16] = {"float16", 16},
    [ELEMENT_DOUBLE] = {"double", 64},
    [ELEMENT_UINT32] = {"uint32", 32},
    [ELEMENT_UINT64] = {"uint64", 64},
    [ELEMENT_COMPLEX64] = {"complex64", 64},
    [ELEMENT_COMPLEX128] = {"complex128", 128},
    [ELEMENT_BFLOAT16] = {"bfloat16", 16},
    [ELEMENT_FLOAT8E4M3FN] = {"float8e4m3fn", 8},
    [ELEMENT_FLOAT8E4M3FNUZ] = {"float8e4m3fnuz", 8},
    [ELEMENT_FLOAT8E5M2] = {"float8e5m2", 8},
    [ELEMENT_FLOAT8E5M2FNUZ] = {"float8e5m2fnuz", 8},
    [ELEMENT_UINT4] = {"uint4", 4},
    [ELEMENT_INT4] = {"int4", 4},
    [ELEMENT_FLOAT4E2M1] = {"float4e2m1", 4},
    [ELEMENT_FLOAT8E8M0] = {"float8e8m0", 8},
    [ELEMENT_UINT2] = {"uint2", 2},
    [ELEMENT_INT2] = {"int2", 2},
    [ELEMENT_FLOAT6E2M3] = {"float6e2m3", 6},
    [ELEMENT_FLOAT6E3M2] = {"float6e3m2", 6},
};

int32_t element_bits(int32_t element)
{
    return (uint32_t)element < COUNT_OF(elements) ? elements[element].bits : 0;
}

const char *element_name(int32_t element)
{
    return (uint32_t)element < COUNT_OF(elements) ? elements[element].name : NULL;
}

Dim dim_declared(Model *model, const Name *name)
{
    uintptr_t key = (uintptr_t)name;
    void **slot = map_slot(&model->symbols, &key, sizeof key);
    if (!*slot)
        *slot = arena_copy(&model->arena, &(Symbol){.name = name}, sizeof(Symbol));
    return (Dim){0, *slot};
}

typedef struct TypeKey {
    TypeKind kind;
    int32_t element, rank;
    const Dim *dims;
    const Type *inner;
} TypeKey;

static Dim key_dim(const TypeKey *key, int32_t axis)
{
    return key->dims ? key->dims[axis] : dim_unknown();
}

static bool matches(const void *item, const void *wanted)
{
    const Type *type = item;
    const TypeKey *key = wanted;
    if (type->kind != key->kind || type->element != key->element || type->rank != key->rank ||
        type->inner != key->inner)
        return false;
    for (int32_t axis = 0; axis < key->rank; axis++) {
        Dim dim = key_dim(key, axis);
        if (type->dims[axis].number != dim.number || type->dims[axis].symbol != dim.symbol)
            return false;
    }
    return true;
}

static Type *new_type(Model *model, const TypeKey *key)
{
    Type *type = arena_alloc(&model->arena, sizeof *type + (size_t)(key->rank > 0 ? key->rank : 0) * sizeof(Dim));
    type->object = model_new_object(model, OBJECT_TYPE);
    type->kind = key->kind;
    type->element = key->element;
    type->rank = key->rank;
    type->inner = key->inner;
    if (key->inner) {
        type->level = key->inner->level;
        type->depth = (uint16_t)(key->inner->depth + 1);
    }
    for (int32_t axis = 0; axis < key->rank; axis++) {
        Dim dim = type->dims[axis] = key_dim(key, axis);
        type->has_unknown |= dim_is_unknown(dim);
        if (dim.symbol && dim.symbol->level > type->level)
            type->level = dim.symbol->level;
    }
    return type;
}

const Type *type_make(Model *model, TypeKind kind, int32_t element, int32_t rank, const Dim *dims, const Type *inner)
{
    // A later ONNX may have any positive element type, but a negative one only comes from a damaged file.
    TypeKey key = {kind, element < 0 ? ELEMENT_UNKNOWN : element, rank < 0 || rank > LIMIT_RANK ? RANK_UNKNOWN : rank,
                   dims, inner && inner->depth < LIMIT_TYPE_DEPTH ? inner : NULL};
    uint64_t hash =
        hash_mix((uint64_t)kind << 48 ^ (uint64_t)key.element << 16 ^ (uint16_t)key.rank, (uintptr_t)key.inner);
    for (int32_t axis = 0; axis < key.rank; axis++) {
        Dim dim = key_dim(&key, axis);
        hash = hash_mix(hash, (uint64_t)dim.number + (uintptr_t)dim.symbol);
    }
    Type *type = table_find(&model->types, hash, matches, &key);
    if (!type) {
        type = new_type(model, &key);
        table_add(&model->types, hash, type);
    }
    return type;
}

const Type *type_tensor(Model *model, int32_t element, int32_t rank, const Dim *dims)
{
    return type_make(model, TYPE_TENSOR, element, rank, dims, NULL);
}

const Type *type_static(Model *model, int32_t element, int32_t rank, const int64_t *sizes)
{
    Dim dims[LIMIT_RANK];
    for (int32_t axis = 0; axis < rank && axis < LIMIT_RANK; axis++)
        dims[axis] = dim_number(sizes[axis]);
    return type_tensor(model, element, rank, rank > 0 ? dims : NULL);
}

int64_t type_count(const Type *type)
{
    if (type_rank(type) < 0)
        return -1;
    int64_t count = 1;
    bool overflowed = false;
    bool empty = false;
    for (int32_t axis = 0; axis < type->rank; axis++) {
        Dim dim = type->dims[axis];
        if (!dim_is_number(dim) || dim.number < 0)
            return -1;
        empty |= dim.number == 0;
        overflowed |= __builtin_mul_overflow(count, dim.number, &count);
    }
    if (empty)
        return 0;
    return overflowed ? -1 : count;
}

// Exporters write -1 for a size that they do not know.
static bool is_size(Dim dim)
{
    return dim_is_number(dim) && dim.number >= 0;
}

bool type_conflicts(const Type *a, const Type *b)
{
    for (; a && b && a != b; a = a->inner, b = b->inner) {
        if (a->kind != b->kind && !(type_is_tensor(a) && type_is_tensor(b)))
            return true;
        if (a->element && b->element && a->element != b->element)
            return true;
        if (a->rank < 0 || b->rank < 0)
            continue;
        if (a->rank != b->rank)
            return true;
        for (int32_t axis = 0; axis < a->rank; axis++)
            if (is_size(a->dims[axis]) && is_size(b->dims[axis]) && a->dims[axis].number != b->dims[axis].number)
                return true;
    }
    return false;
}

static void format_element(Text *text, int32_t element)
{
    text_append_string(text, element_name(element) ? element_name(element) : "undefined");
}

// In the text syntax a scalar has no brackets, and empty ones stand for an unknown rank.
static void format_tensor(Text *text, const Type *type, NameWriter write_name)
{
    format_element(text, type->element);
    if (!type->rank)
        return;
    text_append_string(text, "[");
    for (int32_t axis = 0; axis < type->rank; axis++) {
        Dim dim = type->dims[axis];
        text_append_string(text, axis ? "," : "");
        if (dim_is_number(dim))
            text_format(text, "%" PRId64, dim.number);
        else if (name_is_empty(dim.symbol->name))
            text_append_string(text, "?");
        else
            write_name(text, dim.symbol->name);
    }
    text_append_string(text, "]");
}

void type_format_with(Text *text, const Type *type, NameWriter write_name)
{
    static const char *const openings[] = {
        [TYPE_TENSOR] = "",       [TYPE_SPARSE_TENSOR] = "sparse_tensor(",
        [TYPE_SEQUENCE] = "seq(", [TYPE_OPTIONAL] = "optional(",
        [TYPE_MAP] = "map(",      [TYPE_OPAQUE] = "opaque(",
    };
    if (!type) {
        text_append_string(text, "?");
        return;
    }
    text_append_string(text, openings[type->kind]);
    if (type->kind == TYPE_MAP) {
        format_element(text, type->element);
        text_append_string(text, ", ");
    }
    if (type_is_tensor(type))
        format_tensor(text, type, write_name);
    else if (type->kind != TYPE_OPAQUE)
        type_format_with(text, type->inner, write_name);
    text_append_string(text, type->kind == TYPE_TENSOR ? "" : ")");
}

static void write_escaped(Text *text, const Name *name)
{
    text_append_escaped(text, name->text, name->size);
}

void type_format(Text *text, const Type *type)
{
    type_format_with(text, type, write_escaped);
}

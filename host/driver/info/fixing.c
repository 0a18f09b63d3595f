// A named dimension is fixed by its name. An input with a dimension that has none, or only a placeholder, is given
// whole.
#include "driver/info/fixing.h"

#include <inttypes.h>
#include <string.h>

static bool is_open(Dim dim)
{
    return !dim_is_number(dim) || dim.number < 0;
}

static const Name *name_of_dim(Dim dim)
{
    const Name *name = dim.symbol ? dim.symbol->name : NULL;
    return name_is_empty(name) || dim_name_is_placeholder(name) ? NULL : name;
}

static bool has_channels_at(const Type *type, int32_t axis)
{
    return !is_open(type->dims[axis]) && type->dims[axis].number <= 4;
}

// A size that the model is likely to run on: 1, but for the sides of a picture and the length of a signal or a text.
static int64_t example_size(const Type *type, int32_t axis)
{
    bool is_index = type->element == ELEMENT_INT64 || type->element == ELEMENT_INT32;
    if (axis && type->rank == 4 && (has_channels_at(type, 1) || has_channels_at(type, 3)))
        return 224;
    return !axis || axis < type->rank - 1 ? 1 : is_index ? 16 : 512;
}

static bool mentions(const Name *name, const char *word)
{
    return name && strstr(name->text, word);
}

// A decoder's lengths must add up, so one with a cache gets 15 past tokens and a new one.
static int64_t example_for_decoder(const Name *name)
{
    return mentions(name, "total") ? 16 : mentions(name, "past") ? 15 : 1;
}

static bool has_cache(const Survey *survey)
{
    for (size_t index = 0; index < survey->inputs.count; index++) {
        const Type *type = survey->inputs.items[index].type;
        for (int32_t axis = 0; axis < type_rank(type); axis++)
            if (mentions(name_of_dim(type->dims[axis]), "past"))
                return true;
    }
    return false;
}

// Whether it is an expression of other dimensions' names, such as "past + sequence", which set_shapes works out.
static bool is_derived(const Map *sizes, const Name *name)
{
    static const char signs[] = "+-*() ";
    size_t names = 0;
    for (const char *at = name->text; *(at += strspn(at, signs)); at += strcspn(at, signs)) {
        size_t length = strcspn(at, signs);
        if (map_get(sizes, at, length))
            names++;
        else if (strspn(at, "0123456789") != length)
            return false;
    }
    return names && strpbrk(name->text, "+*");
}

// A name also fixes the tensors that a sequence, an optional or a map holds.
static const Type *innermost(const Type *type)
{
    while (type && type->inner)
        type = type->inner;
    return type;
}

// A default decides the size of a name that its input shares with others.
static void learn_from_defaults(const Survey *survey, Map *decided)
{
    for (size_t index = 0; index < survey->inputs.count; index++) {
        const Listed *input = &survey->inputs.items[index];
        for (int32_t axis = 0; axis < type_rank(input->type) && axis < type_rank(input->default_type); axis++) {
            const Name *name = name_of_dim(input->type->dims[axis]);
            if (name)
                *map_slot(decided, name->text, name->size) = (void *)&input->default_type->dims[axis].number;
        }
    }
}

static void find_names(const Survey *survey, Map *sizes, Fixes *fixes)
{
    VECTOR(const Name *) names = {0};
    Map decided = {0};
    learn_from_defaults(survey, &decided);
    bool is_decoder = has_cache(survey);
    for (size_t index = 0; index < survey->inputs.count; index++) {
        const Listed *input = &survey->inputs.items[index];
        const Type *type = innermost(input->type);
        for (int32_t axis = 0; !input->default_type && axis < type_rank(type); axis++) {
            const Name *name = name_of_dim(type->dims[axis]);
            if (!name || map_get(sizes, name->text, name->size))
                continue;
            const int64_t *of_default = map_get(&decided, name->text, name->size);
            int64_t size = of_default ? *of_default : is_decoder ? example_for_decoder(name) : example_size(type, axis);
            *map_slot(sizes, name->text, name->size) = arena_copy(&sizes->arena, &size, sizeof size);
            VECTOR_PUSH(&names, name);
        }
    }
    for (size_t index = 0; index < names.count; index++) {
        Fix fix = {.name = names.items[index]};
        if (is_derived(sizes, fix.name))
            continue;
        text_format(&fix.value, "%" PRId64, *(const int64_t *)map_get(sizes, fix.name->text, fix.name->size));
        VECTOR_PUSH(fixes, fix);
    }
    VECTOR_FREE(&names);
    map_free(&decided);
}

static void find_shape(const Listed *input, const Map *sizes, Fixes *fixes)
{
    const Type *type = input->type;
    Fix fix = {.name = input->name, .is_shape = true};
    bool is_needed = type->rank < 0;
    text_append_string(&fix.value, is_needed ? "1" : "");
    for (int32_t axis = 0; axis < type->rank; axis++) {
        Dim dim = type->dims[axis];
        const Name *name = name_of_dim(dim);
        is_needed |= is_open(dim) && !name;
        int64_t size = name           ? *(const int64_t *)map_get(sizes, name->text, name->size)
                       : is_open(dim) ? example_size(type, axis)
                                      : dim.number;
        text_format(&fix.value, "%s%" PRId64, axis ? "x" : "", size);
    }
    if (is_needed)
        VECTOR_PUSH(fixes, fix);
    else
        text_free(&fix.value);
}

Fixes fixing_find(const Survey *survey)
{
    Fixes fixes = {0};
    Map sizes = {0};
    find_names(survey, &sizes, &fixes);
    for (size_t index = 0; index < survey->inputs.count; index++) {
        const Listed *input = &survey->inputs.items[index];
        if (input->type && input->type->kind == TYPE_TENSOR && !input->default_type)
            find_shape(input, &sizes, &fixes);
    }
    map_free(&sizes);
    return fixes;
}

void fixing_free(Fixes *fixes)
{
    for (size_t index = 0; index < fixes->count; index++)
        text_free(&fixes->items[index].value);
    VECTOR_FREE(fixes);
}

void fixing_append_json(Text *json, const Fix *fix)
{
    text_append_json(json, fix->name->text, fix->name->size);
    text_format(json, fix->is_shape ? ": \"%s\"" : ": %s", text_string(&fix->value));
}

bool fixing_applies_to(const Survey *survey, const Fixes *fixes)
{
    Map dims = {0}, inputs = {0};
    for (size_t index = 0; index < survey->inputs.count; index++) {
        const Listed *input = &survey->inputs.items[index];
        const Type *type = innermost(input->type);
        *map_slot(&inputs, input->name->text, input->name->size) = &inputs;
        for (int32_t axis = 0; axis < type_rank(type); axis++) {
            const Name *name = name_of_dim(type->dims[axis]);
            if (name)
                *map_slot(&dims, name->text, name->size) = &dims;
        }
    }
    bool has_all = true;
    for (size_t index = 0; has_all && index < fixes->count; index++) {
        const Fix *fix = &fixes->items[index];
        has_all = map_get(fix->is_shape ? &inputs : &dims, fix->name->text, fix->name->size) != NULL;
    }
    map_free(&dims);
    map_free(&inputs);
    return has_all;
}

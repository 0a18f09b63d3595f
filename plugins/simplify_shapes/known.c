#include "known.h"

#include <stddef.h>
#include <string.h>

typedef enum Kind {
    KIND_LIST,
    KIND_TENSOR,
    KIND_TENSOR_WITH,
    KIND_HOLDER,
} Kind;

// It has no padding, and ends after `count` of the sizes.
typedef struct Key {
    const Simplifier *simplifier;
    oh_graph graph;
    int64_t walk;
    int32_t kind, element, variant, count; // the variant is a list's rank, or the place among the holders
    oh_dim at[MOST_SIZES];
} Key;

static Key key_of(const Scope *scope, Kind kind, int32_t count, const oh_dim *sizes)
{
    Key key = {.simplifier = scope->simplifier, .walk = scope->simplifier->walk, .kind = (int32_t)kind, .count = count};
    memcpy(key.at, sizes, (size_t)count * sizeof *sizes);
    return key;
}

static Key key_of_list(const Scope *scope, const List *list)
{
    Key key = key_of(scope, KIND_LIST, list->sizes.count, list->sizes.at);
    key.element = list->element;
    key.variant = list->rank;
    return key;
}

static size_t size_of(const Key *key)
{
    return offsetof(Key, at) + (size_t)key->count * sizeof *key->at;
}

static oh_value find(const Scope *scope, Key *key)
{
    oh_pass *pass = scope->simplifier->pass;
    for (; scope; scope = scope->outer) {
        key->graph = scope->graph;
        oh_value value = oh_recall(pass, key, size_of(key));
        if (oh_is_alive(pass, value) && (oh_producer(pass, value) || oh_is_graph_input(pass, value)))
            return value;
    }
    return NULL;
}

// Returns whether the key was free.
static bool enter(const Scope *scope, Key *key, oh_value value)
{
    if (find(scope, key))
        return false;
    key->graph = scope->graph;
    oh_remember(scope->simplifier->pass, key, size_of(key), value);
    return true;
}

static bool are_known_but_open(const Sizes *sizes)
{
    for (int32_t index = 0; index < sizes->count; index++)
        if (sizes->at[index].symbol == OH_DIM_UNKNOWN)
            return false;
    return !sizes_are_numbers(sizes);
}

bool known_read(oh_pass *pass, oh_value value, List *list)
{
    list->element = oh_element_of(pass, value);
    if (list->element != OH_INT64 && list->element != OH_INT32)
        return false;
    list->rank = oh_rank_of(pass, value);
    return sizes_of_list(pass, value, &list->sizes) && are_known_but_open(&list->sizes);
}

void known_add_list(const Scope *scope, oh_value value, const List *list)
{
    Key key = key_of_list(scope, list);
    if (!enter(scope, &key, value) || !oh_made_by(scope->simplifier->pass, value, "Shape"))
        return;
    for (int32_t index = 0; index < list->sizes.count; index++) {
        if (oh_is_number(list->sizes.at[index]))
            continue;
        key = key_of(scope, KIND_HOLDER, 1, &list->sizes.at[index]);
        while (key.variant < MOST_HOLDERS && !enter(scope, &key, value))
            key.variant++;
    }
}

void known_add_tensor(const Scope *scope, oh_value value)
{
    Sizes shape;
    if (!sizes_of_shape(scope->simplifier->pass, value, &shape) || !are_known_but_open(&shape))
        return;
    Key key = key_of(scope, KIND_TENSOR, shape.count, shape.at);
    if (!enter(scope, &key, value))
        return;
    for (int32_t axis = 0; axis < shape.count; axis++) {
        key = key_of(scope, KIND_TENSOR_WITH, 1, &shape.at[axis]);
        if (!oh_is_number(shape.at[axis]))
            enter(scope, &key, value);
    }
}

oh_value known_list(const Scope *scope, const List *list)
{
    Key key = key_of_list(scope, list);
    return find(scope, &key);
}

oh_value known_tensor(const Scope *scope, const Sizes *shape)
{
    Key key = key_of(scope, KIND_TENSOR, shape->count, shape->at);
    return find(scope, &key);
}

oh_value known_tensor_with(const Scope *scope, oh_dim dim)
{
    Key key = key_of(scope, KIND_TENSOR_WITH, 1, &dim);
    return find(scope, &key);
}

int32_t known_holders(const Scope *scope, oh_dim dim, oh_value holders[MOST_HOLDERS])
{
    int32_t count = 0;
    for (Key key = key_of(scope, KIND_HOLDER, 1, &dim); key.variant < MOST_HOLDERS; key.variant++) {
        holders[count] = find(scope, &key);
        count += holders[count] != NULL;
    }
    return count;
}

// Attributes of nodes and functions.
#include "ir/edit_internal.h"
#include "ir/version.h"

#include <string.h>

enum {
    MOST_SHARED = 8
};

static void reserve(Model *model, Attributes *attributes, size_t count)
{
    if (count <= attributes->capacity)
        return;
    const Attribute *old = attributes->items;
    attributes->capacity = grown_capacity(attributes->capacity, count);
    attributes->items = ARENA_ARRAY(&model->arena, Attribute, attributes->capacity);
    if (attributes->count)
        memcpy(attributes->items, old, attributes->count * sizeof *old);
}

void attributes_append(Model *model, Attributes *attributes, const Attribute *attribute)
{
    reserve(model, attributes, (size_t)attributes->count + 1);
    attributes->items[attributes->count++] = *attribute;
}

void attribute_erase_graphs(const Attribute *old, const Attribute *successor)
{
    for (size_t index = 0; attribute_holds_graphs(old) && index < old->count; index++) {
        bool stays = false;
        for (size_t other = 0; successor && attribute_holds_graphs(successor) && other < successor->count; other++)
            stays |= successor->graphs[other] == old->graphs[index];
        if (!stays)
            graph_erase(old->graphs[index]);
    }
}

static void attributes_set(Model *model, Attributes *attributes, const Attribute *attribute)
{
    if (!attributes_named(attributes, attribute->name)) {
        attributes_append(model, attributes, attribute);
        return;
    }
    reserve(model, attributes, attributes->count);
    Attribute *old = attributes_named(attributes, attribute->name);
    attribute_erase_graphs(old, attribute);
    *old = *attribute;
}

static bool attributes_remove(Model *model, Attributes *attributes, const Name *name)
{
    if (!attributes_named(attributes, name))
        return false;
    reserve(model, attributes, attributes->count);
    Attribute *old = attributes_named(attributes, name);
    attribute_erase_graphs(old, NULL);
    attributes->count--;
    memmove(old, old + 1, (size_t)(attributes->items + attributes->count - old) * sizeof *old);
    return true;
}

static void order_reader_after(Value *value, void *reader)
{
    order_after(reader, value);
}

static void adopt_graphs(Node *node, const Attribute *attribute)
{
    node_touch(node);
    if (!attribute_holds_graphs(attribute) || !attribute->count)
        return;
    node->has_subgraphs = true;
    for (size_t index = 0; index < attribute->count; index++)
        attribute->graphs[index]->owner = node;
    if (node->graph->model->epoch)
        node_visit_reads(node, order_reader_after, node);
}

void node_append_attribute(Node *node, const Attribute *attribute)
{
    attributes_append(node->graph->model, &node->attributes, attribute);
    adopt_graphs(node, attribute);
}

void node_set_attribute(Node *node, const Attribute *attribute)
{
    attributes_set(node->graph->model, &node->attributes, attribute);
    adopt_graphs(node, attribute);
}

// A pass tends to give the same few numbers to every node that it rewrites, so a list that is built up from nothing is
// made once for each sequence of steps.
void node_set_number(Node *node, Name *name, AttributeKind kind, const void *number)
{
    Model *model = node->graph->model;
    Attributes *list = &node->attributes;
    size_t size = kind == ATTRIBUTE_FLOAT ? sizeof(float) : sizeof(int64_t);
    uint64_t step[] = {(uintptr_t)list->items, (uintptr_t)name, kind, 0};
    memcpy(&step[3], number, size);
    bool may_share = !list->capacity && list->count < MOST_SHARED;
    void **shared = may_share ? map_slot(&model->shared_attributes, step, sizeof step) : NULL;
    if (shared && *shared) {
        *list = *(const Attributes *)*shared;
        node_touch(node);
        return;
    }
    node_set_attribute(
        node, &(Attribute){.name = name, .kind = kind, .count = 1, .items = arena_copy(&model->arena, number, size)});
    if (shared) {
        list->capacity = 0;
        *shared = arena_copy(&model->arena, list, sizeof *list);
    }
}

void node_remove_attribute(Node *node, const Name *name)
{
    if (attributes_remove(node->graph->model, &node->attributes, name))
        node_touch(node);
}

void function_set_attribute(Function *function, const Attribute *attribute)
{
    Model *model = function->body->model;
    attributes_set(model, &function->attributes, attribute);
    if (attribute->kind != ATTRIBUTE_UNDEFINED)
        model_require_ir_version(model, IR_DEFAULT_ATTRIBUTES);
    graph_touch(function->body);
}

void function_remove_attribute(Function *function, const Name *name)
{
    if (attributes_remove(function->body->model, &function->attributes, name))
        graph_touch(function->body);
}

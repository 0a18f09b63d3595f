// Attributes of nodes and functions. The IR's items have the layout of the SDK's, so reading copies nothing.
#include "ir/edit.h"
#include "ir/unchanged.h"
#include "ir/version.h"
#include "plugin/session.h"

#include <string.h>

_Static_assert(sizeof(Bytes) == sizeof(oh_bytes) && offsetof(Bytes, size) == offsetof(oh_bytes, size) &&
                   sizeof(size_t) == 8,
               "the host needs a 64-bit target");

static const struct KindInfo {
    bool is_list;
    size_t item_size;
    uint32_t handles; // what its items are, if they are handles
} kinds[] = {
    [ATTRIBUTE_UNDEFINED] = {true, 1, 0},
    [ATTRIBUTE_FLOAT] = {false, sizeof(float), 0},
    [ATTRIBUTE_INT] = {false, sizeof(int64_t), 0},
    [ATTRIBUTE_STRING] = {false, sizeof(Bytes), 0},
    [ATTRIBUTE_TENSOR] = {false, sizeof(void *), ACCEPT_TENSOR},
    [ATTRIBUTE_GRAPH] = {false, sizeof(void *), ACCEPT_GRAPH},
    [ATTRIBUTE_FLOATS] = {true, sizeof(float), 0},
    [ATTRIBUTE_INTS] = {true, sizeof(int64_t), 0},
    [ATTRIBUTE_STRINGS] = {true, sizeof(Bytes), 0},
    [ATTRIBUTE_TENSORS] = {true, sizeof(void *), ACCEPT_TENSOR},
    [ATTRIBUTE_GRAPHS] = {true, sizeof(void *), ACCEPT_GRAPH},
    [ATTRIBUTE_SPARSE_TENSOR] = {false, sizeof(void *), ACCEPT_TENSOR},
    [ATTRIBUTE_SPARSE_TENSORS] = {true, sizeof(void *), ACCEPT_TENSOR},
    [ATTRIBUTE_TYPE] = {false, sizeof(void *), ACCEPT_TYPE},
    [ATTRIBUTE_TYPES] = {true, sizeof(void *), ACCEPT_TYPE},
};

static const Attributes *attributes_of(oh_pass *pass, const Object *object)
{
    const Infer *infer = session_of(pass)->infer;
    if (object->kind != OBJECT_NODE)
        return &object_function(object)->attributes;
    return infer && &infer->node->object == object ? &infer->attributes : &((const Node *)object)->attributes;
}

static Graph *graph_for(Object *object)
{
    return object->kind == OBJECT_NODE ? ((Node *)object)->graph : (Graph *)object;
}

static const char *api_attribute_name(oh_pass *pass, oh_object handle, int32_t index)
{
    const Object *object = AS_NODE_OR_FUNCTION(pass, handle);
    const Attributes *attributes = object ? attributes_of(pass, object) : NULL;
    return attributes && (uint32_t)index < attributes->count ? name_text(attributes->items[index].name) : NULL;
}

static oh_attribute api_get_attribute(oh_pass *pass, oh_object handle, const char *name)
{
    const Object *object = AS_NODE_OR_FUNCTION(pass, handle);
    const Attribute *found =
        object && REQUIRE(pass, name, "the name is NULL") ? attributes_find(attributes_of(pass, object), name) : NULL;
    if (!found)
        return (oh_attribute){0};
    return (oh_attribute){name_text(found->name), found->kind, (int32_t)found->count, found->items,
                          found->reference ? found->reference->text : NULL};
}

static bool may_adopt(oh_pass *pass, Object *holder, const oh_attribute *attribute, int32_t index)
{
    Graph *const *graphs = attribute->items;
    const Graph *graph = graphs[index];
    for (int32_t earlier = 0; earlier < index; earlier++)
        if (graphs[earlier] == graph)
            return false;
    const Attribute *old = attributes_find(attributes_of(pass, holder), attribute->name);
    for (size_t item = 0; old && attribute_holds_graphs(old) && item < old->count; item++)
        if (old->graphs[item] == graph)
            return true;
    return graph->parent == graph_for(holder) && !graph->owner && !graph_is_default_of_function(graph);
}

// What is wrong with one item, or NULL.
static const char *item_fault(oh_pass *pass, Object *holder, const oh_attribute *attribute, int32_t index)
{
    int32_t kind = attribute->kind;
    if (kind == ATTRIBUTE_STRING || kind == ATTRIBUTE_STRINGS) {
        const oh_bytes *string = (const oh_bytes *)attribute->items + index;
        return string->data || !string->size ? NULL : "a string is NULL";
    }
    if (!kinds[kind].handles)
        return NULL;
    const void *item =
        session_object(pass, "api_set_attribute", ((const void *const *)attribute->items)[index], kinds[kind].handles);
    if (item && kinds[kind].handles == ACCEPT_GRAPH && !may_adopt(pass, holder, attribute, index))
        return "a graph must be a new subgraph of the node's own graph, given once";
    bool wants_sparse = kind == ATTRIBUTE_SPARSE_TENSOR || kind == ATTRIBUTE_SPARSE_TENSORS;
    if (item && kinds[kind].handles == ACCEPT_TENSOR &&
        (((const Tensor *)item)->storage == STORAGE_SPARSE) != wants_sparse)
        return wants_sparse ? "a tensor is not sparse" : "a tensor is sparse";
    return NULL;
}

static const char *attribute_fault(oh_pass *pass, Object *holder, const oh_attribute *attribute)
{
    bool of_node = holder->kind == OBJECT_NODE;
    if ((uint32_t)attribute->kind >= COUNT_OF(kinds) ||
        (attribute->kind == ATTRIBUTE_UNDEFINED && (of_node || attribute->count)))
        return "there is no such kind";
    if (attribute->reference)
        return of_node && graph_for(holder)->function && *attribute->reference
                   ? NULL
                   : "only a node in a function can refer to the caller's";
    if (attribute->count < 0 || (!kinds[attribute->kind].is_list && attribute->count != 1))
        return "the count does not fit the kind";
    if (attribute->count && !attribute->items)
        return "the items are NULL";
    const char *fault = NULL;
    for (int32_t index = 0; index < attribute->count && !fault; index++)
        fault = item_fault(pass, holder, attribute, index);
    return fault;
}

// It borrows the plugin's items.
static Attribute view_attribute(Model *model, const oh_attribute *attribute)
{
    Attribute view = {.name = name_of(model, attribute->name), .kind = attribute->kind};
    if (attribute->reference) {
        view.reference = name_of(model, attribute->reference);
        return view;
    }
    view.count = (uint32_t)attribute->count;
    view.items = attribute->items;
    return view;
}

static Attribute copy_attribute(Model *model, const Attribute *attribute)
{
    Attribute copy = *attribute;
    if (copy.reference)
        return copy;
    void *items = arena_copy(&model->arena, attribute->items, copy.count * kinds[copy.kind].item_size);
    Bytes *strings = items;
    for (size_t index = 0; (copy.kind == ATTRIBUTE_STRING || copy.kind == ATTRIBUTE_STRINGS) && index < copy.count;
         index++)
        strings[index].data = arena_copy(&model->arena, strings[index].data, strings[index].size);
    copy.items = items;
    return copy;
}

static void api_set_attribute(oh_pass *pass, oh_object handle, const oh_attribute *attribute)
{
    Object *holder = AS_NODE_OR_FUNCTION(pass, handle);
    if (!holder || !ALLOWS(pass, OH_REWRITES_NODES) ||
        !REQUIRE(pass, attribute && attribute->name && *attribute->name, "the attribute has no name"))
        return;
    const char *fault = attribute_fault(pass, holder, attribute);
    if (!REQUIRE(pass, !fault, "attribute '%s': %s", attribute->name, fault))
        return;
    Model *model = session_of(pass)->model;
    const Attribute view = view_attribute(model, attribute);
    if (attributes_hold(attributes_of(pass, holder), &view))
        return;
    bool is_number = (attribute->kind == ATTRIBUTE_FLOAT || attribute->kind == ATTRIBUTE_INT) && !attribute->reference;
    if (is_number && holder->kind == OBJECT_NODE) {
        node_set_number((Node *)holder, view.name, (AttributeKind)view.kind, view.items);
        return;
    }
    Attribute copy = copy_attribute(model, &view);
    model_require_ir_version(model, ir_version_for_attribute(&copy));
    if (holder->kind == OBJECT_NODE)
        node_set_attribute((Node *)holder, &copy);
    else
        function_set_attribute(object_function(holder), &copy);
}

static void api_remove_attribute(oh_pass *pass, oh_object handle, const char *name)
{
    Object *holder = AS_NODE_OR_FUNCTION(pass, handle);
    if (!holder || !ALLOWS(pass, OH_REWRITES_NODES) || !REQUIRE(pass, name, "the name is NULL"))
        return;
    if (holder->kind == OBJECT_NODE)
        node_remove_attribute((Node *)holder, name_of(session_of(pass)->model, name));
    else
        function_remove_attribute(object_function(holder), name_of(session_of(pass)->model, name));
}

void api_add_attributes(oh_api *api)
{
    api->attribute_name = api_attribute_name;
    api->get_attribute = api_get_attribute;
    api->set_attribute = api_set_attribute;
    api->remove_attribute = api_remove_attribute;
}

// A new node is called STEM/OPERATOR after the node that it was put beside, and its first output has the same name:
// nodes and values have separate namespaces, and one string serves both.
#include "ir/naming.h"

#include <string.h>

static Name *stem_of(const Node *node)
{
    if (node->stem)
        return node->stem;
    if (!name_is_empty(node->name))
        return node->name;
    const Value *first = node_output(node, 0);
    return first ? first->name : NULL;
}

void naming_derive(Node *node, const Node *anchor)
{
    Name *stem = anchor ? stem_of(anchor) : NULL;
    node->stem = stem ? stem : name_of(node->graph->model, "");
    node->ordinal = node->stem->derived++;
}

typedef Name *(*LookUp)(Model *model, const void *text, size_t size);

// Looks up STEM, or STEM/PART, followed by _NUMBER unless that is 0.
static Name *spell(Model *model, const Name *stem, const char *part, uint32_t number, LookUp look_up)
{
    char digits[16];
    char *first_digit = digits + sizeof digits;
    for (uint32_t rest = number; rest; rest /= 10)
        *--first_digit = (char)('0' + rest % 10);
    if (number)
        *--first_digit = '_';
    Bytes parts[] = {
        {(const uint8_t *)name_text(stem), stem ? stem->size : 0},
        {(const uint8_t *)"/", *part && !name_is_empty(stem)},
        {(const uint8_t *)part, strlen(part)},
        {(const uint8_t *)first_digit, (size_t)(digits + sizeof digits - first_digit)},
    };
    char buffer[256];
    size_t size = parts[0].size + parts[1].size + parts[2].size + parts[3].size;
    char *text = size <= sizeof buffer ? buffer : memory_new(size, 1);
    char *end = text;
    for (size_t index = 0; index < COUNT_OF(parts); index++)
        end = mempcpy(end, parts[index].data, parts[index].size);
    Name *name = look_up(model, text, size);
    if (text != buffer)
        free(text);
    return name;
}

static Name *compose(Model *model, const Name *stem, const char *part, uint32_t number)
{
    return spell(model, stem, part, number, name_intern);
}

Name *naming_free_for_node(Model *model, Name *wanted)
{
    Name *name = wanted;
    while (name->node_count || !name->size)
        name = compose(model, wanted, "", ++wanted->derived);
    return name;
}

static Name *never_used(Model *model, Name *wanted)
{
    Name *name = wanted;
    while (name->value_count || !name->size)
        name = compose(model, wanted, "", ++wanted->derived);
    return name;
}

Name *naming_free_for_value(const Value *value, Name *wanted)
{
    Model *model = value->graph->model;
    if (wanted == value->name)
        return wanted;
    // In the main graph only a living value of that graph is in the way; a subgraph's gives way in naming_finish().
    const Value *holder = wanted->value;
    bool is_free = !holder || holder->object.erased || (value_is_orphan(holder) && !holder->use_count);
    return value->graph == model->graph && is_free && wanted->size ? wanted : never_used(model, wanted);
}

void naming_set_node(Node *node, Name *name)
{
    if (node->name)
        node->name->node_count--;
    node->name = name;
    if (name)
        name->node_count++;
}

void naming_set_value(Value *value, Name *name)
{
    if (value->name && value->name->value == value)
        value->name->value = NULL;
    if (value->name)
        value->name->value_count--;
    value->name = name;
    name->value_count++;
    if (value->graph != value->graph->model->graph)
        return;
    // An orphan that gives up its name could still be adopted, and then needs another.
    if (name->value && name->value != value && value->graph->model->epoch)
        name->value->name = NULL;
    name->value = value;
}

Name *naming_node(Node *node)
{
    if (node->name || !node->stem)
        return node->name;
    Model *model = node->graph->model;
    Name *name = compose(model, node->stem, name_text(node->op_type), node->ordinal);
    // An erased node is named only for a message, and takes no name away from a living one.
    if (node->object.erased)
        return name;
    naming_set_node(node, naming_free_for_node(model, name));
    return node->name;
}

static Name *wanted_for(Value *value)
{
    Model *model = value->graph->model;
    Node *node = value->producer;
    if (value->stem)
        return value->stem;
    if (!node)
        return name_of(model, "constant");
    if (node->stem && !value->index)
        return naming_node(node);
    return compose(model, node->stem ? naming_node(node) : node->name, node->name ? "output" : name_text(node->op_type),
                   value->index);
}

Name *naming_value(Value *value)
{
    if (!value->name)
        naming_set_value(value, never_used(value->graph->model, wanted_for(value)));
    return value->name;
}

static Name *prefetch(Model *model, const void *text, size_t size)
{
    name_prefetch(model, text, size);
    return NULL;
}

// Asks for the slots of the table that naming this node and its first output will most likely need.
static void foresee(Model *model, const Node *node)
{
    const Value *first = node_output(node, 0);
    if (node->stem && !node->name)
        spell(model, node->stem, name_text(node->op_type), node->ordinal, prefetch);
    else if (first && !first->name)
        spell(model, node->name, "output", 0, prefetch);
}

// Each new name is a cache miss in a large table, so a prefetcher some nodes ahead starts on them.
static void name_graph(Graph *graph)
{
    for (size_t index = 0; index < graph->initializers.count; index++)
        if (!graph->initializers.items[index]->object.erased)
            naming_value(graph->initializers.items[index]);
    Node *prefetcher = graph->first;
    for (int lead = 0; prefetcher && lead < 8; lead++)
        prefetcher = prefetcher->next;
    FOR_EACH_NODE (node, graph) {
        if (prefetcher) {
            foresee(graph->model, prefetcher);
            prefetcher = node_next(prefetcher);
        }
        for (size_t index = 0; index < node->output_count; index++)
            if (node->outputs[index])
                naming_value(node->outputs[index]);
        naming_node(node);
    }
}

// `defined` has a (graph, name) key for each name that more than one value has had. Outer graphs come first.
static void rename_if_hiding(Value *value, void *defined)
{
    if (value->name->value_count < 2)
        return;
    for (const Graph *outer = value->graph->parent; outer; outer = outer->parent) {
        const void *key[] = {outer, value->name};
        if (map_get(defined, key, sizeof key)) {
            naming_set_value(value, never_used(value->graph->model, value->name));
            return;
        }
    }
    const void *key[] = {value->graph, value->name};
    *map_slot(defined, key, sizeof key) = value;
}

void naming_finish(Model *model)
{
    if (!model->edit_count)
        return;
    bool has_subgraphs = false;
    FOR_EACH_GRAPH (graph, model) {
        name_graph(graph);
        has_subgraphs |= graph->depth > 0;
    }
    if (!has_subgraphs)
        return;
    Map defined = {0};
    FOR_EACH_GRAPH (graph, model)
        graph_visit_values(graph, rename_if_hiding, &defined);
    map_free(&defined);
}

void node_describe(Text *text, Node *node)
{
    const Name *name = naming_node(node);
    const char *op_type = name_text(node->op_type);
    Value *first = NULL;
    for (size_t index = 0; index < node->output_count && !first; index++)
        first = node->outputs[index];
    if (!name_is_empty(name))
        text_format(text, "node '%s' (%s)", name->text, op_type);
    else if (first)
        text_format(text, "the %s that makes '%s'", op_type, name_text(naming_value(first)));
    else
        text_format(text, "a %s with no name", op_type);
}

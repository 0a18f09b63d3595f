// A new node is called STEM/OPERATOR after the node that it was put beside, and its first output has the same name:
// nodes and values have separate namespaces, and one string serves both.
#include "ir/naming.h"

#include <stdio.h>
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

// STEM, or STEM/PART, followed by _NUMBER unless that is 0.
static Name *compose(Model *model, const Name *stem, const char *part, uint32_t number)
{
    char digits[16] = "";
    Bytes parts[] = {
        {(const uint8_t *)name_text(stem), stem ? stem->size : 0},
        {(const uint8_t *)"/", *part && !name_is_empty(stem)},
        {(const uint8_t *)part, strlen(part)},
        {(const uint8_t *)digits, number ? (size_t)snprintf(digits, sizeof digits, "_%u", (unsigned)number) : 0},
    };
    char buffer[256];
    size_t size = parts[0].size + parts[1].size + parts[2].size + parts[3].size;
    char *text = size <= sizeof buffer ? buffer : memory_new(size, 1);
    char *end = text;
    for (size_t index = 0; index < COUNT_OF(parts); index++)
        end = mempcpy(end, parts[index].data, parts[index].size);
    Name *name = name_intern(model, text, size);
    if (text != buffer)
        free(text);
    return name;
}

// Whether `name` is what compose() makes of `stem` and a number.
static bool is_numbered(const Name *name, const Name *stem)
{
    return name && name->size > stem->size + 1 && memcmp(name->text, stem->text, stem->size) == 0 &&
           name->text[stem->size] == '_' &&
           strspn(name->text + stem->size + 1, "0123456789") == name->size - stem->size - 1;
}

Name *naming_free_for_node(const Node *node, Name *wanted)
{
    bool is_alone = node->name && node->name->node_count == 1;
    if (is_alone && wanted->node_count && (wanted == node->name || is_numbered(node->name, wanted)))
        return node->name;
    Name *name = wanted;
    while (name->node_count || !name->size)
        name = compose(node->graph->model, wanted, "", ++wanted->derived);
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
    if (value->graph == model->graph && is_free && wanted->size)
        return wanted;
    return wanted->value_count && is_numbered(value->name, wanted) ? value->name : never_used(model, wanted);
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
    value->has_derived_name = false;
    name->value_count++;
    if (value->graph != value->graph->model->graph)
        return;
    Value *holder = name->value;
    name->value = value;
    if (!holder || holder == value || !value->graph->model->epoch)
        return;
    // An orphan that gives up its name could still be adopted, and so needs another.
    holder->name = NULL;
    if (!holder->object.erased) {
        holder->stem = name;
        naming_derive_value(holder);
    }
}

void naming_derive(Node *node, const Node *anchor)
{
    Model *model = node->graph->model;
    Name *stem = anchor ? stem_of(anchor) : NULL;
    node->stem = stem ? stem : name_of(model, "");
    naming_set_node(node, NULL);
    Name *wanted = compose(model, node->stem, name_text(node->op_type), node->stem->derived++);
    naming_set_node(node, naming_free_for_node(node, wanted));
}

static Name *wanted_for(const Value *value)
{
    Model *model = value->graph->model;
    const Node *node = value->producer;
    if (value->stem)
        return value->stem;
    if (!node)
        return name_of(model, "constant");
    if (node->stem && node->name && !value->index)
        return node->name;
    return compose(model, node->name, node->name ? "output" : name_text(node->op_type), value->index);
}

void naming_derive_value(Value *value)
{
    if (value->name)
        return;
    naming_set_value(value, never_used(value->graph->model, wanted_for(value)));
    value->has_derived_name = true;
}

static Value **definition(Map *defined, const Graph *graph, const Name *name)
{
    const void *key[] = {graph, name};
    return (Value **)map_slot(defined, key, sizeof key);
}

// `defined` has a (graph, name) key for each name that more than one value has had. Outer graphs come first.
static void rename_if_hiding(Value *value, void *defined)
{
    if (value->name->value_count < 2)
        return;
    for (const Graph *scope = value->graph; scope; scope = scope->parent) {
        const void *key[] = {scope, value->name};
        const Value *holder = map_get(defined, key, sizeof key);
        if (holder && holder != value) {
            naming_set_value(value, never_used(value->graph->model, value->name));
            return;
        }
    }
    *definition(defined, value->graph, value->name) = value;
}

void naming_finish(Model *model)
{
    if (!model->edit_count)
        return;
    bool has_scopes = false;
    FOR_EACH_GRAPH (graph, model)
        has_scopes |= graph != model->graph;
    if (!has_scopes)
        return;
    Map defined = {0};
    FOR_EACH_GRAPH (graph, model)
        graph_visit_values(graph, rename_if_hiding, &defined);
    map_free(&defined);
}

// What an excerpt reads from outer graphs becomes its own. Of two that have one name, the inner gives way.
static void bring_in(Map *defined, const Graph *graph, Value *value)
{
    Value **holder = definition(defined, graph, value->name), *other = *holder;
    *holder = other && other->graph->depth <= value->graph->depth ? other : value;
    if (other)
        naming_set_value(*holder == value ? other : value, never_used(graph->model, value->name));
}

void naming_finish_excerpt(const Excerpt *excerpt)
{
    if (!excerpt->graph->model->edit_count)
        return;
    Map defined = {0};
    for (size_t index = 0; index < excerpt->inputs.count; index++)
        bring_in(&defined, excerpt->graph, excerpt->inputs.items[index]);
    for (size_t index = 0; index < excerpt->constants.count; index++)
        bring_in(&defined, excerpt->graph, excerpt->constants.items[index]);
    for (size_t index = 0; index < excerpt->graphs.count; index++)
        graph_visit_values(excerpt->graphs.items[index], rename_if_hiding, &defined);
    map_free(&defined);
}

void node_describe(Text *text, const Node *node)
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

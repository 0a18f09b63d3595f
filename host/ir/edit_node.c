// Nodes: their place in the graph and their slots.
#include "ir/edit_internal.h"
#include "ir/naming.h"

void node_touch(Node *node)
{
    Model *model = node->graph->model;
    if (!model->epoch)
        return;
    model->edit_count++;
    node->edited_in = model->epoch;
    node->changed_at = model->moment;
    if (!node->is_dirty) {
        node->is_dirty = true;
        VECTOR_PUSH(&model->dirty_nodes, node);
    }
}

void node_unlink(Node *node)
{
    *(node->previous ? &node->previous->next : &node->graph->first) = node->next;
    *(node->next ? &node->next->previous : &node->graph->last) = node->previous;
}

void node_link(Node *node, Node *anchor)
{
    node->next = anchor;
    node->previous = anchor ? anchor->previous : node->graph->last;
    *(node->previous ? &node->previous->next : &node->graph->first) = node;
    *(anchor ? &anchor->previous : &node->graph->last) = node;
}

uint32_t grown_capacity(uint32_t capacity, size_t needed)
{
    if (needed > INT32_MAX)
        memory_exhausted();
    return needed > 2 * (size_t)capacity ? (uint32_t)needed : 2 * capacity;
}

static void reserve_inputs(Node *node, size_t count)
{
    if (count > node->input_capacity) {
        const Use *old = node->inputs;
        node->input_capacity = grown_capacity(node->input_capacity, count);
        node->inputs = ARENA_ARRAY(&node->graph->model->slot_arena, Use, node->input_capacity);
        for (size_t index = 0; index < node->input_count; index++)
            use_move(&node->inputs[index], &old[index]);
    }
    while (node->input_count < count)
        node->inputs[node->input_count++].node = node;
}

static void reserve_outputs(Node *node, size_t count)
{
    if (count > node->output_capacity) {
        Value **old = node->outputs;
        node->output_capacity = grown_capacity(node->output_capacity, count);
        node->outputs = ARENA_ARRAY(&node->graph->model->slot_arena, Value *, node->output_capacity);
        for (size_t index = 0; index < node->output_count; index++)
            node->outputs[index] = old[index];
    }
    if (node->output_count < count)
        node->output_count = (uint32_t)count;
}

void node_set_operator(Node *node, Name *domain, Name *op_type)
{
    node->domain = domain;
    if (node->op_type)
        node->op_type->operator_of--;
    node->op_type = op_type;
    op_type->operator_of++;
    node->in_default_domain = domain_is_default(domain);
    node->opset = graph_opset(node->graph, domain);
    node->has_new_operator = node->graph->model->epoch > 0;
    node_touch(node);
}

Node *node_new(Graph *graph, Node *anchor, Name *domain, Name *op_type, size_t input_count, size_t output_count)
{
    Node *node = ARENA_NEW(&graph->model->node_arena, Node);
    graph->model->is_sorted = false;
    node->object = model_new_object(graph->model, OBJECT_NODE);
    node->graph = graph;
    node_link(node, anchor);
    node_set_operator(node, domain, op_type);
    reserve_inputs(node, input_count);
    reserve_outputs(node, output_count);
    if (graph->model->epoch)
        naming_derive(node, anchor);
    return node;
}

static void orphan(Value *value)
{
    if (!value)
        return;
    value->producer = NULL;
    VECTOR_PUSH(&value->graph->model->orphans, value);
}

void node_erase(Node *node)
{
    Model *model = node->graph->model;
    for (size_t index = 0; index < node->input_count; index++)
        use_set(&node->inputs[index], NULL);
    for (size_t index = 0; index < node->output_count; index++)
        orphan(node->outputs[index]);
    FOR_EACH_SUBGRAPH (subgraph, node)
        graph_erase(subgraph);
    if (node->name)
        node->name->node_count--;
    node->op_type->operator_of--;
    node_unlink(node);
    object_erase(model, &node->object);
    model->edit_count += model->epoch > 0;
}

void node_set_input(Node *node, size_t index, Value *value)
{
    bool in_pass = node->graph->model->epoch > 0;
    if (value || !in_pass)
        reserve_inputs(node, index + 1);
    if (index < node->input_count && node->inputs[index].value != value) {
        use_set(&node->inputs[index], value);
        node_touch(node);
    }
    // Only leaving a slot out shortens the list, so the empty slots of a node that is being filled stay.
    while (in_pass && !value && node->input_count && !node->inputs[node->input_count - 1].value) {
        node->input_count--;
        node_touch(node);
    }
}

static void define(Node *node, size_t index, Value *value)
{
    node->outputs[index] = value;
    node_touch(node);
    if (!value)
        return;
    value->producer = node;
    value->index = (uint32_t)index;
    if (!node->graph->model->epoch)
        return;
    naming_derive_value(value);
    FOR_EACH_USE (use, value)
        order_after(use->node ? use->node : use_graph(use)->owner, value);
}

void node_set_output(Node *node, size_t index, Value *value)
{
    bool in_pass = node->graph->model->epoch > 0;
    if (value || !in_pass)
        reserve_outputs(node, index + 1);
    if (index < node->output_count && node->outputs[index] != value) {
        if (value && value->producer)
            define(value->producer, value->index, value_new(value->graph, NULL));
        orphan(node->outputs[index]);
        define(node, index, value);
    }
    while (in_pass && !value && node->output_count && !node->outputs[node->output_count - 1]) {
        node->output_count--;
        node_touch(node);
    }
}

// Keeps inference linear while a pass edits and asks in turn.
//
// An edited node waits in its graph's queue, sorted by `order`. A question evaluates only what waits at or before the
// order that it asks about, and an evaluation wakes the node's readers only if its facts changed. So an edit that keeps
// a type goes no further, and one that breaks a type for a moment is not chased through the rest of the graph. A node
// whose subgraph has work waits too, without being stale itself.
#include "shape/engine.h"

GraphState *queue_state(Shapes *shapes, Graph *graph)
{
    if (!graph->state) {
        graph->state = ARENA_NEW(&shapes->arena, GraphState);
        VECTOR_PUSH(&shapes->states, graph->state);
        // Every node of a graph that a pass made comes through the dirty list.
        graph->state->is_started = graph->object.serial >= shapes->first_new_serial;
    }
    return graph->state;
}

Context queue_context(const Graph *graph)
{
    Context context = {.level = graph->depth};
    for (; graph->parent; graph = graph->parent)
        context.loop_depth += graph->inputs.count > 0;
    return context;
}

static void push(GraphState *state, Node *node)
{
    Waiting entry = {(uint64_t)node->order << 32 | node->object.serial, node};
    VECTOR_PUSH(&state->queue, entry);
    Waiting *heap = state->queue.items;
    size_t at = state->queue.count - 1;
    for (; at && heap[(at - 1) / 2].order > entry.order; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

static Node *pop(GraphState *state)
{
    Waiting *heap = state->queue.items;
    Node *first = heap[0].node;
    size_t count = --state->queue.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].order < heap[child].order;
        if (heap[child].order >= heap[count].order)
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

static void enqueue(Shapes *shapes, Node *node)
{
    for (; node && !node->state.queued; node = node->graph->owner) {
        node->state.queued = true;
        shapes->queued_count++;
        push(queue_state(shapes, node->graph), node);
    }
}

void queue_node(Shapes *shapes, Node *node)
{
    if (!node || node->object.erased)
        return;
    node->state.stale = true;
    enqueue(shapes, node);
}

void queue_readers(Shapes *shapes, const Value *value)
{
    FOR_EACH_USE (use, value)
        queue_node(shapes, use->node ? use->node : use_graph(use)->owner);
}

void queue_callers(Shapes *shapes, Graph *body)
{
    GraphState *state = queue_state(shapes, body);
    // Each signs up again when it is evaluated.
    while (state->callers.count)
        queue_node(shapes, state->callers.items[--state->callers.count]);
}

static void forget_outputs(Shapes *shapes, Context context, const Node *node)
{
    for (size_t index = 0; index < node->output_count; index++)
        if (node->outputs[index])
            evaluate_store(shapes, context, node->outputs[index], (Fact){0});
}

// Evaluates what waits up to an `order`, except `held`, which goes on waiting.
static void drain(Shapes *shapes, Graph *graph, uint32_t last_order, Node *held)
{
    GraphState *state = queue_state(shapes, graph);
    if (!state->queue.count)
        return;
    Context context = queue_context(graph);
    bool was_held = false;
    // Around a cycle, which the verifier has not seen yet, facts may change for ever. Unknown ones do not.
    int64_t patience = 16 * (int64_t)shapes->model->serial;
    while (state->queue.count && state->queue.items[0].order >> 32 <= last_order) {
        Node *node = pop(state);
        if (node == held) {
            was_held = true;
            continue;
        }
        node->state.queued = false;
        shapes->queued_count--;
        if (node->object.erased)
            continue;
        if (!node->state.stale) {
            FOR_EACH_SUBGRAPH (subgraph, node)
                queue_drain(shapes, subgraph);
            continue;
        }
        if (patience-- > 0)
            evaluate_node(shapes, context, node);
        else
            forget_outputs(shapes, context, node);
    }
    if (was_held)
        push(state, held);
}

void queue_drain(Shapes *shapes, Graph *graph)
{
    drain(shapes, graph, UINT32_MAX, NULL);
}

// A branch does not depend on the node that has it. A loop's body does, and through that on all of itself.
static void settle(Shapes *shapes, Graph *graph, uint32_t last_order, Node *held)
{
    Node *owner = graph->owner;
    if (graph->parent)
        settle(shapes, graph->parent, owner ? owner->order : UINT32_MAX, graph->inputs.count ? NULL : owner);
    drain(shapes, graph, last_order, held);
}

void queue_settle(Shapes *shapes, Graph *graph, uint32_t last_order)
{
    settle(shapes, graph, last_order, NULL);
}

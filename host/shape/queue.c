// Keeps inference linear while a pass edits and asks in turn.
//
// An edited node waits in its graph's queue, sorted by `order`. A question evaluates only what waits at or before the
// order that it asks about, and an evaluation wakes the node's readers only if its facts changed. So an edit that keeps
// a type goes no further, and one that breaks a type for a moment is not chased through the rest of the graph. A node
// whose subgraph has work waits too, without being stale itself. It becomes so only if the facts about an output of
// the subgraph have changed, since evaluating a Loop takes time for each value that it carries.
#include "shape/engine.h"

enum {
    MANY_OUTPUTS = 64,
    MOST_CHANGES = 16,
};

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
    for (; node && !node_state(shapes, node)->queued; node = node->graph->owner) {
        node_state(shapes, node)->queued = true;
        shapes->queued_count++;
        push(queue_state(shapes, node->graph), node);
    }
}

void queue_node(Shapes *shapes, Node *node)
{
    if (!node || node->object.erased)
        return;
    node_state(shapes, node)->stale = true;
    enqueue(shapes, node);
}

void queue_output(Shapes *shapes, Output *output)
{
    Node *owner = output->graph->owner;
    if (!owner || owner->object.erased)
        return;
    VECTOR_PUSH(&queue_state(shapes, output->graph)->touched_outputs, output);
    enqueue(shapes, owner);
}

void queue_note_outputs(Shapes *shapes, Graph *graph, const Fact *facts)
{
    for (size_t index = 0; index < graph->outputs.count; index++) {
        uintptr_t key = (uintptr_t)graph->outputs.items[index];
        void **seen = map_slot(&shapes->seen_outputs, &key, sizeof key);
        if (!*seen)
            *seen = ARENA_NEW(&shapes->arena, Fact);
        *(Fact *)*seen = facts[index];
    }
    queue_state(shapes, graph)->touched_outputs.count = 0;
}

typedef enum Change {
    CHANGE_NONE,
    CHANGE_REFINES, // what the owner saw still holds
    CHANGE_OTHER,
} Change;

static Change change_of_outputs(Shapes *shapes, Graph *graph)
{
    GraphState *state = queue_state(shapes, graph);
    Change change = CHANGE_NONE;
    while (state->touched_outputs.count) {
        const Output *output = state->touched_outputs.items[--state->touched_outputs.count];
        uintptr_t key = (uintptr_t)output;
        const Fact *seen = map_get(&shapes->seen_outputs, &key, sizeof key);
        Fact now = fact_below_level(&shapes->facts, evaluate_fact((Context){0}, output->use.value), graph->depth);
        if (seen && fact_same(*seen, now))
            continue;
        if (!seen || !fact_same(*seen, fact_join(&shapes->facts, *seen, now)))
            return CHANGE_OTHER;
        change = CHANGE_REFINES;
    }
    return change;
}

// A pass that changes the facts about each of many outputs, and asks after each, would take quadratic time. So until
// the model is next settled, the owner of such a graph keeps what it saw while that holds, and else sees nothing.
static bool needs_owner(Shapes *shapes, Graph *graph)
{
    GraphState *state = queue_state(shapes, graph);
    Change change = change_of_outputs(shapes, graph);
    if (change == CHANGE_NONE || graph->outputs.count <= MANY_OUTPUTS || shapes->is_settling)
        return change != CHANGE_NONE;
    if (!state->change_count++)
        VECTOR_PUSH(&shapes->restless, graph);
    if (state->change_count <= MOST_CHANGES)
        return true;
    state->is_hidden |= change == CHANGE_OTHER;
    return change == CHANGE_OTHER;
}

void queue_drain_all(Shapes *shapes)
{
    while (shapes->restless.count) {
        Graph *graph = shapes->restless.items[--shapes->restless.count];
        graph->state->change_count = 0;
        graph->state->is_hidden = false;
        queue_node(shapes, graph->owner);
    }
    shapes->is_settling = true;
    // Erased graphs too, to empty their queues.
    for (Graph *graph = shapes->model->first_graph; graph && shapes->queued_count; graph = graph->next)
        queue_drain(shapes, graph);
    shapes->is_settling = false;
}

void queue_readers(Shapes *shapes, const Value *value)
{
    FOR_EACH_USE (use, value) {
        if (use->node)
            queue_node(shapes, use->node);
        else
            queue_output(shapes, (Output *)use);
    }
}

void queue_sign_up(Shapes *shapes, Node *caller, Graph *body)
{
    if (!node_state(shapes, caller)->is_signed_up)
        VECTOR_PUSH(&queue_state(shapes, body)->callers, caller);
    node_state(shapes, caller)->is_signed_up = true;
}

void queue_callers(Shapes *shapes, Graph *body)
{
    map_free(&shapes->calls);
    GraphState *state = queue_state(shapes, body);
    // Each signs up again when it is evaluated.
    while (state->callers.count) {
        Node *caller = state->callers.items[--state->callers.count];
        node_state(shapes, caller)->is_signed_up = false;
        queue_node(shapes, caller);
        if (caller->graph->function)
            queue_callers(shapes, caller->graph->function->body);
    }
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
        node_state(shapes, node)->queued = false;
        shapes->queued_count--;
        if (node->object.erased)
            continue;
        if (!node_state(shapes, node)->stale) {
            FOR_EACH_SUBGRAPH (subgraph, node) {
                queue_drain(shapes, subgraph);
                if (needs_owner(shapes, subgraph))
                    queue_node(shapes, node);
            }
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

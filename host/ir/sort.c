// One walk down each graph's list. A node whose producers all stand before it stays; otherwise a depth-first search,
// on an explicit stack, moves the missing ones in front of it. A node also depends on what its subgraphs read.
#include "ir/sort.h"

#include "ir/edit.h"
#include "ir/naming.h"

typedef struct Sorter {
    Graph *graph;
    uint32_t waiting, placed; // marks in Node.visit
    uint32_t order;
    VECTOR(Node *) stack;
    Node *cycle;
} Sorter;

static void push_producer(Value *value, void *context)
{
    Sorter *sorter = context;
    Node *producer = value->producer;
    if (!producer || value->graph != sorter->graph || producer->visit == sorter->placed)
        return;
    if (producer->visit == sorter->waiting)
        sorter->cycle = producer;
    VECTOR_PUSH(&sorter->stack, producer);
}

// Pushes the node's unplaced producers so that the first comes off first. Returns whether there were any.
static bool push_producers(Sorter *sorter, Node *node)
{
    size_t start = sorter->stack.count;
    node->visit = sorter->waiting;
    node_visit_reads(node, push_producer, sorter);
    Node **items = sorter->stack.items;
    for (size_t low = start, high = sorter->stack.count; low + 1 < high; low++, high--) {
        Node *swapped = items[low];
        items[low] = items[high - 1];
        items[high - 1] = swapped;
    }
    return sorter->stack.count > start;
}

static void place(Sorter *sorter, Node *node)
{
    node->visit = sorter->placed;
    node->order = ++sorter->order;
}

static void hoist_stack(Sorter *sorter, Node *anchor)
{
    while (sorter->stack.count && !sorter->cycle) {
        Node *node = sorter->stack.items[sorter->stack.count - 1];
        if (node->visit != sorter->placed) {
            if (node->visit != sorter->waiting && push_producers(sorter, node))
                continue;
            node_unlink(node);
            node_link(node, anchor);
            place(sorter, node);
        }
        sorter->stack.count--;
    }
}

static void sort_nodes(Sorter *sorter, Graph *graph)
{
    sorter->graph = graph;
    sorter->order = 0;
    for (Node *node = graph->first; node && !sorter->cycle; node = node->next) {
        if (push_producers(sorter, node))
            hoist_stack(sorter, node);
        place(sorter, node);
    }
}

static Sorter sorter_new(Model *model)
{
    Sorter sorter = {.waiting = model_new_visit(model)};
    sorter.placed = model_new_visit(model);
    return sorter;
}

static bool sorter_finish(Sorter *sorter, Error *error)
{
    VECTOR_FREE(&sorter->stack);
    if (!sorter->cycle)
        return true;
    error_set(error, STATUS_MODEL, "the graph has a cycle: ");
    node_describe(&error->message, sorter->cycle);
    text_append_string(&error->message, " depends on its own output");
    return false;
}

bool sort_graph(Graph *graph, Error *error)
{
    Sorter sorter = sorter_new(graph->model);
    sort_nodes(&sorter, graph);
    return sorter_finish(&sorter, error);
}

bool sort_model(Model *model, Error *error)
{
    if (model->is_sorted)
        return true;
    Sorter sorter = sorter_new(model);
    FOR_EACH_GRAPH (graph, model)
        sort_nodes(&sorter, graph);
    return model->is_sorted = sorter_finish(&sorter, error);
}

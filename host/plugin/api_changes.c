// <onnxhost/graph.h>: the walk over what has changed. Edits and inference stamp nodes and values with the model's
// `moment`, which each such walk advances. The walk goes in the nodes' order, so a node's distance from the nearest
// change before it follows from those of its producers. Leaving a node out can lose a rewrite, never make a wrong one.
#include "plugin/cursor.h"
#include "plugin/session.h"

enum {
    FAR = UINT8_MAX
};

// What a walk keeps in its `state`.
typedef struct __attribute__((may_alias)) Cursor {
    NodeCursor nodes;
    uint16_t since, began_at;
} Cursor;

_Static_assert(sizeof(Cursor) <= sizeof((oh_walk *)0)->state, "a cursor fits in a walk");

static Cursor begin(Session *session)
{
    Model *model = session->model;
    uint16_t since = session->walked_at ? session->walked_at : session->run->walked_at;
    model->moment += model->moment < UINT16_MAX;
    session->walks_changes = true;
    return (Cursor){cursor_at_start(model, model->graph), model->opset_changed_at < since ? since : 0, model->moment};
}

// The next round goes back to this call's first walk, since a pass may give its reasons only there.
static void finish(Session *session, const Cursor *cursor)
{
    if (!session->walked_at)
        session->run->walked_at = cursor->began_at;
    session->walked_at = cursor->began_at;
}

static int32_t remoteness_of(Shapes *shapes, const Node *node, uint16_t since)
{
    // Inference may be behind the edits of this very walk.
    if (node_output(node, 0))
        shape_fact_of(shapes, node->outputs[0]);
    if (node->changed_at >= since)
        return 0;
    for (size_t index = 0; index < node->output_count; index++)
        if (node->outputs[index] && node->outputs[index]->changed_at >= since)
            return 0;
    int32_t least = FAR;
    for (size_t index = 0; index < node->input_count; index++) {
        const Value *input = node->inputs[index].value;
        if (input && input->changed_at >= since)
            return 0;
        const Node *producer = input ? input->producer : NULL;
        int32_t through = !producer ? FAR : producer->changed_at >= since ? 1 : producer->remoteness + 1;
        least = through < least ? through : least;
    }
    return least;
}

static oh_node api_next_changed_node(oh_pass *pass, oh_walk *walk, int32_t reach)
{
    Session *session = session_of(pass);
    if (!THE_MODELS_RUN(pass) ||
        !REQUIRE(pass, walk && !walk->graph && !walk->op_type, "it needs a walk over all graphs and operators") ||
        !REQUIRE(pass, reach >= 0, "the reach %d is negative", reach))
        return NULL;
    Cursor *cursor = (Cursor *)walk->state;
    if (!cursor->nodes.end_serial)
        *cursor = begin(session);
    if (!cursor->nodes.graph) // it has finished already
        return NULL;
    for (Node *node = NULL; (node = cursor_next(&cursor->nodes, true));) {
        node->remoteness = (uint8_t)(cursor->since ? remoteness_of(session->shapes, node, cursor->since) : 0);
        if (node->remoteness <= reach)
            return (oh_node)node;
    }
    finish(session, cursor);
    return NULL;
}

void api_add_changes(oh_api *api)
{
    api->next_changed_node = api_next_changed_node;
}

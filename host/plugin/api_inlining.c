// <onnxhost/edit.h>: inlining a graph.
#include "ir/inline.h"
#include "plugin/session.h"

static const char *api_inline_graph(oh_pass *pass, oh_node node_handle, oh_graph graph_handle)
{
    Node *node = AS_NODE(pass, node_handle);
    const Graph *graph = AS_GRAPH(pass, graph_handle);
    if (!node || !graph || !ALLOWS(pass, OH_REWRITES_NODES))
        return NULL;
    const Function *callee = model_callee(graph->model, node);
    if (!REQUIRE(pass, graph->owner == node || (callee && callee->body == graph),
                 "the graph is neither a subgraph of the node nor the function that it calls"))
        return NULL;
    const char *obstacle = inline_obstacle(node, graph);
    if (!obstacle)
        inline_graph(node, graph);
    return obstacle;
}

void api_add_inlining(oh_api *api)
{
    api->inline_graph = api_inline_graph;
}

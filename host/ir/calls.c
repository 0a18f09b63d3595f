// Measures what each function would come to if its calls were inlined, once, without inlining anything. Shape
// inference does follow every call, so these limits are what bound its time and its stack.
#include "ir/calls.h"

#include "support/limits.h"

typedef struct Extent {
    uint64_t nodes; // those of the graph and its subgraphs
    uint64_t added; // those that inlining would add
    uint32_t depth;
    bool is_measured;
} Extent;

typedef struct Survey {
    Model *model;
    Map extents; // by function
    Error *error;
} Survey;

static bool measure_graph(Survey *survey, const Graph *graph, uint32_t depth, Extent *extent);

static bool too_deep(const Survey *survey, const Graph *graph)
{
    return FAIL(survey->error, STATUS_MODEL, "function calls and subgraphs nest more than %d deep, at '%s'",
                LIMIT_CALL_DEPTH, name_text(graph->name));
}

static bool too_large(const Survey *survey, const Graph *graph)
{
    return FAIL(survey->error, STATUS_MODEL, "function calls expand to more than %d nodes, at '%s'",
                LIMIT_EXPANDED_NODES, name_text(graph->name));
}

static const Extent *measure_function(Survey *survey, const Function *function, uint32_t depth)
{
    uintptr_t key = (uintptr_t)function;
    void **slot = map_slot(&survey->extents, &key, sizeof key);
    Extent *extent = *slot;
    if (!extent) {
        *slot = extent = ARENA_NEW(&survey->extents.arena, Extent);
        extent->is_measured = measure_graph(survey, function->body, depth, extent);
    } else if (!extent->is_measured) {
        error_set(survey->error, STATUS_MODEL, "function '%s' calls itself, which ONNX does not allow",
                  name_text(function->body->name));
    }
    return extent->is_measured ? extent : NULL;
}

static void deepen(Extent *extent, const Extent *inner)
{
    if (extent->depth <= inner->depth)
        extent->depth = inner->depth + 1;
}

static bool measure_node(Survey *survey, const Node *node, uint32_t depth, Extent *extent)
{
    extent->nodes++;
    FOR_EACH_SUBGRAPH (subgraph, node) {
        Extent inner = {0};
        if (!measure_graph(survey, subgraph, depth + 1, &inner))
            return false;
        extent->nodes += inner.nodes;
        extent->added += inner.added;
        deepen(extent, &inner);
    }
    const Function *callee = model_callee(survey->model, node);
    if (!callee)
        return true;
    const Extent *called = measure_function(survey, callee, depth + 1);
    if (!called)
        return false;
    extent->added += called->nodes + called->added;
    deepen(extent, called);
    return true;
}

static bool measure_graph(Survey *survey, const Graph *graph, uint32_t depth, Extent *extent)
{
    if (depth > LIMIT_CALL_DEPTH)
        return too_deep(survey, graph);
    FOR_EACH_NODE (node, graph) {
        if (!measure_node(survey, node, depth, extent))
            return false;
        if (extent->added > LIMIT_EXPANDED_NODES)
            return too_large(survey, graph);
    }
    return depth + extent->depth <= LIMIT_CALL_DEPTH || too_deep(survey, graph);
}

bool calls_verify(Model *model, Error *error)
{
    if (!model->functions.count)
        return true;
    Survey survey = {.model = model, .error = error};
    Extent whole = {0};
    bool ok = measure_graph(&survey, model->graph, 0, &whole);
    // Each function is also inferred on its own, whether or not anything calls it.
    for (size_t index = 0; ok && index < model->functions.count; index++) {
        const Function *function = model->functions.items[index];
        if (function->body->object.erased)
            continue;
        const Extent *extent = measure_function(&survey, function, 0);
        whole.added += extent ? extent->added : 0;
        ok = extent && (whole.added <= LIMIT_EXPANDED_NODES || too_large(&survey, function->body));
    }
    map_free(&survey.extents);
    return ok;
}

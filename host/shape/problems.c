// Contradictions: those that a model came with are warnings, and one that a pass brought in is an error.
#include "ir/naming.h"
#include "shape/engine.h"

enum {
    MOST_WARNINGS = 5
};

void problems_record(Shapes *shapes, Node *node, const Text *problem)
{
    if (problem->size) {
        if (!node_state(shapes, node)->has_problem)
            VECTOR_PUSH(&shapes->problems, node);
        uintptr_t key = (uintptr_t)node;
        *map_slot(&shapes->problem_texts, &key, sizeof key) = arena_copy(&shapes->arena, problem->data, problem->size);
    }
    node_state(shapes, node)->has_problem = problem->size > 0;
}

static bool is_new(const Shapes *shapes, const Node *node)
{
    return node_state(shapes, node)->has_problem && !node_state(shapes, node)->had_problem && !node->object.erased;
}

// Exporters guard operators with an If on a shape, so a branch that cannot run may just never be taken.
static Graph *branch_around(Graph *graph)
{
    while (graph->parent && graph->inputs.count)
        graph = graph->parent;
    return graph->parent ? graph : NULL;
}

static bool is_in_dead_branch(Shapes *shapes, const Node *node)
{
    for (Graph *branch = branch_around(node->graph); branch; branch = branch_around(branch->parent))
        if (queue_state(shapes, branch)->cannot_run)
            return true;
    return false;
}

// Returns whether the node is in a branch.
static bool tolerate(Shapes *shapes, Node *node)
{
    Graph *branch = branch_around(node->graph);
    node_state(shapes, node)->had_problem = true;
    if (branch)
        queue_state(shapes, branch)->cannot_run = true;
    return branch != NULL;
}

static void describe(const Shapes *shapes, Text *text, Node *node)
{
    uintptr_t key = (uintptr_t)node;
    node_describe(text, node);
    text_format(text, ": %s", (const char *)map_get(&shapes->problem_texts, &key, sizeof key));
}

bool problems_reach(const Shapes *shapes, const Value *value)
{
    const Node *source = value->is_input ? value->graph->owner : value->producer;
    return source && (node_state(shapes, source)->has_problem || node_state(shapes, source)->is_behind_problem);
}

typedef struct Inheritance {
    const Shapes *shapes;
    bool found;
} Inheritance;

static void inherit_problem(Value *value, void *context)
{
    Inheritance *inheritance = context;
    inheritance->found |= problems_reach(inheritance->shapes, value);
}

// Little is known behind a contradiction, so more may hide there, and come out when a pass happens to mend the first.
static void mark_what_follows(const Shapes *shapes)
{
    FOR_EACH_GRAPH (graph, shapes->model) {
        FOR_EACH_NODE (node, graph) {
            Inheritance inheritance = {shapes, false};
            node_visit_reads(node, inherit_problem, &inheritance);
            node_state(shapes, node)->is_behind_problem |= inheritance.found;
        }
    }
}

void problems_accept(Shapes *shapes)
{
    size_t count = 0;
    Text text = {0};
    for (size_t index = 0; index < shapes->problems.count; index++) {
        Node *node = shapes->problems.items[index];
        if (!is_new(shapes, node))
            continue;
        if (tolerate(shapes, node) || ++count > MOST_WARNINGS)
            continue;
        text_clear(&text);
        describe(shapes, &text, node);
        warning("the model contradicts itself at %s", text_string(&text));
    }
    if (count > MOST_WARNINGS)
        warning("and at %zu more nodes", count - MOST_WARNINGS);
    if (count)
        mark_what_follows(shapes);
    text_free(&text);
    shapes->problems.count = 0;
}

static bool is_excused(Shapes *shapes, const Node *node)
{
    bool may_not_run = shapes->nodes_edited ? is_in_dead_branch(shapes, node) : branch_around(node->graph) != NULL;
    return may_not_run || node_state(shapes, node)->is_behind_problem;
}

Node *shape_broken_node(Shapes *shapes, Text *why)
{
    shape_settle(shapes);
    for (size_t index = 0; index < shapes->problems.count; index++) {
        Node *node = shapes->problems.items[index];
        if (is_new(shapes, node) && !is_excused(shapes, node)) {
            describe(shapes, why, node);
            return node;
        }
    }
    return NULL;
}

bool problems_check(Shapes *shapes, Error *error)
{
    for (size_t index = 0; index < shapes->problems.count; index++) {
        Node *node = shapes->problems.items[index];
        if (!is_new(shapes, node))
            continue;
        if (is_excused(shapes, node)) {
            if (tolerate(shapes, node) && !shapes->nodes_edited)
                VECTOR_PUSH(&shapes->stranded, node);
            continue;
        }
        error_set(error, STATUS_MODEL, "%s", "");
        describe(shapes, &error->message, node);
        return false;
    }
    shapes->problems.count = 0;
    return true;
}

void shape_warn_of_branches(Shapes *shapes)
{
    for (size_t index = 0; index < shapes->stranded.count; index++) {
        Node *node = shapes->stranded.items[index];
        if (node->object.erased || !node_state(shapes, node)->has_problem)
            continue;
        Text text = {0};
        describe(shapes, &text, node);
        warning("a branch of an If cannot run on the new shapes, at %s; a runtime may refuse to load the model unless "
                "a pass folds that If",
                text_string(&text));
        text_free(&text);
        return;
    }
}

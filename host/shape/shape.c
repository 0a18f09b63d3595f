// The engine's entry points, and how the model's dirty lists become work for the queues.
#include "ir/edit.h"
#include "shape/engine.h"

#include <string.h>

Shapes *shape_new(Model *model)
{
    Shapes *shapes = memory_new(1, sizeof *shapes);
    shapes->model = model;
    shapes->facts = (Facts){.model = model, .algebra = algebra_new(model)};
    shapes->first_new_serial = UINT32_MAX;
    operators_add_builtin(shapes);
    return shapes;
}

void shape_free(Shapes *shapes)
{
    if (!shapes)
        return;
    for (size_t index = 0; index < shapes->states.count; index++) {
        VECTOR_FREE(&shapes->states.items[index]->queue);
        VECTOR_FREE(&shapes->states.items[index]->callers);
        VECTOR_FREE(&shapes->states.items[index]->touched_outputs);
    }
    VECTOR_FREE(&shapes->states);
    VECTOR_FREE(&shapes->problems);
    VECTOR_FREE(&shapes->stranded);
    VECTOR_FREE(&shapes->doubted);
    VECTOR_FREE(&shapes->edited_functions);
    VECTOR_FREE(&shapes->claimants);
    VECTOR_FREE(&shapes->restless);
    free(shapes->node_states);
    algebra_free(shapes->facts.algebra);
    table_free(&shapes->facts.contents);
    table_free(&shapes->operators);
    map_free(&shapes->domains);
    map_free(&shapes->input_names);
    map_free(&shapes->standings);
    map_free(&shapes->calls);
    map_free(&shapes->seen_outputs);
    map_free(&shapes->problem_texts);
    arena_free(&shapes->arena);
    arena_free(&shapes->scratch);
    free(shapes);
}

Facts *shape_facts(Shapes *shapes)
{
    return &shapes->facts;
}

Arena *shape_arena(Shapes *shapes)
{
    return &shapes->arena;
}

static void warn_of_new_opsets(const Model *model)
{
    for (size_t index = 0; index < model->opsets.count; index++) {
        const Name *domain = model->opsets.items[index].domain;
        int32_t version = graph_opset(model->graph, domain);
        if (domain_is_default(domain))
            domain = NULL;
        if (operators_are_outdated(domain, version)) {
            warning("opset %d%s%s is newer than this version knows, which is %d; the results of its operators are "
                    "unknown, and passes leave them alone",
                    version, domain ? " of " : "", name_text(domain), schema_newest_opset(name_text(domain)));
            return;
        }
    }
}

static void make_room_for_states(Shapes *shapes)
{
    size_t old = shapes->node_state_count;
    size_t needed = (size_t)shapes->model->serial + 1;
    if (needed <= old)
        return;
    shapes->node_state_count = needed + needed / 2;
    shapes->node_states = memory_resize(shapes->node_states, shapes->node_state_count, sizeof(NodeState));
    memset(shapes->node_states + old, 0, (shapes->node_state_count - old) * sizeof(NodeState));
}

// The model's claims are judged at once, while the evidence against them is still there.
static void accept_model(Shapes *shapes)
{
    shape_settle(shapes);
    problems_accept(shapes);
    shape_believe(shapes, BELIEF_DECLARED);
    shape_settle(shapes);
}

void shape_start(Shapes *shapes)
{
    Model *model = shapes->model;
    make_room_for_states(shapes);
    warn_of_new_opsets(model);
    ArenaMark mark = arena_mark(&shapes->scratch);
    FOR_EACH_GRAPH (graph, model)
        if (!queue_state(shapes, graph)->is_started)
            evaluate_graph(shapes, queue_context(graph), graph, NULL);
    arena_rewind(&shapes->scratch, mark);
    shapes->first_new_serial = model->serial + 1;
    accept_model(shapes);
}

static void note_edit(Shapes *shapes, const Graph *graph)
{
    if (!graph->function)
        return;
    Graph *body = graph->function->body;
    queue_callers(shapes, body);
    if (!shapes->edited_functions.count || shapes->edited_functions.items[shapes->edited_functions.count - 1] != body)
        VECTOR_PUSH(&shapes->edited_functions, body);
}

// Only the one output is looked at if possible, since a node may have very many.
static void catch_up_with_claim(Shapes *shapes, Value *value)
{
    const NodeState *state = node_state(shapes, value->producer);
    Context context = queue_context(value->graph);
    if (state->has_no_rule && !value->producer->is_dirty)
        evaluate_store(shapes, context, value, (Fact){belief_type(shapes, context, value), NULL});
    else if (state->reads_claims)
        queue_node(shapes, value->producer);
}

static void catch_up_with_node(Shapes *shapes, Node *node)
{
    NodeState *state = node_state(shapes, node);
    if (node->has_new_operator)
        state->had_problem = state->is_malformed = state->is_signed_up = false;
    state->has_no_rule = false;
    node->is_dirty = node->has_new_operator = false;
    note_edit(shapes, node->graph);
    queue_node(shapes, node);
}

static void catch_up_with_value(Shapes *shapes, Value *value)
{
    Graph *graph = value->graph;
    if (value->object.erased || value_is_orphan(value))
        return;
    note_edit(shapes, graph);
    if (value->producer)
        catch_up_with_claim(shapes, value);
    else if (value->is_input && graph->owner)
        queue_node(shapes, graph->owner);
    else
        evaluate_store(shapes, queue_context(graph), value, declared_source(shapes, value));
}

static void catch_up(Shapes *shapes)
{
    Model *model = shapes->model;
    make_room_for_states(shapes);
    for (size_t index = 0; index < model->redeclared.count; index++)
        catch_up_with_value(shapes, model->redeclared.items[index]);
    for (size_t index = 0; index < model->rewired.count; index++) {
        note_edit(shapes, model->rewired.items[index]);
        queue_node(shapes, model->rewired.items[index]->owner);
    }
    for (size_t index = 0; index < model->moved_outputs.count; index++) {
        note_edit(shapes, model->moved_outputs.items[index]->graph);
        queue_output(shapes, model->moved_outputs.items[index]);
    }
    for (size_t index = 0; index < model->dirty_nodes.count; index++)
        catch_up_with_node(shapes, model->dirty_nodes.items[index]);
    shapes->nodes_edited |= model->dirty_nodes.count > 0;
    model->redeclared.count = model->rewired.count = model->moved_outputs.count = model->dirty_nodes.count = 0;
}

void shape_apply_new_rules(Shapes *shapes)
{
    shape_believe(shapes, BELIEF_PROVED);
    catch_up(shapes);
    FOR_EACH_GRAPH (graph, shapes->model)
        FOR_EACH_NODE (node, graph)
            if (node_state(shapes, node)->has_no_rule)
                catch_up_with_node(shapes, node);
    accept_model(shapes);
}

void shape_trust_declarations(Shapes *shapes)
{
    shapes->belief = shapes->least_belief = BELIEF_DECLARED;
}

void shape_believe(Shapes *shapes, Belief belief)
{
    belief = belief < shapes->least_belief ? shapes->least_belief : belief;
    if (belief == shapes->belief)
        return;
    shapes->belief = belief;
    for (size_t index = 0; index < shapes->claimants.count; index++) {
        note_edit(shapes, shapes->claimants.items[index]->graph);
        queue_node(shapes, shapes->claimants.items[index]);
    }
}

Fact shape_fact_of(Shapes *shapes, Value *value)
{
    const Model *model = shapes->model;
    if (model->dirty_nodes.count | model->redeclared.count | model->rewired.count | model->moved_outputs.count)
        catch_up(shapes);
    if (shapes->queued_count && (value->producer || (value->is_input && value->graph->parent)))
        queue_settle(shapes, value->graph, value->producer ? value->producer->order : 0);
    return (Fact){value->type, value->contents};
}

const Type *shape_type_to_keep(Shapes *shapes, Value *value)
{
    const Type *type = shape_type_of(shapes, value);
    return problems_reach(shapes, value) ? NULL : type;
}

void shape_set_node_opset(Shapes *shapes, Node *node, int32_t version)
{
    if (node->opset == version)
        return;
    const Name *domain = node->in_default_domain ? NULL : node->domain;
    const ShapeRule *rule = operators_find(shapes, domain, node->op_type, node->opset);
    if (node->is_dirty || !rule || rule != operators_find(shapes, domain, node->op_type, version) ||
        node_state(shapes, node)->depends_on_opset || version < node->opset || operators_are_outdated(domain, version))
        node_touch(node);
    node->opset = version;
    shapes->model->edit_count++;
    shapes->model->opset_edited = true;
}

void shape_settle(Shapes *shapes)
{
    catch_up(shapes);
    queue_drain_all(shapes);
}

// A pass may change what an inner value holds, and its `value_info` must not be kept as a lie.
static void correct_value_infos(Shapes *shapes)
{
    for (size_t index = 0; index < shapes->doubted.count; index++) {
        const Value *value = shapes->doubted.items[index];
        ValueInfo *info = value->declared;
        if (info && !value->is_input && !value->output_count && type_conflicts(info->type, value->type)) {
            info->type = value->type;
            info->encoded_type = (Bytes){0};
        }
    }
    shapes->doubted.count = 0;
}

bool shape_check(Shapes *shapes, Error *error)
{
    shape_believe(shapes, BELIEF_PROVED);
    catch_up(shapes);
    // A call that was evaluated during the pass may have met its function unsorted.
    while (shapes->edited_functions.count)
        queue_callers(shapes, shapes->edited_functions.items[--shapes->edited_functions.count]);
    shape_settle(shapes);
    correct_value_infos(shapes);
    bool ok = problems_check(shapes, error);
    shapes->nodes_edited = false;
    shapes->call_work = 0;
    return ok;
}

// Calls a pass, and holds what it leaves behind to the invariants.
#include "ir/naming.h"
#include "ir/verify.h"
#include "plugin/conformance.h"
#include "plugin/rounds.h"
#include "plugin/session.h"

static void call(Session *session, Phase phase, void (*callback)(oh_pass *pass))
{
    Activity activity = {session->run->plugin->path, session->run->info->name, phase};
    const Activity *outer = activity_enter(&activity);
    callback(&session->pass);
    activity_leave(outer);
    Error *error = session->error;
    if (!session->problem_count || error->status == STATUS_PLUGIN)
        return;
    error_set(error, session->model ? STATUS_MODEL : STATUS_USAGE, "%zu %s:", session->problem_count,
              session->problem_count == 1 ? "problem" : "problems");
    text_append(&error->message, session->problems.data, session->problems.size);
    if (session->problems_unlisted)
        text_format(&error->message, "\n  and %zu more, which --report lists", session->problems_unlisted);
}

static bool blame(const PassRun *run, const char *when, Error *error)
{
    if (error->status == STATUS_PLUGIN)
        error_locate(error, "pass '%s' (%s) misbehaved %s", run->info->name, run->plugin->path, when);
    else if (error->status != STATUS_OK)
        error_locate(error, "%s", run->info->name);
    return error->status == STATUS_OK;
}

bool pass_check(PassRun *run, Error *error)
{
    if (!run->info->check)
        return true;
    Session session = {.pass = {session_api()}, .error = error, .run = run};
    call(&session, PHASE_CHECK, run->info->check);
    session_free(&session);
    return blame(run, "while checking its parameters", error);
}

static const Type *const *output_types(Session *session)
{
    const Graph *graph = session->model->graph;
    const Type **types = ARENA_ARRAY(&session->scratch, const Type *, graph->outputs.count);
    shape_believe(session->shapes, BELIEF_PROVED);
    for (size_t index = 0; index < graph->outputs.count; index++)
        types[index] = shape_type_to_keep(session->shapes, graph->outputs.items[index]->use.value);
    return types;
}

// Only inferred types are compared, since a declared one may have been stale all along.
static bool check_outputs(Session *session, const Type *const *before, size_t count)
{
    const Graph *graph = session->model->graph;
    for (size_t index = 0; index < count && index < graph->outputs.count; index++) {
        Value *value = graph->outputs.items[index]->use.value;
        if (!type_conflicts(before[index], value->type))
            continue;
        if (session->run->info->effects & OH_CHANGES_INTERFACE) {
            session->run->effects_used |= OH_CHANGES_INTERFACE;
            return true;
        }
        Text *message = &session->error->message;
        error_set(session->error, STATUS_PLUGIN, "it changed the type of the output '%s' from ",
                  naming_value(value)->text);
        type_format(message, before[index]);
        text_append_string(message, " to ");
        type_format(message, value->type);
        text_append_string(message, " without declaring OH_CHANGES_INTERFACE");
        return false;
    }
    return true;
}

static bool check_result(Session *session)
{
    Error *error = session->error;
    if (!verify_model(session->model, error)) {
        error->status = STATUS_PLUGIN;
        return false;
    }
    naming_finish(session->model);
    if (shape_check(session->shapes, error)) {
        conformance_check(session->model, session->run->info->name);
        return true;
    }
    if (session->redeclared_input && !(session->run->effects_used & OH_REWRITES_NODES)) {
        error_locate(error, "the model cannot run on inputs of those shapes");
    } else {
        error_locate(error, "it left a node that cannot run");
        error->status = STATUS_PLUGIN;
    }
    return false;
}

// The more a pass can change, the less it is told that may be false.
static Belief belief_for(uint32_t effects)
{
    if (effects & (OH_REWRITES_NODES | OH_CHANGES_OPSET))
        return BELIEF_PROVED;
    return effects & OH_CHANGES_INTERFACE ? BELIEF_DECLARED : BELIEF_LIKELY;
}

bool pass_run(PassRun *run, Model *model, Shapes *shapes, Error *error)
{
    if (model->epoch == UINT16_MAX)
        return FAIL(error, STATUS_USAGE, "a pipeline can have at most %d passes", UINT16_MAX);
    Session session = {.pass = {session_api()},
                       .error = error,
                       .run = run,
                       .model = model,
                       .shapes = shapes,
                       .first_serial = model->serial + 1};
    size_t output_count = model->graph->outputs.count;
    const Type *const *types = output_types(&session);
    uint64_t edit_count = model->edit_count;
    if (!model->epoch)
        conformance_start(model);
    model->epoch++;
    VECTOR_PUSH(&model->epoch_passes, run->info->name);
    // oh_kept() gives what the last round kept, whatever this one keeps.
    if (run->earlier == run)
        run->earlier = arena_copy(&run->arena, run, sizeof *run);
    if (run->earlier)
        run->kept = run->earlier->kept;
    Rounds before = rounds_begin(run);
    shape_believe(shapes, belief_for(run->info->effects));
    call(&session, PHASE_RUN, run->info->run);
    run->changed = model->edit_count != edit_count;
    if (error->status == STATUS_OK && run->changed && check_result(&session))
        check_outputs(&session, types, output_count);
    rounds_end(run, before);
    shape_believe(shapes, BELIEF_DECLARED);
    session_free(&session);
    return blame(run, "while running", error);
}

void pass_free(PassRun *run)
{
    VECTOR_FREE(&run->remarks);
    VECTOR_FREE(&run->tallies);
    VECTOR_FREE(&run->results);
    VECTOR_FREE(&run->side_files);
    arena_free(&run->arena);
}

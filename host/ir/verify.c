// Edits keep SSA form and the use lists right by construction; this checks what they cannot.
#include "ir/verify.h"

#include "ir/calls.h"
#include "ir/edit_internal.h"
#include "ir/naming.h"
#include "ir/sort.h"

static void erase_unattached_graphs(Model *model)
{
    FOR_EACH_GRAPH (graph, model)
        if (graph->parent && !graph->owner && (graph->parent->object.erased || !graph_is_default_of_function(graph)))
            graph_erase(graph);
}

static bool check_orphans(Model *model, Error *error)
{
    for (size_t index = 0; index < model->orphans.count; index++) {
        Value *value = model->orphans.items[index];
        if (!value_is_orphan(value))
            continue;
        if (!value->first_use) {
            object_erase(model, &value->object);
            continue;
        }
        error_set(error, STATUS_MODEL, "a dangling use: nothing defines '%s' any more, but ",
                  naming_value(value)->text);
        if (value->first_use->node)
            node_describe(&error->message, value->first_use->node);
        text_append_string(&error->message, value->first_use->node ? " reads it" : "it is an output of a graph");
        return false;
    }
    model->orphans.count = 0;
    return true;
}

static bool check_opsets(const Graph *graph, Error *error)
{
    const Model *model = graph->model;
    int32_t default_opset = graph_opset(graph, NULL);
    int32_t of_model = graph_opset(model->graph, NULL);
    if (model->default_opset_raised && default_opset && default_opset < of_model)
        return FAIL(error, STATUS_MODEL, "function '%s' is still at opset %d, but the model is now at %d",
                    name_text(graph->function->body->name), default_opset, of_model);
    FOR_EACH_NODE (node, graph) {
        int32_t imported = node->in_default_domain ? default_opset : graph_opset(graph, node->domain);
        if (node->opset == imported)
            continue;
        // A node whose domain nothing imported was written for no version in particular.
        if (!node->opset) {
            node->opset = imported;
            node_touch(node);
            continue;
        }
        error_set(error, STATUS_MODEL, "%s", "");
        node_describe(&error->message, node);
        text_format(&error->message, " is written for opset %d, but its graph imports %d", node->opset, imported);
        return false;
    }
    return true;
}

bool verify_model(Model *model, Error *error)
{
    if (model->epoch)
        erase_unattached_graphs(model);
    if (!check_orphans(model, error) || !sort_model(model, error) || !calls_verify(model, error))
        return false;
    if (model->opset_edited) {
        model->opset_changed_at = model->moment;
        FOR_EACH_GRAPH (graph, model)
            if (!check_opsets(graph, error))
                return false;
    }
    model->opset_edited = model->default_opset_raised = false;
    return true;
}

// The IR version, and the opsets that the model and its functions import.
#include "ir/edit.h"
#include "ir/version.h"

void model_require_ir_version(Model *model, int64_t version)
{
    if (model->ir_version >= version)
        return;
    int32_t opset = graph_opset(model->graph, NULL);
    model->ir_version = version;
    // Before IR version 3 opset 1 went without saying.
    if (opset != graph_opset(model->graph, NULL) && opset)
        VECTOR_PUSH(&model->opsets, (Opset){.domain = name_of(model, ""), .version = opset});
}

static bool imports(const Opset *opset, const Name *domain)
{
    return domain_is_default(domain) ? domain_is_default(opset->domain) : opset->domain == domain;
}

bool graph_remove_opset(Graph *graph, const Name *domain)
{
    Opsets *opsets = graph_opsets(graph);
    size_t kept = 0;
    for (size_t index = 0; index < opsets->count; index++)
        if (!imports(&opsets->items[index], domain))
            opsets->items[kept++] = opsets->items[index];
    if (kept == opsets->count)
        return false;
    opsets->count = kept;
    graph->model->edit_count++;
    graph->model->opset_edited = true;
    return true;
}

void graph_set_opset(Graph *graph, Name *domain, int32_t version)
{
    Model *model = graph->model;
    Opsets *opsets = graph_opsets(graph);
    bool is_default = domain_is_default(domain);
    int32_t before = graph_opset(graph, domain);
    if (before == version && opsets->count)
        return;
    bool found = false;
    for (Opset *opset = opsets->items; opset && opset < opsets->items + opsets->count; opset++) {
        if (imports(opset, domain)) {
            *opset = (Opset){.domain = opset->domain, .version = version};
            found = true;
        }
    }
    if (!found)
        VECTOR_PUSH(opsets, (Opset){.domain = domain, .version = version});
    if (!model->epoch)
        return;
    model_require_ir_version(model, ir_version_for_opset(domain, version));
    model->edit_count++;
    model->opset_edited = true;
    model->default_opset_raised |= is_default && !graph->function && before && version > before;
}

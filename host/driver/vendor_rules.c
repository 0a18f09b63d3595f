#include "driver/vendor_rules.h"

#include "lib/operators/operators.h"

// Nobody asked for these files, and a job is right without them, so a bad one is no reason to stop.
static void load_for_imports(Job *job, const Opsets *imports)
{
    Catalog *catalog = &job->catalog;
    for (size_t index = 0; index < imports->count; index++) {
        const Name *domain = imports->items[index].domain;
        if (domain_is_default(domain) || schema_newest_opset(domain->text))
            continue;
        void **seen = map_slot(&job->domains_seen, domain->text, domain->size);
        const char *path = *seen ? NULL : folders_find(&catalog->arena, catalog->folders, domain->text, ".shapes");
        *seen = job;
        Error error = {0};
        if (path && !catalog_load_rules(catalog, path, &error))
            warning("the shape rules for '%s' are skipped: %s", domain->text, text_string(&error.message));
        error_free(&error);
    }
}

bool vendor_rules_add(Job *job, Error *error)
{
    const Model *model = job->model;
    load_for_imports(job, &model->opsets);
    for (size_t index = 0; index < model->functions.count; index++)
        load_for_imports(job, &model->functions.items[index]->opsets);
    size_t first = job->plugins_with_rules_added;
    job->plugins_with_rules_added = job->catalog.plugins.count;
    for (size_t index = first; index < job->catalog.plugins.count; index++)
        if (!pass_add_shape_rules(job->catalog.plugins.items[index], job->shapes, &job->fault, error))
            return false;
    if (model->epoch && first < job->catalog.plugins.count)
        shape_apply_new_rules(job->shapes);
    return true;
}

// The rule behind most of this: no file that the input or a model beside the output needs is replaced, except for the
// output itself.
#include "io/save/plan.h"

#include <stdio.h>

static bool is_input_model(const ModelOrigin *origin, const OutputFile *output)
{
    return origin && origin->file && output->exists && same_file(&origin->file->status, &output->old);
}

static bool is_input_data(ModelOrigin *origin, const OutputFile *output)
{
    struct stat behind = output->old;
    if (!origin || !output->exists || (S_ISLNK(behind.st_mode) && stat(output->path, &behind) != 0))
        return false;
    return *origin_data_file(origin, &behind) != NULL;
}

static bool has_data_files(const ModelOrigin *origin)
{
    return origin && origin->data_files.count;
}

static bool is_beside_input(const ModelOrigin *origin, const char *path)
{
    char *given = path_folder(path);
    char *folder = path_resolve_folder(given);
    bool is_beside = folder && strcmp(folder, origin->folder) == 0;
    free(folder);
    free(given);
    return is_beside;
}

static bool find_model(SavePlan *plan, Writer *writer, const WriteOptions *options)
{
    ModelOrigin *origin = writer->model->origin;
    OutputFile *model = &plan->model;
    if (!options->path)
        *model = output_file_of_descriptor(options->descriptor);
    else if (!output_file_find(model, options->path, LINKS_FOLLOWED, writer->error))
        return false;
    plan->is_in_place = is_input_model(origin, model);
    if (plan->is_in_place && !model->path)
        return FAIL(writer->error, STATUS_MODEL, "%s is the input; to rewrite a model in place, name it with -o",
                    output_file_name(model));
    if (is_input_data(origin, model))
        return FAIL(writer->error, STATUS_MODEL, "%s: this is one of the input's data files", output_file_name(model));
    if (plan->is_in_place && has_data_files(origin))
        plan->neighbours = neighbours_find(origin->folder, &model->old);
    writer->reuses = options->external == EXTERNAL_REUSE && has_data_files(origin);
    if (writer->reuses && !(model->path && is_beside_input(origin, model->label)))
        return FAIL(writer->error, STATUS_MODEL,
                    "%s: --external-data reuse needs an output in the input's folder, %s, where the data is",
                    output_file_name(model), origin->folder);
    return true;
}

// OUTPUT.data, or OUTPUT.NUMBER.data. onnx refuses a location with ".." anywhere in it.
static char *data_path(const char *output, unsigned number)
{
    char suffix[24] = ".data";
    if (number)
        snprintf(suffix, sizeof suffix, ".%u.data", number);
    char *path = path_with_suffix(output, suffix);
    for (char *dots = strstr(path_base(path), ".."); dots; dots = strstr(dots, ".."))
        *dots = '_';
    return path;
}

// The model behind a link would find a file of this name beside itself, and take it for its data.
static bool has_namesake(const SavePlan *plan)
{
    char *folder = path_folder(plan->model.path);
    char *namesake = path_join(folder, path_base(plan->data.path));
    struct stat status;
    bool exists = strcmp(namesake, plan->data.path) != 0 && stat(namesake, &status) == 0;
    free(namesake);
    free(folder);
    return exists;
}

static void warn_of_keeping(const char *path)
{
    warning("%s is kept, since another model in its folder may use it", path);
}

// An earlier result that was renamed or copied still refers to OUTPUT.data, and so does one made from it by `reuse`.
static bool is_neighbours_data(SavePlan *plan)
{
    if (!plan->neighbours.is_known) {
        char *folder = path_folder(plan->data.path);
        plan->neighbours = neighbours_find(folder, &plan->model.old);
        // Or one unreadable model in the folder would have every run leave a data file behind.
        plan->neighbours.is_unsure = false;
        free(folder);
    }
    if (!neighbours_use(&plan->neighbours, &plan->data.old))
        return false;
    if (!plan->is_in_place)
        warn_of_keeping(plan->data.label);
    return true;
}

static bool is_free_for_data(SavePlan *plan, ModelOrigin *origin)
{
    const OutputFile *data = &plan->data;
    if (!data->path || strcmp(data->path, plan->model.path) == 0 || has_namesake(plan))
        return false;
    return !data->exists || !(is_input_model(origin, data) || is_input_data(origin, data) || is_neighbours_data(plan));
}

static bool find_data(SavePlan *plan, Writer *writer)
{
    for (unsigned number = 0; !plan->data.path; number++) {
        char *path = data_path(plan->model.label, number);
        // onnx refuses a data file that is a link.
        bool found = output_file_find(&plan->data, path, LINKS_REPLACED, writer->error);
        free(path);
        if (!found)
            return false;
        if (!is_free_for_data(plan, writer->model->origin))
            output_file_free(&plan->data);
    }
    writer->data_name = path_base(plan->data.path);
    return true;
}

// Finds the least that has to go to a data file.
static bool measure(SavePlan *plan, Writer *writer, ExternalMode mode)
{
    bool starts_external = mode == EXTERNAL_ALWAYS || (mode != EXTERNAL_NEVER && has_data_files(writer->model->origin));
    Spill most = mode == EXTERNAL_NEVER ? SPILL_NONE : SPILL_ALL;
    writer->data_name = "";
    for (writer->spill = starts_external ? SPILL_USUAL : SPILL_NONE;; writer->spill++) {
        if (writer->spill != SPILL_NONE && plan->model.path && !find_data(plan, writer))
            return false;
        writer_measure(writer);
        if (writer_has_failed(writer) || writer->encoder.size <= LARGEST_MESSAGE || writer->spill == most)
            return !writer_has_failed(writer);
    }
}

static bool check_size(const SavePlan *plan, const Writer *writer)
{
    const char *name = output_file_name(&plan->model);
    if (writer->encoder.size > LARGEST_MESSAGE)
        return FAIL(writer->error, STATUS_MODEL, "%s: the model would pass protobuf's limit of 2 GiB%s", name,
                    writer->spill == SPILL_NONE ? ", and --external-data never keeps its weights inside it"
                                                : ", even with external data for every tensor that can have it");
    if (writer->data_size && !plan->model.path)
        return FAIL(writer->error, STATUS_MODEL,
                    "%s: the model needs external data, so the output must be a regular file, named with -o\n"
                    "  under 2 GiB, --external-data never keeps the weights inside the model",
                    name);
    return true;
}

static bool same_path(const OutputFile *a, const OutputFile *b)
{
    return a->path && b->path && strcmp(a->path, b->path) == 0;
}

static bool find_side(SavePlan *plan, Writer *writer, const char *path, Bytes contents)
{
    SideOutput side = {.contents = contents};
    bool found = output_file_find(&side.output, path, LINKS_FOLLOWED, writer->error);
    VECTOR_PUSH(&plan->sides, side);
    const OutputFile *output = &side.output;
    ModelOrigin *origin = writer->model->origin;
    if (!found)
        return false;
    if (is_input_model(origin, output) || is_input_data(origin, output))
        return FAIL(writer->error, STATUS_MODEL, "%s: a pass's side file would replace the input", path);
    bool clashes = same_path(output, &plan->model) || (writer->data_size && same_path(output, &plan->data));
    for (size_t at = 0; at + 1 < plan->sides.count; at++)
        clashes |= same_path(output, &plan->sides.items[at].output);
    return !clashes || FAIL(writer->error, STATUS_MODEL, "%s: a pass's side file has the name of another output", path);
}

static bool find_sides(SavePlan *plan, Writer *writer, const WriteOptions *options)
{
    for (size_t at = 0; at < options->side_files.count; at++) {
        const SideFile *side = &options->side_files.items[at];
        if (!side->path && !plan->model.path) {
            warning("OUTPUT%s is skipped, since the output is not a regular file", side->suffix);
            continue;
        }
        char *path = path_with_suffix(side->path ? side->path : plan->model.label, side->path ? "" : side->suffix);
        bool found = find_side(plan, writer, path, side->contents);
        free(path);
        if (!found)
            return false;
    }
    return true;
}

// Under another name, a hard link, the old model lives on and keeps its data.
static void find_obsolete(SavePlan *plan, Writer *writer)
{
    const ModelOrigin *origin = writer->model->origin;
    if (!plan->is_in_place || !has_data_files(origin) || plan->model.old.st_nlink > 1 ||
        !is_beside_input(origin, plan->model.label))
        return;
    for (size_t at = 0, kept = 0; at < origin->data_files.count; at++) {
        const DataFile *file = origin->data_files.items[at];
        const struct stat *status = &file->mapping->status;
        if (!file->is_plain || map_get(&writer->reused, (const void *)&file, sizeof file) ||
            same_file(status, &plan->model.old))
            continue;
        if (!neighbours_use(&plan->neighbours, status))
            VECTOR_PUSH(&plan->obsolete, file);
        else if (!kept++)
            warn_of_keeping(file->mapping->path);
    }
}

static bool check_report(const SavePlan *plan, const Writer *writer, const char *report)
{
    const char *clash = writer->data_size && path_is_same_file(report, plan->data.path) ? plan->data.label : NULL;
    for (size_t at = 0; at < plan->sides.count; at++)
        if (path_is_same_file(report, plan->sides.items[at].output.path))
            clash = plan->sides.items[at].output.label;
    return !clash || FAIL(writer->error, STATUS_USAGE, "--report would replace %s", clash);
}

bool save_plan_make(SavePlan *plan, Writer *writer, const WriteOptions *options)
{
    const OutputFile none = {.inherited = -1, .descriptor = -1};
    *plan = (SavePlan){.model = none, .data = none};
    if (!find_model(plan, writer, options) || !measure(plan, writer, options->external) || !check_size(plan, writer) ||
        !find_sides(plan, writer, options) || !check_report(plan, writer, options->report))
        return false;
    find_obsolete(plan, writer);
    return true;
}

void save_plan_free(SavePlan *plan)
{
    output_file_free(&plan->model);
    output_file_free(&plan->data);
    for (size_t at = 0; at < plan->sides.count; at++)
        output_file_free(&plan->sides.items[at].output);
    VECTOR_FREE(&plan->sides);
    VECTOR_FREE(&plan->obsolete);
    neighbours_free(&plan->neighbours);
}

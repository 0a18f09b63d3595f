// Each output is admitted by the claims so far, and then becomes one of them. The data file's name is ours to choose,
// so it makes way where another output would be refused.
#include "io/save/plan.h"

#include <stdio.h>
#include <unistd.h>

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

// A rehearsal may have none.
static bool has_destination(const SavePlan *plan)
{
    return plan->model.label || plan->model.inherited >= 0;
}

static bool find_model(SavePlan *plan, Writer *writer, const WriteOptions *options)
{
    ModelOrigin *origin = writer->model->origin;
    OutputFile *model = &plan->model;
    if (!options->path)
        *model = output_file_of_descriptor(options->descriptor);
    else if (!output_file_find(model, options->path, LINKS_FOLLOWED, writer->error))
        return false;
    plan->is_in_place = origin && origin->file && model->exists && same_file(&origin->file->status, &model->old);
    if (plan->is_in_place && !model->path)
        return FAIL(writer->error, STATUS_MODEL, "%s is the input; to rewrite a model in place, name it with -o",
                    output_file_name(model));
    plan->claims->neighbours.replaced = model->path;
    if (!claims_admit_model(plan->claims, model, writer->error))
        return false;
    Claim *claim = claims_add_output(plan->claims, model, "the output model");
    if (claim)
        claim->is_part_of_model = true;
    writer->reuses = options->external == EXTERNAL_REUSE && has_data_files(origin);
    if (writer->reuses && has_destination(plan) && !(model->path && is_beside_input(origin, model->label)))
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

static void warn_of_keeping(const char *path, Neighbour user)
{
    if (user.is_unexamined)
        warning("%s is kept, since %s cannot be examined for a model that uses it", path, user.path);
    else
        warning("%s is kept, since another model in its folder, %s, may use it", path, path_base(user.path));
}

// An earlier result that was renamed or copied still refers to OUTPUT.data, and so does one made from it by `reuse`.
static bool is_free_for_data(SavePlan *plan)
{
    const OutputFile *data = &plan->data;
    if (!data->path || claims_find(plan->claims, data) || has_namesake(plan))
        return false;
    Neighbour user = claims_find_user(plan->claims, data);
    if (user.path && !plan->is_in_place)
        warn_of_keeping(data->label, user);
    Error ignored = {0};
    bool is_free = !user.path &&
                   claims_admit(plan->claims, data,
                                (Newcomer){"the data", STATUS_MODEL, FILE_BINARY, .is_named_by_host = true}, &ignored);
    error_free(&ignored);
    return is_free;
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
        if (!is_free_for_data(plan))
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
    if (writer->data_size && !plan->model.path && has_destination(plan))
        return FAIL(writer->error, STATUS_MODEL,
                    "%s: the model needs external data, so the output must be a regular file, named with -o\n"
                    "  under 2 GiB, --external-data never keeps the weights inside the model",
                    name);
    return true;
}

// Only the file is mounted, so outside the container the model would be without its data, or beside an older one.
static bool check_mount(const SavePlan *plan, const Writer *writer)
{
    if (!writer->data_size || !plan->model.is_fixed || plan->data.is_fixed)
        return true;
    if (plan->is_in_place)
        return FAIL(writer->error, STATUS_MODEL,
                    "%s: the file is a mount point, and its weights would go to %s, which is not part of that mount\n"
                    "  mount the model's folder instead, or use --external-data never",
                    plan->model.label, plan->data.label);
    warning("%s is a mount point, but its data file %s is not: keep the two together", plan->model.label,
            plan->data.label);
    return true;
}

static bool find_side(SavePlan *plan, const char *path, const SideFile *file, int standard_output, Error *error)
{
    SideOutput side = {.contents = file->contents, .is_named_after_model = !file->path};
    Newcomer newcomer = {"a pass's side file", STATUS_MODEL, file_kind_of_bytes(file->contents), .is_side_file = true,
                         .is_named_by_host = !file->path};
    bool found = output_file_find(&side.output, path, LINKS_FOLLOWED, error);
    // The caller may keep standard output under another number. While the model goes there, nothing else may.
    if (found && side.output.inherited == STDOUT_FILENO && plan->model.label && standard_output >= 0) {
        side.output.inherited = standard_output;
        side.output.exists = fstat(standard_output, &side.output.old) == 0;
    }
    found = found && claims_admit(plan->claims, &side.output, newcomer, error);
    if (found)
        claims_add_output(plan->claims, &side.output, "a pass's side file");
    VECTOR_PUSH(&plan->sides, side);
    return found;
}

// Unlike other side files these are part of the model, which is of no use without them.
static bool find_attachments(SavePlan *plan, Writer *writer)
{
    for (size_t at = 0; has_destination(plan) && at < writer->model->attachments.count; at++) {
        const Attachment *attachment = &writer->model->attachments.items[at];
        if (!plan->model.path)
            return FAIL(
                writer->error, STATUS_MODEL,
                "%s: the model needs the side file OUTPUT%s, so the output must be a regular file, named with -o",
                output_file_name(&plan->model), attachment->suffix);
        // Its start tells what it may replace, but is not worth running a producer for.
        const Tensor *first = attachment->tensors.items[0];
        SideFile start = {.contents = first->storage == STORAGE_RAW ? (Bytes){first->bytes, first->size}
                                                                    : (Bytes){(const uint8_t *)"", 1}};
        char *path = path_with_suffix(plan->model.label, attachment->suffix);
        bool found = find_side(plan, path, &start, -1, writer->error);
        plan->sides.items[plan->sides.count - 1].attachment = attachment;
        free(path);
        if (!found)
            return false;
    }
    return true;
}

static bool find_sides(SavePlan *plan, Writer *writer, const WriteOptions *options)
{
    for (size_t at = 0; at < options->side_files.count; at++) {
        const SideFile *side = &options->side_files.items[at];
        if (!side->path && !plan->model.path) {
            if (has_destination(plan))
                warning("OUTPUT%s is skipped, since the output is not a regular file", side->suffix);
            continue;
        }
        char *path = path_with_suffix(side->path ? side->path : plan->model.label, side->path ? "" : side->suffix);
        bool found = find_side(plan, path, side, options->descriptor, writer->error);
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
        Neighbour user = neighbours_find_user(&plan->claims->neighbours, origin->folder, status);
        if (!user.path)
            VECTOR_PUSH(&plan->obsolete, file);
        else if (!kept++)
            warn_of_keeping(file->mapping->path, user);
    }
}

bool save_plan_make(SavePlan *plan, Writer *writer, Claims *claims, const WriteOptions *options)
{
    const OutputFile none = {.inherited = -1, .descriptor = -1};
    *plan = (SavePlan){.model = none, .data = none, .claims = claims};
    claims_add_origin(claims, writer->model->origin);
    if (!find_model(plan, writer, options) || !measure(plan, writer, options->external) || !check_size(plan, writer) ||
        !check_mount(plan, writer))
        return false;
    if (writer->data_size && plan->data.path)
        claims_add_output(claims, &plan->data, "the output's data file");
    if (!find_attachments(plan, writer) || !find_sides(plan, writer, options) ||
        (options->approve && !options->approve(claims, options->context, writer->error)))
        return false;
    find_obsolete(plan, writer);
    plan->leftovers = leftovers_find(claims, &plan->model, plan->is_in_place);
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
    leftovers_free(&plan->leftovers);
    plan->claims->neighbours.replaced = NULL;
}

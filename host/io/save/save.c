// Writing a model: plan, open, stream, check that the input held still, commit.
#include "io/save/plan.h"
#include "io/save/rollback.h"
#include "io/save/side_mark.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum {
    WORTH_RESERVING = 1 << 20
};

// A closed pipe and a file size limit are reported like any other failure to write.
static const int quiet_signals[] = {SIGPIPE, SIGXFSZ};

typedef struct Handlers {
    struct sigaction before[COUNT_OF(quiet_signals)];
} Handlers;

static volatile sig_atomic_t has_broken_pipe;

static void note_signal(int number)
{
    if (number == SIGPIPE)
        has_broken_pipe = true;
}

static Handlers ignore_signals(void)
{
    Handlers handlers;
    for (size_t at = 0; at < COUNT_OF(quiet_signals); at++)
        sigaction(quiet_signals[at], &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART},
                  &handlers.before[at]);
    return handlers;
}

static void restore_signals(const Handlers *handlers)
{
    for (size_t at = 0; at < COUNT_OF(quiet_signals); at++)
        sigaction(quiet_signals[at], &handlers->before[at], NULL);
}

static bool write_small_file(OutputFile *output, Bytes contents, Error *error)
{
    return output_file_open(output, NULL, error) &&
           (write_fully(output->descriptor, contents.data, contents.size) || output_file_fail(output, "write", error));
}

// Taking the blocks first finds a full disk at once, and spares the file system some work on each page.
static bool reserve(const OutputFile *output, uint64_t size, const Writer *writer)
{
    if (!output->path || size < WORTH_RESERVING || writer->has_holes ||
        fallocate(output->descriptor, 0, 0, (off_t)size) == 0)
        return true;
    return (errno != ENOSPC && errno != EDQUOT && errno != EFBIG) || output_file_fail(output, "write", writer->error);
}

static bool open_files(SavePlan *plan, const Writer *writer)
{
    if (!output_file_open(&plan->model, NULL, writer->error) || !reserve(&plan->model, writer->encoder.size, writer))
        return false;
    // Weights are as private under a fresh name as they were under the old one.
    const ModelOrigin *origin = writer->model->origin;
    const struct stat *like = plan->model.exists ? &plan->model.old : NULL;
    if (plan->is_in_place && origin->data_files.count)
        like = &origin->data_files.items[0]->mapping->status;
    return !writer->data_size ||
           (output_file_open(&plan->data, like, writer->error) && reserve(&plan->data, writer->data_size, writer));
}

static Stream stream_to(const OutputFile *output, Progress *progress, Error *error)
{
    Stream stream = {.descriptor = output->descriptor,
                     .is_new_file = output->path != NULL,
                     .label = output_file_name(output),
                     .error = error,
                     .progress = progress};
    stream_begin(&stream);
    return stream;
}

static void stream_model(SavePlan *plan, Writer *writer, bool show_progress)
{
    Progress progress = progress_start(writer->encoder.size + writer->data_size);
    Stream model = stream_to(&plan->model, show_progress ? &progress : NULL, writer->error);
    Stream data = stream_to(&plan->data, model.progress, writer->error);
    has_broken_pipe = false;
    writer_emit(writer, &model, writer->data_size ? &data : NULL);
    stream_end(&data);
    stream_end(&model);
    if (writer_has_failed(writer) && has_broken_pipe && plan->model.inherited >= 0)
        writer->error->is_silent = true;
    progress_end(&progress);
}

// A changed input also explains whatever else went wrong, so it replaces that message.
static bool check_inputs(const ModelOrigin *origin, Error *error)
{
    Error changed = {0};
    if (origin && origin->file)
        mapping_check_unchanged(origin->file, &changed);
    for (size_t at = 0; origin && at < origin->data_files.count; at++)
        mapping_check_unchanged(origin->data_files.items[at]->mapping, &changed);
    if (changed.status != STATUS_OK) {
        error_free(error);
        *error = changed;
    }
    return error->status == STATUS_OK;
}

static bool write_attachment(OutputFile *output, const Attachment *attachment, Error *error)
{
    if (!output_file_open(output, NULL, error))
        return false;
    Stream stream = stream_to(output, NULL, error);
    write_tensor_bytes(&stream, attachment->tensors.items, attachment->tensors.count);
    stream_end(&stream);
    return error->status == STATUS_OK;
}

// The files that can still be taken back go before those that cannot.
static bool write_sides(SavePlan *plan, bool staged, Error *error)
{
    for (size_t at = 0; at < plan->sides.count; at++) {
        SideOutput *side = &plan->sides.items[at];
        if ((side->output.path != NULL) != staged)
            continue;
        if (side->attachment ? !write_attachment(&side->output, side->attachment, error)
                             : !write_small_file(&side->output, side->contents, error))
            return false;
        // Any copy of the model may name an attachment, so that never becomes a leftover to remove.
        if (staged)
            side_mark_put(side->output.descriptor, side->output.label,
                          side->is_named_after_model && !side->attachment ? plan->model.label : NULL, side->contents);
    }
    return true;
}

static bool commit_plan(SavePlan *plan, const Writer *writer)
{
    VECTOR(OutputFile *) staged = {0};
    for (size_t at = 0; at < plan->sides.count; at++)
        if (plan->sides.items[at].output.path)
            VECTOR_PUSH(&staged, &plan->sides.items[at].output);
    if (writer->data_size)
        VECTOR_PUSH(&staged, &plan->data);
    if (plan->model.path)
        VECTOR_PUSH(&staged, &plan->model);
    for (size_t at = 0; at < plan->obsolete.count; at++) {
        const DataFile *file = plan->obsolete.items[at];
        char *path = path_join(writer->model->origin->folder, file->location);
        rollback_note(CHANGE_OBSOLETE, path, NULL, &file->mapping->status);
        free(path);
    }
    leftovers_note(&plan->leftovers);
    // An earlier result may refer to the data file's name, while the input never does.
    Commit commit = {.outputs = staged.items,
                     .count = staged.count,
                     .withdraws_last = writer->data_size && !plan->is_in_place,
                     .removes_files = plan->obsolete.count > 0};
    bool committed = commit_files(&commit, writer->error);
    VECTOR_FREE(&staged);
    return committed;
}

static void list(Written *written, const OutputFile *output, uint64_t size)
{
    VECTOR_PUSH(written, (WrittenFile){output->label ? memory_copy_string(output->label) : NULL, size});
}

static bool carry_out(SavePlan *plan, Writer *writer, bool show_progress)
{
    if (!write_sides(plan, true, writer->error) || !open_files(plan, writer))
        return false;
    if (plan->model.inherited >= 0 && plan->model.exists && S_ISREG(plan->model.old.st_mode))
        rollback_note_appending(plan->model.inherited, plan->model.old.st_size);
    stream_model(plan, writer, show_progress);
    return check_inputs(writer->model->origin, writer->error) && write_sides(plan, false, writer->error) &&
           commit_plan(plan, writer);
}

// Makes each staged file and drops it, since permissions alone do not show that a folder takes new files.
static bool try_out(OutputFile *output, Error *error)
{
    if (output->path)
        return output_file_open(output, NULL, error);
    return !output->label || output_file_is_writable(output) || output_file_fail(output, "write", error);
}

static bool rehearse(SavePlan *plan, const Writer *writer)
{
    bool works = try_out(&plan->model, writer->error) && (!writer->data_size || try_out(&plan->data, writer->error));
    for (size_t at = 0; works && at < plan->sides.count; at++)
        works = try_out(&plan->sides.items[at].output, writer->error);
    return works;
}

bool io_write_model(Model *model, const WriteOptions *options, Written *written, Error *error)
{
    Handlers handlers = ignore_signals();
    Writer writer = {.model = model, .error = error, .value_info = options->value_info};
    SavePlan plan;
    Claims own = {0};
    bool done = save_plan_make(&plan, &writer, options->claims ? options->claims : &own, options) &&
                (options->is_rehearsal ? rehearse(&plan, &writer) : carry_out(&plan, &writer, options->show_progress));
    if (done && !options->is_rehearsal) {
        leftovers_warn(&plan.leftovers, plan.model.label);
        list(written, &plan.model, writer.encoder.size);
        if (writer.data_size)
            list(written, &plan.data, writer.data_size);
        for (size_t at = 0; at < plan.sides.count; at++) {
            const SideOutput *side = &plan.sides.items[at];
            list(written, &side->output, side->attachment ? side->attachment->size : side->contents.size);
        }
        rollback_note_appending(-1, 0);
    }
    rollback_settle();
    save_plan_free(&plan);
    claims_free(&own);
    writer_free(&writer);
    restore_signals(&handlers);
    return done;
}

void io_written_free(Written *written)
{
    for (size_t at = 0; at < written->count; at++)
        free(written->items[at].path);
    VECTOR_FREE(written);
}

bool io_write_file(const char *path, Bytes contents, Error *error)
{
    Handlers handlers = ignore_signals();
    OutputFile output;
    OutputFile *const staged = &output;
    bool done = output_file_find(&output, path, LINKS_FOLLOWED, error) && write_small_file(&output, contents, error) &&
                commit_files(&(Commit){.outputs = &staged, .count = output.path != NULL}, error);
    rollback_settle();
    output_file_free(&output);
    restore_signals(&handlers);
    return done;
}

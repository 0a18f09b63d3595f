#include "driver/print.h"

#include "driver/console.h"
#include "io/text/print.h"

static Text render(const Model *model)
{
    Text text = {0};
    FILE *stream = open_memstream(&text.data, &text.size);
    if (!stream)
        memory_exhausted();
    print_model(stream, model);
    if (ferror(stream) || fclose(stream) != 0)
        memory_exhausted();
    text.capacity = text.size + 1;
    return text;
}

bool print_result(const Model *model, const char *path, Error *error)
{
    Text text = render(model);
    if (!path)
        return console_output(&text, error);
    bool written = io_write_file(path, (Bytes){(const uint8_t *)text.data, text.size}, error);
    text_free(&text);
    return written;
}

bool print_after_step(Job *job, size_t index, Error *error)
{
    const Step *step = job->pipeline.steps.items[index];
    Text title = {0};
    text_format(&title, "# after %s (pass %zu of %zu", step_label(step), index + 1, job->pipeline.steps.count);
    if (step->repeat)
        text_format(&title, ", round %zu", step->run.rounds);
    text_append_string(&title, ")\n");
    console_tell(&title);
    shape_settle(job->shapes);
    Text text = render(job->model);
    console_tell(&text);
    return job_check_stage(job, error);
}

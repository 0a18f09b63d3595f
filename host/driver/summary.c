#include "driver/summary.h"

#include "driver/console.h"
#include "ir/naming.h"
#include "pipeline/params.h"

#include <string.h>

enum {
    MOST_REASONS = 3 // of one kind for one pass, without -v
};

const char *summary_kind_name(int32_t kind)
{
    return kind == OH_APPLIED ? "applied" : kind == OH_SKIPPED ? "skipped" : kind == OH_NOTE ? "note" : "problem";
}

static int label_width(const Pipeline *pipeline)
{
    size_t width = 0;
    for (size_t index = 0; index < pipeline->steps.count; index++)
        if (strlen(step_label(pipeline->steps.items[index])) > width)
            width = strlen(step_label(pipeline->steps.items[index]));
    return (int)width;
}

static void plan_step(Text *text, const Pipeline *pipeline, size_t index, int indent)
{
    const Step *step = pipeline->steps.items[index];
    int width = label_width(pipeline);
    text_format(text, "%*s%3zu. %-*s  ", indent, "", index + 1, width, step_label(step));
    if (step->id)
        text_format(text, "(%s) ", step->name);
    text_format(text, "%s\n", step->description ? step->description : step->run.info->summary);
    for (int32_t at = 0; at < step->run.params->count; at++) {
        text_format(text, "%*s%s = ", indent + width + 9, "", step->run.params->items[at]->key);
        params_append_json(text, step->run.params->items[at]);
        text_append_string(text, "\n");
    }
}

static void plan_entries(Text *text, const Pipeline *pipeline, size_t first, size_t end, const Repeat *outer,
                         int indent)
{
    for (size_t index = first, next; index < end; index = next) {
        next = pipeline_entry_end(pipeline, index, outer);
        const Repeat *repeat = step_repeat_in(pipeline->steps.items[index], outer);
        if (!repeat) {
            plan_step(text, pipeline, index, indent);
            continue;
        }
        text_format(text, "%*s  repeat until nothing changes, at most %zu %s:%s%s\n", indent, "", repeat->max,
                    repeat->max == 1 ? "round" : "rounds", repeat->description ? " " : "",
                    repeat->description ? repeat->description : "");
        plan_entries(text, pipeline, index, next, repeat, indent + 2);
    }
}

void summary_append_plan(Text *text, const Pipeline *pipeline)
{
    text_format(text, "plan%s%s:", pipeline->path ? " of " : "", pipeline->path ? pipeline->path : "");
    if (pipeline->description)
        text_format(text, " %s", pipeline->description);
    text_append_string(text, pipeline->steps.count ? "\n" : " no passes\n");
    plan_entries(text, pipeline, 0, pipeline->steps.count, NULL, 0);
}

void summary_tell_order(const Pipeline *pipeline)
{
    if (!pipeline->was_reordered)
        return;
    Text text = {0};
    text_append_string(&text, "onnxhost: note: reordered the passes to meet their rules: ");
    pipeline_append_order(&text, pipeline);
    text_append_string(&text, "\n");
    console_tell(&text);
}

static void append_remark(Text *text, const Remark *remark, size_t others)
{
    text_append_string(text, "  ");
    console_colour(text, remark->kind == OH_APPLIED ? COLOUR_NONE : COLOUR_YELLOW);
    text_append_string(text, summary_kind_name(remark->kind));
    console_colour(text, COLOUR_NONE);
    if (remark->node) {
        const Name *name = naming_node(remark->node);
        const Value *output = remark->node->object.erased ? NULL : node_output(remark->node, 0);
        text_format(text, " %s", name_text(remark->op_type));
        if (!name_is_empty(name))
            text_format(text, " '%s'", name->text);
        else if (output && output->name)
            text_format(text, " that makes '%s'", output->name->text);
    }
    if (others)
        text_format(text, " and %zu more", others);
    text_append_string(text, ": ");
    text_append_string(text, remark->message);
    text_append_string(text, "\n");
}

static size_t count_remarks(const PassRun *run, int32_t kind)
{
    size_t count = 0;
    for (size_t index = 0; index < run->tallies.count; index++)
        count += run->tallies.items[index].first.kind == kind ? run->tallies.items[index].count : 0;
    return count;
}

static void append_tallies(Text *text, const PassRun *run, int32_t kind, size_t most)
{
    size_t left_out = 0;
    for (size_t index = 0, shown = 0; index < run->tallies.count; index++) {
        const RemarkTally *tally = &run->tallies.items[index];
        if (tally->first.kind == kind && shown++ < most)
            append_remark(text, &tally->first, tally->first.node ? tally->count - 1 : 0);
        else if (tally->first.kind == kind)
            left_out += tally->count;
    }
    if (left_out)
        text_format(text, "  %s %zu more, which --remarks lists\n", summary_kind_name(kind), left_out);
}

// The count of rewrites, with the commonest of them.
static void append_applied(Text *text, const PassRun *run, size_t count)
{
    const RemarkTally *commonest = NULL;
    for (const RemarkTally *tally = run->tallies.items; tally < run->tallies.items + run->tallies.count; tally++)
        if (tally->first.kind == OH_APPLIED && (!commonest || tally->count > commonest->count))
            commonest = tally;
    text_format(text, "%zu applied", count);
    if (!commonest)
        return;
    const Remark *first = &commonest->first;
    // Remarks of one format that have no node differ in what they name.
    size_t covered = first->node ? commonest->count : 1;
    text_format(text, " (%s%s%s%s)", name_text(first->op_type), first->node ? " " : "", first->message,
                covered < count ? "; ..." : "");
}

static void append_step(Text *text, const Job *job, size_t index, int width)
{
    const Step *step = job->pipeline.steps.items[index];
    const PassRun *run = &step->run;
    console_colour(text, COLOUR_BOLD);
    text_format(text, "%-*s  ", width, step_label(step));
    console_colour(text, COLOUR_NONE);
    size_t applied = count_remarks(run, OH_APPLIED);
    size_t skipped = count_remarks(run, OH_SKIPPED);
    if (step->has_failed)
        text_append_string(text, "failed");
    else if (applied)
        append_applied(text, run, applied);
    else
        text_append_string(text, run->changed ? "changed the model" : "no change");
    if (skipped)
        text_format(text, ", %zu skipped", skipped);
    if (job->request->verbose && step->repeat)
        text_format(text, ", %zu %s", run->rounds, run->rounds == 1 ? "round" : "rounds");
    if (job->request->verbose)
        text_format(text, "  (%.3f ms, %s)", step->seconds * 1e3, run->plugin->path);
    text_append_string(text, "\n");
    if (job->request->remarks) {
        for (size_t at = 0; at < run->remarks.count; at++)
            append_remark(text, &run->remarks.items[at], 0);
        return;
    }
    if (job->request->verbose)
        append_tallies(text, run, OH_APPLIED, SIZE_MAX);
    append_tallies(text, run, OH_SKIPPED, job->request->verbose ? SIZE_MAX : MOST_REASONS);
    append_tallies(text, run, OH_NOTE, SIZE_MAX);
}

void summary_append_size(Text *text, double size)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    text_format(text, "%.*f %s", unit ? 1 : 0, size, units[unit]);
}

static void append_written(Text *text, const WrittenFile *file)
{
    text_format(text, "wrote %s (", file->path ? file->path : "standard output");
    summary_append_size(text, (double)file->size);
    text_append_string(text, ")\n");
}

void summary_tell(const Job *job, bool succeeded)
{
    const Request *request = job->request;
    if (!job->model || !(request->remarks || request->verbose || (succeeded && !request->quiet)))
        return;
    Text text = {0};
    int width = label_width(&job->pipeline);
    // A line for each pass would push the screen of --info out of sight.
    bool lists_passes = !request->info || request->remarks || request->verbose;
    for (size_t index = 0; lists_passes && index < job->steps_started; index++)
        append_step(&text, job, index, width);
    for (size_t index = 0; index < job->written.count; index++)
        append_written(&text, &job->written.items[index]);
    if (request->dry_run && succeeded)
        text_append_string(&text, "dry run: no model was written\n");
    if (request->verbose)
        text_format(&text, "reading took %.3f ms, inference %.3f ms, writing %.3f ms\n", job->read_seconds * 1e3,
                    job->infer_seconds * 1e3, job->write_seconds * 1e3);
    console_tell(&text);
}

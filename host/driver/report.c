// The report is written as text and not built as a tree: a pass may leave a million remarks.
#include "driver/report.h"

#include "driver/console.h"
#include "driver/destinations.h"
#include "driver/info/survey.h"
#include "driver/summary.h"
#include "ir/naming.h"
#include "pipeline/params.h"

#include <string.h>

static int compare_counts(const void *a, const void *b)
{
    return strcmp(((const OperatorCount *)a)->name, ((const OperatorCount *)b)->name);
}

void report_count_operators(Job *job, OperatorCounts *counts)
{
    Map places = {0};
    Arena *arena = &job->pipeline.arena;
    FOR_EACH_GRAPH (graph, job->model) {
        FOR_EACH_NODE (node, graph) {
            const Name *key[] = {node->in_default_domain ? NULL : node->domain, node->op_type};
            void **place = map_slot(&places, (const void *)key, sizeof key);
            if (!*place) {
                *place = arena_copy(arena, &counts->count, sizeof counts->count);
                Text name = {0};
                text_format(&name, "%s%s%s", name_text(key[0]), key[0] ? "." : "", name_text(key[1]));
                VECTOR_PUSH(counts, (OperatorCount){arena_copy(arena, name.data, name.size), 0});
                text_free(&name);
            }
            counts->items[*(size_t *)*place].count++;
        }
    }
    map_free(&places);
    if (counts->count)
        qsort(counts->items, counts->count, sizeof *counts->items, compare_counts);
}

// Appends `before` as it is, then a JSON string, or null for NULL.
static void append_string(Text *json, const char *before, const char *text)
{
    text_append_string(json, before);
    if (text)
        text_append_json(json, text, strlen(text));
    else
        text_append_string(json, "null");
}

static void append_remark(Text *json, const Remark *remark)
{
    append_string(json, "\n        {\"kind\": ", summary_kind_name(remark->kind));
    text_append_string(json, ", \"node\": ");
    const Name *name = remark->node ? naming_node(remark->node) : NULL;
    text_append_json(json, name_text(name), name ? name->size : 0);
    append_string(json, ", \"op\": ", name_text(remark->op_type));
    append_string(json, ", \"message\": ", remark->message);
    text_append_string(json, "}");
}

static void append_step(Text *json, const Step *step)
{
    const PassRun *run = &step->run;
    append_string(json, "\n    {\n      \"pass\": ", step->name);
    append_string(json, ",\n      \"id\": ", step->id);
    append_string(json, ",\n      \"plugin\": ", run->plugin->path);
    append_string(json, ",\n      \"plugin_version\": ", run->info->version);
    text_append_string(json, ",\n      \"params\": ");
    params_append_json(json, run->params);
    text_format(json,
                ",\n      \"rounds\": %zu,\n      \"changed\": %s,\n      \"seconds\": %.6f,\n      \"remarks\": [",
                run->rounds, run->changed ? "true" : "false", step->seconds);
    for (size_t index = 0; index < run->remarks.count; index++) {
        text_append_string(json, index ? "," : "");
        append_remark(json, &run->remarks.items[index]);
    }
    text_append_string(json, run->remarks.count ? "\n      ],\n      \"results\": {" : "],\n      \"results\": {");
    for (size_t index = 0; index < run->results.count; index++) {
        append_string(json, index ? ", " : "", run->results.items[index].key);
        text_append_string(json, ": ");
        text_append_string(json, run->results.items[index].json);
    }
    text_append_string(json, "}\n    }");
}

static void append_counts(Text *json, const char *key, const OperatorCounts *counts)
{
    text_format(json, ",\n  \"%s\": {", key);
    for (size_t index = 0; index < counts->count; index++) {
        append_string(json, index ? ", " : "", counts->items[index].name);
        text_format(json, ": %zu", counts->items[index].count);
    }
    text_append_string(json, "}");
}

static void append_report(Text *json, const Job *job, const Error *error)
{
    append_string(json, "{\n  \"version\": 1,\n  \"onnxhost\": ", ONNXHOST_VERSION);
    if (error->status != STATUS_OK) {
        append_string(json, ",\n  \"error\": ", text_string(&error->message));
        text_format(json, ",\n  \"exit_code\": %d", (int)error->status);
    }
    append_string(json, ",\n  \"pipeline\": ", job->pipeline.path);
    append_string(json, ",\n  \"input\": ", job->input ? job->input : job->request->input);
    text_append_string(json, ",\n  \"written\": [");
    for (size_t index = 0; index < job->written.count; index++) {
        append_string(json, index ? ", {\"path\": " : "{\"path\": ", job->written.items[index].path);
        text_format(json, ", \"bytes\": %llu}", (unsigned long long)job->written.items[index].size);
    }
    text_append_string(json, "],\n  \"warnings\": [");
    for (size_t index = 0; index < job->warnings.count; index++)
        append_string(json, index ? ", " : "", job->warnings.items[index]);
    text_append_string(json, "]");
    append_counts(json, "operators_before", &job->operators_before);
    append_counts(json, "operators_after", &job->operators_after);
    if (job->request->info) {
        text_append_string(json, ",\n  \"info\": {\n    \"before\": ");
        survey_append_json(json, job->survey_before);
        text_append_string(json, ",\n    \"after\": ");
        survey_append_json(json, job->survey_after);
        text_append_string(json, "\n  }");
    }
    text_append_string(json, ",\n  \"changes\": [");
    for (size_t index = 0; index < job->changes.count; index++)
        text_format(json, "%s{\"position\": %zu, \"round\": %zu}", index ? ", " : "",
                    job->changes.items[index].step + 1, job->changes.items[index].round);
    text_append_string(json, "],\n  \"passes\": [");
    for (size_t index = 0; index < job->steps_started; index++) {
        text_append_string(json, index ? "," : "");
        append_step(json, job->pipeline.steps.items[index]);
    }
    text_append_string(json, job->steps_started ? "\n  ]\n}\n" : "]\n}\n");
}

void report_write(const Job *job, Error *error)
{
    const char *path = job->request->report;
    if (!path)
        return;
    Text json = {0};
    append_report(&json, job, error);
    Error failure = {0};
    if (console_is_output(path))
        console_output(&json, &failure);
    else if (destinations_check_report(job, &failure))
        io_write_file(path, (Bytes){(const uint8_t *)json.data, json.size}, &failure);
    text_free(&json);
    if (error->status == STATUS_OK) {
        *error = failure;
        return;
    }
    if (failure.status != STATUS_OK && !failure.is_silent &&
        strcmp(text_string(&failure.message), text_string(&error->message)) != 0) {
        text_format(&error->message, "\n  also: %s", text_string(&failure.message));
        error->is_silent = false;
    }
    error_free(&failure);
}

// <onnxhost/run.h>: remarks, warnings and failures.
#include "ir/naming.h"
#include "plugin/session.h"

#include <string.h>

enum {
    MOST_PROBLEMS = 20
};

static RemarkTally *find_tally(Session *session, const Remark *remark, const char *format)
{
    PassRun *run = session->run;
    uintptr_t key[] = {(uintptr_t)remark->kind, (uintptr_t)format, (uintptr_t)remark->op_type};
    // The summary shows every different note, so those are told apart by their text.
    void **slot = remark->kind == OH_NOTE ? map_slot(&session->tallies, remark->message, strlen(remark->message))
                                          : map_slot(&session->tallies, key, sizeof key);
    if (!*slot) {
        *slot = arena_copy(&session->scratch, &run->tallies.count, sizeof(size_t));
        VECTOR_PUSH(&run->tallies, (RemarkTally){.format = arena_copy(&run->arena, format, strlen(format))});
    }
    return &run->tallies.items[*(size_t *)*slot];
}

static const char *remark_text(PassRun *run, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
static const char *remark_text(PassRun *run, const char *format, va_list arguments)
{
    Text text = {0};
    text_vformat(&text, format, arguments);
    const char *message = arena_copy(&run->arena, text.data, text.size);
    text_free(&text);
    return message;
}

static void list_problem(Session *session, const Remark *remark)
{
    if (++session->problem_count > MOST_PROBLEMS) {
        session->problems_unlisted++;
        return;
    }
    text_append_string(&session->problems, "\n  ");
    if (remark->node) {
        node_describe(&session->problems, remark->node);
        text_append_string(&session->problems, ": ");
    }
    text_append_string(&session->problems, remark->message);
}

// Most remarks are only counted, and are then never formatted.
static void add_remark(Session *session, int32_t kind, Node *node, const char *format, va_list arguments)
    PRINTF_LIKE(4, 0);
static void add_remark(Session *session, int32_t kind, Node *node, const char *format, va_list arguments)
{
    PassRun *run = session->run;
    Remark remark = {kind, node, node ? node->op_type : NULL, NULL};
    if (run->keep_remarks || kind == OH_NOTE || kind == OH_PROBLEM)
        remark.message = remark_text(run, format, arguments);
    RemarkTally *tally = find_tally(session, &remark, format);
    if (!tally->count++) {
        if (!remark.message)
            remark.message = remark_text(run, format, arguments);
        tally->first = remark;
    }
    if (run->keep_remarks)
        VECTOR_PUSH(&run->remarks, remark);
    // Only the last round's refusals are reported, so the next must come to this node again.
    if (kind == OH_SKIPPED && node && session->walks_changes)
        node->changed_at = session->model->moment;
    if (kind == OH_PROBLEM)
        list_problem(session, &remark);
}

static void warn(const PassRun *run, Node *node, const char *format, va_list arguments) PRINTF_LIKE(3, 0);
static void warn(const PassRun *run, Node *node, const char *format, va_list arguments)
{
    Text text = {0};
    if (node) {
        node_describe(&text, node);
        text_append_string(&text, ": ");
    }
    text_vformat(&text, format, arguments);
    warning("%s: %s", run->info->name, text_string(&text));
    text_free(&text);
}

static void say(Session *session, int32_t kind, Node *node, const char *format, va_list arguments) PRINTF_LIKE(4, 0);
static void say(Session *session, int32_t kind, Node *node, const char *format, va_list arguments)
{
    if (kind == OH_FAILURE || kind == OH_MISUSE) {
        Status failure = session->model ? STATUS_MODEL : STATUS_USAGE;
        error_set(session->error, kind == OH_MISUSE ? STATUS_PLUGIN : failure, "%s", "");
        text_vformat(&session->error->message, format, arguments);
    } else if (kind == OH_WARNING) {
        warn(session->run, node, format, arguments);
    } else if (kind != OH_CONTRADICTION) {
        add_remark(session, kind, node, format, arguments);
    } else {
        Text text = {0};
        text_vformat(&text, format, arguments);
        infer_contradiction(session->infer, "%s", session_keep_text(&session->pass, &text));
    }
}

static bool may_say(oh_pass *pass, const char *function, int32_t kind, oh_node node)
{
    const Session *session = session_of(pass);
    if (node)
        session_object(pass, function, node, ACCEPT_NODE | ACCEPT_STALE);
    if (kind < OH_APPLIED || kind > OH_WARNING)
        session_misuse(pass, function, "there is no kind of message %d", kind);
    else if (kind == OH_CONTRADICTION && !session->infer)
        session_misuse(pass, function, "only a shape rule can state a contradiction");
    else if (kind != OH_CONTRADICTION && kind != OH_FAILURE && kind != OH_MISUSE && !session->run)
        session_misuse(pass, function, "a shape rule belongs to no pass");
    return session_ok(pass);
}

static void api_say(oh_pass *pass, int32_t kind, oh_node node, const char *format, va_list arguments) PRINTF_LIKE(4, 0);
static void api_say(oh_pass *pass, int32_t kind, oh_node node, const char *format, va_list arguments)
{
    if (REQUIRE(pass, format, "the format is NULL") && may_say(pass, __func__, kind, node))
        say(session_of(pass), kind, (Node *)node, format, arguments);
}

static void say_formatted(Session *session, int32_t kind, Node *node, const char *format, ...) PRINTF_LIKE(4, 5);
static void say_formatted(Session *session, int32_t kind, Node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(session, kind, node, format, arguments);
    va_end(arguments);
}

// Remarks are grouped by the address of their format, and over rounds by its text. So each text becomes one format.
static const char *format_for(Session *session, const char *text)
{
    void **known = map_slot(&session->formats, text, strlen(text));
    if (*known)
        return *known;
    Text escaped = {0}, format = {0};
    text_append_escaped(&escaped, text, strlen(text));
    for (size_t at = 0; at < escaped.size; at++)
        text_append(&format, escaped.data[at] == '%' ? "%%" : &escaped.data[at], escaped.data[at] == '%' ? 2 : 1);
    text_append_string(&format, "%s");
    text_free(&escaped);
    return *known = (void *)session_keep_text(&session->pass, &format);
}

static void api_say_text(oh_pass *pass, int32_t kind, oh_node node, const char *text)
{
    if (REQUIRE(pass, text, "the text is NULL") && may_say(pass, __func__, kind, node))
        say_formatted(session_of(pass), kind, (Node *)node, format_for(session_of(pass), text), "");
}

static int32_t api_failed(oh_pass *pass)
{
    return !session_ok(pass);
}

void api_add_messages(oh_api *api)
{
    api->say = api_say;
    api->say_text = api_say_text;
    api->failed = api_failed;
}

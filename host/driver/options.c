// Each flag is a row that says which field of the Request it fills; --help prints the same rows. Flags cannot be
// abbreviated, so adding one never breaks a script.
#include "driver/options.h"

#include "driver/argument_file.h"
#include "support/suggest.h"

#include <math.h>
#include <string.h>

typedef enum FlagKind {
    SWITCH,   // bool
    ONCE,     // const char *
    OPTIONAL, // const char *, "" without a value
    REPEATED, // Strings
    CHOICE,   // int: the value's place among those of `value`, which '|' separates
    SECONDS,  // double
    SPLICED,  // no field: a file whose arguments stand in the flag's place
} FlagKind;

typedef struct Flag {
    const char *names[3];
    FlagKind kind;
    size_t field;
    const char *value, *help;
} Flag;

#define FIELD(name) offsetof(Request, name)

// clang-format off
static const Flag flags[] = {
    {{"-i", "--input", "--model_path"}, ONCE, FIELD(input), "FILE", "the model, binary or text (default: standard input)"},
    {{"-o", "--output", "--output_path"}, ONCE, FIELD(output), "FILE", "the result (default: standard output)"},
    {{"--pipeline"}, ONCE, FIELD(pipeline), "FILE|NAME", "a pipeline file, or an installed pipeline"},
    {{"--passes"}, REPEATED, FIELD(passes), "A,B", "passes with their defaults, in place of a pipeline"},
    {{"--set"}, REPEATED, FIELD(settings), "PASS.PARAM[+]=VALUE", "set a parameter, or add to it: a,b or a=1,b=2 or JSON"},
    {{"--skip"}, REPEATED, FIELD(skipped), "PASS", "leave a pass out"},
    {{"--stop-after"}, ONCE, FIELD(stop_after), "PASS|N[@ROUND]", "write the model as it stands after a pass"},
    {{"--load"}, REPEATED, FIELD(plugins), "FILE.so", "load a plugin"},
    {{"--plugin-dir"}, REPEATED, FIELD(plugin_folders), "DIR", "look here first for the plugin of a pass"},
    {{"--value-info"}, CHOICE, FIELD(value_info), "infer|keep|drop", "the shapes written (default: infer)"},
    {{"--trust-value-info"}, SWITCH, FIELD(trust_value_info), NULL, "let passes rely on declared shapes where no rule gives one"},
    {{"--external-data"}, CHOICE, FIELD(external), "auto|always|never|reuse", "where weights go (default: auto)"},
    {{"--report"}, ONCE, FIELD(report), "FILE", "write a JSON report, even after a failure"},
    {{"--remarks"}, SWITCH, FIELD(remarks), NULL, "show each rewrite and each skipped node"},
    {{"--dry-run"}, SWITCH, FIELD(dry_run), NULL, "print the plan; run it on a model, but write nothing"},
    {{"--info"}, SWITCH, FIELD(info), NULL, "describe the model in one screen; write it only with -o"},
    {{"--print"}, SWITCH, FIELD(print), NULL, "write the model as text, less any large weights"},
    {{"--print-after"}, REPEATED, FIELD(printed_after), "PASS|all", "print the graph on standard error after a pass"},
    {{"--timeout"}, SECONDS, FIELD(timeout), "SECONDS", "the most that one pass may take"},
    {{"--no-fork"}, SWITCH, FIELD(no_fork), NULL, "run in one process, for a debugger"},
    {{"-q", "--quiet"}, SWITCH, FIELD(quiet), NULL, "print no summary and no warnings"},
    {{"-v", "--verbose"}, SWITCH, FIELD(verbose), NULL, "add times and plugin files to the summary"},
    {{"--arguments"}, SPLICED, 0, "FILE", "read more arguments, each ended by a NUL byte"},
    {{"--list-passes"}, SWITCH, FIELD(list_passes), NULL, "list the passes and the installed pipelines"},
    {{"-h", "--help"}, OPTIONAL, FIELD(help), "[PASS]", "show this, or a pass's parameters and rules"},
    {{"--version"}, SWITCH, FIELD(version), NULL, "show the version and the plugin ABI level"},
};
// clang-format on

static const Flag *find_flag(const char *name, Error *error)
{
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
        for (size_t index = 0; index < COUNT_OF(flag->names) && flag->names[index]; index++)
            if (strcmp(flag->names[index], name) == 0)
                return flag;
    Suggestion suggestion = {.wrong = name};
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
        suggestion_offer(&suggestion, flag->names[flag->names[1] ? 1 : 0]);
    error_set(error, STATUS_USAGE, "unknown option '%s'", name);
    suggestion_finish(&suggestion, &error->message);
    return NULL;
}

static bool read_choice(const Flag *flag, const char *value, int *choice, Error *error)
{
    const char *at = flag->value;
    for (int index = 0; *at; index++) {
        size_t size = strcspn(at, "|");
        if (size == strlen(value) && strncmp(at, value, size) == 0) {
            *choice = index;
            return true;
        }
        at += size + (at[size] == '|');
    }
    return FAIL(error, STATUS_USAGE, "%s takes one of %s, not '%s'", flag->names[0], flag->value, value);
}

static bool read_seconds(const char *name, const char *value, double *seconds, Error *error)
{
    char *end = NULL;
    *seconds = strtod(value, &end);
    if (*end || !isfinite(*seconds) || *seconds <= 0)
        return FAIL(error, STATUS_USAGE, "%s takes a number of seconds above 0, not '%s'", name, value);
    return true;
}

// One of them is often the rest of a --set that had a space in it.
static const char *cure_for_two_models(const Request *request, const char *second)
{
    return request->settings.count && (strchr(request->input, '=') || strchr(second, '='))
               ? "; --set takes one word, with commas between its items: PASS.PARAM=a=1,b=2"
               : "; name the result with -o";
}

static bool store(const Flag *flag, const char *name, const char *value, Request *request, Error *error)
{
    void *field = (char *)request + flag->field;
    if (flag->kind == SWITCH) {
        *(bool *)field = true;
        return !value || FAIL(error, STATUS_USAGE, "%s takes no value", name);
    }
    if (flag->kind != OPTIONAL && (!value || (!*value && flag->field != FIELD(passes))))
        return FAIL(error, STATUS_USAGE, "%s needs a value: %s", name, flag->value);
    if (flag->kind == SPLICED)
        return true;
    if (flag->kind == CHOICE)
        return read_choice(flag, value, field, error);
    if (flag->kind == SECONDS)
        return read_seconds(name, value, field, error);
    if (flag->kind == REPEATED) {
        VECTOR_PUSH((Strings *)field, value);
        return true;
    }
    const char **text = (const char **)field;
    if (*text && flag->kind == ONCE)
        return FAIL(error, STATUS_USAGE, "%s is given twice: '%s' and '%s'%s", name, *text, value,
                    flag->field == FIELD(input) ? cure_for_two_models(request, value) : "");
    *text = value ? value : "";
    return true;
}

static bool is_flag(const char *argument)
{
    return argument[0] == '-' && argument[1];
}

static void parse_list(char **arguments, Arena *arena, Request *request, Error *error);

// `arena` is NULL within a file of arguments.
static void splice(const char *path, Arena *arena, Request *request, Error *error)
{
    if (!arena) {
        error_set(error, STATUS_USAGE, "--arguments %s: a file of arguments cannot name another", path);
        return;
    }
    char **arguments = argument_file_read(arena, path, error);
    if (arguments)
        parse_list(arguments, NULL, request, error);
}

// Returns whether `next`, which may be NULL, was the flag's value.
static bool parse_flag(const char *argument, const char *next, Arena *arena, Request *request, Error *error)
{
    Text name = {0};
    text_append(&name, argument, strcspn(argument, "="));
    const char *joined = argument[name.size] ? argument + name.size + 1 : NULL;
    const Flag *flag = find_flag(text_string(&name), error);
    bool takes_next = flag && flag->kind != SWITCH && !joined && next && !is_flag(next);
    const char *value = takes_next ? next : joined;
    if (flag && store(flag, text_string(&name), value, request, error) && flag->kind == SPLICED)
        splice(value, arena, request, error);
    text_free(&name);
    return takes_next;
}

static void parse_list(char **arguments, Arena *arena, Request *request, Error *error)
{
    bool flags_ended = false;
    for (size_t index = 0; arguments[index]; index++) {
        Error mistake = {0};
        if (flags_ended || !is_flag(arguments[index]))
            store(&flags[0], "the model", arguments[index], request, &mistake);
        else if (strcmp(arguments[index], "--") == 0)
            flags_ended = true;
        else
            index += parse_flag(arguments[index], arguments[index + 1], arena, request, &mistake);
        if (error->status == STATUS_OK)
            *error = mistake;
        else
            error_free(&mistake);
    }
}

bool options_parse(char **arguments, Arena *arena, Request *request, Error *error)
{
    parse_list(arguments, arena, request, error);
    if (request->pipeline && request->passes.count)
        return FAIL(error, STATUS_USAGE, "--pipeline and --passes exclude each other");
    if (request->info && request->print)
        return FAIL(error, STATUS_USAGE, "--info and --print exclude each other");
    if (request->no_fork && request->timeout > 0)
        return FAIL(error, STATUS_USAGE, "--timeout needs the second process that --no-fork leaves out");
    return error->status == STATUS_OK;
}

void options_free(Request *request)
{
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
        if (flag->kind == REPEATED)
            VECTOR_FREE((Strings *)((char *)request + flag->field));
}

void options_append_usage(Text *text)
{
    enum {
        COLUMN = 26
    };
    text_append_string(text, "Usage: onnxhost [OPTION]... [MODEL]\n"
                             "Runs graph passes, which are plugins, on an ONNX model.\n\n"
                             "  onnxhost --pipeline FILE model.onnx -o out.onnx\n\n");
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        size_t start = text->size;
        for (size_t index = 0; index < COUNT_OF(flag->names) && flag->names[index]; index++)
            text_format(text, "%s%s", index ? ", " : "  ", flag->names[index]);
        if (flag->value)
            text_format(text, " %s", flag->value);
        int gap = COLUMN - (int)(text->size - start);
        text_append_string(text, gap < 2 ? "\n" : "");
        text_format(text, "%*s%s\n", gap < 2 ? COLUMN : gap, "", flag->help);
    }
    text_append_string(text, "\nONNXHOST_PLUGIN_PATH lists more folders of plugins, and ONNXHOST_PIPELINE_PATH\n"
                             "of pipelines and rule files. ONNXHOST_PREFIX_PATH replaces the prefixes\n"
                             "where vendors' packages are looked for.\n"
                             "Exit codes: 0 done; 1 the model cannot be read, transformed or written;\n"
                             "2 a bad command line, pipeline or plugin file; 3 a plugin misbehaved.\n");
}

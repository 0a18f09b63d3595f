// Making a fixture and looking things up in it. Nothing here needs shape inference or the SDK.
#include "fixture_internal.h"

#include "io/io.h"
#include "io/text/parse.h"

#include <string.h>

static VECTOR(Resource) releases;

static void release_all(void)
{
    for (size_t index = releases.count; index-- > 0;)
        releases.items[index].release(releases.items[index].object);
    VECTOR_FREE(&releases);
}

void fixture_at_exit(void (*release)(void *object), void *object)
{
    if (!releases.count)
        assert_int_equal(atexit(release_all), 0);
    VECTOR_PUSH(&releases, (Resource){release, object});
}

const char *fixture_keep(Text *text)
{
    fixture_at_exit(free, text->data);
    return text_string(text);
}

void fixture_require(bool ok, const Error *error)
{
    if (!ok)
        fail_msg("%s", text_string(&error->message));
}

static void release_fixture(void *object)
{
    Fixture *fixture = object;
    model_free(fixture->model);
    error_free(&fixture->error);
    error_free(&fixture->fault);
    text_free(&fixture->warnings);
    map_free(&fixture->runs_by_pass);
    free(fixture);
}

static void collect_warning(const char *message, void *context)
{
    text_append_string(context, message);
    text_append_string(context, "\n");
}

Fixture *fixture_parse_at(int32_t opset, const char *text)
{
    Fixture *fixture = memory_new(1, sizeof *fixture);
    warning_redirect(collect_warning, &fixture->warnings);
    Text whole = {0};
    if (!parse_has_header((Bytes){(const uint8_t *)text, strlen(text)}))
        text_format(&whole, "<ir_version: 8, opset_import: [\"\": %d%s%s]>\n", opset,
                    strstr(text, "local.") ? ", \"local\": 1" : "", strstr(text, "acme.") ? ", \"acme\": 1" : "");
    text_append_string(&whole, text);
    fixture->model =
        io_read_memory((Bytes){(const uint8_t *)fixture_keep(&whole), whole.size}, "the test's model", &fixture->error);
    fixture_require(fixture->model != NULL, &fixture->error);
    fixture_at_exit(release_fixture, fixture);
    return fixture;
}

Fixture *fixture_parse(const char *text)
{
    return fixture_parse_at(FIXTURE_OPSET, text);
}

static bool is_named(const Value *value, const char *name)
{
    return value && !value->object.erased && name_is(value->name, name);
}

static Value *find_value(const Graph *graph, const char *name)
{
    for (size_t index = 0; index < graph->inputs.count; index++)
        if (is_named(graph->inputs.items[index]->value, name))
            return graph->inputs.items[index]->value;
    for (size_t index = 0; index < graph->initializers.count; index++)
        if (is_named(graph->initializers.items[index], name))
            return graph->initializers.items[index];
    FOR_EACH_NODE (node, graph)
        for (size_t index = 0; index < node->output_count; index++)
            if (is_named(node->outputs[index], name))
                return node->outputs[index];
    return NULL;
}

static _Noreturn void fail_to_find(const char *kind, const char *name)
{
    fail_msg("the model has no %s '%s'", kind, name);
    abort();
}

Value *fixture_value(Fixture *fixture, const char *name)
{
    FOR_EACH_GRAPH (graph, fixture->model) {
        Value *value = find_value(graph, name);
        if (value)
            return value;
    }
    fail_to_find("value", name);
}

Node *fixture_node(Fixture *fixture, const char *name)
{
    FOR_EACH_GRAPH (graph, fixture->model)
        FOR_EACH_NODE (node, graph)
            if (name_is(node->name, name))
                return node;
    fail_to_find("node", name);
}

Node *fixture_first(Fixture *fixture, const char *op_type)
{
    FOR_EACH_GRAPH (graph, fixture->model)
        FOR_EACH_NODE (node, graph)
            if (name_is(node->op_type, op_type))
                return node;
    fail_to_find("operator", op_type);
}

const char *fixture_ops(Fixture *fixture)
{
    Text text = {0};
    FOR_EACH_GRAPH (graph, fixture->model)
        FOR_EACH_NODE (node, graph)
            text_format(&text, "%s%s", text.size ? " " : "", name_text(node->op_type));
    return fixture_keep(&text);
}

size_t fixture_count(Fixture *fixture, const char *op_type)
{
    size_t count = 0;
    FOR_EACH_GRAPH (graph, fixture->model)
        FOR_EACH_NODE (node, graph)
            count += name_is(node->op_type, op_type);
    return count;
}

void fixture_check_text(const char *text, const char *part, bool expected, const char *file, int line)
{
    if ((strstr(text, part) != NULL) != expected)
        fail_msg("%s:%d: \"%s\" is %s:\n%s", file, line, part, expected ? "not in" : "in", text);
}

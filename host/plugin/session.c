#include "plugin/session.h"

#include "ir/edit.h"
#include "ir/naming.h"
#include "ir/version.h"

#include <stdalign.h>
#include <string.h>

const oh_api *session_api(void)
{
    static oh_api api;
    if (!api.size) {
        api = (oh_api){.size = sizeof api, .abi_level = OH_NEWEST_ABI_LEVEL};
        api_add_attributes(&api);
        api_add_changes(&api);
        api_add_edits(&api);
        api_add_graph(&api);
        api_add_inlining(&api);
        api_add_interface(&api);
        api_add_messages(&api);
        api_add_metadata(&api);
        api_add_parts(&api);
        api_add_run(&api);
        api_add_tensors(&api);
        api_add_types(&api);
        api_add_version(&api);
    }
    return &api;
}

void session_free(Session *session)
{
    VECTOR_FREE(&session->tag_pages);
    map_free(&session->memory);
    map_free(&session->input_facts);
    map_free(&session->tallies);
    map_free(&session->formats);
    map_free(&session->operators);
    readings_free(&session->readings);
    text_free(&session->problems);
    arena_free(&session->scratch);
}

void session_misuse(oh_pass *pass, const char *function, const char *format, ...)
{
    if (!session_ok(pass))
        return;
    Error *error = session_of(pass)->error;
    error_set(error, STATUS_PLUGIN, "oh_%s: ", function + strlen("api_"));
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&error->message, format, arguments);
    va_end(arguments);
}

static void describe_kinds(Text *text, uint32_t kinds)
{
    static const char *const names[] = {"a graph", "a node", "a value", "a tensor", "a type"};
    const char *separator = "";
    for (uint32_t index = 0; index < COUNT_OF(names); index++) {
        if (kinds >> index & 1) {
            text_format(text, "%s%s", separator, names[index]);
            separator = " or ";
        }
    }
}

static void describe_erased(Text *text, const Object *object)
{
    if (object->kind == OBJECT_NODE)
        node_describe(text, (Node *)object);
    else if (object->kind == OBJECT_VALUE)
        text_format(text, "value '%s'", name_text(((const Value *)object)->name));
    else
        text_format(text, "graph '%s'", name_text(((const Graph *)object)->name));
}

void session_refuse_handle(oh_pass *pass, const char *function, const Object *object, uint32_t accepted)
{
    Text text = {0};
    if (object && (object_bit(object) & accepted)) {
        text_append_string(&text, "a stale handle: ");
        describe_erased(&text, object);
        text_append_string(&text, " was erased");
    } else {
        text_append_string(&text, "it needs ");
        describe_kinds(&text, accepted);
        text_append_string(&text, " but was given ");
        if (object && object_bit(object))
            describe_kinds(&text, object_bit(object));
        else
            text_append_string(&text, object ? "something that is no handle" : "NULL");
    }
    session_misuse(pass, function, "%s", text_string(&text));
    text_free(&text);
}

Object *session_node_or_function(oh_pass *pass, const char *function, const void *handle)
{
    Object *object = session_object(pass, function, handle, ACCEPT_GRAPH | ACCEPT_NODE);
    if (!object || object->kind == OBJECT_NODE || object_function(object))
        return object;
    session_misuse(pass, function, "it needs a node or a function but was given another graph");
    return NULL;
}

Model *session_model(oh_pass *pass, const char *function)
{
    if (!session_of(pass)->model)
        session_misuse(pass, function, "there is no model while parameters are checked");
    return session_ok(pass) ? session_of(pass)->model : NULL;
}

bool session_allows(oh_pass *pass, const char *function, uint32_t effects)
{
    static const char *const names[] = {"OH_REWRITES_NODES", "OH_RENAMES_NODES", "OH_CHANGES_INTERFACE",
                                        "OH_CHANGES_OPSET", "OH_CHANGES_METADATA"};
    PassRun *run = session_of(pass)->run;
    if (!session_model(pass, function))
        return false;
    if (!run) {
        session_misuse(pass, function, "a shape rule cannot edit the model");
        return false;
    }
    uint32_t declared = run->info->effects & effects;
    if (!declared)
        session_misuse(pass, function, "an undeclared effect: this edit needs %s in the pass's `effects`",
                       names[__builtin_ctz(effects)]);
    run->effects_used |= declared & -declared;
    return declared != 0;
}

void session_admit_type(oh_pass *pass, const Type *type)
{
    model_require_ir_version(session_of(pass)->model, ir_version_for_type(type));
}

void *session_align(Arena *arena, size_t size)
{
    char *block = arena_alloc(arena, memory_product(size, 1) + alignof(max_align_t) - 8);
    return block + -(uintptr_t)block % alignof(max_align_t);
}

const char *session_keep_text(oh_pass *pass, Text *text)
{
    const char *copy = arena_copy(&session_of(pass)->scratch, text->data, text->size);
    text_free(text);
    return copy;
}

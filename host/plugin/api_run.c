// <onnxhost/run.h>: parameters, memory, results and files.
#include "plugin/session.h"

#include <jansson.h>
#include <string.h>

enum {
    TAG_PAGE = 1024
};

// It answers after a failure too, so that a plugin which relies on a checked parameter does not crash and hide the
// cause.
static const oh_setting *api_param(oh_pass *pass, const char *name)
{
    const PassRun *run = session_of(pass)->run;
    if (!run || !name) {
        session_misuse(pass, __func__, run ? "the name is NULL" : "a shape rule belongs to no pass");
        return NULL;
    }
    for (int32_t index = 0; run->params && index < run->params->count; index++)
        if (strcmp(run->params->items[index]->key, name) == 0)
            return run->params->items[index];
    const oh_param_info *declared = run->info->params.items;
    for (uint32_t index = 0; index < run->info->params.count; index++)
        if (strcmp(declared[index].name, name) == 0)
            return NULL;
    session_misuse(pass, __func__, "the pass declares no parameter '%s'", name);
    return NULL;
}

static void *api_alloc(oh_pass *pass, uint64_t size)
{
    return session_align(&session_of(pass)->scratch, size);
}

// Serial numbers are dense and follow the file, so pages of them make a map that stays in the cache.
static void *api_tag(oh_pass *pass, oh_object handle)
{
    const Session *session = session_of(pass);
    const Object *object = AS_OBJECT(pass, handle, ACCEPT_ANY | ACCEPT_STALE);
    if (!object || object->serial / TAG_PAGE >= session->tag_pages.count)
        return NULL;
    void **page = session->tag_pages.items[object->serial / TAG_PAGE];
    return page ? page[object->serial % TAG_PAGE] : NULL;
}

static void api_set_tag(oh_pass *pass, oh_object handle, void *tag)
{
    Session *session = session_of(pass);
    const Object *object = AS_OBJECT(pass, handle, ACCEPT_ANY | ACCEPT_STALE);
    if (!object)
        return;
    while (object->serial / TAG_PAGE >= session->tag_pages.count)
        VECTOR_PUSH(&session->tag_pages, NULL);
    void ***page = &session->tag_pages.items[object->serial / TAG_PAGE];
    if (!*page)
        *page = ARENA_ARRAY(&session->scratch, void *, TAG_PAGE);
    (*page)[object->serial % TAG_PAGE] = tag;
}

static void *api_recall(oh_pass *pass, const void *key, uint64_t key_size)
{
    return REQUIRE(pass, key || !key_size, "the key is NULL") ? map_get(&session_of(pass)->memory, key, key_size)
                                                              : NULL;
}

static void api_remember(oh_pass *pass, const void *key, uint64_t key_size, void *item)
{
    if (REQUIRE(pass, key || !key_size, "the key is NULL"))
        *map_slot(&session_of(pass)->memory, key, key_size) = item;
}

static void api_keep(oh_pass *pass, const void *data, uint64_t size)
{
    PassRun *run = THE_MODELS_RUN(pass);
    if (run && REQUIRE(pass, data || !size, "the data is NULL"))
        run->kept = (Bytes){arena_copy(&run->arena, data, size), size};
}

static oh_bytes api_kept(oh_pass *pass)
{
    const PassRun *run = THE_MODELS_RUN(pass);
    return run && run->earlier ? (oh_bytes){run->earlier->kept.data, run->earlier->kept.size} : (oh_bytes){0};
}

static void api_set_result(oh_pass *pass, const char *key, const char *json)
{
    PassRun *run = THE_MODELS_RUN(pass);
    if (!run || !REQUIRE(pass, key && json, "the key or the value is NULL"))
        return;
    json_error_t why;
    json_t *parsed = json_loads(json, JSON_DECODE_ANY | JSON_ALLOW_NUL, &why);
    bool is_valid = parsed != NULL;
    json_decref(parsed);
    if (!REQUIRE(pass, is_valid, "the value of '%s' is not JSON: %s", key, why.text))
        return;
    size_t index = 0;
    while (index < run->results.count && strcmp(run->results.items[index].key, key) != 0)
        index++;
    if (index == run->results.count)
        VECTOR_PUSH(&run->results, (PassResult){.key = arena_copy(&run->arena, key, strlen(key))});
    run->results.items[index].json = arena_copy(&run->arena, json, strlen(json));
}

// The recursion is no deeper than jansson's own.
static oh_setting *setting_of_json(Arena *arena, json_t *json)
{
    oh_setting *setting = ARENA_NEW(arena, oh_setting);
    const oh_setting **items = ARENA_ARRAY(arena, const oh_setting *, json_array_size(json) + json_object_size(json));
    *setting = (oh_setting){.type = json_is_boolean(json)   ? OH_PARAM_BOOL
                                    : json_is_integer(json) ? OH_PARAM_INT
                                    : json_is_real(json)    ? OH_PARAM_FLOAT
                                    : json_is_string(json)  ? OH_PARAM_STRING
                                    : json_is_array(json)   ? OH_PARAM_LIST
                                    : json_is_object(json)  ? OH_PARAM_MAP
                                                            : 0,
                            .items = items,
                            .integer = json_is_true(json) ? 1 : json_integer_value(json),
                            .real = json_number_value(json)};
    if (json_is_string(json))
        setting->text = arena_copy(arena, json_string_value(json), json_string_length(json));
    for (size_t index = 0; index < json_array_size(json); index++)
        items[setting->count++] = setting_of_json(arena, json_array_get(json, index));
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        oh_setting *item = setting_of_json(arena, json_object_iter_value(at));
        item->key = arena_copy(arena, json_object_iter_key(at), strlen(json_object_iter_key(at)));
        items[setting->count++] = item;
    }
    return setting;
}

static const oh_setting *api_result_of(oh_pass *pass, const char *pass_name, const char *key)
{
    const PassRun *run = THE_MODELS_RUN(pass);
    if (!run || !REQUIRE(pass, pass_name && key, "the name or the key is NULL") || !run->latest_runs)
        return NULL;
    const PassRun *other = map_get(run->latest_runs, pass_name, strlen(pass_name));
    for (size_t index = 0; other && index < other->results.count; index++) {
        if (strcmp(other->results.items[index].key, key) != 0)
            continue;
        json_t *parsed = json_loads(other->results.items[index].json, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        const oh_setting *setting = setting_of_json(&session_of(pass)->scratch, parsed);
        json_decref(parsed);
        return setting;
    }
    return NULL;
}

static const char *api_json_string(oh_pass *pass, const char *text)
{
    if (!REQUIRE(pass, text, "the text is NULL"))
        return "";
    Text quoted = {0};
    text_append_json(&quoted, text, strlen(text));
    return session_keep_text(pass, &quoted);
}

static void api_side_file(oh_pass *pass, const char *path, const char *suffix, const void *data, uint64_t size)
{
    PassRun *run = THE_MODELS_RUN(pass);
    bool has_path = path && *path;
    if (!run || !REQUIRE(pass, data || !size, "the data is NULL") ||
        !REQUIRE(pass, has_path || (suffix && *suffix && !strchr(suffix, '/')),
                 "it needs a path, or a suffix with no '/'"))
        return;
    SideFile file = {
        .path = has_path ? arena_copy(&run->arena, path, strlen(path)) : NULL,
        .suffix = has_path ? "" : arena_copy(&run->arena, suffix, strlen(suffix)),
        .contents = {arena_copy(&run->arena, data, size), size},
    };
    side_files_put(&run->side_files, file);
}

static int32_t api_name_distance(oh_pass *pass, const char *a, const char *b)
{
    return REQUIRE(pass, a && b, "a name is NULL") ? (int32_t)text_distance(a, b) : 0;
}

static const char *api_data_folder(oh_pass *pass, int32_t index)
{
    const PassRun *run = THE_RUN(pass);
    if (!run || !REQUIRE(pass, index >= 0, "the index %d is negative", index) || !run->folders)
        return NULL;
    const char *const *folder = run->folders;
    for (; *folder && index; index--)
        folder++;
    return *folder;
}

static const char *api_read_text(oh_pass *pass, const char *path, uint64_t most_bytes)
{
    const PassRun *run = THE_RUN(pass);
    if (!run || !REQUIRE(pass, path, "the path is NULL"))
        return NULL;
    Session *session = session_of(pass);
    Text complaint = {0};
    const char *text = text_files_get(run->text_files, path, most_bytes, &complaint);
    if (!text)
        error_set(session->error, session->model ? STATUS_MODEL : STATUS_USAGE, "%s: %s", path,
                  text_string(&complaint));
    text_free(&complaint);
    return text;
}

void api_add_run(oh_api *api)
{
    api->param = api_param;
    api->alloc = api_alloc;
    api->tag = api_tag;
    api->set_tag = api_set_tag;
    api->recall = api_recall;
    api->remember = api_remember;
    api->keep = api_keep;
    api->kept = api_kept;
    api->set_result = api_set_result;
    api->json_string = api_json_string;
    api->side_file = api_side_file;
    api->name_distance = api_name_distance;
    api->data_folder = api_data_folder;
    api->read_text = api_read_text;
    api->result_of = api_result_of;
}

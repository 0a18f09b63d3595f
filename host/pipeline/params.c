// A flag's text is first turned into the JSON that it stands for, so that one reader checks both.
#include "pipeline/params.h"

#include "support/suggest.h"

#include <string.h>

typedef struct Reader {
    Arena *arena;
    const oh_pass_info *pass;
    Error *error;
} Reader;

static int32_t item_type(int32_t type)
{
    return type & ~(OH_PARAM_LIST | OH_PARAM_MAP);
}

static oh_setting *new_setting(Arena *arena, int32_t type, size_t capacity)
{
    oh_setting *setting = ARENA_NEW(arena, oh_setting);
    setting->type = type;
    setting->items = ARENA_ARRAY(arena, const oh_setting *, capacity);
    return setting;
}

// False for NULL, which is a failure to read the item.
static bool add_item(oh_setting *parent, const char *key, oh_setting *item)
{
    if (!item)
        return false;
    item->key = key;
    ((const oh_setting **)parent->items)[parent->count++] = item;
    return true;
}

static const oh_param_info *find_param(Reader *reader, oh_list declared, const char *name, const Place *place)
{
    const oh_param_info *params = declared.items;
    for (size_t index = 0; index < declared.count; index++)
        if (strcmp(params[index].name, name) == 0)
            return &params[index];
    Suggestion suggestion = {.wrong = name};
    for (size_t index = 0; index < declared.count; index++)
        suggestion_offer(&suggestion, params[index].name);
    error_set(reader->error, STATUS_USAGE, "unknown %s '%s' of '%s'",
              declared.items == reader->pass->params.items ? "parameter" : "field", name, reader->pass->name);
    suggestion_finish(&suggestion, &reader->error->message);
    place_locate(place, reader->error);
    return NULL;
}

static oh_setting *read_record(Reader *reader, oh_list declared, json_t *object, const Place *place);

static oh_setting *read_item(Reader *reader, const oh_param_info *param, json_t *value, const Place *place)
{
    int32_t type = item_type(param->type);
    if (type == OH_PARAM_RECORD)
        return read_record(reader, param->fields, value, place);
    oh_setting *setting = ARENA_NEW(reader->arena, oh_setting);
    setting->type = type;
    const char *expected = NULL;
    if (type == OH_PARAM_BOOL) {
        setting->integer = json_is_true(value);
        expected = json_is_boolean(value) ? NULL : "true or false";
    } else if (type == OH_PARAM_INT) {
        expected = document_integer(value, &setting->integer) ? NULL : "an integer";
    } else if (type == OH_PARAM_FLOAT) {
        setting->real = json_number_value(value);
        expected = json_is_number(value) ? NULL : "a number";
    } else if (!json_is_string(value)) {
        expected = "a string";
    } else if (type == OH_PARAM_PATH) {
        setting->text = place_resolve(reader->arena, place, json_string_value(value));
        setting->written = arena_copy(reader->arena, json_string_value(value), json_string_length(value));
    } else {
        setting->text = arena_copy(reader->arena, json_string_value(value), json_string_length(value));
    }
    if (!expected)
        return setting;
    place_expected(place, expected, value, reader->error);
    return NULL;
}

// In a map of strings a number, a bool or a list stands for its text, as it does on the command line.
static oh_setting *read_entry(Reader *reader, const oh_param_info *param, json_t *value, const Place *place)
{
    bool is_spelled = json_is_number(value) || json_is_boolean(value) || json_is_array(value);
    if (item_type(param->type) != OH_PARAM_STRING || !is_spelled)
        return read_item(reader, param, value, place);
    size_t flags = JSON_ENCODE_ANY | JSON_COMPACT, size = json_dumpb(value, NULL, 0, flags);
    char *text = arena_alloc(reader->arena, size + 1);
    text[json_dumpb(value, text, size, flags)] = '\0';
    return arena_copy(reader->arena, &(oh_setting){.type = OH_PARAM_STRING, .text = text}, sizeof(oh_setting));
}

static oh_setting *read_map(Reader *reader, const oh_param_info *param, json_t *object, const Place *place)
{
    if (!json_is_object(object)) {
        place_expected(place, "an object", object, reader->error);
        return NULL;
    }
    oh_setting *map = new_setting(reader->arena, param->type, json_object_size(object));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        Place inner = {
            .parent = place, .key = arena_copy(reader->arena, key, strlen(key)), .index = (size_t)map->count};
        if (!add_item(map, inner.key, read_entry(reader, param, value, &inner)))
            return NULL;
    }
    return map;
}

static oh_setting *read_value(Reader *reader, const oh_param_info *param, json_t *value, const Place *place)
{
    if (param->type & OH_PARAM_MAP)
        return read_map(reader, param, value, place);
    if (!(param->type & OH_PARAM_LIST))
        return read_item(reader, param, value, place);
    oh_setting *list = new_setting(reader->arena, param->type, document_count(value));
    for (size_t index = 0; index < document_count(value); index++) {
        const Place *inner = place;
        json_t *item = document_item(reader->arena, value, index, &inner);
        if (!add_item(list, NULL, read_item(reader, param, item, inner)))
            return NULL;
    }
    return list;
}

// Takes over `value`, which is NULL after a failure.
static oh_setting *read_and_release(Reader *reader, const oh_param_info *param, json_t *value, const Place *place)
{
    oh_setting *setting = value ? read_value(reader, param, value, place) : NULL;
    json_decref(value);
    return setting;
}

static oh_setting *read_default(Reader *reader, const oh_param_info *param)
{
    Place place = {.source = param->name};
    json_t *value = document_parse_text(reader->arena, param->fallback, &place, reader->error);
    return read_and_release(reader, param, value, &place);
}

static oh_setting *read_record(Reader *reader, oh_list declared, json_t *object, const Place *place)
{
    if (object && !json_is_object(object)) {
        place_expected(place, "an object", object, reader->error);
        return NULL;
    }
    oh_setting *record = new_setting(reader->arena, OH_PARAM_RECORD, declared.count);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        Place inner = {.parent = place, .key = key, .index = (size_t)record->count};
        const oh_param_info *param = find_param(reader, declared, key, &inner);
        if (!param || !add_item(record, param->name, read_value(reader, param, value, &inner)))
            return NULL;
    }
    for (size_t index = 0; index < declared.count; index++) {
        const oh_param_info *param = (const oh_param_info *)declared.items + index;
        if (param->fallback && !json_object_get(object, param->name) &&
            !add_item(record, param->name, read_default(reader, param)))
            return NULL;
    }
    return record;
}

const oh_setting *params_read(Arena *arena, const oh_pass_info *pass, json_t *object, const Place *place, Error *error)
{
    return read_record(&(Reader){arena, pass, error}, pass->params, object, place);
}

const oh_setting *params_parse(Arena *arena, const oh_pass_info *pass, const char *json, Error *error)
{
    Place place = {.source = pass->name};
    json_t *object = document_parse_text(arena, json ? json : "{}", &place, error);
    const oh_setting *record = object ? params_read(arena, pass, object, &place, error) : NULL;
    json_decref(object);
    return record;
}

static bool check_defaults(Reader *reader, oh_list declared)
{
    for (size_t index = 0; index < declared.count; index++) {
        const oh_param_info *param = (const oh_param_info *)declared.items + index;
        if (!check_defaults(reader, param->fields) || (param->fallback && !read_default(reader, param)))
            return false;
    }
    return true;
}

bool params_check_defaults(Arena *arena, const oh_pass_info *pass, Error *error)
{
    if (check_defaults(&(Reader){arena, pass, error}, pass->params))
        return true;
    error_locate(error, "malformed descriptor: a default of '%s'", pass->name);
    return false;
}

// What does not read as its type stays a string, which read_item() then refuses in its usual words.
static json_t *item_from_text(int32_t type, const char *text)
{
    if (type == OH_PARAM_BOOL && (strcmp(text, "0") == 0 || strcmp(text, "1") == 0))
        return json_boolean(*text == '1');
    json_t *value = type == OH_PARAM_STRING || type == OH_PARAM_PATH ? NULL : json_loads(text, JSON_DECODE_ANY, NULL);
    return value ? value : json_string_nocheck(text);
}

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (size_t size = strlen(text); size && text[size - 1] == ' '; size--)
        text[size - 1] = '\0';
    return text;
}

static bool add_entry(Reader *reader, json_t *map, int32_t type, char *entry, const Place *place)
{
    char *equals = strchr(entry, '=');
    if (!equals && strchr(entry, ':'))
        return FAIL_AT(place, reader->error, "expected KEY=VALUE, found '%s'; a key ends with '=', not ':'", entry);
    if (!equals)
        return FAIL_AT(place, reader->error, "expected KEY=VALUE, found '%s'; write a map as a=1,b=2 or as JSON",
                       entry);
    *equals = '\0';
    const char *key = trim(entry);
    if (json_object_get(map, key))
        return FAIL_AT(place, reader->error, "the key '%s' is given twice", key);
    json_object_set_new_nocheck(map, key, item_from_text(type, trim(equals + 1)));
    return true;
}

// Where the first entry of a map of strings ends. A comma lies within its value if it is in brackets that open the
// value, as in x=[1,2], or among several numbers, as in x=1,3,224,224.
static char *end_of_entry(char *entry)
{
    char *plain_end = entry + strcspn(entry, ","), *value = entry + strcspn(entry, "=,");
    if (*value != '=')
        return plain_end;
    char *end = value;
    size_t numbers = 0;
    do {
        const char *piece = end + 1 + strspn(end + 1, " ");
        numbers += *piece && strchr("0123456789-?", *piece);
        end += 1 + strcspn(end + 1, ",");
    } while (*end && end[1] && end[1 + strcspn(end + 1, "=,")] != '=');
    bool is_bracketed = strspn(value + 1 + strspn(value + 1, " "), "[(") > 0;
    return numbers > 1 || is_bracketed ? end : plain_end;
}

static json_t *value_from_text(Reader *reader, int32_t type, const char *text, const Place *place)
{
    if (type == item_type(type))
        return item_from_text(type, text);
    char *rest = trim(arena_copy(reader->arena, text, strlen(text)));
    if (*rest == '[' || *rest == '{' || (*rest && item_type(type) == OH_PARAM_RECORD))
        return document_parse_text(reader->arena, text, place, reader->error);
    json_t *value = type & OH_PARAM_MAP ? json_object() : json_array();
    while (rest && *rest) {
        char *item = rest,
             *end = type == (OH_PARAM_STRING | OH_PARAM_MAP) ? end_of_entry(rest) : rest + strcspn(rest, ",");
        rest = *end ? end + 1 : NULL;
        *end = '\0';
        item = trim(item);
        if (type & OH_PARAM_LIST) {
            json_array_append_new(value, item_from_text(item_type(type), item));
        } else if (!add_entry(reader, value, item_type(type), item, place)) {
            json_decref(value);
            return NULL;
        }
    }
    return value;
}

const oh_param_info *params_find(const oh_pass_info *pass, const char *name, const Place *place, Error *error)
{
    return find_param(&(Reader){NULL, pass, error}, pass->params, name, place);
}

const oh_setting *params_read_flag(Arena *arena, const oh_pass_info *pass, const oh_param_info *param, const char *text,
                                   const Place *place, Error *error)
{
    Reader reader = {arena, pass, error};
    oh_setting *value = read_and_release(&reader, param, value_from_text(&reader, param->type, text, place), place);
    if (value)
        value->key = param->name;
    else if (param->type & OH_PARAM_MAP && param->help)
        text_format(&error->message, "\n  %s: %s", param->name, param->help);
    else if (param->type == (OH_PARAM_STRING | OH_PARAM_LIST))
        text_format(&error->message, "\n  write a list as a,b or as JSON");
    return value;
}

const oh_setting *params_with(Arena *arena, const oh_setting *record, const oh_setting *value)
{
    oh_setting *changed = new_setting(arena, OH_PARAM_RECORD, (size_t)record->count + 1);
    const oh_setting **items = (const oh_setting **)changed->items;
    for (int32_t index = 0; index < record->count; index++)
        if (strcmp(record->items[index]->key, value->key) != 0)
            items[changed->count++] = record->items[index];
    items[changed->count++] = value;
    return changed;
}

void params_append_json(Text *text, const oh_setting *setting)
{
    if (setting->type == OH_PARAM_BOOL) {
        text_append_string(text, setting->integer ? "true" : "false");
    } else if (setting->type == OH_PARAM_INT) {
        text_format(text, "%lld", (long long)setting->integer);
    } else if (setting->type == OH_PARAM_FLOAT) {
        text_append_real(text, setting->real, false);
    } else if (setting->text) {
        text_append_json(text, setting->text, strlen(setting->text));
    } else {
        bool is_list = setting->type & OH_PARAM_LIST;
        text_append_string(text, is_list ? "[" : "{");
        for (int32_t index = 0; index < setting->count; index++) {
            const oh_setting *item = setting->items[index];
            text_append_string(text, index ? ", " : "");
            if (!is_list) {
                text_append_json(text, item->key, strlen(item->key));
                text_append_string(text, ": ");
            }
            params_append_json(text, item);
        }
        text_append_string(text, is_list ? "]" : "}");
    }
}

void params_append_type(Text *text, int32_t type)
{
    static const char *const names[] = {
        [OH_PARAM_BOOL] = "bool",     [OH_PARAM_INT] = "integer", [OH_PARAM_FLOAT] = "float",
        [OH_PARAM_STRING] = "string", [OH_PARAM_PATH] = "path",   [OH_PARAM_RECORD] = "record",
    };
    if (type == item_type(type))
        text_append_string(text, names[type]);
    else
        text_format(text, "%s of %ss", type & OH_PARAM_LIST ? "list" : "map", names[item_type(type)]);
}

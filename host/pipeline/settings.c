// The flags for one parameter are gathered first and its value is built once, so that any number take linear time.
#include "pipeline/settings.h"

#include "pipeline/params.h"
#include "pipeline/selection.h"

#include <string.h>

typedef VECTOR(const oh_setting *) Items;

// What the flags make of one parameter. A value that is no list or map counts as its own one item.
typedef struct Override {
    Step *step;
    const oh_param_info *param;
    const char *target; // PASS.PARAM, as the first flag spelled it
    Items items;        // in force
    Items given;        // all that the flags gave
} Override;

typedef struct Overrides {
    Map by_parameter;
    VECTOR(Override *) list;
} Overrides;

static bool has_items(int32_t type)
{
    return type & (OH_PARAM_LIST | OH_PARAM_MAP);
}

static void add_items(Items *items, const oh_setting *value)
{
    if (!has_items(value->type))
        VECTOR_PUSH(items, value);
    for (int32_t index = 0; has_items(value->type) && index < value->count; index++)
        VECTOR_PUSH(items, value->items[index]);
}

static Override *override_of(Overrides *overrides, Arena *arena, Override wanted)
{
    const void *key[] = {wanted.step, wanted.param};
    void **slot = map_slot(&overrides->by_parameter, key, sizeof key);
    if (*slot)
        return *slot;
    const oh_setting *record = wanted.step->run.params;
    for (int32_t index = 0; index < record->count; index++)
        if (strcmp(record->items[index]->key, wanted.param->name) == 0)
            add_items(&wanted.items, record->items[index]);
    *slot = arena_copy(arena, &wanted, sizeof wanted);
    VECTOR_PUSH(&overrides->list, *slot);
    return *slot;
}

static bool gather(Overrides *overrides, Pipeline *pipeline, const char *setting, Error *error)
{
    Arena *arena = &pipeline->arena;
    size_t dot = strcspn(setting, ".=");
    size_t equals = strcspn(setting, "=");
    if (setting[dot] != '.' || !setting[equals])
        return FAIL(error, STATUS_USAGE, "--set takes PASS.PARAM=VALUE or PASS.PARAM+=VALUE, not '%s'", setting);
    bool adds = setting[equals - 1] == '+';
    char *flag = arena_alloc(arena, sizeof "--set " + equals);
    const char *target = memcpy(stpcpy(flag, "--set "), setting, equals - adds);
    const Place place = {.source = flag};
    Step *step = selection_find_one(pipeline, flag, arena_copy(arena, setting, dot), error);
    const oh_param_info *param = step ? params_find(step->run.info, target + dot + 1, &place, error) : NULL;
    if (!param)
        return false;
    if (adds && !has_items(param->type))
        return FAIL_AT(&place, error, "+= adds to a list or a map, and '%s' is neither; use =", param->name);
    const oh_setting *value = params_read_flag(arena, step->run.info, param, setting + equals + 1, &place, error);
    if (!value)
        return false;
    Override *override = override_of(overrides, arena, (Override){.step = step, .param = param, .target = target});
    if (!adds)
        override->items.count = 0;
    add_items(&override->items, value);
    add_items(&override->given, value);
    return true;
}

// A map's key that comes again keeps its place and takes the later value.
static const oh_setting *build_value(Arena *arena, const Override *override)
{
    const oh_param_info *param = override->param;
    if (!has_items(param->type))
        return override->items.items[0];
    const oh_setting **items = ARENA_ARRAY(arena, const oh_setting *, override->items.count);
    int32_t count = 0;
    Map places = {0};
    for (size_t index = 0; index < override->items.count; index++) {
        const oh_setting *item = override->items.items[index];
        const oh_setting **place = &items[count];
        if (param->type & OH_PARAM_MAP) {
            void **slot = map_slot(&places, item->key, strlen(item->key));
            place = (const oh_setting **)(*slot = *slot ? *slot : (void *)place);
        }
        count += !*place;
        *place = item;
    }
    map_free(&places);
    oh_setting value = {.key = param->name, .type = param->type, .count = count, .items = items};
    return arena_copy(arena, &value, sizeof value);
}

static void spell_item(Text *text, const Override *override, const oh_setting *item)
{
    text_clear(text);
    if (override->param->type & OH_PARAM_MAP) {
        text_append_string(text, item->key);
        text_append_string(text, "=");
    }
    params_append_json(text, item);
}

static void warn_of_dropped(const Override *override, const oh_setting *value)
{
    Items kept = {0};
    add_items(&kept, value);
    Map spellings = {0};
    Text text = {0};
    for (size_t index = 0; index < kept.count; index++) {
        spell_item(&text, override, kept.items[index]);
        *map_slot(&spellings, text.data, text.size) = &kept;
    }
    size_t dropped = 0;
    Text list = {0};
    for (size_t index = 0; index < override->given.count; index++) {
        spell_item(&text, override, override->given.items[index]);
        if (!map_get(&spellings, text.data, text.size) && !dropped++)
            text_format(&list, "%s", text_string(&text));
    }
    if (dropped > 1)
        text_format(&list, " and %zu more", dropped - 1);
    if (dropped)
        warning("--set %s: a later --set drops %s%s", override->target, text_string(&list),
                has_items(value->type) ? "; = replaces the whole value, and += adds to it" : "");
    text_free(&list);
    text_free(&text);
    map_free(&spellings);
    VECTOR_FREE(&kept);
}

bool settings_apply(Pipeline *pipeline, const Strings *settings, Error *error)
{
    Overrides overrides = {0};
    bool is_valid = true;
    for (size_t index = 0; is_valid && index < settings->count; index++)
        is_valid = gather(&overrides, pipeline, settings->items[index], error);
    for (size_t index = 0; index < overrides.list.count; index++) {
        Override *override = overrides.list.items[index];
        if (is_valid) {
            const oh_setting *value = build_value(&pipeline->arena, override);
            override->step->run.params = params_with(&pipeline->arena, override->step->run.params, value);
            warn_of_dropped(override, value);
        }
        VECTOR_FREE(&override->items);
        VECTOR_FREE(&override->given);
    }
    VECTOR_FREE(&overrides.list);
    map_free(&overrides.by_parameter);
    return is_valid;
}

// Copies a plugin's descriptors into this host's layout and checks every field, so that no later code has to.
#include "plugin/loader.h"

#include "plugin/loader_library.h"
#include "support/activity.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MALFORMED(loader, ...) FAIL((loader)->error, STATUS_USAGE, "malformed descriptor: " __VA_ARGS__)

// A structure's size at ABI level 1, given its last field then. No plugin's is shorter.
#define SIZE_THROUGH(Type, field) (offsetof(Type, field) + sizeof(((Type *)0)->field))

enum {
    MOST_ITEMS = 4096,
    MOST_ITEM_SIZE = 4096,
    KNOWN_EFFECTS =
        OH_REWRITES_NODES | OH_RENAMES_NODES | OH_CHANGES_INTERFACE | OH_CHANGES_OPSET | OH_CHANGES_METADATA,
};

typedef struct Loader {
    Arena *arena;
    Error *error;
    const char *good_page; // the last one found mapped
} Loader;

static bool is_mapped(Loader *loader, const void *address)
{
    if (!address)
        return false;
    const char *page = (const char *)address - (uintptr_t)address % (uintptr_t)sysconf(_SC_PAGESIZE);
    unsigned char resident = 0;
    if (!page || (page != loader->good_page && mincore((void *)page, 1, &resident) != 0 && errno == ENOMEM))
        return false;
    loader->good_page = page;
    return true;
}

static bool is_optional_text(Loader *loader, const char *text)
{
    return !text || is_mapped(loader, text);
}

static bool is_identifier(Loader *loader, const char *name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    return is_mapped(loader, name) && *name && !name[strspn(name, allowed)];
}

// Replaces the list by a copy whose items have `own_size` bytes.
static void *copy_list(Loader *loader, oh_list *list, size_t least_size, size_t own_size, const char *what)
{
    const char *items = list->items;
    if (list->count && (list->item_size < least_size || list->item_size > MOST_ITEM_SIZE)) {
        (void)MALFORMED(loader, "its %s have %u bytes each, where %zu are due", what, list->item_size, own_size);
        return NULL;
    }
    if (list->count && (list->count > MOST_ITEMS || !is_mapped(loader, items) ||
                        !is_mapped(loader, items + (size_t)list->count * list->item_size - 1))) {
        (void)MALFORMED(loader, "its list of %u %s is not there; write it as OH_LIST(array)", list->count, what);
        return NULL;
    }
    char *copy = arena_alloc(loader->arena, list->count * own_size);
    for (size_t index = 0; index < list->count; index++)
        memcpy(copy + index * own_size, items + index * list->item_size,
               list->item_size < own_size ? list->item_size : own_size);
    *list = (oh_list){copy, list->count, (uint32_t)own_size};
    return copy;
}

#define COPY_LIST(loader, list, Type, last_field, what)                                                                \
    ((Type *)copy_list(loader, list, SIZE_THROUGH(Type, last_field), sizeof(Type), what))

static bool is_param_type(int32_t type, bool in_record)
{
    int32_t item = type & ~(OH_PARAM_LIST | OH_PARAM_MAP);
    if (item == OH_PARAM_RECORD)
        return !in_record && type == (OH_PARAM_RECORD | OH_PARAM_LIST);
    return item >= OH_PARAM_BOOL && item <= OH_PARAM_PATH && type != (item | OH_PARAM_LIST | OH_PARAM_MAP);
}

static bool copy_params(Loader *loader, const char *pass, oh_list *list, bool in_record)
{
    oh_param_info *params = COPY_LIST(loader, list, oh_param_info, fields, "parameters");
    for (size_t index = 0; params && index < list->count; index++) {
        oh_param_info *param = &params[index];
        if (!is_identifier(loader, param->name))
            return MALFORMED(loader, "a parameter of '%s' needs a name of letters, digits and underscores", pass);
        for (size_t other = 0; other < index; other++)
            if (strcmp(params[other].name, param->name) == 0)
                return MALFORMED(loader, "'%s' has two parameters named '%s'", pass, param->name);
        if (!is_param_type(param->type, in_record))
            return MALFORMED(loader, "parameter '%s' of '%s' has no valid type", param->name, pass);
        if (!is_optional_text(loader, param->fallback) || !is_optional_text(loader, param->help))
            return MALFORMED(loader, "the default or help of parameter '%s' of '%s' is not text", param->name, pass);
        bool has_records = param->type == (OH_PARAM_RECORD | OH_PARAM_LIST);
        if (has_records != (param->fields.count > 0))
            return MALFORMED(loader, "parameter '%s' of '%s' must have fields exactly if it is a list of records",
                             param->name, pass);
        if (has_records && !copy_params(loader, pass, &param->fields, true))
            return false;
    }
    return params != NULL;
}

static bool copy_order(Loader *loader, oh_pass_info *pass)
{
    const oh_order_info *rules = COPY_LIST(loader, &pass->order, oh_order_info, reason, "ordering rules");
    for (size_t index = 0; rules && index < pass->order.count; index++) {
        const oh_order_info *rule = &rules[index];
        if (rule->kind < OH_AFTER || rule->kind > OH_REQUIRES || !is_optional_text(loader, rule->reason))
            return MALFORMED(loader, "an ordering rule of '%s' has no valid kind or reason", pass->name);
        bool by_name = is_identifier(loader, rule->pass) && !rule->effects && strcmp(rule->pass, pass->name) != 0;
        bool by_effect = !rule->pass && rule->effects && !(rule->effects & ~(uint32_t)KNOWN_EFFECTS);
        if (!by_name && !by_effect)
            return MALFORMED(loader, "an ordering rule of '%s' must name either another pass or effects", pass->name);
    }
    return rules != NULL;
}

static bool copy_passes(Loader *loader, oh_list *list)
{
    oh_pass_info *passes = COPY_LIST(loader, list, oh_pass_info, run, "passes");
    for (size_t index = 0; passes && index < list->count; index++) {
        oh_pass_info *pass = &passes[index];
        if (!is_identifier(loader, pass->name))
            return MALFORMED(loader, "pass %zu needs a name of letters, digits and underscores", index + 1);
        for (size_t other = 0; other < index; other++)
            if (strcmp(passes[other].name, pass->name) == 0)
                return FAIL(loader->error, STATUS_USAGE, "it has two passes named '%s'", pass->name);
        if (!is_optional_text(loader, pass->summary) || !is_optional_text(loader, pass->version))
            return MALFORMED(loader, "the summary or version of '%s' is not text", pass->name);
        if (!pass->run)
            return MALFORMED(loader, "'%s' has no `run` function", pass->name);
        if (pass->effects & ~(uint32_t)KNOWN_EFFECTS)
            return MALFORMED(loader, "'%s' declares an unknown effect (%#x)", pass->name, pass->effects);
        if (!pass->summary)
            pass->summary = "";
        if (!copy_params(loader, pass->name, &pass->params, false) || !copy_order(loader, pass))
            return false;
    }
    return passes != NULL;
}

static bool copy_operators(Loader *loader, oh_list *list)
{
    oh_operator_info *rules = COPY_LIST(loader, list, oh_operator_info, infer, "shape rules");
    for (size_t index = 0; rules && index < list->count; index++) {
        oh_operator_info *rule = &rules[index];
        if (!is_mapped(loader, rule->op_type) || !*rule->op_type || !is_optional_text(loader, rule->domain))
            return MALFORMED(loader, "shape rule %zu does not name its operator", index + 1);
        if (!rule->infer)
            return MALFORMED(loader, "the shape rule for '%s' has no `infer` function", rule->op_type);
        if (rule->since < 0 || rule->least_inputs < 0 || rule->least_inputs > rule->most_inputs ||
            rule->least_outputs < 0 || rule->least_outputs > rule->most_outputs)
            return MALFORMED(loader, "the shape rule for '%s' has an impossible version or count of inputs or outputs",
                             rule->op_type);
        if (!rule->domain)
            rule->domain = "";
    }
    return rules != NULL;
}

static bool copy_descriptor(Loader *loader, Bytes entry, oh_plugin *plugin)
{
    memcpy(plugin, entry.data, entry.size < sizeof *plugin ? entry.size : sizeof *plugin);
    if (plugin->magic != OH_MAGIC)
        return MALFORMED(loader, "it does not start with OH_MAGIC; define it with OH_PLUGIN()");
    if (plugin->abi_level > OH_NEWEST_ABI_LEVEL)
        return FAIL(loader->error, STATUS_USAGE,
                    "the plugin needs ABI level %u, but onnxhost %s has ABI level %d; use a newer onnxhost",
                    plugin->abi_level, ONNXHOST_VERSION, OH_NEWEST_ABI_LEVEL);
    size_t least = SIZE_THROUGH(oh_plugin, operators);
    size_t size = plugin->size < entry.size ? plugin->size : entry.size;
    if (size < least || size < plugin->size)
        return MALFORMED(loader, "it is too short: %zu bytes, where %zu are due", size,
                         plugin->size > least ? plugin->size : least);
    if (!plugin->abi_level)
        return MALFORMED(loader, "it asks for ABI level 0, and the oldest is 1");
    if (size < sizeof *plugin)
        memset((char *)plugin + size, 0, sizeof *plugin - size);
    if (!plugin->passes.count && !plugin->operators.count)
        return MALFORMED(loader, "it has neither a pass nor a shape rule");
    return copy_passes(loader, &plugin->passes) && copy_operators(loader, &plugin->operators);
}

const Plugin *plugin_load(Arena *arena, const char *path, Error *error)
{
    Plugin *plugin = ARENA_NEW(arena, Plugin);
    plugin->path = arena_copy(arena, path, strlen(path));
    Loader loader = {.arena = arena, .error = error};
    Activity loading = {.file = plugin->path, .phase = PHASE_LOAD};
    const Activity *outer = activity_enter(&loading);
    Bytes entry = {0};
    bool loaded =
        library_open(path, OH_ENTRY_SYMBOL, &entry, error) && copy_descriptor(&loader, entry, &plugin->descriptor);
    activity_leave(outer);
    if (loaded)
        return plugin;
    error_locate(error, "%s", path);
    return NULL;
}

bool plugin_has_only_rules(const char *path)
{
    oh_plugin stored;
    return library_peek(path, OH_ENTRY_SYMBOL, &stored, SIZE_THROUGH(oh_plugin, operators)) &&
           stored.magic == OH_MAGIC && !stored.passes.count && stored.operators.count;
}

// Parameters by type. One that has no value reads as 0, or as NULL.
#ifndef ONNXHOST_HELPERS_PARAMS_H
#define ONNXHOST_HELPERS_PARAMS_H

#include "../run.h"

#include <string.h>

// A bool or an integer.
static inline int64_t oh_param_int(oh_pass *pass, const char *name)
{
    const oh_setting *setting = oh_param(pass, name);
    return setting ? setting->integer : 0;
}

// A float.
static inline double oh_param_float(oh_pass *pass, const char *name)
{
    const oh_setting *setting = oh_param(pass, name);
    return setting ? setting->real : 0;
}

// A string or a path.
static inline const char *oh_param_string(oh_pass *pass, const char *name)
{
    const oh_setting *setting = oh_param(pass, name);
    return setting ? setting->text : NULL;
}

// How many items a list or a map has; 0 for NULL.
static inline int32_t oh_count(const oh_setting *setting)
{
    return setting ? setting->count : 0;
}

// A record's field or a map's item; NULL if it has none.
static inline const oh_setting *oh_field(const oh_setting *setting, const char *key)
{
    for (int32_t index = 0; index < oh_count(setting); index++)
        if (setting->items[index]->key && strcmp(setting->items[index]->key, key) == 0)
            return setting->items[index];
    return NULL;
}

// The same for one that is a string.
static inline const char *oh_field_string(const oh_setting *setting, const char *key)
{
    const oh_setting *field = oh_field(setting, key);
    return field ? field->text : NULL;
}

#endif

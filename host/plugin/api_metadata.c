// Metadata and doc strings of the model and of its parts.
#include "ir/edit.h"
#include "ir/version.h"
#include "plugin/session.h"

#include <string.h>

// An output's own entry is the one that is written, also where the value has a `value_info` entry besides.
static Extras **extras_of_value(Value *value, bool add)
{
    if (value->output_count && !value->is_input && !value->is_pinned)
        FOR_EACH_USE (use, value)
            if (!use->node)
                return &((Output *)use)->info.extras;
    return value->declared || add ? &value_declaration(value)->extras : NULL;
}

// NULL on failure, and for a value that has no declaration unless `add` is set.
static Extras **extras_of(oh_pass *pass, const char *function, oh_object handle, bool add)
{
    Model *model = session_model(pass, function);
    if (!handle)
        return model ? &model->extras : NULL;
    Object *object = session_object(pass, function, handle, ACCEPT_GRAPH | ACCEPT_NODE | ACCEPT_VALUE);
    if (!object)
        return NULL;
    if (object->kind == OBJECT_VALUE)
        return extras_of_value((Value *)object, add);
    return object->kind == OBJECT_NODE ? &((Node *)object)->extras : &((Graph *)object)->extras;
}

static const char *scratch_string(oh_pass *pass, Bytes bytes)
{
    return arena_copy(&session_of(pass)->scratch, bytes.data, bytes.size);
}

static const char *api_metadata_key(oh_pass *pass, oh_object handle, int32_t index)
{
    Extras **extras = extras_of(pass, __func__, handle, false);
    return extras && *extras && (size_t)index < (*extras)->metadata_count
               ? scratch_string(pass, (*extras)->metadata[index].key)
               : NULL;
}

static const char *api_metadata(oh_pass *pass, oh_object handle, const char *key)
{
    Extras **slot = extras_of(pass, __func__, handle, false);
    const Extras *extras = slot ? *slot : NULL;
    if (extras && !key)
        return extras->doc.data ? scratch_string(pass, extras->doc) : NULL;
    for (size_t index = 0; extras && index < extras->metadata_count; index++)
        if (bytes_equal(extras->metadata[index].key, key))
            return scratch_string(pass, extras->metadata[index].value);
    return NULL;
}

static Bytes lasting(Model *model, const char *text)
{
    return text ? (Bytes){arena_copy(&model->arena, text, strlen(text)), strlen(text)} : (Bytes){0};
}

static void set_entry(Model *model, Extras *extras, const char *key, const char *text)
{
    Metadata *entries = ARENA_ARRAY(&model->arena, Metadata, extras->metadata_count + 1);
    size_t count = 0;
    for (size_t index = 0; index < extras->metadata_count; index++) {
        Metadata entry = extras->metadata[index];
        if (bytes_equal(entry.key, key)) {
            if (!text)
                continue;
            entry.value = lasting(model, text);
            text = NULL;
        }
        entries[count++] = entry;
    }
    if (text)
        entries[count++] = (Metadata){.key = lasting(model, key), .value = lasting(model, text)};
    extras->metadata = entries;
    extras->metadata_count = count;
}

// Whether the doc string, or else the one entry with that key, is `text`, or is absent for NULL.
static bool holds(const Extras *extras, const char *key, const char *text)
{
    if (!extras)
        return !text;
    if (!key)
        return text ? extras->doc.data && bytes_equal(extras->doc, text) : !extras->doc.data;
    size_t count = 0;
    for (size_t index = 0; index < extras->metadata_count; index++) {
        const Metadata *entry = &extras->metadata[index];
        if (bytes_equal(entry->key, key) && (count++ || !text || !bytes_equal(entry->value, text)))
            return false;
    }
    return count || !text;
}

static void api_set_metadata(oh_pass *pass, oh_object handle, const char *key, const char *text)
{
    Model *model = session_of(pass)->model;
    Extras **slot = ALLOWS(pass, OH_CHANGES_METADATA) ? extras_of(pass, __func__, handle, text != NULL) : NULL;
    if (!slot || holds(*slot, key, text))
        return;
    // A copy, because two entries of one value may share theirs.
    Extras *extras = *slot ? arena_copy(&model->arena, *slot, sizeof **slot) : ARENA_NEW(&model->arena, Extras);
    if (key)
        set_entry(model, extras, key, text);
    else
        extras->doc = lasting(model, text);
    if (handle && key && text)
        model_require_ir_version(model, IR_METADATA);
    *slot = extras;
    model->edit_count++;
}

void api_add_metadata(oh_api *api)
{
    api->metadata_key = api_metadata_key;
    api->metadata = api_metadata;
    api->set_metadata = api_set_metadata;
}

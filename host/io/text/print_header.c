#include "io/text/print_header.h"

#include "io/text/print_literal.h"
#include "io/wire/fields.h"
#include "io/wire/wire.h"

#include <inttypes.h>

static void append_quoted(Text *text, const Name *name)
{
    print_string(text, name_text(name), name ? name->size : 0);
}

// Starts an entry of a header, but for its first.
static void append_key(Text *text, const char *key)
{
    text_format(text, ", %s: ", key);
}

static void append_imports(Text *text, const Opsets *opsets)
{
    append_key(text, "opset_import");
    text_append_string(text, "[");
    for (size_t index = 0; index < opsets->count; index++) {
        text_append_string(text, index ? ", " : "");
        append_quoted(text, opsets->items[index].domain);
        text_format(text, ": %" PRId64, opsets->items[index].version);
    }
    text_append_string(text, "]");
}

static void append_doc(Text *text, const Extras *extras)
{
    if (extras && extras->doc.data) {
        append_key(text, "doc_string");
        print_lines(text, extras->doc);
    }
}

// What a model says about itself.
static void append_description(Text *text, const Extras *extras)
{
    static const char *const keys[] = {[FIELD_MODEL_PRODUCER_NAME] = "producer_name",
                                       [FIELD_MODEL_PRODUCER_VERSION] = "producer_version",
                                       [FIELD_MODEL_DOMAIN] = "domain"};
    Field field;
    for (Cursor cursor = wire_cursor(extras->unknown); wire_next(&cursor, &field);) {
        if (field.number == FIELD_MODEL_MODEL_VERSION && field.wire == WIRE_VARINT) {
            text_format(text, ", model_version: %" PRId64, (int64_t)field.value);
        } else if (field.number < COUNT_OF(keys) && keys[field.number] && field.wire == WIRE_BYTES) {
            append_key(text, keys[field.number]);
            print_string(text, field.payload.data, field.payload.size);
        }
    }
    append_doc(text, extras);
    for (size_t index = 0; index < extras->metadata_count; index++) {
        text_append_string(text, index ? ", " : ", metadata_props: [");
        print_string(text, extras->metadata[index].key.data, extras->metadata[index].key.size);
        text_append_string(text, ": ");
        print_lines(text, extras->metadata[index].value);
    }
    text_append_string(text, extras->metadata_count ? "]" : "");
}

void print_model_header(Text *text, const Model *model, bool is_whole)
{
    text_format(text, "<ir_version: %" PRId64, model->ir_version);
    append_imports(text, &model->opsets);
    if (is_whole && model->extras)
        append_description(text, model->extras);
    text_append_string(text, ">");
}

void print_function_header(Text *text, const Function *function, bool is_whole)
{
    text_append_string(text, "<domain: ");
    append_quoted(text, function->domain);
    if (!name_is_empty(function->overload)) {
        append_key(text, "overload");
        append_quoted(text, function->overload);
    }
    append_imports(text, &function->opsets);
    if (is_whole)
        append_doc(text, function->body->extras);
    text_append_string(text, ">");
}

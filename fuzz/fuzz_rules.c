// Reads any text as rules followed by a model in ONNX's text syntax, and applies them. Besides crashes and hangs, it is
// a finding if the engine breaks a rule of the SDK. A rule may well be wrong, and leave a node that cannot run.
#include "finding.h"
#include "io/io.h"
#include "ir/verify.h"
#include "plugin/pass.h"

#include <string.h>

#ifndef RULES_PASS
#define RULES_PASS "rules_pass.so"
#endif

static void apply(PassRun *pass, Bytes source, Error *error)
{
    Model *model = io_read_memory(source, "the model", error);
    if (model && verify_model(model, error)) {
        Shapes *shapes = shape_new(model);
        shape_start(shapes);
        pass_run(pass, model, shapes, error);
        const char *message = text_string(&error->message);
        bool contradicts =
            strstr(message, "a node that cannot run") || strstr(message, "changed the type of the output");
        require(error->status != STATUS_PLUGIN || contradicts, error);
        shape_free(shapes);
    }
    model_free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char header[] = "<ir_version";
    const uint8_t *model = memmem(data, size, header, strlen(header));
    char *rules = strndup((const char *)data, model ? (size_t)(model - data) : size);
    static Arena arena;
    static const Plugin *plugin;
    Error error = {0};
    plugin = plugin ? plugin : plugin_load(&arena, RULES_PASS, &error);
    require(plugin, &error);
    const oh_setting *text = &(oh_setting){.type = OH_PARAM_STRING, .key = "text", .text = rules};
    PassRun pass = {.plugin = plugin,
                    .info = plugin->descriptor.passes.items,
                    .params = &(oh_setting){.type = OH_PARAM_RECORD, .count = 1, .items = &text},
                    .keep_remarks = true};
    warning_redirect(ignore_warning, NULL);
    if (!pass_check(&pass, &error))
        require(error.status == STATUS_USAGE && strstr(text_string(&error.message), "fuzzed.rules:"), &error);
    else if (model)
        apply(&pass, (Bytes){model, (size_t)(data + size - model)}, &error);
    pass_free(&pass);
    error_free(&error);
    free(rules);
    return 0;
}

// Reads any text as rules followed by a model in ONNX's text syntax, and applies them. Besides crashes and hangs, it is
// a finding if the engine breaks a rule of the SDK. A rule may well be wrong, and leave a node that cannot run.
#include "finding.h"
#include "io/io.h"
#include "ir/verify.h"
#include "lib/rules/rules.h"
#include "plugin/pass.h"

static const char *text;

static void check(oh_pass *pass)
{
    rules_parse(pass, &(RuleSet){0}, "fuzzed.rules", text);
}

static void run(oh_pass *pass)
{
    RuleSet rules = {0};
    if (rules_parse(pass, &rules, "fuzzed.rules", text))
        rules_apply(pass, &rules);
}

static const oh_pass_info info = {
    .name = "rules", .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET, .check = check, .run = run};
static const Plugin plugin = {.path = "fuzz_rules", .descriptor = {.abi_level = OH_ABI_LEVEL}};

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
    PassRun pass = {.plugin = &plugin, .info = &info, .keep_remarks = true};
    Error error = {0};
    text = rules;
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

// A runtime refuses an IR version that is newer than itself, and onnx stamps its newest on every model that it builds,
// whatever the model uses. This pass lowers the stamp, or says what in the model needs it.
//
//     cc -shared -fPIC -I PREFIX/include old_runtime.c -o old_runtime.so
//     onnxhost --plugin-dir . --passes old_runtime --set old_runtime.ir_version=9 model.onnx -o out.onnx
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>

static void run(oh_pass *pass)
{
    int64_t before = oh_ir_version(pass);
    const char *refusal = oh_lower_ir_version(pass, oh_param_int(pass, "ir_version"));
    if (refusal)
        oh_fail(pass, "%s", refusal);
    else if (oh_ir_version(pass) < before)
        oh_applied(pass, NULL, "lowered the IR version from %lld to %lld", (long long)before,
                   (long long)oh_ir_version(pass));
}

static void check(oh_pass *pass)
{
    if (oh_param_int(pass, "ir_version") < 0)
        oh_fail(pass, "ir_version cannot be negative");
}

static const oh_param_info params[] = {
    {.name = "ir_version",
     .type = OH_PARAM_INT,
     .fallback = "0",
     .help = "The newest that the runtime reads; 0 for the oldest that the model allows"},
};

static const oh_order_info order[] = {
    {.kind = OH_AFTER,
     .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET,
     .reason = "which may raise the IR version again"},
};

OH_PLUGIN(.name = "old_runtime", .summary = "Lower the model's IR version", .effects = OH_CHANGES_OPSET,
          .params = OH_LIST(params), .order = OH_LIST(order), .check = check, .run = run)

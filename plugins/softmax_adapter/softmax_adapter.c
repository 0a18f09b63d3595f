// Raises a model to opset 13 or 14 with its meaning kept. Softmax is the reason to do so, but the opset belongs to the
// whole model, so every operator that changed on the way is adapted, or the pass fails and names it.
#include "lib/opsets/opsets.h"

static void run(oh_pass *pass)
{
    Conversion conversion = {.pass = pass, .to = (int32_t)oh_param_int(pass, "opset"), .only_raises = true};
    if (oh_opset(pass, oh_main_graph(pass), "") >= conversion.to)
        return;
    if (!opsets_convert(&conversion))
        oh_fail(pass, "the model cannot be raised to opset %d with its meaning kept", conversion.to);
    else if (conversion.needs_allowzero)
        oh_note(pass, "in opset 13 only the first dimension of a flattened input may be 0 at run time; "
                      "--set softmax_adapter.opset=14 lifts that");
}

static void check(oh_pass *pass)
{
    long long opset = oh_param_int(pass, "opset");
    if (opset != 13 && opset != 14)
        oh_fail(pass, "'opset' must be 13 or 14, not %lld", opset);
}

static const oh_param_info params[] = {
    {"opset", OH_PARAM_INT, "13",
     .help = "the opset to raise the model to: 13, or 14 to keep every empty tensor working"},
};

OH_PLUGIN(.name = "softmax_adapter", .summary = "Raise the opset to 13 or 14, keeping what Softmax and the rest mean",
          .version = "1.0", .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET, .params = OH_LIST(params), .check = check,
          .run = run)

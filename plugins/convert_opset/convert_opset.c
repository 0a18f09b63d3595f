// Moves a model to any opset, up or down, or fails and names the nodes that cannot go there.
#include "lib/nodes.h"
#include "lib/operators/operators.h"
#include "lib/opsets/opsets.h"
#include "lib/spellings/spellings.h"

static bool has_any(oh_pass *pass, const oh_setting *op_types)
{
    for (int32_t index = 0; index < oh_count(op_types); index++)
        if (model_has(pass, op_types->items[index]->text))
            return true;
    return false;
}

static void run(oh_pass *pass)
{
    int32_t from = oh_opset(pass, oh_main_graph(pass), "");
    Conversion conversion = {.pass = pass,
                             .to = oh_param(pass, "version") ? (int32_t)oh_param_int(pass, "version") : from,
                             .inlines = true,
                             .keeps_empty = oh_param_int(pass, "keep_empty"),
                             .spell_out = spell_out,
                             .unwanted = oh_param(pass, "spell_out")};
    if (!oh_param(pass, "version") &&
        (from < OLDEST_OPSET || from > schema_newest_opset("") || !has_any(pass, conversion.unwanted)))
        return;
    if (!opsets_convert(&conversion)) {
        oh_fail(pass, "the model cannot be converted to opset %d with its meaning kept; the nearest that works is %d%s",
                conversion.to, conversion.nearest, conversion.nearest == from ? ", its own" : "");
        return;
    }
    const char *why = NULL;
    if (oh_broken_node(pass, &why)) {
        oh_fail(pass, "the conversion brings to light a node that cannot run: %s", why);
        return;
    }
    if (from && from != conversion.to)
        oh_lower_ir_version(pass, 0);
    if (conversion.needs_allowzero && conversion.keeps_empty)
        oh_note(pass, "added nodes so that each Reshape works on an empty tensor; "
                      "--set convert_opset.keep_empty=false leaves them out");
    else if (conversion.needs_allowzero)
        oh_note(pass, "before opset 14 a Reshape reads a size of 0 as \"copy\", so some may fail on an empty tensor");
}

static void check(oh_pass *pass)
{
    long long version = oh_param_int(pass, "version");
    int32_t newest = schema_newest_opset("");
    const oh_setting *unwanted = oh_param(pass, "spell_out");
    for (int32_t index = 0; index < oh_count(unwanted); index++)
        if (!schema_first(unwanted->items[index]->text))
            oh_fail(pass, "'spell_out' has '%s', which is no operator of ONNX", unwanted->items[index]->text);
    if (!oh_param(pass, "version") && !unwanted)
        oh_fail(pass, "it needs the opset to convert to, as in --set convert_opset.version=17");
    else if (oh_param(pass, "version") && (version < OLDEST_OPSET || version > newest))
        oh_fail(pass, "'version' must be from %d to %d, not %lld", OLDEST_OPSET, newest, version);
}

static const oh_param_info params[] = {
    {"version", OH_PARAM_INT, .help = "the opset to convert the model to; with only spell_out, its own"},
    {"spell_out", OH_PARAM_STRING | OH_PARAM_LIST, .help = "operators to spell out although the opset has them"},
    {"keep_empty", OH_PARAM_BOOL, "true", .help = "below opset 14, add nodes where a Reshape may make an empty tensor"},
};

OH_PLUGIN(.name = "convert_opset", .summary = "Move the model to another opset, up or down, with its meaning kept",
          .version = "1.0", .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET | OH_CHANGES_METADATA,
          .params = OH_LIST(params), .check = check, .run = run)

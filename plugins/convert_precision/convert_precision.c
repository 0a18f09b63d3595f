// Converts a model between float32, float16 and bfloat16. plan.h explains how it decides what keeps its type.
#include "plan.h"

#include "lib/operators/operators.h"

static int32_t target_of(const char *name)
{
    return strcmp(name, "float16") == 0    ? OH_FLOAT16
           : strcmp(name, "bfloat16") == 0 ? OH_BFLOAT16
           : strcmp(name, "float32") == 0  ? OH_FLOAT
                                           : 0;
}

static void run(oh_pass *pass)
{
    const char *name = oh_param_string(pass, "to");
    Plan plan = {
        .pass = pass, .target = target_of(name), .target_name = name, .keeps_interface = oh_param_int(pass, "keep_io")};
    int32_t opset = oh_opset(pass, oh_main_graph(pass), ""), needed = plan.target == OH_BFLOAT16 ? 13 : 6;
    if (opset && opset < needed) {
        oh_fail(pass, "%s needs opset %d, and the model has %d; run convert_opset first", name, needed, opset);
        return;
    }
    if (opset > schema_newest_opset(""))
        oh_warn(pass, NULL, "opset %d is newer than the operator table, so its nodes keep their types", opset);
    flows_find(&plan);
    sites_find(&plan);
    if (oh_count(oh_param(pass, "keep")))
        keep_what_is_asked(&plan, oh_param(pass, "keep"));
    if (plan.target != OH_FLOAT)
        hazards_find(&plan);
    choose_open_sites(&plan);
    remark_on_nodes(&plan);
    rewrite_model(&plan);
}

static void check(oh_pass *pass)
{
    if (!target_of(oh_param_string(pass, "to")))
        oh_fail(pass, "to must be float16, bfloat16 or float32, not '%s'", oh_param_string(pass, "to"));
}

static const oh_param_info params[] = {
    {"to", OH_PARAM_STRING, "\"float16\"", .help = "The type to compute in: float16, bfloat16 or float32"},
    {"keep_io", OH_PARAM_BOOL, "true", .help = "Whether the model's inputs and outputs keep their types"},
    {"keep", OH_PARAM_STRING | OH_PARAM_LIST, "[]",
     .help = "Nodes that keep their types: operators, or globs of the names of nodes or of their outputs"},
};

OH_PLUGIN(.name = "convert_precision", .summary = "Convert weights and nodes to float16, bfloat16 or float32",
          .version = "1.0", .effects = OH_REWRITES_NODES | OH_CHANGES_INTERFACE, .params = OH_LIST(params),
          .check = check, .run = run)

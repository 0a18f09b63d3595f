// Changes nothing, and fails with all that a back end would refuse: an opset out of its range, an operator that it
// lacks, a dynamic shape. Where options would mend the model, the error gives them. It also warns of each
// node that a table says the back end's toolchain would not take.
#include "objections.h"
#include "static_shapes.h"

#include "lib/names.h"

// The newest opset that softmax_adapter raises a model to.
enum {
    HIGHEST_RAISE = 14
};

static bool check_opsets(oh_pass *pass, const char **advice)
{
    const oh_setting *least = oh_param(pass, "min_opset"), *most = oh_param(pass, "max_opset");
    bool passed = true;
    OH_FOR_EACH_GRAPH (pass, graph) {
        int32_t opset = oh_owner(pass, graph) ? 0 : oh_opset(pass, graph, "");
        bool too_old = least && opset < least->integer, too_new = most && opset > most->integer;
        if (!opset || (!too_old && !too_new))
            continue;
        const char *subject =
            graph == oh_main_graph(pass) ? "the model" : oh_format(pass, "the function '%s'", oh_name(pass, graph));
        oh_problem(pass, NULL, "%s has opset %d, but the target takes %lld %s", subject, opset,
                   (long long)(too_old ? least : most)->integer, too_old ? "or later" : "at most");
        int raised = too_old && least->integer == HIGHEST_RAISE ? HIGHEST_RAISE : HIGHEST_RAISE - 1;
        if (too_old && least->integer <= raised && (!most || most->integer >= raised))
            *advice = oh_format(pass, "--set softmax_adapter.opset=%d", raised);
        passed = false;
    }
    return passed;
}

static Names *table_of(oh_pass *pass, const oh_setting *list)
{
    Names *names = names_new(pass);
    for (int32_t index = 0; index < oh_count(list); index++)
        names_set(names, list->items[index]->text, list);
    return names;
}

// As oh_is_listed_operator(), in a time that does not grow with the list.
static bool is_listed(oh_pass *pass, oh_node node, Names *list)
{
    const char *op_type = oh_op_type(pass, node), *domain = oh_domain(pass, node);
    return (names_get(list, op_type) && oh_is_op(pass, node, op_type)) ||
           names_get(list, oh_format(pass, "%s.%s", *domain ? domain : "ai.onnx", op_type));
}

static bool check_operators(oh_pass *pass)
{
    const oh_setting *deny = oh_param(pass, "deny"), *allow = oh_param(pass, "allow");
    bool passed = true;
    if (!oh_count(deny) && !oh_count(allow))
        return true;
    Names *denied = table_of(pass, deny), *allowed = table_of(pass, allow);
    OH_FOR_EACH_NODE (pass, node, NULL) {
        // A call stands for its function's body, which is checked in its turn.
        if (is_listed(pass, node, denied))
            oh_problem(pass, node, "the operator %s is denied", full_operator_name(pass, node));
        else if (oh_count(allow) && !oh_callee(pass, node) && !is_listed(pass, node, allowed))
            oh_problem(pass, node, "the operator %s is not among the allowed ones", full_operator_name(pass, node));
        else
            continue;
        passed = false;
    }
    return passed;
}

// A misspelt entry would deny nothing, and the check would pass.
static void note_unknown_denials(oh_pass *pass)
{
    const oh_setting *deny = oh_param(pass, "deny");
    for (int32_t index = 0; index < oh_count(deny); index++) {
        const char *name = deny->items[index]->text;
        // Opset 9 has the operators that were withdrawn later.
        if (!strchr(name, '.') && !oh_has_operator(pass, "", name, 9) && !oh_has_operator(pass, "", name, INT32_MAX))
            oh_note(pass, "'%s' in 'deny' is not a known operator", name);
    }
}

static bool check_table(oh_pass *pass)
{
    const oh_setting *file = oh_param(pass, "table");
    if (!file && !oh_param_int(pass, "describe"))
        return true;
    facts_prepare(pass);
    if (oh_param_int(pass, "describe"))
        objections_describe(pass);
    Table table;
    return !file || (table_load(pass, file, &table) && objections_check(pass, &table, oh_param_int(pass, "strict")));
}

static void run(oh_pass *pass)
{
    const char *opset_flag = NULL, *target = oh_param_string(pass, "target");
    oh_buffer flags = {0};
    note_unknown_denials(pass);
    bool passed = check_opsets(pass, &opset_flag);
    passed &= check_operators(pass);
    if (oh_param_int(pass, "static_shapes"))
        passed &= static_shapes_check(pass, &flags);
    passed &= check_table(pass);

    const char *sizes = flags.size ? ", with your own sizes for the 1s" : "";
    if (opset_flag)
        oh_append_text(pass, &flags, " ", opset_flag);
    if (flags.size)
        oh_fail(pass, "the model does not suit %s. Add this to the command%s:\n    %s\n  What does not suit:", target,
                sizes, oh_buffer_text(&flags));
    else if (!passed)
        oh_fail(pass, "the model does not suit %s", target);
}

static void check(oh_pass *pass)
{
    const oh_setting *least = oh_param(pass, "min_opset"), *most = oh_param(pass, "max_opset");
    if ((least && least->integer < 1) || (most && most->integer < 1))
        oh_fail(pass, "'min_opset' and 'max_opset' must be at least 1");
    else if (least && most && least->integer > most->integer)
        oh_fail(pass, "'min_opset' is %lld, above 'max_opset', which is %lld", (long long)least->integer,
                (long long)most->integer);
    else if (oh_param(pass, "table"))
        table_load(pass, oh_param(pass, "table"), &(Table){0});
}

static const oh_param_info params[] = {
    {"target", OH_PARAM_STRING, "\"the target\"", .help = "what the error calls the back end"},
    {"min_opset", OH_PARAM_INT, .help = "the oldest opset that the target takes"},
    {"max_opset", OH_PARAM_INT, .help = "the newest opset that the target takes"},
    {"deny", OH_PARAM_STRING | OH_PARAM_LIST, "[]",
     .help = "operators that must not occur, as in Loop or com.microsoft.Attention"},
    {"allow", OH_PARAM_STRING | OH_PARAM_LIST, "[]", .help = "if not empty, the only operators that may occur"},
    {"static_shapes", OH_PARAM_BOOL, "false", .help = "require every dimension of every tensor to be a number"},
    {"table", OH_PARAM_PATH, .help = "what the toolchain takes: a file, or the name of an installed one, such as qnn"},
    {"strict", OH_PARAM_BOOL, "false", .help = "make the table's warnings errors"},
    {"describe", OH_PARAM_BOOL, "false", .help = "put each node's facts, which a table's rows test, into the report"},
};

OH_PLUGIN(.name = "check_target", .summary = "Fail if a back end would refuse the model, and say why", .version = "1.0",
          .params = OH_LIST(params), .check = check, .run = run)

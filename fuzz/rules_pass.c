// The rule engine with its text in a parameter, so that fuzz_rules needs no file.
#include "lib/rules/rules.h"

static void check(oh_pass *pass)
{
    rules_parse(pass, &(RuleSet){0}, "fuzzed.rules", oh_param_string(pass, "text"));
}

static void run(oh_pass *pass)
{
    RuleSet rules = {0};
    if (rules_parse(pass, &rules, "fuzzed.rules", oh_param_string(pass, "text")))
        rules_apply(pass, &rules);
}

static const oh_param_info params[] = {{"text", OH_PARAM_STRING, .help = "the rules"}};

OH_PLUGIN(.name = "rules_pass", .summary = "Apply the rules in a string",
          .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET, .params = OH_LIST(params), .check = check, .run = run)

// Applies the rules of some files until none matches. docs/rules.md has the language, and lib/rules/ the engine.
#include "describe.h"
#include "lib/data_files.h"
#include "lib/names.h"
#include "lib/rules/syntax.h"

static void keep_only(oh_pass *pass, RuleSet *rules, const oh_setting *names)
{
    Names *wanted = names_new(pass), *found = names_new(pass);
    for (int32_t index = 0; index < names->count; index++)
        names_set(wanted, names->items[index]->text, names);
    for (const Rule *rule = rules->first; rule; rule = rule->next)
        names_set(found, rule->name, rule);
    for (int32_t index = 0; index < names->count && !oh_failed(pass); index++) {
        Nearest nearest = {.pass = pass, .wrong = names->items[index]->text};
        if (names_get(found, nearest.wrong))
            continue;
        for (const Rule *rule = rules->first; rule; rule = rule->next)
            nearest_offer(&nearest, rule->name);
        oh_fail(pass, "'only' names '%s', which is no rule of these files%s", nearest.wrong, nearest_hint(&nearest));
    }
    for (Rule **link = &rules->first; *link;) {
        if (names_get(wanted, (*link)->name))
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
}

static bool load(oh_pass *pass, RuleSet *rules)
{
    const oh_setting *files = oh_param(pass, "rules");
    for (int32_t index = 0; index < oh_count(files); index++) {
        const char *path = data_file_find(pass, files->items[index], "rules", ".rules", "rule file");
        if (!path || !rules_read(pass, rules, path))
            return false;
    }
    if (oh_count(oh_param(pass, "only")))
        keep_only(pass, rules, oh_param(pass, "only"));
    return !oh_failed(pass);
}

static void check(oh_pass *pass)
{
    load(pass, &(RuleSet){0});
}

static void run(oh_pass *pass)
{
    RuleSet rules = {.is_quiet = !oh_param_int(pass, "near_misses"), .is_sole = true};
    if (!load(pass, &rules))
        return;
    if (oh_param_int(pass, "describe"))
        oh_set_result(pass, "rules", describe_rules(pass, &rules));
    if (rules.first)
        rules_apply(pass, &rules);
    else
        oh_note(pass, "there are no rules; give a file with --set rewrite.rules=FILE");
}

static const oh_param_info params[] = {
    {"rules", OH_PARAM_PATH | OH_PARAM_LIST, "[]",
     .help = "rule files, or the names of installed ones, such as fusions"},
    {"only", OH_PARAM_STRING | OH_PARAM_LIST, "[]", .help = "if not empty, the names of the only rules to apply"},
    {"near_misses", OH_PARAM_BOOL, "true", .help = "say why a rule that nearly matched was skipped"},
    {"describe", OH_PARAM_BOOL, "false", .help = "put the parsed rules into the report, as onnxhost-check needs them"},
};

OH_PLUGIN(.name = "rewrite", .summary = "Apply rewrite rules from text files until none matches", .version = "1.0",
          .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET, .params = OH_LIST(params), .check = check, .run = run)

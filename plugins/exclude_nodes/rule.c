// The fields of a rule are sets of nodes, each found once however many rules name it. A rule goes through the smallest
// of its sets, so many rules take no longer than what they select.
#include "rule.h"

#include "pattern.h"

enum {
    MOST_FIELDS = 5
};

void rule_check(oh_pass *pass, const oh_setting *rule, int32_t index)
{
    const char *pattern = oh_field_string(rule, "pattern");
    if (!pattern && !oh_field(rule, "op") && !oh_field(rule, "name"))
        oh_fail(pass, "rules[%d] needs 'op', 'name' or 'pattern' to say which nodes it selects", index);
    for (int32_t field = 0; field < oh_count(rule); field++)
        if (!rule->items[field]->text || !*rule->items[field]->text)
            oh_fail(pass, "rules[%d] has an empty '%s'", index, rule->items[field]->key);
    oh_buffer known = {0};
    for (size_t other = 0; pattern && pattern_name(other); other++) {
        if (strcmp(pattern_name(other), pattern) == 0)
            return;
        oh_append_text(pass, &known, ", ", pattern_name(other));
    }
    if (pattern)
        oh_fail(pass, "rules[%d] has the unknown pattern '%s'; there are: %s", index, pattern, oh_buffer_text(&known));
}

const char *rule_text(oh_pass *pass, const oh_setting *rule)
{
    oh_buffer text = {0};
    for (int32_t index = 0; index < oh_count(rule); index++)
        oh_append_text(pass, &text, ", ", oh_format(pass, "%s=%s", rule->items[index]->key, rule->items[index]->text));
    return oh_buffer_text(&text);
}

oh_buffer rule_select(Sets *sets, oh_pass *pass, const oh_setting *rule)
{
    const NodeSet *fields[MOST_FIELDS] = {0}, *smallest = NULL;
    for (int32_t index = 0; index < rule->count; index++) {
        fields[index] = sets_find(sets, rule->items[index]);
        smallest = smallest && smallest->nodes.size <= fields[index]->nodes.size ? smallest : fields[index];
    }
    oh_buffer selected = {0};
    const oh_node *nodes = smallest ? smallest->nodes.data : NULL;
    for (size_t at = 0; nodes && at < smallest->nodes.size / sizeof *nodes; at++) {
        int32_t met = 0;
        while (met < rule->count && (fields[met] == smallest || sets_has(sets, fields[met], nodes[at])))
            met++;
        if (met == rule->count)
            oh_push(pass, &selected, nodes[at]);
    }
    return selected;
}

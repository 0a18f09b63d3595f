// Finds the nodes that the parameter `keep` names.
#include "plan.h"

#include "lib/globs.h"
#include "lib/operators/operators.h"

static bool matches(Globs *globs, const char *name, size_t count, bool *is_used)
{
    size_t found = 0;
    const size_t *positions = *name ? globs_match(globs, name, &found) : NULL;
    for (size_t at = 0; at < found; at++)
        is_used[positions[at] % count] = true;
    return found > 0;
}

// A name from an exporter may have brackets, so each entry is tried as plain text too.
static Globs *globs_of(oh_pass *pass, const oh_setting *list)
{
    size_t count = (size_t)list->count;
    const char **texts = (const char **)oh_alloc(pass, 2 * count * sizeof *texts);
    for (size_t index = 0; index < count; index++) {
        oh_buffer plain = {0};
        for (const char *at = texts[index] = list->items[index]->text; *at; at++) {
            oh_append(pass, &plain, "\\", strchr("*?[\\", *at) != NULL);
            oh_append(pass, &plain, at, 1);
        }
        texts[count + index] = oh_buffer_text(&plain);
    }
    return globs_new(pass, texts, 2 * count);
}

void keep_what_is_asked(const Plan *plan, const oh_setting *list)
{
    oh_pass *pass = plan->pass;
    size_t count = (size_t)list->count;
    Globs *globs = globs_of(pass, list);
    bool *is_used = oh_alloc(pass, count);
    OH_FOR_EACH_NODE (pass, node, NULL) {
        const char *domain = oh_domain(pass, node), *op_type = oh_op_type(pass, node);
        bool is_asked = matches(globs, *domain ? oh_format(pass, "%s.%s", domain, op_type) : op_type, count, is_used);
        is_asked |= matches(globs, oh_name(pass, node), count, is_used);
        for (int32_t index = 0; index < oh_output_count(pass, node); index++)
            if (oh_output(pass, node, index))
                is_asked |= matches(globs, oh_name(pass, oh_output(pass, node, index)), count, is_used);
        if (is_asked)
            sites_keep_node(plan, node);
    }
    for (size_t index = 0; index < count; index++)
        if (!is_used[index] && !schema_first(list->items[index]->text))
            oh_warn(pass, NULL, "keep: no operator, node or output of a node matches '%s'", list->items[index]->text);
}

// The one function of libonnxhost_rules.a. The engine keeps its notes in tags, so the pass's own are put aside.
#include <onnxhost/rules.h>

#include "lib/rules/rules.h"

typedef struct Tag {
    oh_object object;
    void *tag;
} Tag;

static void take_tag(oh_pass *pass, oh_object object, oh_buffer *tags)
{
    Tag taken = {object, object ? oh_tag(pass, object) : NULL};
    if (!taken.tag)
        return;
    oh_append(pass, tags, &taken, sizeof taken);
    oh_set_tag(pass, object, NULL);
}

// Clears the tag of every node and value, and returns what they were.
static oh_buffer take_tags(oh_pass *pass)
{
    oh_buffer tags = {0};
    OH_FOR_EACH_GRAPH (pass, graph) {
        for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++)
            take_tag(pass, oh_graph_input(pass, graph, index), &tags);
        OH_FOR_EACH_INITIALIZER (pass, graph, value)
            take_tag(pass, value, &tags);
    }
    OH_FOR_EACH_NODE (pass, node, NULL) {
        take_tag(pass, node, &tags);
        for (int32_t index = 0; index < oh_output_count(pass, node); index++)
            take_tag(pass, oh_output(pass, node, index), &tags);
    }
    return tags;
}

void oh_apply_rules(oh_pass *pass, const char *name, const char *text)
{
    if (!name || !text)
        oh_misuse(pass, "oh_apply_rules: the name or the text is NULL");
    RuleSet rules = {0};
    if (!name || !text || !rules_parse(pass, &rules, name, text) || !rules.first)
        return;
    oh_buffer own = take_tags(pass);
    rules_apply(pass, &rules);
    take_tags(pass);
    const Tag *tags = own.data;
    for (size_t index = 0; index < own.size / sizeof *tags; index++)
        oh_set_tag(pass, tags[index].object, tags[index].tag);
}

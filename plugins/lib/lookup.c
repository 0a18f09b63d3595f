// Names, globs, and the explanation for one that finds nothing.
#include "lookup.h"

#include "globs.h"

#include <stdlib.h>

enum {
    MOST_LISTED = 40
};

static bool is_glob(const char *wanted)
{
    return strpbrk(wanted, "*?[") != NULL;
}

// Splits GLOB@N, or returns NULL.
static const char *split_position(oh_pass *pass, const char *wanted, long long *position)
{
    const char *at = strrchr(wanted, '@');
    char *end = NULL;
    if (!at)
        return NULL;
    *position = strtoll(at + 1, &end, 10);
    return end == at + 1 || *end ? NULL : oh_format(pass, "%.*s", (int)(at - wanted), wanted);
}

void lookup_want(Lookup *lookup, const char *wanted)
{
    oh_pass *pass = lookup->pass;
    if (!is_glob(wanted) || oh_find_value(pass, wanted))
        return;
    long long position = 0;
    const char *glob = split_position(pass, wanted, &position);
    glob = glob ? glob : wanted;
    if (names_get(lookup->matches, glob))
        return;
    names_set(lookup->matches, glob, oh_alloc(pass, sizeof(oh_buffer)));
    oh_append(pass, &lookup->globs, (const void *)&glob, sizeof glob);
}

static void offer(Lookup *lookup, Globs *globs, oh_value value)
{
    const char *const *texts = (const char *const *)lookup->globs.data;
    size_t count = 0;
    const size_t *found = value ? globs_match(globs, oh_name(lookup->pass, value), &count) : NULL;
    for (size_t match = 0; match < count; match++)
        oh_push(lookup->pass, names_get(lookup->matches, texts[found[match]]), value);
}

void lookup_search(Lookup *lookup)
{
    oh_pass *pass = lookup->pass;
    if (!lookup->globs.size)
        return;
    const char *const *texts = (const char *const *)lookup->globs.data;
    Globs *globs = globs_new(pass, texts, lookup->globs.size / sizeof *texts);
    oh_graph graph = oh_main_graph(pass);
    for (int32_t index = 0; lookup->globs_match_inputs && index < oh_graph_input_count(pass, graph); index++)
        offer(lookup, globs, oh_graph_input(pass, graph, index));
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL)
        for (int32_t index = 0; index < oh_output_count(pass, node); index++)
            offer(lookup, globs, oh_output(pass, node, index));
}

static Matches match_glob(Lookup *lookup, const char *glob)
{
    const oh_buffer *found = names_get(lookup->matches, glob);
    return found ? (Matches){found->data, found->size / sizeof(oh_value)} : (Matches){0};
}

Matches lookup_tensors(Lookup *lookup, const char *wanted)
{
    oh_pass *pass = lookup->pass;
    oh_value *exact = oh_alloc(pass, sizeof *exact);
    *exact = oh_find_value(pass, wanted);
    if (*exact || !is_glob(wanted))
        return (Matches){exact, *exact != NULL};
    long long position = 0;
    const char *glob = split_position(pass, wanted, &position);
    Matches matches = match_glob(lookup, glob ? glob : wanted);
    if (!glob)
        return matches;
    if (position < 0)
        position += (long long)matches.count;
    if (position < 0 || position >= (long long)matches.count)
        return (Matches){0};
    return (Matches){matches.values + position, 1};
}

typedef struct Nearest {
    const char *wanted, *name;
    int32_t distance;
} Nearest;

static void consider(oh_pass *pass, Nearest *nearest, oh_value value)
{
    if (!value)
        return;
    const char *name = oh_name(pass, value);
    int32_t distance = oh_name_distance(pass, nearest->wanted, name);
    // A name that has the wanted one as a part is nearer than any that needs more than a couple of edits.
    if (distance > 3 && strstr(name, nearest->wanted))
        distance = 3;
    if (!nearest->name || distance < nearest->distance)
        *nearest = (Nearest){nearest->wanted, name, distance};
}

static const char *nearest_name(oh_pass *pass, const char *wanted)
{
    oh_graph graph = oh_main_graph(pass);
    Nearest nearest = {.wanted = wanted};
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL)
        for (int32_t index = 0; index < oh_output_count(pass, node); index++)
            consider(pass, &nearest, oh_output(pass, node, index));
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++)
        consider(pass, &nearest, oh_graph_input(pass, graph, index));
    OH_FOR_EACH_INITIALIZER (pass, graph, value)
        consider(pass, &nearest, value);
    return nearest.name;
}

// Explains a name that belongs to a node or to another graph's tensor, or returns NULL.
static const char *mistaken_kind(oh_pass *pass, const char *wanted)
{
    OH_FOR_EACH_NODE (pass, node, NULL) {
        oh_graph graph = oh_graph_of(pass, node);
        bool in_main = graph == oh_main_graph(pass);
        for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
            oh_value value = oh_output(pass, node, index);
            if (value && in_main && *wanted && strcmp(oh_name(pass, node), wanted) == 0)
                return oh_format(pass, "that is a node, whose output is '%s'", oh_name(pass, value));
            if (value && !in_main && strcmp(oh_name(pass, value), wanted) == 0)
                return oh_format(pass, "it exists only inside the %s '%s'",
                                 oh_owner(pass, graph) ? "subgraph" : "function", oh_name(pass, graph));
        }
    }
    return NULL;
}

void lookup_fail(Lookup *lookup, const char *wanted)
{
    oh_pass *pass = lookup->pass;
    long long position = 0;
    const char *glob = is_glob(wanted) ? split_position(pass, wanted, &position) : NULL;
    size_t count = glob ? match_glob(lookup, glob).count : 0;
    const char *remover = oh_removed_by(pass, wanted), *mistake = mistaken_kind(pass, wanted);
    const char *lack = is_glob(wanted) ? "that matches" : "named";
    const char *nearest = count || remover || mistake ? NULL : nearest_name(pass, wanted);
    if (count)
        oh_fail(pass, "'%s' has no match number %lld: it matches only %zu", glob, position, count);
    else if (remover)
        oh_fail(pass, "the tensor '%s' was removed by '%s': run %s before that pass", wanted, remover,
                lookup->pass_name);
    else if (mistake)
        oh_fail(pass, "the main graph has no tensor named '%s': %s", wanted, mistake);
    else if (nearest)
        oh_fail(pass, "the main graph has no tensor %s '%s'; the nearest is '%s'", lack, wanted, nearest);
    else
        oh_fail(pass, "the main graph has no tensor %s '%s'", lack, wanted);
}

const char *lookup_list_inputs(oh_pass *pass)
{
    oh_graph graph = oh_main_graph(pass);
    oh_buffer listing = {0};
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph) && index <= MOST_LISTED; index++)
        oh_append_text(pass, &listing, ", ",
                       index < MOST_LISTED ? oh_name(pass, oh_graph_input(pass, graph, index)) : "...");
    return listing.size ? oh_buffer_text(&listing) : "none";
}

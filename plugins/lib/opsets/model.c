// Converts a whole model. One walk finds the nodes that have anything to do and reads their types. Only then does
// anything change. Each of those nodes goes to the target together with all that its ways add, so that a refusal names
// a node that the user has.
#include "changes.h"

#include <stdlib.h>

enum {
    CACHED_ROUTES = 512,
    MOST_RESTATEMENTS = 4096 // that stem from one node of the model
};

// Whether one operator has anything to do on its way from one opset.
typedef struct Route {
    const char *op_type, *domain;
    int32_t from;
    bool is_idle, is_foreign;
} Route;

typedef struct Walk {
    oh_pass *pass;
    Conversion *conversion;
    int32_t to, newest;
    oh_buffer sites;    // of Site
    oh_buffer refusals; // of Site
    oh_buffer roots;    // the main graph and the functions, as far as they move
    oh_buffer pending;  // values that new nodes may make
    oh_buffer anchors;  // of Anchor
    int32_t restatements;
    Route routes[CACHED_ROUTES];
} Walk;

// Finds what makes one of a node's results after the node has been replaced.
typedef struct Anchor {
    oh_value value;
    oh_use use;
    const char *name; // of an output of the model, which its heir takes over
} Anchor;

// A model's strings never move, so an operator's address can key the cache.
static const Route *route_of(Walk *walk, oh_node node, int32_t from)
{
    const char *op_type = oh_op_type(walk->pass, node), *domain = oh_domain(walk->pass, node);
    Route *route = &walk->routes[((uint64_t)(uintptr_t)op_type * 0x9E3779B97F4A7C15U >> 32) % CACHED_ROUTES];
    if (route->op_type != op_type || route->from != from || strcmp(route->domain, domain) != 0)
        *route = (Route){op_type, domain, from, steps_are_idle(domain, op_type, from, walk->to),
                         !*domain && steps_are_foreign(op_type, from, walk->to)};
    return route;
}

static Site site_at(const Walk *walk, oh_node node, int32_t from)
{
    oh_pass *pass = walk->pass;
    Site site = {pass, walk->conversion, node, oh_graph_of(pass, node), .from = from, .to = walk->to};
    for (int32_t index = 0; index < 2; index++)
        site.input_types[index] = oh_type_of(pass, oh_input(pass, node, index));
    return site;
}

static void report_refusals(const Walk *walk, int32_t from)
{
    Conversion *conversion = walk->conversion;
    const Site *sites = walk->refusals.data;
    conversion->nearest = walk->to;
    for (const Site *site = sites; site < sites + walk->refusals.size / sizeof *sites; site++) {
        // An inlined node may be a part that was written for the newest opset.
        bool rises = (from && from != walk->to ? from : site->from) < walk->to;
        int32_t limit = from && from != walk->to && (site->limit > from) != rises ? from : site->limit;
        oh_problem(walk->pass, site->label ? NULL : site->node, "%scannot go %s opset %d: %s",
                   site->label ? site->label : "", rises ? "above" : "below", limit, site->why);
        if (abs(limit - walk->to) > abs(conversion->nearest - walk->to))
            conversion->nearest = limit;
    }
}

// Where a function has the name of an operator, onnxruntime runs the operator and onnx's evaluator the function. No
// rewrite suits both, so the operator must be the same in the two opsets.
static void survey_call(Walk *walk, oh_node call, int32_t from)
{
    const Route *route = route_of(walk, call, from);
    if (route->is_foreign || route->is_idle)
        return;
    Site site = site_at(walk, call, from);
    site.limit = from;
    site.why = "it calls a function with the name of an operator that changes, and runtimes differ on which they run";
    oh_append(walk->pass, &walk->refusals, &site, sizeof site);
}

static bool is_unwanted(const Walk *walk, oh_node node)
{
    return oh_is_listed_operator(walk->pass, node, walk->conversion->unwanted);
}

static void survey_node(Walk *walk, oh_node node, int32_t from)
{
    oh_pass *pass = walk->pass;
    const Route *route = route_of(walk, node, from);
    if ((from < OLDEST_OPSET || from > walk->newest) && !*route->domain) {
        oh_fail(pass, "%s '%s' is written for opset %d, and only opsets from %d to %d can be converted", route->op_type,
                oh_name(pass, node), from, OLDEST_OPSET, walk->newest);
    } else if (route->is_foreign) {
        oh_skipped(pass, node, "neither opset has this operator, so it is carried over as it is");
    } else if (!route->is_idle || is_unwanted(walk, node)) {
        Site site = site_at(walk, node, from);
        oh_append(pass, &walk->sites, &site, sizeof site);
    }
}

static void add_root(Walk *walk, oh_graph graph)
{
    oh_pass *pass = walk->pass;
    oh_graph function = oh_function_of(pass, graph);
    const void *key[] = {walk, function};
    if (oh_recall(pass, (const void *)key, sizeof key))
        return;
    oh_remember(pass, (const void *)key, sizeof key, walk);
    oh_push(pass, &walk->roots, function ? function : oh_main_graph(pass));
}

static void survey_graph(Walk *walk, oh_graph graph)
{
    oh_pass *pass = walk->pass;
    int32_t own = oh_opset(pass, graph, "");
    // A function that does not import the default domain may still have an operator that follows the model's.
    int32_t from = own ? own : oh_opset(pass, oh_main_graph(pass), "");
    bool moves = walk->conversion->only_raises ? from < walk->to : from != walk->to;
    if (moves)
        add_root(walk, graph);
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        oh_graph callee = oh_callee(pass, node);
        if (callee)
            references_add_call(pass, callee, node);
        // From now on, a node of the newest opset that has no tag is a new one.
        if (own == walk->newest)
            oh_set_tag(pass, node, walk);
        if (callee && moves && own) {
            survey_call(walk, node, own);
        } else if (!callee && (moves || is_unwanted(walk, node)) && (from || !*oh_domain(pass, node))) {
            if (!moves)
                add_root(walk, graph);
            survey_node(walk, node, *oh_domain(pass, node) ? from : own);
        }
    }
}

static void drop_anchors(Walk *walk, oh_node node)
{
    walk->anchors.size = 0;
    for (int32_t index = 0; index < oh_output_count(walk->pass, node); index++) {
        Anchor anchor = {oh_output(walk->pass, node, index), {NULL, 0}, NULL};
        if (anchor.value)
            oh_get_uses(walk->pass, anchor.value, &anchor.use, 1);
        if (anchor.value && oh_is_graph_output(walk->pass, anchor.value) &&
            oh_graph_of(walk->pass, node) == oh_main_graph(walk->pass))
            anchor.name = oh_name(walk->pass, anchor.value);
        oh_append(walk->pass, &walk->anchors, &anchor, sizeof anchor);
    }
}

// Notes the values through which the nodes that took a node's place can be found.
static void follow_anchors(Walk *walk, oh_node node)
{
    oh_pass *pass = walk->pass;
    if (oh_is_alive(pass, node))
        oh_push_operands(pass, &walk->pending, node);
    const Anchor *anchors = walk->anchors.data;
    for (size_t index = 0; index < walk->anchors.size / sizeof *anchors; index++) {
        const oh_use *use = &anchors[index].use;
        oh_value value = anchors[index].value;
        if (oh_is_alive(pass, use->node))
            value = oh_input(pass, use->node, use->index);
        else if (anchors[index].name)
            value = oh_find_value(pass, anchors[index].name);
        oh_push(pass, &walk->pending, value);
    }
}

static Outcome advance(const Walk *walk, Site *site)
{
    if (is_unwanted(walk, site->node)) {
        const char *why = "there is no exact spelling of it";
        site->limit = site->from;
        if (walk->conversion->spell_out(walk->pass, site->node, &why))
            return RESTATED;
        oh_skipped(walk->pass, site->node, "it is not spelled out: %s", why);
    }
    return steps_take(site);
}

// Takes one node to the target, whatever it becomes on the way. `reached` gets the last opset that it could have
// reached as it was.
static Outcome convert_node(Walk *walk, Site *site, int32_t *reached)
{
    oh_pass *pass = walk->pass;
    oh_node node = site->node;
    oh_set_tag(pass, node, walk);
    drop_anchors(walk, node);
    Outcome outcome = advance(walk, site), first = outcome;
    *reached = site->limit;
    while (outcome == RESTATED && oh_is_alive(pass, node) && !oh_failed(pass)) {
        if (++walk->restatements > MOST_RESTATEMENTS)
            oh_misuse(pass, "%s '%s' is rewritten without end", oh_op_type(pass, node), oh_name(pass, node));
        *site = site_at(walk, node, oh_node_opset(pass, node));
        outcome = advance(walk, site);
    }
    if (first != UNCHANGED)
        follow_anchors(walk, node);
    return outcome == REFUSED ? REFUSED : first;
}

static bool is_new(const Walk *walk, oh_node node)
{
    oh_pass *pass = walk->pass;
    return node && oh_node_opset(pass, node) == walk->newest && !*oh_domain(pass, node) && !oh_tag(pass, node);
}

// What a node became is stuck, so it can go as far as the better of the two.
static void blame(Site *origin, const Site *part, int32_t reached)
{
    oh_pass *pass = origin->pass;
    int32_t limit = origin->from < origin->to ? reached : part->limit < reached ? part->limit : reached;
    if (origin->why && limit <= origin->limit)
        return;
    origin->limit = limit;
    origin->why = oh_format(pass, "it needs a node %s, which cannot be made for opset %d: %s",
                            oh_op_type(pass, part->node), origin->to, part->why);
}

static const char *first_result_name(oh_pass *pass, oh_node node)
{
    return oh_output(pass, node, 0) ? oh_name(pass, oh_output(pass, node, 0)) : NULL;
}

// Leaves `why` set if the node is refused.
static void convert_with_parts(Walk *walk, Site *origin)
{
    oh_pass *pass = walk->pass;
    const char *op_type = oh_op_type(pass, origin->node);
    const char *result = *oh_name(pass, origin->node) ? NULL : first_result_name(pass, origin->node);
    Site site = *origin;
    int32_t reached = 0, unused = 0;
    walk->restatements = 0;
    Outcome outcome = convert_node(walk, &site, &reached);
    if (outcome == REFUSED && oh_op_type(pass, site.node) != op_type) {
        blame(origin, &site, reached);
    } else if (outcome == REFUSED) {
        origin->why = site.why;
        origin->limit = site.limit;
    }
    // A node that got through by its rows may have needed the part for any of them.
    reached = outcome == ADAPTED ? origin->from : reached;
    while (walk->pending.size) {
        oh_value value = oh_pop(&walk->pending);
        oh_node part = oh_is_alive(pass, value) ? oh_producer(pass, value) : NULL;
        if (!is_new(walk, part))
            continue;
        oh_push_operands(pass, &walk->pending, part);
        site = site_at(walk, part, walk->newest);
        if (convert_node(walk, &site, &unused) == REFUSED)
            blame(origin, &site, reached);
    }
    if (origin->why && result && !oh_is_alive(pass, origin->node))
        origin->label = oh_format(pass, "the %s that makes '%s': ", op_type, result);
    if (outcome != UNCHANGED && !origin->why)
        oh_applied(pass, origin->node, "adapted to opset %d", walk->to);
}

// Going down, the last node goes first. So what a node reads is still what the model had, and the nodes that only
// computed its axes are gone before their turn.
static void convert_sites(Walk *walk, bool rises)
{
    Site *sites = walk->sites.data;
    size_t count = walk->sites.size / sizeof *sites;
    for (size_t index = 0; index < count; index++) // now that every call is known
        if (oh_is_op(walk->pass, sites[index].node, "Resize"))
            sites[index].sizes = references_list_presence(walk->pass, oh_input(walk->pass, sites[index].node, 3));
    for (size_t step = 0; step < count && !oh_failed(walk->pass); step++) {
        Site *site = &sites[rises ? step : count - 1 - step];
        if (!oh_is_alive(walk->pass, site->node) || functions_is_doomed(walk->pass, site->graph))
            continue;
        convert_with_parts(walk, site);
        if (site->why && walk->conversion->inlines)
            functions_doom(walk->pass, site->graph);
    }
    for (size_t index = 0; index < count; index++)
        if (sites[index].why)
            oh_append(walk->pass, &walk->refusals, &sites[index], sizeof *sites);
    walk->sites.size = 0;
}

// A new node that no result leads to, such as the Constant for a value that was folded on the way.
static bool find_strays(Walk *walk)
{
    OH_FOR_EACH_NODE (walk->pass, node, NULL) {
        if (is_new(walk, node)) {
            oh_set_tag(walk->pass, node, walk);
            Site site = site_at(walk, node, walk->newest);
            oh_append(walk->pass, &walk->sites, &site, sizeof site);
        }
    }
    return walk->sites.size != 0;
}

// Whether calls were inlined. Their copies, which have no tag, are then waiting for their turn.
static bool inline_refused_functions(Walk *walk, int32_t from)
{
    oh_pass *pass = walk->pass;
    if (oh_failed(pass) || !walk->conversion->inlines || !functions_inline(pass, &walk->refusals))
        return false;
    OH_FOR_EACH_GRAPH (pass, graph) {
        oh_set_tag(pass, graph, NULL);
        add_root(walk, graph); // inlining may have changed its imports
    }
    OH_FOR_EACH_NODE (pass, node, NULL) {
        if (oh_callee(pass, node))
            references_add_call(pass, oh_callee(pass, node), node);
        else if (!oh_tag(pass, node))
            survey_node(walk, node, *oh_domain(pass, node) ? from : oh_node_opset(pass, node));
        oh_set_tag(pass, node, walk);
    }
    return true;
}

// A graph that is at the target already stays untouched, unless a spelling raises it.
static void set_imports(Walk *walk, int32_t version)
{
    const oh_graph *roots = walk->roots.data;
    for (size_t index = 0; index < walk->roots.size / sizeof *roots; index++) {
        int32_t own = oh_is_alive(walk->pass, roots[index]) ? oh_opset(walk->pass, roots[index], "") : 0;
        if (own && own != walk->to)
            oh_set_opset(walk->pass, roots[index], "", version);
    }
}

static void report_imports(Walk *walk)
{
    oh_pass *pass = walk->pass;
    const oh_graph *roots = walk->roots.data;
    for (size_t index = 0; index < walk->roots.size / sizeof *roots; index++) {
        int32_t from = oh_opset(pass, roots[index], ""), to = walk->to;
        const char *moved = from < to ? "raised" : "lowered";
        if (from == to)
            continue;
        if (from && roots[index] == oh_main_graph(pass))
            oh_applied(pass, NULL,
                       from < to ? "raised the model from opset %d to %d" : "lowered the model from opset %d to %d",
                       from, to);
        else if (from)
            oh_applied(pass, NULL, "%s the function '%s' from opset %d to %d", moved, oh_name(pass, roots[index]), from,
                       to);
    }
}

static void relabel(Walk *walk)
{
    oh_pass *pass = walk->pass;
    set_imports(walk, walk->to);
    OH_FOR_EACH_GRAPH (pass, graph) {
        if (oh_opset(pass, graph, "") != walk->to)
            continue;
        OH_FOR_EACH_NODE_IN (pass, graph, node, NULL)
            if (!*oh_domain(pass, node))
                oh_set_node_opset(pass, node, walk->to);
    }
}

bool opsets_convert(Conversion *conversion)
{
    oh_pass *pass = conversion->pass;
    Walk *walk = oh_alloc(pass, sizeof *walk);
    walk->pass = pass;
    walk->conversion = conversion;
    walk->to = conversion->to;
    walk->newest = schema_newest_opset("");
    int32_t from = oh_opset(pass, oh_main_graph(pass), "");
    int64_t ir_version = oh_ir_version(pass) < 0 ? 0 : oh_ir_version(pass);

    OH_FOR_EACH_GRAPH (pass, graph)
        survey_graph(walk, graph);
    if (!walk->roots.size)
        return true;
    conversion->inlines &= !walk->refusals.size; // no inlining helps a call that is refused
    report_imports(walk);
    set_imports(walk, walk->newest);
    size_t count = walk->sites.size;
    do {
        convert_sites(walk, from < walk->to);
        while (count && find_strays(walk))
            convert_sites(walk, false);
    } while (inline_refused_functions(walk, from));
    if (walk->refusals.size) {
        report_refusals(walk, from);
        return false;
    }
    relabel(walk);
    // Importing the newest opset raised it.
    if (oh_lower_ir_version(pass, ir_version))
        oh_lower_ir_version(pass, 0);
    return true;
}

// Raises a model to opset 13 or 14 with its meaning kept. Softmax is the reason to do so, but the opset belongs to the
// whole model, so every operator that changed on the way is adapted, or the pass fails and names it.
//
// One walk finds the few nodes that need an adapter and reads their types. Only then does anything change.
#include "adapter.h"

enum {
    OLDEST_OPSET = 7,
    CACHED_ROUTES = 512
};

typedef enum Standing {
    STANDARD,
    FOREIGN,   // in neither opset, like the operators that onnxruntime adds to the default domain
    TOO_NEW,   // only in the new opset
    WITHDRAWN, // only in the old one, with no adapter
} Standing;

// What one operator needs on its way from one opset.
typedef struct Route {
    const char *op_type, *domain;
    int32_t from;
    Standing standing;
    oh_buffer steps; // of Adapter
} Route;

typedef struct Raise {
    oh_pass *pass;
    int32_t to;
    oh_buffer sites; // of Site
    bool needs_allowzero, refused;
    Route routes[CACHED_ROUTES];
} Raise;

static Route find_route(oh_pass *pass, const char *domain, const char *op_type, int32_t from, int32_t to)
{
    static const Adapter *const families[] = {experimental_adapters, attribute_adapters, flattening_adapters,
                                              resize_adapters};
    Route route = {.op_type = op_type, .domain = domain, .from = from};
    bool in_old = oh_has_operator(pass, "", op_type, from), in_new = oh_has_operator(pass, "", op_type, to);
    for (size_t family = 0; family < sizeof families / sizeof *families; family++) {
        for (const Adapter *row = families[family]; row->op_type; row++) {
            if (from < row->changed_in && row->changed_in <= to && strcmp(row->op_type, op_type) == 0 &&
                strcmp(row->domain ? row->domain : "", domain) == 0) {
                oh_append(pass, &route.steps, row, sizeof *row);
                in_old |= row->since && row->since <= from;
            }
        }
    }
    if (*domain)
        route.standing = STANDARD;
    else if (!in_old && in_new)
        route.standing = TOO_NEW;
    else if (!in_new && !route.steps.size)
        route.standing = in_old ? WITHDRAWN : FOREIGN;
    return route;
}

// A model's strings never move, so an operator's address can key the cache.
static const Route *route_of(Raise *raise, oh_node node, int32_t from)
{
    const char *op_type = oh_op_type(raise->pass, node), *domain = oh_domain(raise->pass, node);
    Route *route = &raise->routes[((uint64_t)(uintptr_t)op_type * 0x9E3779B97F4A7C15U >> 32) % CACHED_ROUTES];
    if (route->op_type != op_type || route->from != from || strcmp(route->domain, domain) != 0)
        *route = find_route(raise->pass, domain, op_type, from, raise->to);
    return route;
}

static void survey_node(Raise *raise, oh_graph graph, oh_node node, int32_t from)
{
    oh_pass *pass = raise->pass;
    const Route *route = route_of(raise, node, from);
    if (route->standing == STANDARD && !route->steps.size)
        return;
    Site site = {pass, node, graph, .from = from, .to = raise->to, .needs_allowzero = &raise->needs_allowzero};
    if (route->standing == FOREIGN) {
        oh_skipped(pass, node, "neither opset has this operator, so it is carried over as it is");
    } else if (route->standing == STANDARD) {
        for (int32_t index = 0; index < 2; index++)
            site.input_types[index] = oh_type_of(pass, oh_input(pass, node, index));
        oh_append(pass, &raise->sites, &site, sizeof site);
    } else {
        adapter_refuse(&site, route->standing == TOO_NEW ? "that opset has no such operator"
                                                         : "the new opset has no such operator");
        raise->refused = true;
    }
}

// Where a function has the name of an operator, onnxruntime runs the operator and onnx's evaluator the function. No
// rewrite suits both, so the operator must be the same in the two opsets.
static void survey_call(Raise *raise, oh_graph graph, oh_node call, int32_t from)
{
    const Route *route = route_of(raise, call, from);
    if (route->standing == FOREIGN || (route->standing == STANDARD && !route->steps.size))
        return;
    adapter_refuse(
        &(Site){raise->pass, call, graph, .from = from, .to = raise->to},
        "it calls a function with the name of an operator that changes, and runtimes differ on which they run");
    raise->refused = true;
}

static void survey_graph(Raise *raise, oh_graph graph)
{
    oh_pass *pass = raise->pass;
    int32_t from = oh_opset(pass, graph, "");
    bool is_imported = oh_opset(pass, oh_main_graph(pass), "") != 0;
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        oh_graph callee = oh_callee(pass, node);
        if (callee)
            references_add_call(pass, callee, node);
        if (callee && from > 0 && from < raise->to)
            survey_call(raise, graph, node, from);
        if (callee || from >= raise->to || (from == 0 && *oh_domain(pass, node) && !is_imported))
            continue;
        if (from < OLDEST_OPSET && !*oh_domain(pass, node)) {
            oh_fail(pass, "%s '%s' is written for opset %d, and only opsets from %d on can be raised",
                    oh_op_type(pass, node), oh_name(pass, node), from, OLDEST_OPSET);
            return;
        }
        survey_node(raise, graph, node, from);
    }
}

// Raises the imports of the model and of each function, and with them every node.
static void relabel(oh_pass *pass, int32_t to)
{
    OH_FOR_EACH_GRAPH (pass, graph) {
        int32_t from = oh_opset(pass, graph, "");
        if (from == 0 || from >= to)
            continue;
        oh_set_opset(pass, graph, "", to);
        if (graph == oh_main_graph(pass))
            oh_applied(pass, NULL, "raised the model from opset %d to %d", from, to);
        else
            oh_applied(pass, NULL, "raised the function '%s' from opset %d to %d", oh_name(pass, graph), from, to);
    }
    OH_FOR_EACH_NODE (pass, node, NULL)
        if (!*oh_domain(pass, node) && oh_node_opset(pass, node) < to)
            oh_set_node_opset(pass, node, to);
}

static void adapt(Raise *raise, const Site *site)
{
    bool changed = false;
    oh_buffer steps = route_of(raise, site->node, site->from)->steps;
    for (size_t index = 0; index < steps.size / sizeof(Adapter); index++) {
        Outcome outcome = ((const Adapter *)steps.data)[index].adapt(site);
        if (outcome == REFUSED) {
            raise->refused = true;
            return;
        }
        changed |= outcome == ADAPTED;
    }
    if (changed)
        oh_applied(site->pass, site->node, "adapted to opset %d", site->to);
}

static void run(oh_pass *pass)
{
    Raise *raise = oh_alloc(pass, sizeof *raise);
    raise->pass = pass;
    raise->to = (int32_t)oh_param_int(pass, "opset");
    if (oh_opset(pass, oh_main_graph(pass), "") >= raise->to)
        return;

    OH_FOR_EACH_GRAPH (pass, graph)
        survey_graph(raise, graph);
    Site *sites = raise->sites.data;
    size_t count = raise->sites.size / sizeof *sites;
    for (size_t index = 0; index < count; index++) // now that every call is known
        if (oh_is_op(pass, sites[index].node, "Resize"))
            sites[index].sizes = references_list_presence(pass, oh_input(pass, sites[index].node, 3));
    relabel(pass, raise->to);
    for (size_t index = 0; index < count && !oh_failed(pass); index++)
        adapt(raise, &sites[index]);

    if (raise->refused)
        oh_fail(pass, "the model cannot be raised to opset %d with its meaning kept", raise->to);
    else if (raise->needs_allowzero)
        oh_note(pass, "in opset 13 only the first dimension of a flattened input may be 0 at run time; "
                      "--set softmax_adapter.opset=14 lifts that");
}

static void check(oh_pass *pass)
{
    long long opset = oh_param_int(pass, "opset");
    if (opset != 13 && opset != 14)
        oh_fail(pass, "'opset' must be 13 or 14, not %lld", opset);
}

static const oh_param_info params[] = {
    {"opset", OH_PARAM_INT, "13",
     .help = "the opset to raise the model to: 13, or 14 to keep every empty tensor working"},
};

OH_PLUGIN(.name = "softmax_adapter", .summary = "Raise the opset to 13 or 14, keeping what Softmax and the rest mean",
          .version = "1.0", .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET, .params = OH_LIST(params), .check = check,
          .run = run)

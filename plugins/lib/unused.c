// One search from the main graph, through subgraphs and calls, finds what is used. The model keeps each domain that a
// function uses, since runtimes inline functions. The default domain always stays, for the nodes that later passes add.
#include "unused.h"

#include "names.h"

#include <stdbool.h>

typedef struct Search {
    oh_pass *pass;
    Names *of_model;
    oh_buffer functions; // reached, but not yet searched
} Search;

static bool is_reached(Search *search, oh_graph function)
{
    const void *key[] = {search, function};
    return oh_recall(search->pass, (const void *)key, sizeof key);
}

static void search_graph(Search *search, oh_graph graph, Names *domains)
{
    oh_pass *pass = search->pass;
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        const char *domain = oh_domain(pass, node);
        if (*domain) {
            names_set(domains, domain, node);
            names_set(search->of_model, domain, node);
        }
        oh_graph callee = oh_callee(pass, node);
        if (callee && !is_reached(search, callee)) {
            const void *key[] = {search, callee};
            oh_remember(pass, (const void *)key, sizeof key, callee);
            oh_push(pass, &search->functions, callee);
        }
        OH_FOR_EACH_SUBGRAPH (pass, node, subgraph)
            search_graph(search, subgraph, domains);
    }
}

static void drop_imports(oh_pass *pass, oh_graph graph, Names *domains)
{
    int32_t count = 0;
    bool lists_default = false; // one import must be left; below IR version 3 that one may be only implied
    for (const char *domain = NULL; (domain = oh_opset_domain(pass, graph, count)); count++)
        lists_default |= !*domain;
    while (lists_default && count--) {
        const char *domain = oh_opset_domain(pass, graph, count);
        if (domain && *domain && !names_get(domains, domain)) {
            oh_applied(pass, NULL, "removed the unused import of '%s'", domain);
            oh_set_opset(pass, graph, domain, 0);
        }
    }
}

static bool has_any_to_lose(oh_pass *pass)
{
    OH_FOR_EACH_GRAPH (pass, graph)
        if (oh_function_of(pass, graph))
            return true;
    return oh_opset_domain(pass, oh_main_graph(pass), 1);
}

void unused_remove(oh_pass *pass)
{
    if (!has_any_to_lose(pass) || oh_has_hidden_nodes(pass))
        return;
    Search search = {.pass = pass, .of_model = names_new(pass)};
    search_graph(&search, oh_main_graph(pass), search.of_model);
    while (search.functions.size) {
        oh_graph function = oh_pop(&search.functions);
        Names *domains = names_new(pass);
        search_graph(&search, function, domains);
        drop_imports(pass, function, domains);
    }
    OH_FOR_EACH_GRAPH (pass, graph) {
        if (oh_function_of(pass, graph) == graph && !is_reached(&search, graph)) {
            oh_applied(pass, NULL, "removed the function '%s', which nothing calls", oh_name(pass, graph));
            oh_erase(pass, graph);
        }
    }
    drop_imports(pass, oh_main_graph(pass), search.of_model);
}

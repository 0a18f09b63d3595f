// A table of small graphs and what must be inferred for them.
#ifndef TESTS_SHAPE_RULES_RULE_CASES_H
#define TESTS_SHAPE_RULES_RULE_CASES_H

#include "fixture.h"

#include <string.h>

// `graph` is a graph's text from its inputs on. `expected` is the types of its outputs with spaces between, or "!" and
// part of the warning about its contradiction.
typedef struct RuleCase {
    int32_t opset;
    const char *graph;
    const char *expected;
} RuleCase;

static inline void check_inferred(Fixture *fixture, const RuleCase *row)
{
    const char *warnings = text_string(&fixture->warnings);
    Text types = {0};
    const Graph *graph = fixture->model->graph;
    for (size_t at = 0; at < graph->outputs.count; at++)
        text_format(&types, at ? " %s" : "%s",
                    fixture_type(fixture, name_text(graph->outputs.items[at]->use.value->name)));
    bool holds = row->expected[0] == '!' ? strstr(warnings, row->expected + 1) != NULL
                                         : !*warnings && strcmp(text_string(&types), row->expected) == 0;
    if (!holds)
        print_error("%s\n  expected %s\n  inferred %s\n%s", row->graph, row->expected, text_string(&types), warnings);
    text_free(&types);
    assert_true(holds);
}

// `domain` is the one that each row's opset is the version of.
static inline void check_rule_cases(const char *domain, const RuleCase *rows, size_t count)
{
    for (const RuleCase *row = rows; row < rows + count; row++)
        check_inferred(
            fixture_at(row->opset, "<ir_version: 8, opset_import: [\"%s\": %d]> g %s", domain, row->opset, row->graph),
            row);
}

// Defines a cmocka test from rows.
#define DOMAIN_CASES(name, domain, ...)                                                                                \
    static void name(void **state)                                                                                     \
    {                                                                                                                  \
        (void)state;                                                                                                   \
        static const RuleCase rows[] = {__VA_ARGS__};                                                                  \
        check_rule_cases(domain, rows, COUNT_OF(rows));                                                                \
    }

#define RULE_CASES(name, ...) DOMAIN_CASES(name, "", __VA_ARGS__)

#endif

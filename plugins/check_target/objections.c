// A network repeats its layers, so an objection is voiced once, at its first node. The report lists them all.
#include "objections.h"

typedef struct Objection {
    const Row *row;
    oh_node first;
    int64_t count;
    oh_buffer names; // as JSON
} Objection;

static void add_node(oh_pass *pass, oh_buffer *objections, const Row *row, oh_node node)
{
    uintptr_t key = (uintptr_t)row;
    Objection *objection = oh_recall(pass, &key, sizeof key);
    if (!objection) {
        objection = oh_alloc(pass, sizeof *objection);
        *objection = (Objection){.row = row, .first = node};
        oh_remember(pass, &key, sizeof key, objection);
        oh_push(pass, objections, objection);
    }
    objection->count++;
    oh_append_text(pass, &objection->names, ",", oh_json_string(pass, oh_name(pass, node)));
}

static void voice(oh_pass *pass, const Table *table, const Objection *objection, bool is_strict)
{
    static const char *const deeds[VERDICT_COUNT] = {
        [REFUSED] = "refuses it", [FALLS_BACK] = "leaves it to the CPU", [WRONG] = "may compute it wrongly"};
    const Row *row = objection->row;
    long long others = objection->count - 1;
    const char *more = others ? oh_format(pass, " (and %lld more like it)", others) : "";
    (is_strict ? oh_problem : oh_warn)(pass, objection->first, "%s %s%s%s%s%s%s", table->toolchain, deeds[row->verdict],
                                       more, *row->where ? ", since " : "", row->where, *row->cure ? ": " : "",
                                       row->cure);
}

static const char *as_json(oh_pass *pass, const Objection *objection)
{
    const Row *row = objection->row;
    return oh_format(pass, "{\"operator\":%s,\"verdict\":\"%s\",\"where\":%s,\"cure\":%s,\"nodes\":[%s]}",
                     oh_json_string(pass, full_operator_name(pass, objection->first)), verdict_names[row->verdict],
                     oh_json_string(pass, row->where), oh_json_string(pass, row->cure),
                     oh_buffer_text(&objection->names));
}

bool objections_check(oh_pass *pass, Table *table, bool is_strict)
{
    oh_buffer objections = {0}, json = {0};
    Names *untried = names_new(pass);
    OH_FOR_EACH_NODE (pass, node, NULL) {
        // A call stands for its function's body, which is checked in its turn.
        if (oh_callee(pass, node))
            continue;
        const char *name = full_operator_name(pass, node);
        const Row *first = names_get(table->rows, name), *row = first ? table_match(pass, table, first, node) : NULL;
        if (row && row->verdict != TAKES)
            add_node(pass, &objections, row, node);
        if (!first && !facts_is_fixed(pass, node) && !names_get(untried, name)) {
            names_set(untried, name, node);
            oh_note(pass, "the operator %s was not tried on %s", name, table->toolchain);
        }
    }
    Objection *const *items = (Objection *const *)objections.data;
    for (size_t index = 0; index < objections.size / sizeof(void *); index++) {
        voice(pass, table, items[index], is_strict);
        oh_append_text(pass, &json, ",", as_json(pass, items[index]));
    }
    oh_set_result(pass, "objections", oh_format(pass, "[%s]", oh_buffer_text(&json)));
    return !is_strict || !objections.size;
}

static const char *fact_text(oh_pass *pass, const Fact *fact)
{
    const char *value = fact->text ? fact->text : oh_format(pass, "%lld", (long long)fact->number);
    return oh_format(pass, "%s%s%s=%s", fact->name, *fact->aspect ? "." : "", fact->aspect, value);
}

void objections_describe(oh_pass *pass)
{
    oh_buffer nodes = {0}, memory = {0};
    OH_FOR_EACH_NODE (pass, node, NULL) {
        oh_buffer facts = {0};
        for (const Fact *fact = facts_of(pass, node, NULL, NULL, &memory); fact->name; fact++)
            oh_append_text(pass, &facts, ",", oh_json_string(pass, fact_text(pass, fact)));
        oh_append_text(pass, &nodes, ",",
                       oh_format(pass, "{\"node\":%s,\"operator\":%s,\"facts\":[%s]}",
                                 oh_json_string(pass, oh_name(pass, node)),
                                 oh_json_string(pass, full_operator_name(pass, node)), oh_buffer_text(&facts)));
    }
    oh_set_result(pass, "nodes", oh_format(pass, "[%s]", oh_buffer_text(&nodes)));
}

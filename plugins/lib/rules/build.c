#include "build.h"

#include "draft.h"
#include "lib/calls.h"
#include "meanings.h"

static int32_t element_of_result(const Match *match)
{
    return only_element(match_elements(match, match->values[match->rule->matched->index]));
}

void build_in_place(oh_pass *pass, oh_node node, const char *domain, const char *op_type, int32_t input_count,
                    const oh_value *inputs)
{
    for (const char *name = NULL; (name = oh_attribute_name(pass, node, 0));)
        oh_remove_attribute(pass, node, name);
    oh_set_operator(pass, node, domain, op_type, NULL);
    int32_t old_count = oh_input_count(pass, node);
    for (int32_t index = 0; index < old_count || index < input_count; index++)
        oh_set_input(pass, node, index, index < input_count ? inputs[index] : NULL);
    for (int32_t index = oh_output_count(pass, node) - 1; index > 0; index--)
        oh_set_output(pass, node, index, NULL);
}

static oh_value emit(Builder *builder, const Draft *draft)
{
    oh_pass *pass = builder->pass;
    oh_node node = builder->match->root;
    if (*draft->call->domain)
        oh_import(pass, builder->graph, draft->call->domain, draft->opset);
    if (draft->call == builder->match->rule->made->definition)
        build_in_place(pass, node, draft->call->domain, draft->call->text, draft->input_count, draft->inputs);
    else
        node = oh_add_node(pass, node, draft->call->domain, draft->call->text, draft->input_count, draft->inputs, 1);
    for (int32_t index = 1; draft->schema && index < draft->schema->least_outputs; index++)
        oh_new_output(pass, node, index);
    for (int32_t index = 0; index < draft->attribute_count; index++)
        oh_set_attribute(pass, node, &draft->attributes[index]);
    oh_push(pass, builder->nodes, node);
    return oh_output(pass, node, 0);
}

// A domain that the model lacks is imported at its first version.
static int32_t opset_for(const Builder *builder, const char *domain)
{
    int32_t own = oh_opset(builder->pass, builder->graph, domain);
    int32_t of_model = oh_opset(builder->pass, oh_main_graph(builder->pass), domain);
    return own || !*domain ? own : of_model ? of_model : 1;
}

static bool is_available(Builder *builder, const Draft *draft)
{
    const Term *call = draft->call;
    if (call->newest)
        return (draft->schema && !(draft->schema->traits & SCHEMA_DEPRECATED)) ||
               MISMATCH(builder->match, "opset %d has no %s", draft->opset, call->text);
    return !oh_function_of(builder->pass, builder->graph) ||
           !function_exists(builder->pass, call->domain, call->text) ||
           MISMATCH(builder->match, "a call of %s inside a function might be recursive", call->text);
}

// Leaving these out lets one rule widen a float16 and take a float as it is.
static bool is_idle_cast(const Builder *builder, const Draft *draft)
{
    const Term *call = draft->call;
    return draft->schema && strcmp(call->text, "Cast") == 0 && call->count == 2 &&
           call->operands[0]->sort == SORT_TENSOR && draft->first == draft->target &&
           call != builder->match->rule->made->definition;
}

static bool make(Builder *builder, const Term *term, int32_t expected, Made *made);

static bool make_call(Builder *builder, const Term *call, int32_t expected, Made *made)
{
    Draft draft = {.call = call, .opset = opset_for(builder, call->domain), .expected = expected, .axis = 1};
    draft.schema = term_schema(call, draft.opset);
    if (!is_available(builder, &draft))
        return false;
    for (int32_t index = 0; index < call->count; index++) {
        if (call->operands[index]->sort != SORT_TENSOR)
            continue;
        Slot slot = slot_of(call, draft.schema, index);
        if (slot.input < 0)
            return MISMATCH(builder->match, "at opset %d, %s has no input '%s'", draft.opset, call->text, slot.name);
        if (!make(builder, call->operands[index], draft_expected_of(&draft, slot.input), made) ||
            !draft_add_input(builder, &draft, slot.input, *made))
            return false;
    }
    for (int32_t index = 0; index < call->count; index++) {
        const Term *term = call->operands[index];
        if (term->sort != SORT_TENSOR && !term_is_absent(term) &&
            !draft_add_datum(builder, &draft, term, slot_of(call, draft.schema, index)))
            return false;
    }
    if (!draft_finish(builder, &draft))
        return false;
    if (is_idle_cast(builder, &draft))
        return true; // `made` is its input
    *made = (Made){builder->nodes ? emit(builder, &draft) : NULL, draft_elements(&draft)};
    return true;
}

static bool make(Builder *builder, const Term *term, int32_t expected, Made *made)
{
    Match *match = builder->match;
    if (term->kind == TERM_CALL)
        return make_call(builder, term, expected, made);
    if (term->sort != SORT_TENSOR)
        return draft_constant(builder, term, element_of_result(match), &made->value);
    const Variable *variable = term->variable;
    Made *known = &builder->made[variable->index];
    if (!(builder->done & variable_bit(variable))) {
        if (variable->kind != NAME_MADE)
            *known = (Made){match->values[variable->index], match_elements(match, match->values[variable->index])};
        else if (!make(builder, variable->definition, expected, known))
            return false;
    }
    builder->done |= variable_bit(variable);
    *made = *known;
    return true;
}

static bool make_side(Match *match, oh_buffer *nodes, Made *result)
{
    Builder builder = {
        .pass = match->pass, .match = match, .graph = oh_graph_of(match->pass, match->root), .nodes = nodes};
    match->item_steps = 0;
    if (!make(&builder, match->rule->made->definition, element_of_result(match), result))
        return false;
    uint64_t difference = nodes || match->rule->reads_opset ? 0 : builder.meanings ^ match->trail.meanings;
    return !difference || MISMATCH(match, "%s, and the rule does not test 'opset'", meanings_text(difference));
}

bool build_is_possible(Match *match)
{
    Made result = {0};
    return make_side(match, NULL, &result);
}

oh_value build(Match *match, oh_buffer *nodes, uint64_t *elements)
{
    Made result = {0};
    if (!make_side(match, nodes, &result))
        oh_misuse(match->pass, "the rule '%s' could be rehearsed, but not made", match->rule->name);
    *elements = result.elements;
    return result.value;
}

#include "build.h"

#include "lib/calls.h"
#include "lib/numbers.h"
#include "meanings.h"

enum {
    MOST_TYPE_VARIABLES = 16
};

typedef struct Made {
    oh_value value;    // NULL in a rehearsal, unless the left side matched it
    uint64_t elements; // empty for the result of an operator that is not ONNX's, which is taken on trust
} Made;

typedef struct Builder {
    oh_pass *pass;
    Match *match;
    oh_graph graph;
    oh_buffer *nodes; // NULL in a rehearsal
    uint64_t meanings;
    uint64_t done; // the statements in `made`
    Made made[MOST_NAMES];
} Builder;

// A node in the making.
typedef struct Draft {
    const Term *call;
    const Schema *schema;
    int32_t opset, input_count, attribute_count;
    int32_t expected; // the element type that its reader needs, or 0
    int64_t axis;
    oh_value inputs[2 * MOST_OPERANDS];
    uint32_t filled; // which of those
    oh_attribute attributes[2 * MOST_OPERANDS];
    uint64_t first, target, variables[MOST_TYPE_VARIABLES]; // the types of its first tensor, of `to`, and of T, T1...
} Draft;

static int32_t element_of_result(const Match *match)
{
    return only_element(match_elements(match, match->values[match->rule->matched->index]));
}

static bool make_constant(Builder *builder, const Term *term, int32_t element, bool is_list, oh_value *value)
{
    Match *match = builder->match;
    const Datum *datum = &match->found;
    uint64_t data[MOST_ITEMS];
    if (!element_size(element))
        return MISMATCH(match, "it is not known what element type '%s' should have", term_text(match->pass, term));
    for (int32_t index = 0; index < datum->count; index++)
        if (!number_to(datum->items[index], element, data, (size_t)index))
            return MISMATCH(match, "%s does not fit its element type", datum_text(match->pass, datum));
    if (builder->nodes)
        *value = oh_small_constant(builder->pass, builder->graph, element, is_list ? datum->count : -1, data,
                                   (size_t)datum->count * element_size(element));
    return true;
}

static bool has_only_wholes(const Datum *datum)
{
    for (int32_t index = 0; index < datum->count; index++)
        if (datum->items[index].is_real)
            return false;
    return true;
}

static bool add_input(Builder *builder, Draft *draft, int32_t index, Made made)
{
    const SchemaOperand *operand = draft->schema ? schema_input(draft->schema, index) : NULL;
    if (operand) {
        uint64_t *shared =
            &draft->variables[operand->flags & OPERAND_MIXED ? 0 : operand->variable % MOST_TYPE_VARIABLES];
        if (made.elements & ~elements_of_operand(operand))
            return MISMATCH(builder->match, "at opset %d, %s is not known to take the element type of its input '%s'",
                            draft->opset, draft->call->text, operand->name);
        if (shared != draft->variables && *shared && made.elements && !(*shared & made.elements))
            return MISMATCH(builder->match, "the inputs of %s would differ in type", draft->call->text);
        if (shared != draft->variables && made.elements)
            *shared = *shared ? *shared & made.elements : made.elements;
    }
    draft->first = draft->filled ? draft->first : made.elements;
    draft->filled |= 1U << index;
    draft->inputs[index] = made.value;
    draft->input_count = index < draft->input_count ? draft->input_count : index + 1;
    return true;
}

// A number takes the type of the inputs that it must agree with. Where it is free, it is an int64 if it may be an
// index, and else follows the first tensor.
static int32_t element_for(const Builder *builder, const Draft *draft, int32_t index)
{
    const SchemaOperand *operand = draft->schema ? schema_input(draft->schema, index) : NULL;
    if (!operand)
        return has_only_wholes(&builder->match->found) ? OH_INT64 : only_element(draft->first);
    uint64_t shared = draft->variables[operand->variable % MOST_TYPE_VARIABLES];
    if (shared || only_element(operand->elements))
        return only_element(shared ? shared : operand->elements);
    if (!operand_takes(operand, OH_FLOAT))
        return OH_INT64;
    if (operand->variable == draft->schema->outputs[0].variable &&
        (draft->expected || draft->call == builder->match->rule->made->definition))
        return draft->expected;
    return operand_takes(operand, only_element(draft->first)) ? only_element(draft->first) : OH_FLOAT;
}

static bool add_attribute(Builder *builder, Draft *draft, const char *name)
{
    Match *match = builder->match;
    const Datum *datum = &match->found;
    bool is_list = datum->sort == SORT_NUMBERS;
    int32_t kind = datum->sort == SORT_TEXT ? OH_ATTRIBUTE_STRING
                   : has_only_wholes(datum) ? (is_list ? OH_ATTRIBUTE_INTS : OH_ATTRIBUTE_INT)
                                            : (is_list ? OH_ATTRIBUTE_FLOATS : OH_ATTRIBUTE_FLOAT);
    kind = draft->schema ? schema_attribute(draft->schema, name)->fallback.kind : kind;
    int32_t element = kind == OH_ATTRIBUTE_INT || kind == OH_ATTRIBUTE_INTS ? OH_INT64 : OH_FLOAT;
    int64_t rehearsed[MOST_ITEMS];
    void *items =
        builder->nodes ? oh_alloc(builder->pass, sizeof(oh_bytes) + datum->count * sizeof(int64_t)) : rehearsed;
    bool fits = (kind == OH_ATTRIBUTE_STRING) == (datum->sort == SORT_TEXT) &&
                (kind == OH_ATTRIBUTE_INTS || kind == OH_ATTRIBUTE_FLOATS || (kind <= OH_ATTRIBUTE_STRING && !is_list));
    for (int32_t index = 0; index < datum->count; index++)
        fits &= number_to(datum->items[index], element, items, (size_t)index);
    if (!fits || (kind == OH_ATTRIBUTE_STRING && !meaning_has_word(draft->schema, draft->opset, datum->text)))
        return MISMATCH(match, "at opset %d, '%s' of %s cannot be %s", draft->opset, name, draft->call->text,
                        datum_text(match->pass, datum));
    if (kind == OH_ATTRIBUTE_STRING && builder->nodes)
        *(oh_bytes *)items = (oh_bytes){datum->text, strlen(datum->text)};
    if (strcmp(name, "to") == 0 && kind == OH_ATTRIBUTE_INT)
        draft->target = ELEMENT((uint64_t)number_as_double(datum->items[0]) % 64);
    if (strcmp(name, "axis") == 0 && kind == OH_ATTRIBUTE_INT)
        number_as_whole(datum->items[0], &draft->axis);
    draft->attributes[draft->attribute_count++] =
        (oh_attribute){name, kind, kind == OH_ATTRIBUTE_STRING ? 1 : datum->count, builder->nodes ? items : NULL, NULL};
    return true;
}

// What an opset lacks may be left out if the opset behaves that way anyway.
static bool can_leave_out(Builder *builder, const Draft *draft, const char *name)
{
    Match *match = builder->match;
    bool is_default = meaning_of_missing(draft->call, draft->schema, name, &match->wanted) &&
                      datum_equal(match->pass, &match->wanted, &match->found);
    bool are_unit_steps = strcmp(name, "steps") == 0 || strcmp(name, "dilations") == 0;
    for (int32_t index = 0; index < match->found.count; index++)
        are_unit_steps &= number_is(match->found.items[index], 1);
    return is_default || are_unit_steps ||
           MISMATCH(match, "at opset %d, %s has no '%s'", draft->opset, draft->call->text, name);
}

// The rank of a call's first input, if the left side matched that; else -1.
static int32_t rank_of_data(const Builder *builder, const Draft *draft)
{
    const Term *data = draft->call->operands[0];
    bool is_matched = data->kind == TERM_NAME && data->sort == SORT_TENSOR && data->variable->kind != NAME_MADE;
    return is_matched ? oh_rank_of(builder->pass, draft->inputs[0]) : -1;
}

// Negative axes came with opset 11.
static bool fit_axes(Builder *builder, const Draft *draft, const char *name)
{
    Datum *axes = &builder->match->found;
    if (*draft->call->domain || draft->opset >= 11 || (strcmp(name, "axis") != 0 && strcmp(name, "axes") != 0))
        return true;
    int32_t rank = rank_of_data(builder, draft);
    for (Number *axis = axes->items; axis < axes->items + axes->count; axis++) {
        if (axis->whole.number < 0 && rank < 0)
            return MISMATCH(builder->match, "opset %d has no negative axes", draft->opset);
        if (axis->whole.number < 0)
            axis->whole.number += rank + (strcmp(draft->call->text, "Unsqueeze") == 0 ? axes->count : 0);
    }
    return true;
}

static bool evaluate_known(Match *match, const Term *term)
{
    return evaluate_datum(match, term, &match->found) ||
           MISMATCH(match, "'%s' is not known", term_text(match->pass, term));
}

static bool add_datum(Builder *builder, Draft *draft, const Term *term, Slot slot)
{
    if (!evaluate_known(builder->match, term) || !fit_axes(builder, draft, slot.name))
        return false;
    if (slot.is_attribute)
        return add_attribute(builder, draft, slot.name);
    if (slot.input < 0)
        return can_leave_out(builder, draft, slot.name);
    int32_t element = element_for(builder, draft, slot.input);
    bool is_list = term->sort == SORT_NUMBERS || strcmp(draft->call->text, "TopK") == 0;
    Made made = {NULL, ELEMENT(element)};
    return make_constant(builder, term, element, is_list, &made.value) && add_input(builder, draft, slot.input, made);
}

// Before opset 7, and for Max and its kin before 8, operands were not broadcast as the rule's author means them to be.
static bool broadcasts(const Builder *builder, const Draft *draft)
{
    const Schema *schema = draft->schema;
    bool is_old = schema_attribute(schema, "broadcast") || (schema->traits & SCHEMA_COMMUTATIVE && draft->opset < 8 &&
                                                            schema->inputs[0].flags & OPERAND_VARIADIC);
    for (int32_t index = 0; is_old && index < draft->input_count; index++)
        if (!oh_same_shape(builder->pass, oh_type_of(builder->pass, draft->inputs[0]),
                           oh_type_of(builder->pass, draft->inputs[index])))
            return false;
    return true;
}

// Resize's `roi` and `scales` became optional with opset 13. Before that, an empty tensor stands for none.
static void fill_gaps(Builder *builder, Draft *draft)
{
    if (strcmp(draft->schema->op_type, "Resize") != 0 || draft->schema->since != 11)
        return;
    for (int32_t index = 1; index <= 2; index++) {
        if (draft->filled >> index & 1)
            continue;
        oh_value empty = builder->nodes ? oh_small_constant(builder->pass, builder->graph, OH_FLOAT, 0, "", 0) : NULL;
        add_input(builder, draft, index, (Made){empty, ELEMENT(OH_FLOAT)});
    }
}

static bool is_complete(Builder *builder, const Draft *draft)
{
    const Schema *schema = draft->schema;
    const char *missing = NULL;
    for (int32_t index = 0; index < schema->least_inputs; index++)
        if (!(draft->filled >> index & 1) && !(schema_input(schema, index)->flags & OPERAND_OPTIONAL))
            missing = schema_input(schema, index)->name;
    for (int32_t index = 0; index < schema->attribute_count; index++) {
        bool is_set = !schema->attributes[index].required;
        for (int32_t set = 0; set < draft->attribute_count; set++)
            is_set |= strcmp(draft->attributes[set].name, schema->attributes[index].fallback.name) == 0;
        missing = is_set ? missing : schema->attributes[index].fallback.name;
    }
    if (missing)
        return MISMATCH(builder->match, "at opset %d, %s needs '%s'", draft->opset, schema->op_type, missing);
    if (draft->target & ~schema->outputs[0].elements)
        return MISMATCH(builder->match, "at opset %d, %s cannot give that type", draft->opset, schema->op_type);
    return builder->nodes || broadcasts(builder, draft) ||
           MISMATCH(builder->match, "at opset %d, %s does not broadcast", draft->opset, schema->op_type);
}

static uint64_t elements_of_result(const Draft *draft)
{
    if (!draft->schema)
        return 0;
    if (strcmp(draft->schema->op_type, "ConstantOfShape") == 0)
        return ELEMENT(OH_FLOAT); // a rule cannot give it a `value`
    const SchemaOperand *output = &draft->schema->outputs[0];
    uint64_t shared = draft->variables[output->variable % MOST_TYPE_VARIABLES];
    return draft->target ? draft->target : shared ? shared : elements_of_operand(output);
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

// The element type that an input must have, as far as the inputs before it and the node's reader tell; else 0.
static int32_t expected_of(const Draft *draft, int32_t index)
{
    const SchemaOperand *operand = draft->schema ? schema_input(draft->schema, index) : NULL;
    if (!operand || !operand->variable || operand->flags & OPERAND_MIXED)
        return 0;
    uint64_t shared = draft->variables[operand->variable % MOST_TYPE_VARIABLES];
    return shared                                                    ? only_element(shared)
           : operand->variable == draft->schema->outputs[0].variable ? draft->expected
                                                                     : 0;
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

static bool make(Builder *builder, const Term *term, int32_t expected, Made *made);

// The tensors come first, since the numbers take their types from them.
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
        if (!make(builder, call->operands[index], expected_of(&draft, slot.input), made) ||
            !add_input(builder, &draft, slot.input, *made))
            return false;
    }
    for (int32_t index = 0; index < call->count; index++) {
        const Term *term = call->operands[index];
        if (term->sort != SORT_TENSOR && !term_is_absent(term) &&
            !add_datum(builder, &draft, term, slot_of(call, draft.schema, index)))
            return false;
    }
    if (draft.schema)
        fill_gaps(builder, &draft);
    if (draft.schema && !is_complete(builder, &draft))
        return false;
    builder->meanings |= meanings_of(call, draft.schema, draft.axis,
                                     meaning_flattens(draft.schema) ? rank_of_data(builder, &draft) : -1);
    *made = (Made){builder->nodes ? emit(builder, &draft) : NULL, elements_of_result(&draft)};
    return true;
}

static bool make(Builder *builder, const Term *term, int32_t expected, Made *made)
{
    Match *match = builder->match;
    if (term->kind == TERM_CALL)
        return make_call(builder, term, expected, made);
    if (term->sort != SORT_TENSOR)
        return evaluate_known(match, term) &&
               make_constant(builder, term, element_of_result(match), term->sort == SORT_NUMBERS, &made->value);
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

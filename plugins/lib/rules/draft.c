#include "draft.h"

#include "lib/numbers.h"
#include "meanings.h"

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

bool draft_add_input(Builder *builder, Draft *draft, int32_t index, Made made)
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
            axis->whole.number += rank + (call_inserts_axes(draft->call) ? axes->count : 0);
    }
    return true;
}

static bool evaluate_known(Match *match, const Term *term)
{
    return evaluate_datum(match, term, &match->found) ||
           MISMATCH(match, "'%s' is not known", term_text(match->pass, term));
}

bool draft_add_datum(Builder *builder, Draft *draft, const Term *term, Slot slot)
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
    return make_constant(builder, term, element, is_list, &made.value) &&
           draft_add_input(builder, draft, slot.input, made);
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
        draft_add_input(builder, draft, index, (Made){empty, ELEMENT(OH_FLOAT)});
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

uint64_t draft_elements(const Draft *draft)
{
    if (!draft->schema)
        return 0;
    if (strcmp(draft->schema->op_type, "ConstantOfShape") == 0)
        return ELEMENT(OH_FLOAT); // a rule cannot give it a `value`
    const SchemaOperand *output = &draft->schema->outputs[0];
    uint64_t shared = draft->variables[output->variable % MOST_TYPE_VARIABLES];
    return draft->target ? draft->target : shared ? shared : elements_of_operand(output);
}

int32_t draft_expected_of(const Draft *draft, int32_t index)
{
    const SchemaOperand *operand = draft->schema ? schema_input(draft->schema, index) : NULL;
    if (!operand || !operand->variable || operand->flags & OPERAND_MIXED)
        return 0;
    uint64_t shared = draft->variables[operand->variable % MOST_TYPE_VARIABLES];
    return shared                                                    ? only_element(shared)
           : operand->variable == draft->schema->outputs[0].variable ? draft->expected
                                                                     : 0;
}

bool draft_finish(Builder *builder, Draft *draft)
{
    if (!draft->schema)
        return true;
    fill_gaps(builder, draft);
    int32_t rank = meaning_flattens(draft->schema) ? rank_of_data(builder, draft) : -1;
    builder->meanings |= meanings_of(draft->call, draft->schema, draft->axis, rank);
    return is_complete(builder, draft);
}

bool draft_constant(Builder *builder, const Term *term, int32_t element, oh_value *value)
{
    return evaluate_known(builder->match, term) &&
           make_constant(builder, term, element, term->sort == SORT_NUMBERS, value);
}

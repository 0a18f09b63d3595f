// Describes a node in a few words, which are coarse enough that what a compiler did to one node holds for others that
// are described alike. The script that makes the tables gets its facts from here too.
#include "facts.h"

#include "lib/nodes.h"
#include "lib/numbers.h"

enum {
    MOST_ELEMENTS = 256, // of a constant that is read
    MOST_READERS = 256
};

// Where a value comes from. A node's results come from the last of these that it reads.
typedef enum Origin {
    FIXED,
    UNKNOWN,
    COMPUTED
} Origin;

// A value's tag points to one of the first. A node's says that it reads only what is fixed, or that its subgraphs read
// weights from outside; one with subgraphs is never fixed.
static char origin_tags[COMPUTED + 1], fixed_tag, outer_weight_tag;

static Origin origin_of(oh_pass *pass, oh_value value)
{
    const char *tag = value ? oh_tag(pass, value) : NULL;
    return tag ? (Origin)(tag - origin_tags) : FIXED;
}

static Origin origin_of_inputs(oh_pass *pass, oh_node node)
{
    // A random operator, a subgraph or an unknown operator may make data of nothing.
    Origin origin = node_has_traits(pass, node, SCHEMA_PURE) ? FIXED : node_schema(pass, node) ? COMPUTED : UNKNOWN;
    for (int32_t index = 0; index < oh_input_count(pass, node); index++) {
        Origin next = origin_of(pass, oh_input(pass, node, index));
        origin = next > origin ? next : origin;
    }
    return origin;
}

bool facts_is_fixed(oh_pass *pass, oh_node node)
{
    return oh_tag(pass, node) == &fixed_tag;
}

static void mark_outer_weights(oh_pass *pass, oh_graph graph, oh_node node)
{
    for (int32_t index = 0; index < oh_input_count(pass, node); index++) {
        oh_value input = oh_input(pass, node, index);
        if (!oh_constant(pass, input))
            continue;
        for (oh_graph at = graph; at != oh_graph_of(pass, input) && oh_owner(pass, at); at = oh_graph_of(pass, at))
            oh_set_tag(pass, oh_owner(pass, at), &outer_weight_tag);
    }
}

void facts_prepare(oh_pass *pass)
{
    OH_FOR_EACH_GRAPH (pass, graph) {
        for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++) {
            oh_value input = oh_graph_input(pass, graph, index);
            // Compilers differ on whether an input with a default is a weight.
            bool is_unknown = oh_function_of(pass, graph) == graph || oh_initializer(pass, input);
            oh_set_tag(pass, input, &origin_tags[is_unknown ? UNKNOWN : COMPUTED]);
        }
        OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
            static const char *const measures[] = {"Shape", "Size"};
            Origin origin = origin_of_inputs(pass, node);
            if (origin == FIXED)
                oh_set_tag(pass, node, &fixed_tag);
            else if (node_is_among(pass, node, measures, sizeof measures / sizeof *measures))
                origin = FIXED;
            else if (oh_callee(pass, node))
                origin = UNKNOWN;
            for (int32_t index = 0; index < oh_output_count(pass, node); index++)
                if (oh_output(pass, node, index))
                    oh_set_tag(pass, oh_output(pass, node, index), &origin_tags[origin]);
            if (oh_owner(pass, graph))
                mark_outer_weights(pass, graph, node);
        }
    }
}

const char *full_operator_name(oh_pass *pass, oh_node node)
{
    const char *domain = oh_domain(pass, node);
    return *domain ? oh_format(pass, "%s.%s", domain, oh_op_type(pass, node)) : oh_op_type(pass, node);
}

typedef struct Describer {
    oh_pass *pass;
    oh_node node;
    const char *name, *aspect; // of the facts that are wanted, or NULL for all
    oh_buffer *facts;
} Describer;

static bool is_wanted(const Describer *describer, const char *name)
{
    return !describer->name || (*describer->name == *name && strcmp(describer->name, name) == 0);
}

static bool wants_aspect(const Describer *describer, const char *aspect)
{
    return !describer->name || (*describer->aspect == *aspect && strcmp(describer->aspect, aspect) == 0);
}

static void add_if_wanted(Describer *describer, Fact fact)
{
    if (wants_aspect(describer, fact.aspect) && is_wanted(describer, fact.name))
        oh_append(describer->pass, describer->facts, &fact, sizeof fact);
}

static void state(Describer *describer, const char *name, const char *aspect, const char *text)
{
    add_if_wanted(describer, (Fact){name, aspect, text, 0});
}

static void state_number(Describer *describer, const char *name, const char *aspect, int64_t number)
{
    add_if_wanted(describer, (Fact){name, aspect, NULL, number});
}

static const char *kind_of_numbers(int32_t element, const void *data, size_t count)
{
    size_t zeros = 0, ones = 0, negatives = 0;
    for (size_t index = 0; index < count; index++) {
        double number = number_load(element, data, index);
        zeros += number == 0;
        ones += number == 1;
        negatives += number < 0;
    }
    return zeros == count ? "zeros" : ones == count ? "ones" : negatives ? "negative" : "positive";
}

static void describe_numbers(Describer *describer, const char *name, int32_t element, const void *data, size_t count)
{
    state(describer, name, "values", kind_of_numbers(element, data, count));
    size_t half = count / 2 * element_size(element);
    if (strcmp(name, "pads") == 0 && half)
        state(describer, name, "ends", memcmp(data, (const char *)data + half, half) ? "unequal" : "equal");
}

static void describe_constant(Describer *describer, const char *name, oh_tensor tensor)
{
    oh_pass *pass = describer->pass;
    oh_tensor values, indices;
    int32_t element = oh_element_of(pass, tensor);
    if (!element_size(element) || oh_sparse_parts(pass, tensor, &values, &indices))
        return;
    uint64_t size = oh_tensor_size(pass, tensor), count = size / element_size(element);
    if (!count || count > MOST_ELEMENTS)
        return;
    double data[MOST_ELEMENTS];
    oh_read_tensor(pass, tensor, 0, size, data);
    describe_numbers(describer, name, element, data, count);
}

// As in float16. The text is made once for each element type.
static const char *element_name(oh_pass *pass, oh_type type)
{
    int32_t element = oh_type_element(pass, type);
    char *name = oh_recall(pass, &element, sizeof element);
    if (!name) {
        const char *text = oh_type_text(pass, type);
        size_t length = strcspn(text, "[");
        name = memcpy(oh_alloc(pass, length + 1), text, length);
        oh_remember(pass, &element, sizeof element, name);
    }
    return name;
}

static void describe_type(Describer *describer, const char *name, oh_value value)
{
    oh_pass *pass = describer->pass;
    oh_type type = oh_type_of(pass, value);
    int32_t rank = oh_type_rank(pass, type);
    if (wants_aspect(describer, "type") && oh_type_kind(pass, type) == OH_TENSOR_TYPE && oh_type_element(pass, type))
        state(describer, name, "type", element_name(pass, type));
    if (rank < 0)
        return;
    state_number(describer, name, "rank", rank);
    oh_dim size = wants_aspect(describer, "size") ? oh_dim_product(pass, type, 0, rank) : oh_unknown();
    if (oh_is_number(size))
        state(describer, name, "size", size.number == 0 ? "empty" : size.number == 1 ? "one" : "many");
}

static void describe_input(Describer *describer, const char *name, oh_value value)
{
    oh_pass *pass = describer->pass;
    if (oh_constant(pass, value)) {
        state(describer, name, "", "constant");
        if (wants_aspect(describer, "values") || wants_aspect(describer, "ends"))
            describe_constant(describer, name, oh_constant(pass, value));
    } else if (origin_of(pass, value) == COMPUTED) {
        state(describer, name, "", "computed");
        state(describer, name, "edge", oh_is_graph_input(pass, value) ? "yes" : "no");
    }
    if (wants_aspect(describer, "from") && oh_producer(pass, value))
        state(describer, name, "from", full_operator_name(pass, oh_producer(pass, value)));
}

// The operator of a value's readers, if there are few and they all have the same one.
static const char *common_reader(oh_pass *pass, oh_value value)
{
    oh_use uses[MOST_READERS];
    int32_t count = oh_use_count(pass, value);
    if (!count || count > MOST_READERS)
        return NULL;
    oh_get_uses(pass, value, uses, count);
    for (int32_t index = 0; index < count; index++)
        if (!uses[index].node || strcmp(oh_op_type(pass, uses[index].node), oh_op_type(pass, uses[0].node)) != 0)
            return NULL;
    return full_operator_name(pass, uses[0].node);
}

static void describe_output(Describer *describer, const char *name, oh_value value)
{
    oh_pass *pass = describer->pass;
    const char *reader = wants_aspect(describer, "to") ? common_reader(pass, value) : NULL;
    state(describer, name, "", oh_use_count(pass, value) ? "used" : "unused");
    state(describer, name, "edge", oh_is_graph_output(pass, value) ? "yes" : "no");
    if (reader)
        state(describer, name, "to", reader);
}

// Returns whether any has the wanted name.
static bool describe_operands(Describer *describer, const Schema *schema, bool are_inputs)
{
    oh_pass *pass = describer->pass;
    bool is_found = false;
    int32_t count = (are_inputs ? oh_input_count : oh_output_count)(pass, describer->node);
    int32_t listed = !schema ? 0 : are_inputs ? schema->input_count : schema->output_count;
    for (int32_t index = 0; index < count || index < listed; index++) {
        const SchemaOperand *operand = schema ? (are_inputs ? schema_input : schema_output)(schema, index) : NULL;
        const char *name = operand ? operand->name : oh_format(pass, are_inputs ? "input%d" : "output%d", index);
        if (!is_wanted(describer, name))
            continue;
        is_found = true;
        oh_value value = (are_inputs ? oh_input : oh_output)(pass, describer->node, index);
        if (value) {
            (are_inputs ? describe_input : describe_output)(describer, name, value);
            describe_type(describer, name, value);
        } else {
            state(describer, name, "", "absent");
        }
    }
    return is_found;
}

static void describe_axis(Describer *describer, int64_t axis)
{
    oh_value data = oh_input(describer->pass, describer->node, 0);
    int32_t rank = data ? oh_rank_of(describer->pass, data) : -1;
    if (axis == -1 || (rank > 0 && axis == rank - 1))
        state(describer, "axis", "place", "last");
    else if (rank > 0)
        state(describer, "axis", "place", axis == 0 || axis == -rank ? "first" : "inner");
}

static const char *joined_strings(oh_pass *pass, const oh_attribute *attribute)
{
    oh_buffer text = {0};
    for (const oh_bytes *item = attribute->items; item < (const oh_bytes *)attribute->items + attribute->count; item++)
        oh_append_text(pass, &text, ",", oh_format(pass, "%.*s", (int)item->size, (const char *)item->data));
    return oh_buffer_text(&text);
}

static void describe_attribute(Describer *describer, const oh_attribute *attribute, const SchemaAttribute *known)
{
    oh_pass *pass = describer->pass;
    const char *name = attribute->name;
    if (attribute->reference || !attribute->count)
        return;
    if (attribute->kind == OH_ATTRIBUTE_INT) {
        state_number(describer, name, "", *(const int64_t *)attribute->items);
        if (strcmp(name, "axis") == 0)
            describe_axis(describer, *(const int64_t *)attribute->items);
    } else if (attribute->kind == OH_ATTRIBUTE_STRING || attribute->kind == OH_ATTRIBUTE_STRINGS) {
        state(describer, name, "", joined_strings(pass, attribute));
    } else if (attribute->kind == OH_ATTRIBUTE_GRAPH) {
        state(describer, "weights", "", oh_tag(pass, describer->node) == &outer_weight_tag ? "outer" : "own");
    } else {
        bool is_default = attribute->kind == OH_ATTRIBUTE_FLOAT && known && known->has_default &&
                          known->fallback.kind == OH_ATTRIBUTE_FLOAT &&
                          *(const float *)attribute->items == *(const float *)known->fallback.items;
        state(describer, name, "", is_default ? "default" : "given");
        if (attribute->kind == OH_ATTRIBUTE_INTS)
            describe_numbers(describer, name, OH_INT64, attribute->items, (size_t)attribute->count);
    }
}

static void describe_attributes(Describer *describer, const Schema *schema)
{
    oh_pass *pass = describer->pass;
    oh_node node = describer->node;
    for (int32_t index = 0; oh_attribute_name(pass, node, index); index++) {
        oh_attribute attribute = oh_get_attribute(pass, node, oh_attribute_name(pass, node, index));
        if (attribute.name)
            describe_attribute(describer, &attribute, schema ? schema_attribute(schema, attribute.name) : NULL);
    }
    for (int32_t index = 0; schema && index < schema->attribute_count; index++) {
        const SchemaAttribute *known = &schema->attributes[index];
        if (oh_has_attribute(pass, node, known->fallback.name))
            continue;
        if (known->has_default)
            describe_attribute(describer, &known->fallback, known);
        else
            state(describer, known->fallback.name, "", "absent");
    }
}

const Fact *facts_of(oh_pass *pass, oh_node node, const char *name, const char *aspect, oh_buffer *memory)
{
    Describer describer = {pass, node, name, aspect, memory};
    memory->size = 0;
    const Schema *schema = node_schema(pass, node);
    if (schema)
        state_number(&describer, "version", "", schema->since);
    if (is_wanted(&describer, "operands") && facts_is_fixed(pass, node))
        state(&describer, "operands", "", "fixed");
    // A Loop's inputs are a count, a condition and the carried values. Its outputs are those values, then the stacked
    // ones.
    if (is_wanted(&describer, "scan_outputs") && oh_is_op(pass, node, "Loop"))
        state(&describer, "scan_outputs", "",
              oh_output_count(pass, node) > oh_input_count(pass, node) - 2 ? "some" : "none");
    bool is_operand = describe_operands(&describer, schema, true);
    is_operand |= describe_operands(&describer, schema, false);
    if (!name || !is_operand)
        describe_attributes(&describer, schema);
    oh_append(pass, memory, &(Fact){0}, sizeof(Fact));
    return memory->data;
}

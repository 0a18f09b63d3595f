// What the ways share. Most of it serves the commonest change, an attribute that became an input.
#include "site.h"

#include "lib/calls.h"
#include "lib/kernels/kernels.h"
#include "lib/numbers.h"

enum {
    MOST_SETTLED_BYTES = 4096,
    MOST_SETTLED_DEPTH = 32
};

Outcome site_refuse(Site *site, const char *reason)
{
    site->why = reason;
    return REFUSED;
}

Outcome site_refuse_attribute(Site *site, const char *name, const char *reason)
{
    return site_refuse(site, oh_format(site->pass, "its attribute '%s' %s", name, reason));
}

oh_value site_input(const Site *site, int32_t index)
{
    return oh_input(site->pass, site->node, index);
}

bool site_may_lack_input(const Site *site, int32_t index)
{
    return site_input(site, index) && value_may_be_left_out(site->pass, site_input(site, index));
}

static void replace_input(oh_pass *pass, oh_node node, int32_t index, oh_value value)
{
    oh_value old = oh_input(pass, node, index);
    oh_set_input(pass, node, index, value);
    if (old && !oh_is_needed(pass, old)) {
        oh_buffer released = {0};
        oh_push(pass, &released, old);
        oh_erase_unneeded(pass, &released);
    }
}

void site_set_input(const Site *site, int32_t index, oh_value value)
{
    replace_input(site->pass, site->node, index, value);
}

Outcome site_become(Site *site, const char *op_type, oh_value a, oh_value b)
{
    oh_pass *pass = site->pass;
    oh_buffer released = {0};
    oh_push_operands(pass, &released, site->node);
    for (const char *name = NULL; (name = oh_attribute_name(pass, site->node, 0));)
        oh_remove_attribute(pass, site->node, name);
    oh_set_operator(pass, site->node, "", op_type, NULL);
    for (int32_t index = oh_input_count(pass, site->node) - 1; index > 1; index--)
        oh_set_input(pass, site->node, index, NULL);
    oh_set_input(pass, site->node, 0, a);
    oh_set_input(pass, site->node, 1, b);
    oh_erase_unneeded(pass, &released);
    return RESTATED;
}

Outcome site_replace(Site *site, oh_value value)
{
    oh_pass *pass = site->pass;
    oh_value result = oh_output(pass, site->node, 0);
    // The host would add an Identity of its own to keep an output's name.
    if (!oh_use_count(pass, result) || oh_is_graph_output(pass, result))
        return site_become(site, "Identity", value, NULL);
    oh_replace_uses(pass, result, value);
    oh_erase_with_operands(pass, site->node, &(oh_buffer){0});
    return RESTATED;
}

Outcome site_drop(const Site *site, const char *name)
{
    if (!oh_has_attribute(site->pass, site->node, name))
        return UNCHANGED;
    oh_remove_attribute(site->pass, site->node, name);
    return ADAPTED;
}

bool site_has_word(const Site *site, const char *name, const char *fallback, const char *text)
{
    return !node_takes_from_caller(site->pass, site->node, name) &&
           strcmp(oh_attribute_string(site->pass, site->node, name, fallback), text) == 0;
}

Outcome site_forbid(Site *site, const char *name, const char *word)
{
    if (node_takes_from_caller(site->pass, site->node, name))
        return site_refuse_attribute(site, name, "comes from the function's callers");
    if (site_has_word(site, name, "", word))
        return site_refuse(site, oh_format(site->pass, "its %s '%s' came with that opset", name, word));
    return UNCHANGED;
}

bool site_has_int(const Site *site, const char *name, int64_t fallback, int64_t number)
{
    return !node_takes_from_caller(site->pass, site->node, name) &&
           oh_attribute_int(site->pass, site->node, name, fallback) == number;
}

int32_t site_element(const Site *site)
{
    oh_pass *pass = site->pass;
    int32_t element = oh_type_element(pass, site->input_types[0]);
    // A declared shape may be stale, but no runtime loads a model with a wrong element type.
    return element ? element : oh_type_element(pass, oh_declared_type(pass, oh_output(pass, site->node, 0)));
}

int32_t site_rank(const Site *site)
{
    return oh_type_rank(site->pass, site->input_types[0]);
}

oh_value site_compute(const Site *site, const char *op_type, oh_value a, oh_value b)
{
    return oh_compute(site->pass, site->node, op_type, a, b, NULL);
}

oh_value site_along(const Site *site, const char *op_type, int64_t axis, oh_value a, oh_value b)
{
    oh_node node = oh_add_op(site->pass, site->node, op_type, a, b, NULL);
    oh_set_int(site->pass, node, "axis", axis);
    return oh_output(site->pass, node, 0);
}

oh_value site_cast(const Site *site, oh_value value, int32_t element)
{
    if (!element)
        return site_compute(site, "CastLike", value, site_input(site, 0));
    oh_node cast = oh_add_op(site->pass, site->node, "Cast", value, NULL, NULL);
    oh_set_int(site->pass, cast, "to", element);
    return oh_output(site->pass, cast, 0);
}

oh_value site_scalar(const Site *site, int32_t element, float number)
{
    int32_t stored = element == OH_FLOAT16 || element == OH_DOUBLE ? element : OH_FLOAT;
    unsigned char bytes[sizeof(double)];
    number_store(stored, bytes, 0, number);
    oh_value scalar = oh_small_constant(site->pass, site->graph, stored, -1, bytes, element_size(stored));
    return stored == element ? scalar : site_cast(site, scalar, element);
}

oh_value site_int(const Site *site, int64_t number)
{
    return oh_constant_ints(site->pass, site->graph, 1, &number);
}

oh_value site_size(const Site *site, oh_value value, int64_t axis)
{
    oh_dim size = oh_dim_of(site->pass, value, (int32_t)axis);
    if (oh_is_number(size))
        return site_int(site, size.number);
    return oh_compute(site->pass, site->node, "Slice", site_compute(site, "Shape", value, NULL), site_int(site, axis),
                      site_int(site, axis == -1 ? INT64_MAX : axis + 1));
}

static oh_tensor settle(oh_pass *pass, oh_node reader, int32_t index, int32_t depth);

static oh_tensor evaluate(oh_pass *pass, oh_node node, int32_t depth)
{
    if (!node || depth > MOST_SETTLED_DEPTH || oh_output_count(pass, node) != 1)
        return NULL;
    for (int32_t index = 0; index < oh_input_count(pass, node); index++)
        if (oh_input(pass, node, index) && !settle(pass, node, index, depth + 1))
            return NULL;
    if (!kernels_can_evaluate(pass, node) || kernels_result_size(pass, node) > MOST_SETTLED_BYTES)
        return NULL;
    const char *why = NULL;
    const oh_tensor *results = kernels_evaluate(pass, node, &why);
    return results ? results[0] : NULL;
}

static oh_tensor settle(oh_pass *pass, oh_node reader, int32_t index, int32_t depth)
{
    oh_value value = oh_input(pass, reader, index);
    oh_tensor tensor = oh_constant(pass, value);
    if (tensor || !value)
        return tensor;
    tensor = oh_evaluated(pass, value);
    tensor = tensor ? tensor : evaluate(pass, oh_producer(pass, value), depth);
    if (tensor)
        replace_input(pass, reader, index, oh_add_constant(pass, oh_graph_of(pass, reader), tensor, NULL));
    return tensor;
}

oh_tensor site_constant(const Site *site, int32_t index)
{
    oh_tensor tensor = settle(site->pass, site->node, index, 0);
    return tensor && oh_tensor_size(site->pass, tensor) <= MOST_SETTLED_BYTES ? tensor : NULL;
}

int64_t *site_ints(const Site *site, int32_t index, int32_t *count)
{
    oh_pass *pass = site->pass;
    *count = 0;
    if (oh_same_dim(oh_dim_of(pass, site_input(site, index), 0), oh_number(0)))
        return oh_alloc(pass, sizeof(int64_t));
    settle(pass, site->node, index, 0);
    oh_tensor tensor = oh_constant(pass, site_input(site, index));
    int32_t element = oh_element_of(pass, tensor);
    // A Split may have any number of sizes.
    uint64_t most = MOST_SETTLED_BYTES + (uint64_t)oh_output_count(pass, site->node) * sizeof(int64_t);
    if ((element != OH_INT64 && element != OH_INT32) || oh_tensor_size(pass, tensor) > most)
        return NULL;
    uint64_t size = oh_tensor_size(pass, tensor);
    *count = (int32_t)(size / element_size(element));
    void *bytes = oh_alloc(pass, size + 1);
    oh_read_tensor(pass, tensor, 0, size, bytes);
    if (element == OH_INT64)
        return bytes;
    int64_t *items = oh_alloc(pass, 2 * size + 1);
    for (int32_t item = 0; item < *count; item++)
        items[item] = ((const int32_t *)bytes)[item];
    return items;
}

static oh_value constant_of_reference(const Site *site, oh_attribute attribute, int32_t element)
{
    static const char *const names[] = {
        [OH_ATTRIBUTE_FLOAT] = "value_float",
        [OH_ATTRIBUTE_INT] = "value_int",
        [OH_ATTRIBUTE_FLOATS] = "value_floats",
        [OH_ATTRIBUTE_INTS] = "value_ints",
    };
    oh_node constant = oh_add_op(site->pass, site->node, "Constant", NULL, NULL, NULL);
    attribute.name = names[attribute.kind];
    oh_set_attribute(site->pass, constant, &attribute);
    oh_value value = oh_output(site->pass, constant, 0);
    return attribute.kind == OH_ATTRIBUTE_FLOAT && element != OH_FLOAT ? site_cast(site, value, element) : value;
}

static oh_value constant_of_items(const Site *site, oh_attribute attribute, int32_t element)
{
    switch (attribute.kind) {
    case OH_ATTRIBUTE_FLOAT:
        return site_scalar(site, element, *(const float *)attribute.items);
    case OH_ATTRIBUTE_FLOATS:
        return oh_small_constant(site->pass, site->graph, OH_FLOAT, attribute.count, attribute.items,
                                 (size_t)attribute.count * sizeof(float));
    default:
        return oh_constant_ints(site->pass, site->graph, attribute.count, attribute.items);
    }
}

static bool cannot_take(Site *site, const char *name, const char *reason)
{
    site_refuse_attribute(site, name, reason);
    return false;
}

bool site_take(Site *site, const char *name, int32_t kind, bool required, int32_t element, oh_value *value)
{
    oh_pass *pass = site->pass;
    oh_attribute attribute = oh_get_attribute(pass, site->node, name);
    *value = NULL;
    if (!attribute.name)
        return !required || cannot_take(site, name, "is missing");
    if (attribute.kind != kind)
        return cannot_take(site, name, "is of the wrong kind");

    Presence presence = required || attribute.count ? ALWAYS_GIVEN : NEVER_GIVEN;
    if (attribute.reference && !required)
        presence = references_presence(pass, oh_function_of(pass, site->graph), attribute.reference);
    if (presence == SOMETIMES_GIVEN)
        return cannot_take(site, name, "comes from the function's callers, and only some of them give it");
    if (presence == ALWAYS_GIVEN) {
        if (kind == OH_ATTRIBUTE_FLOAT && !element && site->to < FIRST_CAST_LIKE)
            return cannot_take(site, name, "must become an input of the data's element type, which is unknown");
        *value = attribute.reference ? constant_of_reference(site, attribute, element)
                                     : constant_of_items(site, attribute, element);
    }
    oh_remove_attribute(pass, site->node, name);
    return true;
}

Outcome site_move_to_input(Site *site, const char *name, bool required, int32_t index)
{
    bool had_it = oh_has_attribute(site->pass, site->node, name);
    oh_value value = NULL;
    if (!site_take(site, name, OH_ATTRIBUTE_INTS, required, 0, &value))
        return REFUSED;
    if (value)
        oh_set_input(site->pass, site->node, index, value);
    return had_it ? ADAPTED : UNCHANGED;
}

Outcome site_refuse_variable(Site *site, const char *name)
{
    return site_refuse(site, oh_format(site->pass, "its '%s' must become an attribute, and is not a constant", name));
}

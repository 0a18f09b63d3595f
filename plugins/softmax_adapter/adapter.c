// What the families of adapters share. Most of it serves the commonest change, an attribute that became an input.
#include "adapter.h"

#include "lib/numbers.h"

Outcome adapter_refuse(const Site *site, const char *reason)
{
    oh_problem(site->pass, site->node, "cannot leave opset %d: %s", site->from, reason);
    return REFUSED;
}

int32_t adapter_element(const Site *site)
{
    oh_pass *pass = site->pass;
    int32_t element = oh_type_element(pass, site->input_types[0]);
    // A declared shape may be stale, but no runtime loads a model with a wrong element type.
    return element ? element : oh_type_element(pass, oh_declared_type(pass, oh_output(pass, site->node, 0)));
}

oh_value adapter_cast(const Site *site, oh_value value, int32_t element)
{
    if (element == OH_FLOAT)
        return value;
    oh_node cast = oh_add_op(site->pass, site->node, "Cast", value, NULL, NULL);
    oh_set_int(site->pass, cast, "to", element);
    return oh_output(site->pass, cast, 0);
}

oh_value adapter_scalar(const Site *site, int32_t element, float number)
{
    int32_t stored = element == OH_FLOAT16 || element == OH_DOUBLE ? element : OH_FLOAT;
    unsigned char bytes[sizeof(double)];
    number_store(stored, bytes, 0, number);
    oh_value scalar = oh_small_constant(site->pass, site->graph, stored, -1, bytes, element_size(stored));
    return stored == element ? scalar : adapter_cast(site, scalar, element);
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
    return attribute.kind == OH_ATTRIBUTE_FLOAT ? adapter_cast(site, value, element) : value;
}

static oh_value constant_of_items(const Site *site, oh_attribute attribute, int32_t element)
{
    switch (attribute.kind) {
    case OH_ATTRIBUTE_FLOAT:
        return adapter_scalar(site, element, *(const float *)attribute.items);
    case OH_ATTRIBUTE_FLOATS:
        return oh_small_constant(site->pass, site->graph, OH_FLOAT, attribute.count, attribute.items,
                                 (size_t)attribute.count * sizeof(float));
    default:
        return oh_constant_ints(site->pass, site->graph, attribute.count, attribute.items);
    }
}

static bool cannot_take(const Site *site, const char *name, const char *reason)
{
    adapter_refuse(site, oh_format(site->pass, "its attribute '%s' %s", name, reason));
    return false;
}

bool adapter_take(const Site *site, const char *name, int32_t kind, bool required, int32_t element, oh_value *value)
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
        if (kind == OH_ATTRIBUTE_FLOAT && !element)
            return cannot_take(site, name, "must become an input of the data's element type, which is unknown");
        *value = attribute.reference ? constant_of_reference(site, attribute, element)
                                     : constant_of_items(site, attribute, element);
    }
    oh_remove_attribute(pass, site->node, name);
    return true;
}

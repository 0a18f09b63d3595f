// Carries out the plan. A value gets at most one Cast, which all of its readers of the other type share. A constant
// gets none: it is converted while the model is written, and is stored twice if it has readers of both types.
#include "plan.h"

#include "lib/annotations.h"
#include "lib/nodes.h"

#include <math.h>

typedef struct Rewrite {
    Plan *plan;
    oh_pass *pass;
    oh_buffer clamped; // names, as JSON
} Rewrite;

static oh_type retyped(oh_pass *pass, oh_type type, int32_t element)
{
    int32_t rank = oh_type_rank(pass, type);
    oh_type inner = oh_type_inner(pass, type);
    oh_dim *dims = rank > 0 ? oh_alloc(pass, (uint64_t)rank * sizeof *dims) : NULL;
    for (int32_t axis = 0; axis < rank; axis++) {
        dims[axis] = oh_type_dim(pass, type, axis);
        if (dims[axis].number < 0) // some exporters' word for unknown
            dims[axis] = oh_unknown();
    }
    return oh_make_type(pass, oh_type_kind(pass, type), element, rank, dims,
                        inner ? retyped(pass, inner, element) : NULL);
}

static void redeclare(const Rewrite *rewrite, oh_value value)
{
    oh_type declared = oh_declared_type(rewrite->pass, value);
    if (declared)
        oh_declare_type(rewrite->pass, value, retyped(rewrite->pass, declared, rewrite->plan->target));
}

static void report_clamping(Rewrite *rewrite, Flow *flow)
{
    oh_pass *pass = rewrite->pass;
    if (!flow_overflows(rewrite->plan, flow) && !flow_vanishes(rewrite->plan, flow))
        return;
    double peak = flow->extent.most > -flow->extent.least ? flow->extent.most : flow->extent.least;
    if (fabs(peak) < 1 && fabs(peak) >= 0x1p-24)
        return;
    const char *name = oh_name(pass, flow->value);
    oh_applied(pass, NULL, "clamped '%s', since %s lacks its %g", name, rewrite->plan->target_name, peak);
    oh_append_text(pass, &rewrite->clamped, ", ", oh_json_string(pass, name));
}

static void set_tensor(oh_pass *pass, oh_node node, oh_tensor tensor)
{
    bool is_sparse = oh_sparse_parts(pass, tensor, NULL, NULL);
    oh_remove_attribute(pass, node, "value_float");
    oh_remove_attribute(pass, node, "value_floats");
    oh_set_items(pass, node, is_sparse ? "sparse_value" : "value",
                 is_sparse ? OH_ATTRIBUTE_SPARSE_TENSOR : OH_ATTRIBUTE_TENSOR, 1, (const void *)&tensor);
}

// A reader of any type takes the value as it is made.
static bool reads_converted(const Rewrite *rewrite, const Reading *reading)
{
    Site *site = reading->takes_any ? &reading->flow->made : reading->site;
    return element_at(rewrite->plan, reading->flow, site) == rewrite->plan->target;
}

static void rewrite_constant(Rewrite *rewrite, Flow *flow)
{
    oh_pass *pass = rewrite->pass;
    const Plan *plan = rewrite->plan;
    bool is_read[2] = {0}, shows_converted = flow->shown && element_at(plan, flow, flow->shown) == plan->target;
    for (const Reading *reading = flow->first; reading; reading = reading->next_of_flow)
        is_read[reads_converted(rewrite, reading)] = true;
    if (!is_read[true])
        return;
    report_clamping(rewrite, flow);
    oh_node node = oh_producer(pass, flow->value);
    oh_graph graph = oh_graph_of(pass, flow->value);
    const char *name = oh_name(pass, flow->value);
    oh_tensor tensor = constant_converted(plan, flow, flow->constant);
    bool in_place = node && (shows_converted || !is_read[false]);
    if (in_place) {
        set_tensor(pass, node, tensor);
        redeclare(rewrite, flow->value);
    }
    if (in_place && !is_read[false])
        return;
    oh_value copy = in_place ? oh_add_constant(pass, graph, flow->constant, name)
                             : oh_add_constant(pass, graph, tensor, oh_format(pass, "%s_%s", name, plan->target_name));
    for (const Reading *reading = flow->first; reading; reading = reading->next_of_flow)
        if (reading->node && reads_converted(rewrite, reading) != in_place)
            oh_set_input(pass, reading->node, reading->index, copy);
    if (!is_read[false]) {
        oh_erase(pass, flow->value);
        oh_set_name(pass, copy, name);
    }
}

// Where an attribute or its default sets the type of a node's result.
static void retype_node(Rewrite *rewrite, oh_node node, Flow *result)
{
    static const char *const names[] = {"to", "dtype", "output_datatype", "output_dtype"};
    oh_pass *pass = rewrite->pass;
    int32_t target = rewrite->plan->target;
    const Schema *schema = node_schema(pass, node);
    for (size_t index = 0; schema && index < sizeof names / sizeof *names; index++)
        if (schema_attribute(schema, names[index]))
            oh_set_int(pass, node, names[index], target);
    if (oh_is_op(pass, node, "ConstantOfShape")) {
        const oh_tensor *value = oh_attribute_items(pass, node, "value", OH_ATTRIBUTE_TENSOR, NULL);
        report_clamping(rewrite, result);
        set_tensor(pass, node,
                   value ? constant_converted(rewrite->plan, result, *value)
                         : oh_make_tensor(pass, target, 1, (int64_t[]){1}, NULL));
    }
    const oh_type *type =
        oh_is_op(pass, node, "Optional") ? oh_attribute_items(pass, node, "type", OH_ATTRIBUTE_TYPE, NULL) : NULL;
    if (type)
        oh_set_items(pass, node, "type", OH_ATTRIBUTE_TYPE, 1, (const void *)(oh_type[]){retyped(pass, *type, target)});
}

// Beside the value's maker, or else beside its first reader.
static oh_value add_cast(oh_pass *pass, const Reading *reading, int32_t element)
{
    oh_value value = reading->flow->value;
    oh_graph graph = oh_graph_of(pass, value);
    oh_node near = oh_producer(pass, value) ? oh_producer(pass, value) : reading->node;
    while (near && oh_graph_of(pass, near) != graph)
        near = oh_owner(pass, oh_graph_of(pass, near));
    oh_node cast = oh_add_op(pass, near ? (oh_object)near : graph, "Cast", value, NULL, NULL);
    oh_set_int(pass, cast, "to", element);
    return oh_output(pass, cast, 0);
}

// What one of the model's own Casts widens from the target type, and so need not be narrowed again; or NULL.
static oh_value before_widening(const Plan *plan, const Flow *flow)
{
    oh_node cast = flow->element == OH_FLOAT ? oh_made_by(plan->pass, flow->value, "Cast") : NULL;
    const Flow *source = cast ? flow_of(plan, oh_input(plan->pass, cast, 0)) : NULL;
    return source && source->element == plan->target && site_of(plan, cast)->reason != REASON_ASKED ? source->value
                                                                                                    : NULL;
}

static int32_t output_index(oh_pass *pass, oh_node node, oh_value value)
{
    int32_t index = 0;
    while (index < oh_output_count(pass, node) && oh_output(pass, node, index) != value)
        index++;
    return index;
}

static void rewrite_computed(Rewrite *rewrite, Flow *flow)
{
    oh_pass *pass = rewrite->pass;
    const Plan *plan = rewrite->plan;
    oh_node node = oh_producer(pass, flow->value);
    bool is_converted = element_at(plan, flow, &flow->made) == plan->target;
    bool shows_converted = flow->shown ? element_at(plan, flow, flow->shown) == plan->target : is_converted;
    oh_value values[2] = {0}; // as it was, and converted
    values[shows_converted] = flow->value;
    if (is_converted && node)
        retype_node(rewrite, node, flow);
    if (shows_converted)
        redeclare(rewrite, flow->value);
    if (shows_converted != is_converted) {
        oh_node cast = oh_insert_after(pass, node, output_index(pass, node, flow->value), "Cast", NULL, NULL);
        oh_set_int(pass, cast, "to", shows_converted ? plan->target : flow->element);
        values[is_converted] = oh_input(pass, cast, 0);
    }
    if (!values[true])
        values[true] = before_widening(plan, flow);
    for (const Reading *reading = flow->first; reading; reading = reading->next_of_flow) {
        bool wants = reads_converted(rewrite, reading);
        if (!reading->node)
            continue;
        if (!values[wants])
            values[wants] = add_cast(pass, reading, wants ? plan->target : flow->element);
        oh_set_input(pass, reading->node, reading->index, values[wants]);
    }
}

// Whether one of the model's own Casts will have the same type on both sides, and is ours to remove.
static bool becomes_idle(const Rewrite *rewrite, oh_node cast)
{
    const Plan *plan = rewrite->plan;
    Site *site = site_of(plan, cast);
    Flow *result = flow_of(plan, oh_output(rewrite->pass, cast, 0));
    Flow *source = flow_of(plan, oh_input(rewrite->pass, cast, 0));
    if (!site || site->reason == REASON_ASKED || !(result->is_subject || source->is_subject) ||
        value_is_annotated(rewrite->pass, result->value))
        return false;
    return source->element == result->element ||
           element_at(plan, source, &source->made) == element_at(plan, result, site);
}

void rewrite_model(Plan *plan)
{
    oh_pass *pass = plan->pass;
    Rewrite rewrite = {plan, pass, {0}};
    oh_buffer idle = {0};
    OH_FOR_EACH_NODE (pass, cast, "Cast")
        if (becomes_idle(&rewrite, cast))
            oh_push(pass, &idle, cast);
    for (Flow *flow = plan->first; flow; flow = flow->next)
        if (flow->is_subject)
            (flow->constant ? rewrite_constant : rewrite_computed)(&rewrite, flow);
    for (size_t index = 0; index < idle.size / sizeof(oh_node); index++) {
        oh_node cast = ((const oh_node *)idle.data)[index];
        oh_replace_uses(pass, oh_output(pass, cast, 0), oh_input(pass, cast, 0));
        oh_erase(pass, cast);
    }
    oh_set_result(pass, "clamped", oh_format(pass, "[%s]", oh_buffer_text(&rewrite.clamped)));
}
